package jobfile

import (
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

func (f *File) checkIncremental(i int, read contracts.Read) error {
	wanted := read.Incremental
	if wanted == nil {
		return nil
	}
	_, _, err := connector.ParseLookBack(wanted.LookBack)
	switch {
	case wanted.Cursor == "" && (read.FromDatabase() || read.HTTP != nil || read.Command != nil):
		return f.StepError(i, "read.incremental",
			"`incremental` needs `cursor`, a column that grows with each new or changed row, such as updated_at")
	case wanted.Cursor == "" && (wanted.LookBack != "" || len(wanted.Key) > 0):
		return f.StepError(i, "read.incremental",
			"`look_back` and `key` go with `cursor`; to read new files, write `incremental: true`")
	case wanted.Cursor == "" && wanted.Deletes:
		return f.StepError(i, "read.incremental.deletes", "`deletes` needs `cursor`, since a read of only the new "+
			"files cannot tell which keys have left; with a cursor all files are read, and compared with the last run's")
	case wanted.Deletes && wanted.Param != "" && wanted.LookBack != "":
		return f.StepError(i, "read.incremental.deletes", "`deletes` needs all of an API's records, and `look_back` "+
			"asks only for the recent ones; remove `look_back`, or use `delete_when` if the API flags deleted records")
	case wanted.Param != "" && read.HTTP == nil:
		return f.StepError(i, "read.incremental.param", "`param` is for an `http` read; remove it")
	case err != nil:
		return f.StepError(i, "read.incremental.look_back", "%s", err)
	default:
		return nil
	}
}

// CheckRefresh refuses a full refresh of a job that has nothing to start over.
func (f *File) CheckRefresh(asked bool) error {
	if asked && !f.Job.Incremental() && !f.Job.Copies() {
		return ArgumentError{errors.New("a full refresh starts a job's incremental reads over, " +
			"and this job has none; to replace a table, write it with `mode: overwrite`")}
	}
	return nil
}
