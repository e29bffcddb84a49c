package plan

import (
	"cmp"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// WritesFedBy lists, in order, the positions of the write steps that a step's rows reach.
func (s *Steps) WritesFedBy(source int) []int {
	return slices.DeleteFunc(s.fedBy(source)[1:], func(step int) bool { return s.file.Job.Steps[step].Write == nil })
}

// fedBy lists, in order, the positions of a step and of those that its rows reach.
func (s *Steps) fedBy(source int) []int {
	steps := s.file.Job.Steps
	fed := []int{source}
	reached := []string{steps[source].Name}
	for i := source + 1; i < len(steps); i++ {
		isReached := func(input string) bool { return slices.Contains(reached, input) }
		if !slices.ContainsFunc(s.Inputs[i], isReached) {
			continue
		}
		reached = append(reached, steps[i].Name)
		fed = append(fed, i)
	}
	return fed
}

// checkNotIncremental refuses an overwrite whose rows are only the new ones.
func (s *Steps) checkNotIncremental(write int) error {
	steps := s.file.Job.Steps
	mode := steps[write].Write.Mode
	remedy := "use `append` or `upsert`"
	if steps[write].Write.File != "" {
		remedy = "load a table and write the file from a later read of it"
	}
	for i, step := range steps[:write] {
		if mode.Clears() && step.Incremental() && slices.Contains(s.WritesFedBy(i), write) {
			return s.file.StepError(write, "write.mode", "`%s` would leave only the new rows of the incremental read "+
				"%q; %s, or remove `incremental`", mode, step.Name, remedy)
		}
	}
	return nil
}

// checkIncremental looks for the columns that a read names, once its source has been scanned.
func (s *Steps) checkIncremental(read int) error {
	step := s.file.Job.Steps[read]
	wanted := step.Read.Incremental
	if wanted == nil || wanted.Cursor == "" {
		return nil
	}
	return cmp.Or(s.checkColumns(read, "read.incremental.cursor", step.Name, []string{wanted.Cursor}),
		s.checkColumns(read, "read.incremental.key", step.Name, wanted.Key))
}

// tracked reports whether an incremental read needs a column to tell new rows from old.
func (s *Steps) tracked(source string, column contracts.Column) bool {
	read := s.file.Job.Steps[s.file.StepNamed(source)].Read
	if read == nil || read.Incremental == nil {
		return false
	}
	names := append([]string{read.Incremental.Cursor}, read.Incremental.Key...)
	if described := s.sources[source].Deferred; described != nil {
		if described.Scanned != nil { // Its chunks have all columns already.
			return true
		}
		names = append(names, described.Key...)
	}
	return slices.ContainsFunc(names, func(name string) bool { return contracts.Schema{column}.Index(name) >= 0 })
}
