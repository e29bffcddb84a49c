package plan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// checkWhere finds the faults in a write's `where`, as far as the columns of its rows are known.
func (s *Steps) checkWhere(ctx context.Context, i int, from string) error {
	write := s.file.Job.Steps[i].Write
	if write.Mode != contracts.ReplaceWhere {
		return nil
	}
	err := replace.Check(ctx, connector.Load{
		Write: *write, Schema: s.Schemas[from], Timezone: s.settings.Timezone,
		Evaluation: connector.Evaluation{Params: s.settings.Params, ANSI: s.settings.ANSI, Now: s.settings.Now},
	})
	// The table's own functions and columns are what its users reach for first.
	var refusal *compile.Error
	if errors.As(err, &refusal) && strings.HasPrefix(refusal.Message, "[UNRESOLVED_") {
		explained := *refusal
		explained.Message += fmt.Sprintf(" (`where` is Spark SQL over the columns of %s, whatever the target)", from)
		err = &explained
	}
	return s.file.ExpressionError(i, "write.where", write.Where, err)
}
