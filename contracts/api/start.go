package api

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// RunID is the same for the same moment and seed. Ids sort by their moments.
func RunID(moment time.Time, seed string) string {
	digest := sha256.Sum256([]byte(seed))
	return moment.UTC().Format("20060102-150405-") + strings.ToLower(base32.StdEncoding.EncodeToString(digest[:5]))
}

const (
	startRetryLimit = time.Minute
	startRetryPause = 250 * time.Millisecond
)

// StartUntilKnown calls start until it is known whether the run with that id exists. Told of a mere failure,
// a user would start the job again and load its rows twice. unanswered picks out the errors after which the
// run may exist, and retryable those that are worth another call.
func StartUntilKnown(
	ctx context.Context, id string, unanswered, retryable func(error) bool, start func() (contracts.Run, error),
) (contracts.Run, error) {
	run, err := start()
	if err == nil || !unanswered(err) {
		return run, err
	}
	for began := time.Now(); retryable(err) && time.Since(began) < startRetryLimit && ctx.Err() == nil; {
		time.Sleep(startRetryPause)
		run, err = start()
	}
	if err != nil {
		err = fmt.Errorf("the run may have started, so see `millrace runs show %s` before starting another: %w", id,
			err)
	}
	return run, err
}
