package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Submit implements api.Runs. It chooses the run's id, so that it can ask again if the answer is lost.
func (c *Client) Submit(ctx context.Context, submission contracts.Submission) (contracts.Run, error) {
	submission.RunID = cmp.Or(submission.RunID, api.RunID(time.Now(), rand.Text()))
	return api.StartUntilKnown(ctx, submission.RunID, unanswered, retryable.Is, func() (contracts.Run, error) {
		return fetch[contracts.Run](ctx, c, withJSON(route(http.MethodPost, "runs"), submission))
	})
}

// unanswered reports whether the server may have received the request although no reply arrived.
func unanswered(err error) bool {
	if failure, found := errors.AsType[*net.OpError](err); found && failure.Op == "dial" {
		return false
	}
	if refusal, found := errors.AsType[*Refusal](err); found && refusal.Status == http.StatusServiceUnavailable {
		return false
	}
	return retryable.Is(err)
}
