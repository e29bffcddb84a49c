package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/sourcegraph/conc"
	"github.com/sourcegraph/conc/panics"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// A call is a request to a worker whose result matters only while the caller waits, so it is neither stored nor
// retried. The worker sends the caller an empty request every heartbeatInterval, so each side notices when the
// other is gone.
const (
	heartbeatInterval = 500 * time.Millisecond
	// startupGrace is how long a service that starts along with its caller may take to listen.
	startupGrace = 3 * time.Second
)

// Topic is a kind of call. Its questions and answers must fit a NATS message.
type Topic struct {
	Role contracts.Role
	Name string
	// Owner keeps a command's calls with its own workers. See contracts.Run.
	Owner string
}

func (t Topic) subject() string {
	return "millrace.call." + string(t.Role) + "." + t.Name + "_" + t.Owner
}

type outcome[Out any] struct {
	Answer    Out    `json:"answer"`
	Error     string `json:"error,omitempty"`
	Retryable bool   `json:"passing,omitempty"`
}

// Call has one worker answer a question. Ending ctx stops that worker's work.
func Call[Out, In any](ctx context.Context, b *Bus, topic Topic, question In) (answer Out, err error) {
	data, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	reply, err := b.ask(ctx, topic, data)
	began := time.Now()
	for errors.Is(err, nats.ErrNoResponders) && time.Since(began) < startupGrace {
		time.Sleep(time.Since(began)/4 + time.Millisecond)
		reply, err = b.ask(ctx, topic, data)
	}
	switch {
	case ctx.Err() != nil:
		return answer, context.Cause(ctx)
	case errors.Is(err, nats.ErrNoResponders):
		return answer, retryable.Mark(fmt.Errorf("no %s is connected to NATS; start one with `millrace serve --roles %[1]s`",
			topic.Role))
	case err != nil:
		return answer, retryable.Mark(fmt.Errorf("the %s stopped or lost touch before it answered; try again: %w",
			topic.Role, err))
	}
	var got outcome[Out]
	if err := json.Unmarshal(reply, &got); err != nil {
		return got.Answer, err
	}
	switch {
	case got.Error == "":
		return got.Answer, nil
	case got.Retryable:
		return got.Answer, retryable.Mark(errors.New(got.Error))
	default:
		return got.Answer, errors.New(got.Error)
	}
}

func (b *Bus) ask(ctx context.Context, topic Topic, question []byte) ([]byte, error) {
	inbox, err := b.conn.SubscribeSync(b.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer func() { _ = inbox.Unsubscribe() }()
	if err := b.conn.PublishRequest(topic.subject(), inbox.Subject, question); err != nil {
		return nil, err
	}
	for {
		waiting, cancel := context.WithTimeout(ctx, replyTimeout)
		message, err := inbox.NextMsgWithContext(waiting)
		cancel()
		if err != nil {
			return nil, err
		}
		if len(message.Data) > 0 {
			return message.Data, nil
		}
		_ = message.Respond(nil) // An empty message is a heartbeat, and the reply to it may be lost.
	}
}

// Answer handles a topic's calls, up to slots at once, until ctx ends and all have returned.
func Answer[In, Out any](
	ctx context.Context, b *Bus, topic Topic, slots int, handle func(context.Context, In) (Out, error),
) error {
	calls, err := b.conn.QueueSubscribeSync(topic.subject(), string(topic.Role))
	if err != nil {
		return err
	}
	var handlers conc.WaitGroup
	defer handlers.Wait()
	defer func() { _ = calls.Unsubscribe() }()
	free := make(chan struct{}, slots)
	for {
		message, err := calls.NextMsgWithContext(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
		handlers.Go(func() {
			ctx, stop := context.WithCancel(ctx)
			defer stop()
			go b.sendHeartbeats(ctx, message.Reply, stop)
			var got outcome[Out]
			err := inSlot(ctx, free, func() error {
				var question In
				err := json.Unmarshal(message.Data, &question)
				if err == nil {
					got.Answer, err = handle(ctx, question)
				}
				return err
			})
			if ctx.Err() != nil {
				// A caller that is still waiting must not mistake the shutdown for a failure of the work.
				err = retryable.Mark(fmt.Errorf("the %s is shutting down; try again", topic.Role))
			}
			if err != nil {
				got = outcome[Out]{Error: contracts.NewFailure("", err).Message, Retryable: retryable.Is(err)}
			}
			data, _ := json.Marshal(got)
			_ = message.Respond(data) // If the reply is lost, the caller times out.
		})
	}
}

func inSlot(ctx context.Context, free chan struct{}, work func() error) (err error) {
	select {
	case free <- struct{}{}:
		defer func() { <-free }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if panicked := panics.Try(func() { err = work() }); panicked != nil {
		return fmt.Errorf("a fault in Millrace, please report it: %v", panicked.Value)
	}
	return err
}

// sendHeartbeats sends heartbeats to the caller, and calls gone once nobody listens for the answer.
func (b *Bus) sendHeartbeats(ctx context.Context, inbox string, gone func()) {
	beats := time.Tick(heartbeatInterval)
	for {
		select {
		case <-beats:
			if _, err := b.conn.Request(inbox, nil, heartbeatInterval); errors.Is(err, nats.ErrNoResponders) {
				gone()
			}
		case <-ctx.Done():
			return
		}
	}
}
