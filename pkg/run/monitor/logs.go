package monitor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

const (
	pollEvery = 150 * time.Millisecond
	// pageBytes ends a page of very long lines early.
	pageBytes = 8 << 20
)

// storedLog is a log as it stood at one moment.
type storedLog struct {
	journal bus.Journal
	entries []uint64
	end     position
	// whole means that no more lines will come.
	whole bool
	// last is the line with the run's outcome, if the journal lacks it: the coordinator was killed, or it expired.
	last *contracts.LogLine
}

func (v *view) log() storedLog {
	return storedLog{journal: v.journal, entries: v.logged, end: position{entry: v.scanned + 1}}
}

// RunLogs implements api.Monitor.
func (r *Reader) RunLogs(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error) {
	return r.await(ctx, query, func() (storedLog, error) {
		v, err := r.openRun(ctx, id)
		if err != nil {
			return storedLog{}, err
		}
		defer v.mutex.Unlock()
		log := v.log()
		log.whole = v.whole
		if v.whole && v.ending.Before(v.run.Finished) {
			log.last = endingLine(&v.run)
		}
		return log, nil
	})
}

// WorkerLogs implements api.Monitor.
func (r *Reader) WorkerLogs(ctx context.Context, id string, query contracts.LogQuery) (contracts.LogPage, error) {
	return r.await(ctx, query, func() (storedLog, error) {
		v, err := r.openWorker(ctx, id)
		if err != nil {
			return storedLog{}, err
		}
		defer v.mutex.Unlock()
		return v.log(), nil
	})
}

func (r *Reader) await(
	ctx context.Context, query contracts.LogQuery, open func() (storedLog, error),
) (contracts.LogPage, error) {
	if query.After != "" && query.Before != "" {
		return contracts.LogPage{}, refusal.Invalidf("give `after` or `before`, not both")
	}
	query.Limit, query.Text = min(cmp.Or(query.Limit, 500), contracts.MaxLogLines), strings.ToLower(query.Text)
	deadline := time.After(time.Duration(query.Wait) * time.Second)
	for {
		log, err := open()
		if err != nil {
			return contracts.LogPage{}, err
		}
		page, err := r.page(ctx, log, query)
		if err != nil || len(page.Lines) > 0 || page.Done || query.Before != "" {
			return page, err
		}
		query.After = page.Next
		select {
		case <-time.After(pollEvery):
		case <-deadline:
			return page, nil
		case <-r.released:
			return page, nil
		case <-ctx.Done():
			return page, ctx.Err()
		}
	}
}

func (r *Reader) page(
	ctx context.Context, log storedLog, query contracts.LogQuery,
) (page contracts.LogPage, err error) {
	from, err := parsePosition(query.After + query.Before)
	if err != nil {
		return page, err
	}
	backward := query.Before != "" || query.Tail && query.After == ""
	if backward && query.Before == "" {
		from = log.end
	}
	page.Lines = []contracts.LogLine{}
	page.Next = log.end.String()
	closing := log.last != nil && query.Before == "" && matches(log.last, query)
	if backward && closing {
		query.Limit--
	}
	var rest *position // the first matching line that does not fit the page
	size := 0
	err = r.walk(ctx, log, from, backward, func(at position, line contracts.LogLine) bool {
		switch {
		case !matches(&line, query):
		case len(page.Lines) == query.Limit || size > pageBytes:
			rest = &at
		default:
			line.ID = at.String()
			page.Lines = append(page.Lines, line)
			size += item{line: &line}.size()
		}
		return rest == nil
	})
	switch {
	case backward:
		slices.Reverse(page.Lines)
		page.Next = from.String()
		page.More = query.Before != ""
		if rest != nil {
			page.Previous = position{rest.entry, rest.index + 1}.String()
		}
	case rest != nil:
		page.Next = rest.String()
		page.More = true
	default:
		page.More = closing && len(page.Lines) == query.Limit
	}
	// Processes store their batches in turn, so the order of storing is only roughly that of time.
	slices.SortStableFunc(page.Lines, func(a, b contracts.LogLine) int { return a.Time.Compare(b.Time) })
	page.Done = log.whole && !page.More
	if page.Done && closing {
		page.Lines = append(page.Lines, *log.last)
	}
	return page, err
}

// walk visits the lines from a cursor on, or those before it from the nearest, until visit returns false.
func (r *Reader) walk(
	ctx context.Context, log storedLog, from position, backward bool, visit func(position, contracts.LogLine) bool,
) error {
	at, found := slices.BinarySearch(log.entries, from.entry)
	step := 1
	if backward {
		step = -1
		if !found {
			at--
		}
	}
	for ; at >= 0 && at < len(log.entries); at += step {
		b, err := r.batches.get(ctx, log.journal, log.entries[at])
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		lines := slices.All(b.Lines)
		if backward {
			lines = slices.Backward(b.Lines)
		}
		for index, line := range lines {
			line.Run = b.Run
			line.Worker = b.Worker
			here := position{log.entries[at], index}
			isBefore := here.compare(from) < 0
			if isBefore == backward && !visit(here, line) {
				return nil
			}
		}
	}
	return nil
}

// matches takes the query's text in lower case.
func matches(line *contracts.LogLine, query contracts.LogQuery) bool {

	switch {
	case slices.Index(contracts.LogLevels, line.Level) < slices.Index(contracts.LogLevels, query.Level),
		query.Role != "" && line.Role != query.Role,
		query.Worker != "" && line.Worker != query.Worker,
		query.Step != "" &&
			!slices.ContainsFunc(line.Steps, func(step string) bool { return strings.EqualFold(step, query.Step) }):
		return false
	default:
		return holdsWords(line, query.Text)
	}
}

// holdsWords reports whether each word of a search, which is in lower case, is somewhere in a line.
func holdsWords(line *contracts.LogLine, search string) bool {
	for word := range strings.FieldsSeq(search) {
		holds := func(text string) bool { return strings.Contains(strings.ToLower(text), word) }
		inField := func(field contracts.LogField) bool { return holds(field.Name + "=" + field.Value) }
		if !holds(line.Message) && !slices.ContainsFunc(line.Steps, holds) && !slices.ContainsFunc(line.Fields, inField) {
			return false
		}
	}
	return true
}
