package scd2

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// A run of another data directory does not wait for this one's hold on the target, and may publish between this load's
// Seal and its Publish. The records tell. Each load writes its own before it looks for others, so of two that come at
// once at least one sees the other and steps back. A plan that another load has overtaken is made again.
const (
	// rivalWait is how long a load that has begun is given to publish. After that it is taken for dead.
	rivalWait = 30 * time.Second
	rivalPoll = 500 * time.Millisecond
)

var errPublished = errors.New("an earlier attempt has published the load, and a later load has gone on from it")

// publisher is one attempt to publish.
type publisher struct {
	Sink
	load    connector.Load
	loaded  []connector.Part
	journal journal
	plan    plan
	records records
	// own is the load's record. It stays nil for a load that needs none.
	own *record
}

// Publish implements connector.Sink.
func (s Sink) Publish(
	ctx context.Context, load connector.Load, sealed connector.State, parts []connector.Part,
) (outcome contracts.WriteOutcome, err error) {
	p := publisher{Sink: s, load: load, loaded: parts, journal: journal{s.Sidecar(load)}}
	var stored contracts.Object
	if err := json.Unmarshal(sealed, &stored); err != nil {
		return outcome, err
	}
	if err := p.fetchPlan(ctx, stored); err != nil {
		return outcome, err
	}
	err = p.begin(ctx)
	if errors.Is(err, errPublished) {
		return p.plan.Outcome, nil
	}
	if err != nil {
		return outcome, err
	}
	outcome, err = s.Sink.Publish(ctx, s.written(p.plan, load), p.plan.Sealed, s.parts(p.plan, load.Scratch))
	if err != nil {
		return outcome, err
	}
	// An overwrite counts the versions that stay too.
	outcome.Added = p.plan.Outcome.Added
	outcome.Removed = p.plan.Outcome.Removed
	outcome.Updated = p.plan.Outcome.Updated
	if p.own == nil {
		return outcome, nil
	}
	// The rows show, and the record that was begun counts. Discard tries again to finish it.
	if err := p.journal.finish(ctx, *p.own, p.records); mayBeRepeated(ctx, err) {
		return outcome, err
	}
	return outcome, nil
}

// mayBeRepeated reports whether there is an error, and one that another attempt need not meet.
func mayBeRepeated(ctx context.Context, err error) bool {
	return err != nil && (retryable.Is(err) || ctx.Err() != nil)
}

func (p *publisher) fetchPlan(ctx context.Context, stored contracts.Object) error {
	path, err := p.Request.Objects.Fetch(ctx, stored, p.load.Scratch)
	if err != nil {
		return err
	}
	encoded, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	p.plan = plan{stored: stored}
	return json.Unmarshal(encoded, &p.plan)
}

// begin returns once the plan may be published.
func (p *publisher) begin(ctx context.Context) (err error) {
	if p.plan.changesNothing() {
		return nil
	}
	if p.records, err = p.journal.read(ctx); err != nil {
		return err
	}
	own := p.records.of(p.load.ID)
	if len(own) > 0 && own[0].state != connector.Unpublished { // An earlier attempt has come further.
		p.own = &own[0]
		return p.fetchPlan(ctx, p.own.Plan)
	}
	if len(own) == 0 && p.records.head().Name != p.plan.Base {
		switch state, err := p.journal.sidecar.Published(ctx, p.load.ID); {
		case err != nil:
			return err
		case state == connector.Published:
			return errPublished
		case state == connector.InDoubt:
			return errors.New("another run has loaded the table since this one was interrupted; run the job again")
		}
	}
	if err = p.takeTurn(ctx); err == nil {
		err = p.uploadSegments(ctx)
	}
	if err != nil && !mayBeRepeated(ctx, err) {
		return fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
	}
	return err
}

// takeTurn returns once the load's record is the only one begun, and follows from the one that counts.
func (p *publisher) takeTurn(ctx context.Context) (err error) {
	for round := 0; ; round++ {
		if p.own == nil && !p.hasRival() {
			if err := p.writeRecord(ctx, round); err != nil {
				return err
			}
		} else if err := p.stepBack(ctx); err != nil {
			return err
		}
		if p.records, err = p.journal.read(ctx); err != nil {
			return err
		}
		if p.own != nil && !p.hasRival() && p.records.head().Name == p.plan.Base {
			return nil
		}
	}
}

func (p *publisher) hasRival() bool {
	head := p.records.head()
	return slices.ContainsFunc(p.records, func(r record) bool {
		return r.Load != p.load.ID && r.Generation > head.Generation && time.Since(r.Begun).Abs() < rivalWait
	})
}

// writeRecord first makes the plan again if another load has overtaken it. An earlier attempt's record for the same
// plan serves as it is, since that attempt may still be about to publish.
func (p *publisher) writeRecord(ctx context.Context, round int) (err error) {
	head := p.records.head()
	if own := p.records.of(p.load.ID); len(own) > 0 && own[0].Generation > head.Generation {
		p.own = &own[0]
		return p.fetchPlan(ctx, p.own.Plan)
	}
	if err := p.journal.withdraw(ctx, p.records, p.load.ID); err != nil {
		return err
	}
	if head.Name != p.plan.Base {
		again := p.load
		again.Attempt += fmt.Sprint("r", round)
		if p.plan, err = p.seal(ctx, again, p.plan.Prepared, p.loaded); err != nil {
			return err
		}
	}
	p.own = &record{
		Format: contracts.Format, Name: p.load.ID + "-" + p.plan.Attempt, Load: p.load.ID, Generation: head.Generation + 1,
		Begun: time.Now().UTC(), Memory: p.plan.Memory, Plan: p.plan.stored,
	}
	return p.journal.write(ctx, *p.own, begunSuffix)
}

// stepBack withdraws the load's record, and waits for a time that differs from its rival's.
func (p *publisher) stepBack(ctx context.Context) error {
	p.own = nil
	if err := p.journal.withdraw(ctx, p.records, p.load.ID); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(rand.N(rivalPoll)):
		return nil
	}
}

func (p *publisher) uploadSegments(ctx context.Context) error {
	for _, s := range p.own.Memory.segments() {
		object, isNew := p.plan.Files[s.Name]
		if !isNew {
			continue
		}
		path, err := p.Request.Objects.Fetch(ctx, object, p.load.Scratch)
		if err != nil {
			return err
		}
		if err := p.journal.upload(ctx, s, path); err != nil {
			return err
		}
	}
	return nil
}
