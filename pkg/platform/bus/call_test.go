package bus_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

func TestCalls(t *testing.T) {
	b, err := bus.Embed(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	topic := bus.Topic{Role: contracts.ReaderRole, Name: "test"}
	begun := make(chan struct{})
	serving, shutDown := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer shutDown()
	running.Go(func() {
		_ = bus.Answer(serving, b, topic, 1, func(ctx context.Context, question string) (string, error) {
			switch question {
			case "hang":
				begun <- struct{}{}
				<-ctx.Done()
			case "fail":
				return "", errors.New("no")
			}
			return question + "!", nil
		})
	})
	if _, err := bus.Call[string](t.Context(), b, topic, "fail"); err == nil || err.Error() != "no" || retryable.Is(err) {
		t.Errorf("got %v, want the worker's error", err)
	}

	waiting, leave := context.WithCancel(t.Context())
	running.Go(func() { <-begun; leave() })
	if _, err := bus.Call[string](waiting, b, topic, "hang"); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller that left got %v", err)
	}
	// The only slot is free again once the worker has noticed.
	if answer, err := bus.Call[string](t.Context(), b, topic, "next"); answer != "next!" || err != nil {
		t.Errorf("got %q, %v", answer, err)
	}

	running.Go(func() { <-begun; shutDown() })
	if answer, err := bus.Call[string](t.Context(), b, topic, "hang"); !retryable.Is(err) {
		t.Errorf("work that a shutdown cut short gave %q, %v", answer, err)
	}
}
