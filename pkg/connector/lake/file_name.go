package lake

import (
	"cmp"
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/format/report"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// CheckName finds a `path` that is named like a file of one format, such as revenue.csv, and would become a folder of
// another. That is a fault unless a table has the name already. A folder such as events.parquet is usual with Spark.
func CheckName(write contracts.Write) error {
	named := report.FormatOf(write.Path)
	if named == "" || named == datafile.Parquet || named == write.Format {
		return nil
	}
	return fmt.Errorf("`path` names a table, so %s would be a folder of %s files; %s",
		write.Path, cmp.Or(write.Format, datafile.Parquet), fileRemedy(write))
}

func fileRemedy(write contracts.Write) string {
	return fmt.Sprintf("to get one file, write `file: %s` instead", write.Path)
}

// refuseFileName keeps a new table from getting a name that CheckName finds fault with.
func (s sink) refuseFileName(ctx context.Context, write contracts.Write) error {
	refusal := CheckName(write)
	if refusal == nil {
		return nil
	}
	folder, _ := place.TableFolder(write.Path) // It has been checked.
	stored, err := s.store.List(ctx, folder, objectstore.AnyDepth)
	if err != nil || len(stored) > 0 {
		return err
	}
	return refusal
}
