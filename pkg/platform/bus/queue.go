package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/sourcegraph/conc/panics"
	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	queueStream = "MILLRACE_QUEUES"
	queuePrefix = "millrace.queue."
	// ackWait is how long a message stays with a process that has gone silent. It can be short, as a
	// task's record says who may work on it.
	ackWait = 3 * time.Second
	// replyTimeout is how long a process may take to answer.
	replyTimeout = 15 * time.Second
	// errorBackoff is the pause after a call to NATS or a handler fails.
	errorBackoff = time.Second
)

// openQueues creates the stream of the queues if it is missing.
func (b *Bus) openQueues(ctx context.Context) error {
	config := jetstream.StreamConfig{
		Name: queueStream, Subjects: []string{queuePrefix + "*"}, Retention: jetstream.WorkQueuePolicy,
	}
	if b.Embedded() {
		// The messages are rebuilt from the runs' records after a restart, so they need not be written to disk.
		config.Storage = jetstream.MemoryStorage
	}
	_, err := b.stream(ctx, config)
	return err
}

// Assign queues a task for a role. A repeat within NATS's duplicate window is dropped, which only saves work.
func (b *Bus) Assign(ctx context.Context, role contracts.Role, task contracts.Task) error {
	return publish(ctx, b, role, task, jetstream.WithMsgID(fmt.Sprint(task.Key(), ".", task.DiscardRequest)))
}

// Notify tells the coordinators that a run has something new to process.
func (b *Bus) Notify(ctx context.Context, notice contracts.Notice) error {
	return publish(ctx, b, contracts.CoordinatorRole, notice)
}

// Payload is what a queue carries.
type Payload interface {
	contracts.Task | contracts.Notice
}

func publish[T Payload](
	ctx context.Context, b *Bus, role contracts.Role, payload T, options ...jetstream.PublishOpt,
) error {
	data, err := json.Marshal(payload)
	if err == nil {
		_, err = b.js.Publish(ctx, queuePrefix+string(role), data, options...)
	}
	return err
}

// RedeliverAfter is returned by a handler that wants its message again after a while, with nothing wrong.
type RedeliverAfter time.Duration

func (d RedeliverAfter) Error() string { return "again in " + time.Duration(d).String() }

// Handler takes one message, which may have come before. Nil acknowledges it; an error brings it back.
type Handler[T Payload] func(payload T, redelivered bool) error

// Consume runs handle on the role's messages, up to slots at once, until ctx ends and all have returned.
func Consume[T Payload](
	ctx context.Context, b *Bus, role contracts.Role, slots int, log *slog.Logger, handle Handler[T],
) {
	// The subscription only serves Unserved, which gives users a hint, so a failure is ignored.
	if presence, err := b.answerPings(rolePrefix + string(role)); err == nil {
		defer func() { _ = presence.Unsubscribe() }()
	}
	ConsumeWhen(ctx, b, role, slots, log, func(context.Context) {}, handle)
}

// ConsumeWhen is Consume that waits for due to return before each fetch.
func ConsumeWhen[T Payload](
	ctx context.Context,
	b *Bus,
	role contracts.Role,
	slots int,
	log *slog.Logger,
	due func(context.Context),
	handle Handler[T],
) {
	// A slot is taken before fetching, so that a busy worker holds no message that another could take.
	free := make(chan struct{}, slots)
	handlers := pool.New()
	defer handlers.Wait()
	var consumer jetstream.Consumer
	for ctx.Err() == nil {
		select {
		case free <- struct{}{}:
		case <-ctx.Done():
			return
		}
		due(ctx)
		if ctx.Err() != nil {
			return
		}
		var message jetstream.Msg
		var err error
		if consumer == nil {
			consumer, err = b.consumer(ctx, role)
		}
		if err == nil {
			message, err = fetchOne(ctx, consumer)
		}
		if message != nil {
			handlers.Go(func() {
				defer func() { <-free }()
				settle(message, log, handle)
			})
			continue
		}
		<-free
		if err != nil && ctx.Err() == nil {
			consumer = nil
			if errors.Is(err, jetstream.ErrStreamNotFound) && b.openQueues(ctx) == nil {
				continue
			}
			log.Warn("cannot fetch work", "error", err)
			select {
			case <-time.After(errorBackoff):
			case <-ctx.Done():
			}
		}
	}
}

func (b *Bus) consumer(ctx context.Context, role contracts.Role) (jetstream.Consumer, error) {
	return b.js.CreateOrUpdateConsumer(ctx, queueStream, jetstream.ConsumerConfig{
		Durable: string(role), FilterSubject: queuePrefix + string(role),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait,
		MaxDeliver:    -1, // attempts are counted in the task's record
		MaxAckPending: -1, // tasks that wait to be retried must not hold up other runs
	})
}

func fetchOne(ctx context.Context, consumer jetstream.Consumer) (jetstream.Msg, error) {
	// A pull is lost if the server restarts, so none may wait for long.
	ctx, cancel := context.WithTimeout(ctx, ackWait)
	defer cancel()
	batch, err := consumer.Fetch(1, jetstream.FetchContext(ctx))
	if err != nil {
		return nil, err
	}
	return <-batch.Messages(), batch.Error()
}

// settle is the one place that acknowledges. A lost reply of any kind only causes a redelivery.
func settle[T Payload](message jetstream.Msg, log *slog.Logger, handle Handler[T]) {
	var payload T
	if err := json.Unmarshal(message.Data(), &payload); err != nil {
		log.Error("dropping a message that cannot be read", "error", err)
		_ = message.Term()
		return
	}
	metadata, err := message.Metadata()
	redelivered := err != nil || metadata.NumDelivered > 1
	stop := keepAlive(message)
	if panicked := panics.Try(func() { err = handle(payload, redelivered) }); panicked != nil {
		err = panicked.AsError()
	}
	stop()
	var delay RedeliverAfter
	switch {
	case err == nil:
		_ = message.Ack()
	case errors.As(err, &delay):
		_ = message.NakWithDelay(time.Duration(delay))
	default:
		log.Warn("a message will be tried again", "message", fmt.Sprint(payload), "error", err)
		_ = message.NakWithDelay(errorBackoff)
	}
}

func keepAlive(message jetstream.Msg) (stop func()) {
	done := make(chan struct{})
	go func() {
		beats := time.Tick(ackWait / 3)
		for {
			select {
			case <-beats:
				_ = message.InProgress()
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}
