package sparktest

import (
	"context"

	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// Answer is ours to a question. A refusal or a failure of the query is in its Error; err is a fault in the emitted SQL.
func (r *Runner) Answer(ctx context.Context, question Question) (Answer, error) {
	query, err := r.Translate(question)
	if err != nil {
		return Answer{Error: err.Error()}, nil
	}
	answer, err := r.run(ctx, query, question.Timezone)
	if err != nil && !faultySQL.MatchString(err.Error()) {
		return Answer{Error: spark.RuntimeError(err).Error()}, nil
	}
	return answer, err
}
