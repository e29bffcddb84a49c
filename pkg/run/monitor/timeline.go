package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// attempts is the history of a run's attempts: each is there when it begins and again when it ends.
type attempts struct {
	events []attemptEvent
	open   map[contracts.Task]contracts.AttemptSpan
	heard  map[string]time.Time // the last sign of each worker
}

type attemptEvent struct {
	at   position
	span contracts.AttemptSpan
}

func (a *attempts) take(number uint64, b *batch) {
	if a.open == nil {
		a.open = map[contracts.Task]contracts.AttemptSpan{}
		a.heard = map[string]time.Time{}
	}
	first := len(a.events)
	note := func(span contracts.AttemptSpan) {
		a.events = append(a.events, attemptEvent{position{number, len(a.events) - first}, span})
	}
	for _, sample := range b.Samples {
		a.heard[b.Worker] = sample.Time
	}
	for _, span := range b.Attempts {
		span.Worker = b.Worker
		task := contracts.Task{Stage: span.Stage, Index: span.Chunk}
		earlier, isOpen := a.open[task]
		switch {
		case span.Outcome == contracts.AttemptRunning:
			a.open[task] = span
			if isOpen {
				note(a.lost(earlier)) // If its end is stored late, that event replaces this one.
			}
		case earlier.ID == span.ID:
			delete(a.open, task)
		}
		note(span)
	}
}

func (a *attempts) lost(span contracts.AttemptSpan) contracts.AttemptSpan {
	span.Outcome = contracts.AttemptLost
	span.Ended = span.Started
	if heard := a.heard[span.Worker]; heard.After(span.Started) {
		span.Ended = heard
	}
	return span
}

// Timeline implements api.Monitor.
func (r *Reader) Timeline(ctx context.Context, id string, query contracts.TimelineQuery) (contracts.Timeline, error) {
	from, err := parsePosition(query.After)
	if err != nil {
		return contracts.Timeline{}, err
	}
	v, err := r.openRun(ctx, id)
	if err != nil {
		return contracts.Timeline{}, err
	}
	defer v.mutex.Unlock()
	page := contracts.Timeline{Next: position{entry: v.scanned + 1}.String()}
	latest := map[string]contracts.AttemptSpan{}
	start, _ := slices.BinarySearchFunc(v.attempts.events, from, func(event attemptEvent, p position) int {
		return event.at.compare(p)
	})
	for _, event := range v.attempts.events[start:] {
		if _, known := latest[event.span.ID]; !known && len(latest) == query.Limit && query.Limit > 0 {
			page.Next = event.at.String()
			page.More = true
			break
		}
		latest[event.span.ID] = event.span
	}
	page.Done = v.whole && !page.More
	if page.Done {
		for _, span := range v.attempts.open {
			latest[span.ID] = v.attempts.lost(span)
		}
	}
	page.Attempts = slices.AppendSeq([]contracts.AttemptSpan{}, maps.Values(latest))
	slices.SortFunc(page.Attempts, func(a, b contracts.AttemptSpan) int {
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID, b.ID))
	})
	return page, nil
}
