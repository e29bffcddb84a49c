package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Mark is how far a bucket has been read. The zero Mark is the start of any bucket.
type Mark struct {
	Created  time.Time `json:"created"` // of the bucket
	Revision uint64    `json:"revision"`
}

// ErrOtherBucket says that a Mark is of a bucket that has since been replaced, or restored from a backup.
var ErrOtherBucket = errors.New("the bucket is not the one that was read before")

// Up to fewChanges changes are fetched one by one, which is quicker than setting up a consumer.
const fewChanges = 100

// Changes visits the present value of each key that matches a pattern and was written after the mark, and
// moves the mark along. It misses no write that ended before the call, and does not tell of erased keys.
func (b Bucket) Changes(
	ctx context.Context, pattern string, mark *Mark, visit func(key string, value []byte) error,
) error {
	info, err := b.stream.Info(ctx)
	if err != nil {
		return err
	}
	last := info.State.LastSeq
	if mark.Revision > last || mark.Revision > 0 && !mark.Created.Equal(info.Created) {
		return ErrOtherBucket
	}
	mark.Created = info.Created
	if mark.Revision == last {
		return nil
	}
	take := func(subject string, value []byte, revision uint64) error {
		if err := visit(strings.TrimPrefix(subject, b.subject("")), value); err != nil {
			return err
		}
		mark.Revision = revision
		return nil
	}
	if last-mark.Revision > fewChanges && replicasCurrent(info) {
		if err := b.inBatches(ctx, pattern, mark.Revision, take); err != nil {
			return err
		}
	}
	for {
		next, err := b.stream.GetMsg(ctx, mark.Revision+1, jetstream.WithGetMsgSubject(b.subject(pattern)))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			mark.Revision = max(mark.Revision, last)
			return nil
		}
		if err != nil {
			return err
		}
		if err := take(next.Subject, next.Data, next.Sequence); err != nil {
			return err
		}
	}
}

// inBatches reads the changes through a consumer. It may stop early, but skips none.
func (b Bucket) inBatches(
	ctx context.Context, pattern string, after uint64, take func(string, []byte, uint64) error,
) error {
	consumer, err := b.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		FilterSubject: b.subject(pattern), DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: 30 * time.Second,
	})
	if err != nil {
		return err
	}
	name := consumer.CachedInfo().Name
	defer func() { _ = b.stream.DeleteConsumer(ctx, name) }() // it also expires
	var taken uint64
	for ctx.Err() == nil {
		batch, err := consumer.FetchNoWait(500)
		if err != nil {
			return err
		}
		before := taken
		for message := range batch.Messages() {
			about, err := message.Metadata()
			if err != nil {
				return err
			}
			taken++
			if about.Sequence.Consumer != taken {
				return fmt.Errorf("a message from the bucket %s was lost on the way", b.Bucket())
			}
			if err := take(message.Subject(), message.Data(), about.Sequence.Stream); err != nil {
				return err
			}
		}
		if taken == before {
			break
		}
	}
	return ctx.Err()
}
