package bookmark

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// Run is the run whose reads have their bookmarks looked up or moved.
type Run struct {
	Record *contracts.Run
	Job    contracts.Job
	Data   *artifacts.Data
}

const startOver = "run once with --full-refresh, which reads everything and replaces the targets"

func (r Run) owner(read, nth int) owner {
	step := r.Record.Steps[read]
	return owner{
		Job: r.Record.Job, Step: strings.ToLower(step.Name), Nth: nth,
		Source: step.Increment.Source, Values: step.Increment.Values, Overrides: step.Increment.Overrides,
	}
}

func (r Run) recipe() string {
	steps, _ := json.Marshal(r.Job.Steps) // They were decoded from JSON.
	return fmt.Sprintf("%.16x", sha256.Sum256(steps))
}

// rank says how well a bookmark suits a read, and is 0 if it is another read's. The rules are those for the job's own
// record of its cursors: a step may have been renamed, and a parameter's default edited.
func (r Run) rank(b *bookmark, read, nth int) (rank int) {
	ours := r.owner(read, nth)
	last := r.Record.Steps[read].Increment.From
	isItsStep := func(step contracts.StepState) bool {
		return step.Increment != nil && strings.EqualFold(step.Name, b.Step)
	}
	sameJob := b.Job == ours.Job || last != nil && b.Job == last.Job
	renamed := b.Source == ours.Source && !slices.ContainsFunc(r.Record.Steps, isItsStep)
	sameParams := b.Values == ours.Values || b.Overrides == ours.Overrides
	if !sameJob || b.Nth != nth || b.Step != ours.Step && !renamed || !sameParams {
		return 0
	}
	for _, same := range []bool{true, b.Step == ours.Step, b.Values == ours.Values, b.Job == ours.Job} {
		rank *= 2
		if same {
			rank++
		}
	}
	return rank
}

// target is a write step's target, with its bookmarks, as one call found it.
type target struct {
	Run
	write     contracts.Write
	sidecar   connector.Sidecar
	bookmarks []*bookmark
	contents  connector.Contents
}

// look reads the bookmarks before it counts the rows. So if the target is empty, it has lost the rows of each load
// that it shows as published.
func (r Run) look(ctx context.Context, sidecar connector.Sidecar, write contracts.Write) (t *target, err error) {
	t = &target{Run: r, write: write, sidecar: sidecar}
	if t.bookmarks, err = readBookmarks(ctx, sidecar); err != nil {
		return nil, err
	}
	for _, b := range t.bookmarks {
		if !b.done {
			if b.state, err = sidecar.Published(ctx, b.Load); err != nil {
				return nil, err
			}
		}
	}
	if t.contents, err = sidecar.Contents(ctx); err != nil {
		return nil, err
	}
	for _, b := range t.bookmarks {
		if b.state == connector.InDoubt {
			b.state = t.deduce(b)
			b.deduced = true
		}
	}
	return t, nil
}

// deduce decides what became of a load that has left no clear trace in the target.
func (t *target) deduce(b *bookmark) connector.Publication {
	for _, step := range t.Record.Steps {
		read := step.Increment
		switch {
		case read == nil:
		case read.From != nil && b.Position != nil && read.From.ID == b.Position.ID:
			return connector.Published // The job's own record moved there, so the load was published or counts as such.
		case read.Line == b.Line:
			return connector.Unpublished // This is a retry that repeats the load.
		}
	}
	counted := t.contents.Exact && b.Mode == contracts.Append
	switch {
	case b.Mode.MergesByKey(): // Doing it again does no harm.
		return connector.Unpublished
	case b.Mode == contracts.Append && b.Rows == b.Before, counted && t.contents.Rows == b.Before:
		return connector.Unpublished
	case counted && t.contents.Rows == b.Rows:
		return connector.Published
	default:
		return connector.InDoubt
	}
}

func (t *target) name() string { return t.write.Table + t.write.Path }

// counts reports whether the bookmark's load was published, and no later one has taken its place.
func (t *target) counts(b *bookmark) bool {
	return b.state == connector.Published && !slices.ContainsFunc(t.bookmarks, func(later *bookmark) bool {
		return later.state == connector.Published && later.replaces(b)
	})
}

// current returns the bookmark that counts for a read, if there is one.
func (t *target) current(read, nth int) (found *bookmark, err error) {
	best := 0
	for _, b := range t.bookmarks {
		switch rank := t.rank(b, read, nth); {
		case rank == 0 || rank < best || !t.counts(b):
		case rank == best:
			err = fmt.Errorf("%s has two cursors that could be this step's, of the steps %q and %q; %s",
				t.name(), found.Step, b.Step, startOver)
		default:
			found = b
			best = rank
			err = nil
		}
	}
	return found, err
}

// undecided lists the bookmarks that do not count, and that would change a read's position if they did.
func (t *target) undecided(read, nth int, current *bookmark) (found []*bookmark) {
	for _, b := range t.bookmarks {
		ours := t.rank(b, read, nth) > 0 && b.Step == t.owner(read, nth).Step
		if b.state != connector.Published && (ours || current != nil && b.replaces(current)) {
			found = append(found, b)
		}
	}
	return found
}

// inDoubt returns one of the undecided bookmarks whose load may have been published, if there is any.
func (t *target) inDoubt(read, nth int, current *bookmark) *bookmark {
	for _, b := range t.undecided(read, nth, current) {
		if b.state == connector.InDoubt {
			return b
		}
	}
	return nil
}

// empty reports whether the target has lost all the rows that were loaded into it.
func (t *target) empty() bool { return t.contents.Rows == 0 && !t.transient() }

// transient reports whether the target is not meant to keep its rows. The job may empty it itself, as when it appends
// to a staging table and merges that into another.
func (t *target) transient() bool {
	const empties = `(TRUNCATE(\s+TABLE)?|(DROP|REPLACE)\s+TABLE)(\s+IF\s+EXISTS)?\s+%s|DELETE\s+FROM\s+%[1]s\s*(;|$)`
	return t.contents.Relays || t.execMatches(empties)
}

// changedByJob reports whether an exec step names the target, and so may purge it between a read and its write.
func (t *target) changedByJob() bool { return t.execMatches(`\s%s`) }

// execMatches looks for a pattern, in which %s stands for the target's name, in the exec steps of its connection.
func (t *target) execMatches(pattern string) bool {
	_, table, err := connector.SplitTable(t.write.Table)
	if err != nil {
		return false
	}
	name := `(\S+\.)?(` + regexp.QuoteMeta(table) + `\b|["` + "`]" + regexp.QuoteMeta(table) + `["` + "`])"
	statement, err := regexp.Compile("(?i)" + fmt.Sprintf(pattern, name))
	return err == nil && slices.ContainsFunc(t.Job.Steps, func(step contracts.Step) bool {
		sameConnection := contracts.ConnectionKey(step.Connection()) == contracts.ConnectionKey(t.write.Connection)
		return step.Exec != nil && sameConnection && statement.MatchString(step.Exec.SQL)
	})
}

// complete reports whether every read that has rows in the target has a bookmark there.
func (t *target) complete() bool {
	return slices.ContainsFunc(t.bookmarks, func(b *bookmark) bool { return b.Complete && b.state == connector.Published })
}
