// Package webhook tells a URL of each failed run, at least once. A failure is stored before its run is
// retired, and erased only after the URL has accepted it.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

const (
	callLimit   = 10 * time.Second
	longestWait = 10 * time.Minute
	giveUpAfter = 7 * 24 * time.Hour
)

type delivery struct {
	Format   int                    `json:"format"`
	Event    contracts.FailureEvent `json:"event"`
	Attempts int                    `json:"attempts"`
	Due      time.Time              `json:"due,omitzero"`
}

// Check refuses a URL that could never be called. Its error does not show the URL, which is often a secret.
func Check(address string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return errors.New("it takes an http:// or https:// URL")
	}
	return netguard.CheckHost(parsed.Hostname())
}

// Hook is safe for concurrent use, also by several processes.
type Hook struct {
	address string
	client  http.Client
	outbox  *records.Table[delivery]
	log     *slog.Logger
}

// New takes an address that has passed Check.
func New(address string, store *records.State, log *slog.Logger) *Hook {
	// A redirect would turn the POST into a GET, which would pass for a delivery.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Hook{
		address: address, outbox: records.LiveTable[delivery](store, "webhook."), log: log,
		client: http.Client{Transport: netguard.Transport(), Timeout: callLimit, CheckRedirect: stay},
	}
}

// Add stores the event of a run that has ended, if it failed. It may be repeated.
func (h *Hook) Add(ctx context.Context, run contracts.Run) error {
	if run.Status != contracts.Failed {
		return nil
	}
	// The text holds only names, so a chat service cannot find a user's markup in it.
	text := fmt.Sprintf("Run %s of %s failed for %s", run.ID, run.Job, run.RunDate)
	if run.Failure.Step != "" {
		text += " in step " + run.Failure.Step
	}
	event := contracts.FailureEvent{
		Event:    "run.failed",
		Text:     text,
		Run:      run.ID,
		Job:      run.Job,
		Version:  run.Version,
		RunDate:  run.RunDate,
		Trigger:  string(run.Trigger.Kind),
		RetryOf:  run.RetryOf,
		Started:  run.Started,
		Finished: run.Finished,
		TraceID:  run.TraceID,
		Failure:  *run.Failure,
	}
	err := h.outbox.Put(ctx, run.ID, delivery{Format: contracts.Format, Event: event}, 0)
	if errors.Is(err, records.ErrConflict) { // The event is stored already.
		return nil
	}
	return err
}

// Deliver sends the events that are due. It stops at a call that gets no reply, as the rest would get none.
func (h *Hook) Deliver(ctx context.Context, now func() time.Time) error {
	runs, err := h.outbox.Keys(ctx, "*")
	if err != nil {
		return err
	}
	for _, run := range runs {
		reachable, err := h.try(ctx, run, now())
		if err != nil || !reachable {
			return err
		}
	}
	return nil
}

func (h *Hook) try(ctx context.Context, run string, now time.Time) (reachable bool, err error) {
	pending, revision, err := h.outbox.Get(ctx, run)
	if err != nil || revision == 0 || now.Before(pending.Due) && pending.Due.Sub(now) <= longestWait {
		return true, err
	}
	// Moving the due time first keeps other processes from sending it while this call lasts.
	pending.Attempts++
	pending.Due = now.Add(min(callLimit+time.Second<<min(pending.Attempts, 10), longestWait))
	if err := h.outbox.Put(ctx, run, pending, revision); errors.Is(err, records.ErrConflict) {
		return true, nil
	} else if err != nil {
		return true, err
	}
	status, err := h.post(ctx, pending.Event)
	switch {
	case err == nil:
	case now.Sub(pending.Event.Finished) > giveUpAfter && pending.Attempts > 10:
		h.log.Error("giving up on the webhook for a failed run", "run", run, "error", err)
	default:
		h.log.Warn("cannot deliver the webhook; it will be tried again", "run", run, "attempt", pending.Attempts,
			"error", err)
		return status != 0, h.shortenWait(ctx, run)
	}
	return status != 0, h.outbox.Erase(ctx, run)
}

// shortenWait takes the call's time limit off the due time, once the call has ended.
func (h *Hook) shortenWait(ctx context.Context, run string) error {
	_, err := h.outbox.Update(ctx, run, func(pending *delivery) error {
		if !pending.Due.IsZero() { // or else another process has delivered it
			pending.Due = pending.Due.Add(-callLimit)
		}
		return nil
	})
	return err
}

func (h *Hook) post(ctx context.Context, event contracts.FailureEvent) (status int, err error) {
	body, _ := json.Marshal(event) // it holds nothing that cannot be encoded
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.address, bytes.NewReader(body))
	if err != nil {
		return 0, errors.New("the URL is malformed")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", event.Run)
	reply, err := h.client.Do(request)
	if err != nil {
		// The outer error shows the URL. An inner one may quote a reply that repeats it.
		cause, _, _ := strings.Cut(cmp.Or(errors.Unwrap(err), err).Error(), `"`)
		return 0, errors.New(cause)
	}
	defer reply.Body.Close()
	if reply.StatusCode >= http.StatusMultipleChoices {
		return reply.StatusCode, fmt.Errorf("the answer was %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return reply.StatusCode, nil
}
