package cursor

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
)

// DescribeTable is Describe for a table of a copy step, whose write is the run's step at writeAt. Parameters can only
// name its source and its target, which tell cursors apart anyway.
func DescribeTable(read, write contracts.Step, line string, writeAt int) *contracts.Increment {
	return &contracts.Increment{Line: line, Writes: []int{writeAt}, CursorScope: contracts.CursorScope{
		Source: sourceOf(*read.Read, ""), Targets: []string{write.Write.Target()},
		Values: jobfile.NoParams, Overrides: jobfile.NoParams,
	}}
}

// BeginTables notes where the reads begin that a copy step has added to a run, from a position on. The run must have
// taken the cursors. It returns, by position, why some of the reads must not begin.
func (c Cursors) BeginTables(ctx context.Context, run *contracts.Run, first int) (refused map[int]error, err error) {
	current, _, err := c.jobs.Get(ctx, run.JobKey())
	if err != nil {
		return nil, err
	}
	refused = map[int]error{}
	for at := first; at < len(run.Steps); at++ {
		if err := current.beginStep(run, run.Steps[at]); err != nil {
			refused[at] = err
		}
	}
	return refused, nil
}
