package jobfile

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

func (f *File) checkWhere(i int, write contracts.Write) error {
	switch replaces := write.Mode == contracts.ReplaceWhere; {
	case replaces && strings.TrimSpace(write.Where) == "":
		return f.StepError(i, "write.mode",
			"`replace_where` needs `where`, which says what rows it replaces, as in `where: day = :run_date`")
	case !replaces && write.Where != "":
		return f.StepError(i, "write.where",
			"`where` is for `mode: replace_where`; change the mode, or filter the rows in a query")
	default:
		return nil
	}
}
