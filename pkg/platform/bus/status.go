package bus

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	discoverySubject  = "millrace.census"
	firstReplyTimeout = 5 * time.Second // for the first answer
	// nextReplyTimeout is the silence after which every process is taken to have answered.
	nextReplyTimeout = 300 * time.Millisecond
)

// Register makes this process answer Processes with its description, until Close.
func (b *Bus) Register(describe func() []byte) error {
	_, err := b.conn.Subscribe(discoverySubject, func(question *nats.Msg) { _ = question.Respond(describe()) })
	if err != nil {
		return err
	}
	return b.conn.Flush()
}

// Processes returns the description of each registered process. Nothing is stored, so only live processes appear.
func (b *Bus) Processes(ctx context.Context) (answers [][]byte, err error) {
	inbox, err := b.conn.SubscribeSync(b.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := b.conn.PublishRequest(discoverySubject, inbox.Subject, nil); err != nil {
		return nil, err
	}
	for wait := firstReplyTimeout; ctx.Err() == nil; wait = nextReplyTimeout {
		answer, err := inbox.NextMsg(wait)
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, nats.ErrTimeout) && len(answers) > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		answers = append(answers, answer.Data)
		if b.embedded != nil { // No other process can reach an embedded server.
			break
		}
	}
	return answers, ctx.Err()
}

// Queues counts the messages of each role that has a queue, whether or not any process serves it.
func (b *Bus) Queues(ctx context.Context) (queues []contracts.Queue, err error) {
	stream, err := b.js.Stream(ctx, queueStream)
	if err != nil {
		return nil, err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(queuePrefix+"*"))
	if err != nil {
		return nil, err
	}
	taken := map[string]int{}
	consumers := stream.ListConsumers(ctx)
	for consumer := range consumers.Info() {
		taken[consumer.Config.FilterSubject] += consumer.NumAckPending
	}
	for _, role := range contracts.Roles {
		if role == contracts.APIRole {
			continue
		}
		subject := queuePrefix + string(role)
		stored := int(info.State.Subjects[subject])
		queues = append(queues, contracts.Queue{
			Role: role, Waiting: max(stored-taken[subject], 0), Taken: min(taken[subject], stored),
		})
	}
	return queues, consumers.Err()
}

// Ping checks that JetStream answers for the queues, which a connection alone does not show.
func (b *Bus) Ping(ctx context.Context) error {
	if !b.Connected() {
		return nats.ErrDisconnected
	}
	if b.Embedded() {
		if err := b.storageFault(b.embedded.current.Load()); err != nil {
			return err
		}
	}
	_, err := b.js.Stream(ctx, queueStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return b.openQueues(ctx)
	}
	return err
}

// Closed reports whether the connection has ended for good, as it does when NATS refuses its credentials.
func (b *Bus) Closed() bool { return b.conn.IsClosed() }
