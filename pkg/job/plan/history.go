package plan

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/scd2"
)

var validityColumns = []string{contracts.ValidFromColumn, contracts.ValidToColumn}

// checkHistory looks at the columns of an scd2 write's rows.
func (s *Steps) checkHistory(step int, from string, write contracts.Write) error {
	if write.Mode != contracts.SCD2 {
		return nil
	}
	schema := s.Schemas[from]
	for _, name := range validityColumns {
		if schema.Index(name) >= 0 {
			return s.file.StepError(step, "write.from", "`scd2` adds the column %s, which %q has already; "+
				"rename or drop it in a query", name, from)
		}
	}
	if write.ChangedAt == "" {
		return nil
	}
	if err := s.checkColumns(step, "write.changed_at", from, []string{write.ChangedAt}); err != nil {
		return err
	}
	changedAt := schema[schema.Index(write.ChangedAt)]
	if scd2.IsTime(changedAt.Type) || changedAt.Type.Kind == contracts.String && s.mayHaveNoTypes(step) {
		return nil
	}
	return s.file.StepError(step, "write.changed_at", "%s", scd2.NotTimeError(changedAt))
}

// mayHaveNoTypes reports whether a write's rows come from files that have none, whose columns are therefore text.
func (s *Steps) mayHaveNoTypes(write int) bool {
	for read, step := range s.file.Job.Steps[:write] {
		source, isScanned := s.sources[step.Name]
		if isScanned && source.Deferred == nil && source.Rows() == 0 && slices.Contains(s.WritesFedBy(read), write) {
			return true
		}
	}
	return false
}

// ofRows leaves out of a list of a write's columns those that the write itself adds.
func ofRows(write contracts.Write, columns ...string) []string {
	return slices.DeleteFunc(slices.Clone(columns), func(name string) bool {
		return write.Mode == contracts.SCD2 && slices.Contains(validityColumns, strings.ToLower(name))
	})
}
