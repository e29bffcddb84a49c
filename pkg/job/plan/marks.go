package plan

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// resolveMarks makes the query that gives a write's rows their contracts.MarkColumn, if it has a delete_when.
func (s *Steps) resolveMarks(ctx context.Context, i int, from string, known bool) error {
	write := s.file.Job.Steps[i].Write
	if known && len(write.Key) > 0 && s.Schemas[from].Index(contracts.MarkColumn) >= 0 {
		return s.file.StepError(i, "write.from", "the name %s is Millrace's own; rename that column", contracts.MarkColumn)
	}
	if write.DeleteWhen == "" {
		return nil
	}
	before := "SELECT *, CAST(CASE WHEN ("
	after := fmt.Sprintf(") THEN %d ELSE %d END AS TINYINT) AS %s FROM %s",
		contracts.Deleted, contracts.Unmarked, contracts.MarkColumn, s.quoted(from))
	compiled, err := s.compileAround(ctx, before, write.DeleteWhen, after, from, known)
	if err != nil || !known {
		return s.file.ExpressionError(i, "write.delete_when", write.DeleteWhen, err)
	}
	if !slices.Equal(compiled.Schema.Names(), append(s.Schemas[from].Names(), contracts.MarkColumn)) {
		return s.file.StepError(i, "write.delete_when", "`delete_when` takes one condition, such as op = 'D'")
	}
	s.marks[i] = compiled
	return nil
}

// Marks is the query that marks the rows of a write with delete_when, unless that is unchecked.
func (s *Steps) Marks(step int) (_ compile.Compiled, has bool) {
	compiled, has := s.marks[step]
	return compiled, has
}

// addMarks adds the stage that runs that query.
func (b *builder) addMarks(step int, from string) int {
	source := b.output[from]
	marks := b.marks[step]
	stage := Stage{
		Stage:   newStage(contracts.Transform, step, nil, b.after(source)...),
		Inputs:  map[string]int{from: source},
		Queries: []Query{{Step: b.file.Job.Steps[step].Name, Compiled: marks}},
		Schema:  marks.Schema,
	}
	if b.file.Job.Steps[step].Write.DeleteWhen != "" {
		stage.Queries[0].About = "marks the rows that meet delete_when"
	}
	if marks.RowWise {
		stage.Stage = newStage(contracts.Transform, step, &source, b.after()...)
		stage.Streamed = from
	}
	return b.add(stage)
}
