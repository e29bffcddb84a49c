// Package bus connects to NATS JetStream, in this process or elsewhere, and holds the work queues.
package bus

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Bus is a connection to JetStream. It is safe for concurrent use.
type Bus struct {
	id       string
	conn     *nats.Conn
	js       jetstream.JetStream
	embedded *server.Server
}

// Dial connects to the NATS servers at urls, separated by commas.
func Dial(ctx context.Context, urls string) (*Bus, error) {
	conn, err := nats.Connect(urls, nats.Name("millrace"), nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond))
	if err != nil {
		if errors.As(err, new(*url.Error)) { // it would show the password
			err = errors.New("the URL is malformed")
		} else if errors.Is(err, nats.ErrNoServers) || errors.Is(err, io.EOF) || errors.As(err, new(net.Error)) {
			err = retryable.Outage(err)
		}
		return nil, fmt.Errorf("connect to NATS: %w; check MILLRACE_NATS_URL and that the server is up", err)
	}
	return open(ctx, &Bus{conn: conn})
}

// Embed starts a server in this process that listens on no port and keeps its data in dir.
func Embed(ctx context.Context, dir string) (*Bus, error) {
	embedded, err := server.NewServer(&server.Options{
		ServerName: "millrace", DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: dir, SyncAlways: true,
	})
	if err != nil {
		return nil, fmt.Errorf("start NATS: %w", err)
	}
	embedded.Start()
	conn, err := nats.Connect("", nats.InProcessServer(embedded), nats.Timeout(time.Minute))
	if err != nil {
		embedded.Shutdown()
		return nil, fmt.Errorf("start NATS in %s: %w", dir, err)
	}
	return open(ctx, &Bus{conn: conn, embedded: embedded})
}

func open(ctx context.Context, b *Bus) (_ *Bus, err error) {
	queues := jetstream.StreamConfig{Name: queueStream, Subjects: []string{queuePrefix + "*"}, Retention: jetstream.WorkQueuePolicy}
	if b.embedded != nil { // the next process rebuilds its messages from the runs' records, so none is worth a write to disk
		queues.Storage = jetstream.MemoryStorage
	}
	b.id = rand.Text()
	if _, err = b.answer(processPrefix + b.id); err == nil {
		b.js, err = jetstream.New(b.conn)
	}
	if err == nil {
		_, err = b.stream(ctx, queues)
	}
	if err != nil {
		b.Close()
		return nil, fmt.Errorf("set up JetStream (is NATS started with -js, and can it write its folder?): %w", err)
	}
	return b, nil
}

// stream creates a missing stream. One that exists keeps what its operator set, such as replicas.
func (b *Bus) stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	stream, err := b.js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = b.js.CreateStream(ctx, config)
	}
	return stream, b.marked(err)
}

// marked tells a server that went away from one that refused.
func (b *Bus) marked(err error) error {
	if err != nil && (!b.Connected() || errors.Is(err, context.DeadlineExceeded)) {
		return retryable.Outage(err)
	}
	return err
}

// Close ends the connection, and the server if it is in this process.
func (b *Bus) Close() {
	_ = b.conn.FlushTimeout(time.Second) // a lost acknowledgement only causes a redelivery
	b.conn.Close()
	if b.embedded != nil {
		b.embedded.Shutdown()
		b.embedded.WaitForShutdown()
	}
}

// Connected reports whether the server can be reached now.
func (b *Bus) Connected() bool { return b.conn.IsConnected() }

// The subjects on which processes answer that they are there.
const (
	serverSubject = "millrace.server"
	rolePrefix    = "millrace.role."
	processPrefix = "millrace.process."
)

// Embedded reports whether the server is in this process, so that no other can be using it.
func (b *Bus) Embedded() bool { return b.embedded != nil }

// ID is this connection's, for Gone.
func (b *Bus) ID() string { return b.id }

// Gone reports whether it is certain that the connection with an ID has ended, for now at least.
func (b *Bus) Gone(ctx context.Context, id string) bool {
	return id != "" && b.unanswered(ctx, processPrefix+id)
}

// Announce makes HasServer true for every process on the bus, until Close.
func (b *Bus) Announce() error {
	_, err := b.answer(serverSubject)
	return cmp.Or(err, b.conn.Flush())
}

func (b *Bus) answer(subject string) (*nats.Subscription, error) {
	return b.conn.Subscribe(subject, func(question *nats.Msg) { _ = question.Respond(nil) })
}

// Unserved reports whether it is certain that no process takes the role's messages.
func (b *Bus) Unserved(ctx context.Context, role contracts.Role) bool {
	return b.unanswered(ctx, rolePrefix+string(role))
}

func (b *Bus) unanswered(ctx context.Context, subject string) bool {
	ctx, cancel := context.WithTimeout(ctx, troubleDelay)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, subject, nil)
	return errors.Is(err, nats.ErrNoResponders)
}

// HasServer reports whether a process that stays up coordinates the runs on this bus.
func (b *Bus) HasServer(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, longestSilence)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, serverSubject, nil)
	if errors.Is(err, nats.ErrNoResponders) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("ask NATS for a coordinator: %w", err)
	}
	return true, nil
}

// Bucket is a key-value bucket whose reads are never stale.
type Bucket struct {
	jetstream.KeyValue
	stream jetstream.Stream
}

// Bucket opens a bucket, creating it if it is missing.
func (b *Bus) Bucket(ctx context.Context, name string) (Bucket, error) {
	// What CreateKeyValue would make, but without AllowDirect, under which a lagging replica may answer.
	stream, err := b.stream(ctx, jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"},
		MaxMsgsPerSubject: 1, AllowRollup: true, DenyDelete: true, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return Bucket{}, fmt.Errorf("open the bucket %s: %w", name, err)
	}
	values, err := b.js.KeyValue(ctx, name)
	return Bucket{KeyValue: values, stream: stream}, b.marked(err)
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
