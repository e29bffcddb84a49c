package records

import (
	"context"

	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

// pingKey is written by every process and read by none. Its dot keeps it apart from the runs' records.
const pingKey = "health.ping"

// Ping checks that records can be written. It writes to each bucket, since NATS can stop taking writes for one
// while it goes on answering reads and serving the other.
func (s *State) Ping(ctx context.Context) error {
	for _, bucket := range []bus.Bucket{s.runs, s.live} {
		if _, err := bucket.Put(ctx, pingKey, []byte("{}")); err != nil {
			return err
		}
	}
	return nil
}
