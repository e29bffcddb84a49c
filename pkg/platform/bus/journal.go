package bus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	journalStream = "MILLRACE_JOURNAL"
	journalPrefix = "millrace.journal."

	defaultJournalAge  = 30 * 24 * time.Hour
	defaultJournalSize = 1 << 30
	minJournalSize     = 2 << 20
	// duplicateWindow is NATS's default, which may not exceed a stream's age limit.
	duplicateWindow = 2 * time.Minute
)

// Retention bounds the journal, whose oldest entries go first. A zero keeps what is set, or the default.
type Retention struct {
	Age   time.Duration
	Bytes int64
}

// OpenJournal creates the stream of logs and measurements if it is missing, and applies the retention.
func (b *Bus) OpenJournal(ctx context.Context, keep Retention) error {
	age := cmp.Or(keep.Age, defaultJournalAge)
	config := jetstream.StreamConfig{
		Name: journalStream, Subjects: []string{journalPrefix + ">"},
		MaxAge: age, MaxBytes: cmp.Or(keep.Bytes, defaultJournalSize), Duplicates: min(duplicateWindow, age),
	}
	if b.Embedded() && keep.Bytes == 0 {
		free, err := b.embedded.freeBytes()
		if err != nil {
			return err
		}
		for uint64(config.MaxBytes) > free/4*3 && config.MaxBytes > minJournalSize {
			config.MaxBytes /= 8
		}
	}
	stream, err := b.stream(ctx, config)
	// NATS reserves the whole size, which a small disk may not have.
	for keep.Bytes == 0 && lacksStorage(err) && config.MaxBytes > minJournalSize {
		config.MaxBytes /= 8
		stream, err = b.stream(ctx, config)
	}
	if err != nil {
		return fmt.Errorf("open the stream %s: %w", journalStream, err)
	}
	config = stream.CachedInfo().Config
	age = cmp.Or(keep.Age, config.MaxAge)
	size := cmp.Or(keep.Bytes, config.MaxBytes)
	if age != config.MaxAge || size != config.MaxBytes {
		config.MaxAge = age
		config.MaxBytes = size
		config.Duplicates = min(duplicateWindow, age)
		_, err = b.js.UpdateStream(ctx, config)
	}
	return err
}

// Append adds an entry to the journal. A prompt repeat with the same id is dropped.
func (b *Bus) Append(ctx context.Context, topic, id string, data []byte) error {
	_, err := b.js.Publish(ctx, journalPrefix+topic, data, jetstream.WithMsgID(id))
	return err
}

// Journal reads the entries numbered First to Last. Its zero value is an empty one.
type Journal struct {
	stream      jetstream.Stream
	Created     time.Time
	First, Last uint64
	// lagging says that a consumer might be placed on a replica that is down or behind.
	lagging bool
}

// Journal returns the journal as it stands now.
func (b *Bus) Journal(ctx context.Context) (Journal, error) {
	stream, err := b.js.Stream(ctx, journalStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return Journal{}, nil
	}
	if err != nil {
		return Journal{}, err
	}
	info := stream.CachedInfo()
	return Journal{
		stream: stream, Created: info.Created, First: info.State.FirstSeq, Last: info.State.LastSeq,
		lagging: !replicasCurrent(info),
	}, nil
}

// Entry returns nil for an entry that has expired.
func (j Journal) Entry(ctx context.Context, number uint64) ([]byte, error) {
	message, err := j.stream.GetMsg(ctx, number)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return message.Data, nil
}

// singleReads is how many entries are fetched one by one. Beyond that, setting up a consumer is quicker.
const singleReads = 32

// Scan visits, in order, the entries after a number whose topics match a pattern. It may go past Last.
func (j Journal) Scan(
	ctx context.Context, pattern string, after uint64, visit func(number uint64, data []byte) error,
) error {
	for reads := 0; reads < singleReads || j.lagging; reads++ {
		if after >= j.Last {
			return nil
		}
		message, err := j.stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(journalPrefix+pattern))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(message.Sequence, message.Data); err != nil {
			return err
		}
		after = message.Sequence
	}
	return j.consume(ctx, pattern, after, visit)
}

func (j Journal) consume(ctx context.Context, pattern string, after uint64, visit func(uint64, []byte) error) error {
	consumer, err := j.stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		FilterSubject: journalPrefix + pattern, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: after + 1,
		AckPolicy: jetstream.AckNonePolicy, MemoryStorage: true, Replicas: 1, InactiveThreshold: time.Minute,
	})
	if err != nil {
		return err
	}
	defer func() { _ = j.stream.DeleteConsumer(ctx, consumer.CachedInfo().Name) }() // It also expires.
	var delivered uint64
	pending := consumer.CachedInfo().NumPending
	for pending > 0 {
		before := delivered
		// Batches are small, so that even the largest entries stay within what NATS buffers for a client.
		batch, err := consumer.Fetch(int(min(pending, 64)), jetstream.FetchMaxWait(5*time.Second))
		if err != nil {
			return err
		}
		for message := range batch.Messages() {
			place, err := message.Metadata()
			delivered++
			if err != nil || place.Sequence.Consumer != delivered {
				return cmp.Or(err, errors.New("an entry was lost on its way"))
			}
			if err := visit(place.Sequence.Stream, message.Data()); err != nil {
				return err
			}
			pending = place.NumPending
		}
		if err := cmp.Or(batch.Error(), ctx.Err()); err != nil {
			return err
		}
		if delivered == before {
			return errors.New("NATS sent none of the entries that it announced")
		}
	}
	return nil
}
