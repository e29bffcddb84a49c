package jobfile

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/reportfile"
	"github.com/millrace-etl/millrace/pkg/format/report"
)

// checkFileKeys checks a write that names a `file`, and refuses a file's options in any other.
func (f *File) checkFileKeys(i int, write contracts.Write) error {
	if write.File == "" {
		if keys := report.KeysSet(write.ReportOptions); len(keys) > 0 {
			return f.StepError(i, "write."+keys[0], "`%s` is for a write of one `file`; remove it", keys[0])
		}
		return nil
	}
	if key, err := reportfile.CheckWrite(write); err != nil {
		return f.StepError(i, "write."+key, "%s", err)
	}
	return nil
}
