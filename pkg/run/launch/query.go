package launch

import (
	"context"
	"io"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/run/answer"
	"github.com/millrace-etl/millrace/pkg/run/preview"
)

// Query implements api.Drafts. It takes no step that changes anything, and none whose rows could repeat a secret.
func (e Editor) Query(ctx context.Context, query contracts.DraftQuery) (io.ReadCloser, error) {
	file, err := jobfile.Parse(draftName, query.Source, jobfile.Arguments{})
	if err != nil {
		return nil, err
	}
	for i, step := range file.Job.Steps {
		readsSandbox := step.Read != nil && step.Read.Sandbox != "" && step.Read.Incremental == nil
		isLocalSQL := step.Kind() == contracts.SQLStep && step.Engine == ""
		if !readsSandbox && !isLocalSQL {
			return nil, file.StepError(i, "name", "a query takes only `sql` and whole reads of a `sandbox`; "+
				"preview or run this job instead")
		}
	}
	if err := plan.Check(ctx, file); err != nil {
		return nil, err
	}
	definition, _, err := e.runs.define(file, contracts.Draft{}, nil)
	if err != nil {
		return nil, err
	}
	var answered preview.Answer
	err = e.runs.asPreview(ctx, definition, func(subject preview.Subject) (err error) {
		answered, err = preview.Query.Ask(ctx, e.runs.Env, subject, 0, query.Limit)
		return err
	})
	if err != nil {
		return nil, err
	}
	if answered.Refusal != "" {
		return nil, refusal.Invalidf("%s", answered.Refusal)
	}
	return answer.Open(ctx, e.runs.Data.Objects.Own, answered.Rows)
}
