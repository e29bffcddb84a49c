package plan

import "github.com/millrace-etl/millrace/pkg/connector/lake/reportfile"

// checkFileColumns refuses the columns that a write's `file` cannot hold.
func (s *Steps) checkFileColumns(i int, from string) error {
	write := *s.file.Job.Steps[i].Write
	if write.File == "" {
		return nil
	}
	if err := reportfile.CheckColumns(write, s.Schemas[from]); err != nil {
		return s.file.StepError(i, "write.file", "%s", err)
	}
	return nil
}
