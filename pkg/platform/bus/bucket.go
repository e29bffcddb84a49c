package bus

import (
	"context"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// Bucket is a key-value bucket whose reads are never stale.
type Bucket struct {
	jetstream.KeyValue
	stream jetstream.Stream
}

// Bucket opens a bucket, creating it if it is missing.
func (b *Bus) Bucket(ctx context.Context, name string) (Bucket, error) {
	// This is the stream that CreateKeyValue would make, but without AllowDirect, which lets a lagging replica answer.
	stream, err := b.stream(ctx, jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"},
		MaxMsgsPerSubject: 1, AllowRollup: true, DenyDelete: true, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return Bucket{}, fmt.Errorf("open the bucket %s: %w", name, err)
	}
	values, err := b.js.KeyValue(ctx, name)
	return Bucket{KeyValue: values, stream: stream}, b.markOutage(err)
}

func (b Bucket) subject(pattern string) string { return "$KV." + b.Bucket() + "." + pattern }

// Matching lists the keys that match a subject pattern, in no order.
func (b Bucket) Matching(ctx context.Context, pattern string) ([]string, error) {
	info, err := b.stream.Info(ctx, jetstream.WithSubjectFilter(b.subject(pattern)))
	if err != nil {
		return nil, err
	}
	keys := make([]string, 0, len(info.State.Subjects))
	for subject := range info.State.Subjects {
		keys = append(keys, strings.TrimPrefix(subject, b.subject("")))
	}
	return keys, nil
}

// Erase removes the keys that match a subject pattern, and leaves no markers.
func (b Bucket) Erase(ctx context.Context, pattern string) error {
	return b.stream.Purge(ctx, jetstream.WithPurgeSubject(b.subject(pattern)))
}

// EraseUpTo removes a key unless it has been written since a revision.
func (b Bucket) EraseUpTo(ctx context.Context, key string, revision uint64) error {
	return b.stream.Purge(ctx, jetstream.WithPurgeSubject(b.subject(key)), jetstream.WithPurgeSequence(revision+1))
}
