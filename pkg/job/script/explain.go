package script

import (
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// explain answers with the steps that a statement would start with. They are Millrace's, and not Spark's operators.
func (e *execution) explain(explain *statement.Explain) error {
	var batch *plan.Batch
	var err error
	switch explain.Statement.(type) {
	case *statement.Query, *statement.Insert, *statement.RowChange, *statement.CreateTable:
		// Planning these changes only the progress.
		e.explains = true
		before := e.state.Current
		tabular := e.options.Tabular
		e.options.Tabular = true // A query then shows its own columns.
		batch, err = e.plan(explain.Statement)
		e.options.Tabular = tabular
		e.state.Current = before
	}
	if err != nil {
		return err
	}
	lines := []string{"== Millrace Plan =="}
	if batch == nil {
		lines = append(lines, "no rows are read")
	} else {
		for _, step := range batch.Steps {
			lines = append(lines, fmt.Sprintf("%s %s", step.Kind(), explainStep(batch, step)))
		}
	}
	return e.give(newAnswer("plan").with(strings.Join(lines, "\n") + "\n"))
}

func explainStep(batch *plan.Batch, step contracts.Step) string {
	switch {
	case step.Read != nil:
		return fmt.Sprintf("%s (%s)", step.Label, strings.Join(batch.NeedOf(step.Name).Columns, ", "))
	case step.Write != nil:
		return fmt.Sprintf("%s (%s)", step.Target(), step.Write.Verb())
	case step.Alter != nil:
		return fmt.Sprintf("%s (%s)", step.Target(), step.Alter.Kind)
	case step.Engine != "":
		return "on " + step.Engine
	default:
		return "(" + batch.Queries[step.Name].Schema.DDL() + ")"
	}
}
