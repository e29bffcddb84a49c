package reportfile

import (
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/format/report"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// CheckWrite finds what is wrong with a write of a `file` before anything is opened, and the key that it is in.
func CheckWrite(write contracts.Write) (key string, err error) {
	if err := place.CheckFile(write.File); err != nil {
		return "file", err
	}
	_, err = report.New(write.File, write.ReportOptions, "")
	if option, is := errors.AsType[*scan.OptionError](err); is {
		return option.Key, err
	}
	switch {
	case err != nil:
		return "file", err
	case write.Mode != contracts.Overwrite:
		return "mode", fmt.Errorf("a `file` is always replaced whole, so `%s` does not apply; use `mode: overwrite`, "+
			"with ${run_date} in its name to keep a file for each day, or write a table with `path`", write.Mode)
	case write.Format != "" && write.Format != report.FormatOf(write.File):
		return "format", errors.New("a `file` has the format of its extension; remove `format`")
	case len(write.OrderBy) > 0:
		return "order_by", errors.New("a `file` keeps the order of its rows; end the sql step with ORDER BY instead")
	case len(write.PartitionBy) > 0:
		return "partition_by", errors.New("a `file` has no partitions; remove it, or write a table with `path`")
	case len(write.Key) > 0:
		return "key", errors.New("a `file` has no `key`; remove it, and test the rows with a check's `unique`")
	case write.OnSchemaChange != "":
		return "on_schema_change", errors.New("a `file` always gets the columns of its rows; remove it")
	default:
		return "", nil
	}
}

// CheckColumns refuses columns that the file of a sound write cannot have.
func CheckColumns(write contracts.Write, schema contracts.Schema) error {
	file, err := report.New(write.File, write.ReportOptions, "")
	if err != nil {
		return err
	}
	return file.CheckColumns(schema)
}
