package jobfile

import (
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
)

func (f *File) checkCopy(i int, step contracts.Copy) error {
	_, formatErr := lake.CheckWrite(contracts.Write{Path: "table", Mode: contracts.Overwrite, Format: step.Format})
	switch {
	case !plainName.MatchString(step.From):
		return f.connectionErrorAt(i, "copy.from")
	case step.To == "":
		return f.connectionErrorAt(i, "copy.to")
	case len(step.Tables) == 0:
		return f.StepError(i, "copy.tables", "`tables` needs a name or a pattern; [\"*\"] takes all")
	case step.Deletes && step.Cursor == "":
		return f.StepError(i, "copy.deletes", "`deletes` goes with `cursor`; "+
			"without it the tables are overwritten, which removes deleted rows too")
	case strings.HasPrefix(step.Prefix, "_millrace") || strings.ContainsRune(step.Prefix+step.Database, 0):
		return f.StepError(i, "copy.prefix", "no table can have such a name; choose another `prefix` or `database`")
	case formatErr != nil:
		return f.StepError(i, "copy.format", "%s", formatErr)
	}
	if err := f.checkPatterns(i, "copy.tables", step.Tables); err != nil {
		return err
	}
	return f.checkPatterns(i, "copy.except", step.Except)
}

func (f *File) checkPatterns(i int, key string, patterns []string) error {
	for at, pattern := range patterns {
		if _, _, err := connector.SplitTable(pattern); err != nil {
			return f.StepError(i, fmt.Sprintf("%s[%d]", key, at), "%s", err)
		}
	}
	return nil
}

// CheckTables refuses to narrow a run to tables that no copy step of the job could have.
func (f *File) CheckTables(tables []string) error {
	if len(tables) > 0 && !f.Job.Copies() {
		return ArgumentError{errors.New("--table picks among the tables of a `copy` step, and this job has none")}
	}
	for _, table := range tables {
		if _, _, err := connector.SplitTable(table); err != nil {
			return ArgumentError{fmt.Errorf("--table: %w", err)}
		}
	}
	return nil
}
