// Package bus is Millrace's access to NATS JetStream: work queues, key-value buckets, remote calls and the journal.
package bus

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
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
	conn, err := nats.Connect(urls, nats.Name("millrace"), nats.MaxReconnects(-1),
		nats.ReconnectWait(250*time.Millisecond))
	if err != nil {
		if errors.As(err, new(*url.Error)) { // This error's text would show the password.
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
	queues := jetstream.StreamConfig{
		Name: queueStream, Subjects: []string{queuePrefix + "*"}, Retention: jetstream.WorkQueuePolicy,
	}
	if b.embedded != nil {
		// The next process rebuilds the messages from the runs' records, so they need not be written to disk.
		queues.Storage = jetstream.MemoryStorage
	}
	b.id = rand.Text()
	_, err = b.answerPings(processPrefix + b.id)
	if err == nil {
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
	return stream, b.markOutage(err)
}

// markOutage marks err as an outage if the server is unreachable, and leaves the server's own refusals as they are.
func (b *Bus) markOutage(err error) error {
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

// Processes answer pings on these subjects to show that they are alive.
const (
	serverSubject = "millrace.server"
	rolePrefix    = "millrace.role."
	processPrefix = "millrace.process."
)

// Embedded reports whether the server is in this process, so that no other can be using it.
func (b *Bus) Embedded() bool { return b.embedded != nil }

// ID identifies this connection. Other processes pass it to Gone.
func (b *Bus) ID() string { return b.id }

// Gone reports whether the connection with this ID is certainly absent. It may still reconnect later.
func (b *Bus) Gone(ctx context.Context, id string) bool {
	return id != "" && b.hasNoResponders(ctx, processPrefix+id)
}

// Announce makes HasServer true for every process on the bus, until Close.
func (b *Bus) Announce() error {
	if _, err := b.answerPings(serverSubject); err != nil {
		return err
	}
	return b.conn.Flush()
}

// answerPings replies to every ping on the subject.
func (b *Bus) answerPings(subject string) (*nats.Subscription, error) {
	return b.conn.Subscribe(subject, func(question *nats.Msg) { _ = question.Respond(nil) })
}

// Unserved reports whether it is certain that no process takes the role's messages.
func (b *Bus) Unserved(ctx context.Context, role contracts.Role) bool {
	return b.hasNoResponders(ctx, rolePrefix+string(role))
}

func (b *Bus) hasNoResponders(ctx context.Context, subject string) bool {
	ctx, cancel := context.WithTimeout(ctx, errorBackoff)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, subject, nil)
	return errors.Is(err, nats.ErrNoResponders)
}

// HasServer reports whether a process that stays up coordinates the runs on this bus.
func (b *Bus) HasServer(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	_, err := b.conn.RequestWithContext(ctx, serverSubject, nil)
	if errors.Is(err, nats.ErrNoResponders) {
		return false, nil
	}
	if err != nil {
		return false, fmt.Errorf("ask NATS for a coordinator: %w", err)
	}
	return true, nil
}
