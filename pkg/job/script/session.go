package script

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Options are what a script is run with.
type Options struct {
	// Params are the values of ${…} that come from outside, with run_date.
	Params map[string]string
	// Timezone and ANSI are the settings that the session starts with.
	Timezone string
	ANSI     bool
	Now      time.Time
	// Dir is where relative paths of files start. Without it they are refused.
	Dir string
	// Prefix goes before the name of every step.
	Prefix string
	User   string
	// Run names the run. The rows that a session has kept in another run are computed again.
	Run string
	// Tabular gives answers with their columns, and prints nothing. A query's is the Result of its batch, and any other
	// goes to World.Answer.
	Tabular bool
	// Functions, if set, gives those that a program has registered so far.
	Functions func() spark.PythonFunctions
}

func (o Options) settings(set map[string]string) settings {
	initial := map[string]string{ansiMode: strconv.FormatBool(o.ANSI), timeZone: cmp.Or(o.Timezone, "UTC")}
	return settings{set: set, params: o.Params, initial: initial}
}

// Session runs a script's statements in order. It is not safe for concurrent use.
type Session struct {
	options Options
	catalog func() (catalog.Catalog, error)
	world   World
	state   state
	digests digester
	// verified is set once the script has been compared with the state.
	verified bool
	// finished is set between Finish and the Next that takes up its result.
	finished bool
	result   *contracts.Output
	// line is where the current statement starts, and end is the checkpoint that follows it.
	line int
	end  checkpoint
	// plannings and sources count those of a Program.
	plannings, sources int
}

// Open starts a session, or restores one from what State returned. The catalog is opened only if a statement needs it.
func Open(
	options Options, stored json.RawMessage, open func() (catalog.Catalog, error), world World,
) (*Session, error) {
	s := &Session{options: options, catalog: sync.OnceValues(open), world: world, state: newState()}
	if stored != nil {
		if err := json.Unmarshal(stored, &s.state); err != nil {
			return nil, fmt.Errorf("restore the script's session: %w", err)
		}
	}
	if s.state.Run != options.Run {
		s.state.Run = options.Run
		s.state.forgetRows()
	}
	return s, nil
}

// State is all that Open needs to go on. If Next has returned a batch, a session that is opened and not told to Finish
// plans that batch anew. If Next has failed, it stands before the statement that failed.
func (s *Session) State() json.RawMessage {
	stored, _ := json.Marshal(s.state) // It holds nothing that can fail.
	return stored
}

// Line is where the current statement starts.
func (s *Session) Line() int { return s.line }

// KeepsResult reports whether the result of the last batch is for the session itself, as that of CACHE TABLE is.
func (s *Session) KeepsResult() bool { return s.state.Current.Waiting.needsResult() }

// Finish notes that the last batch has succeeded. The result is nil unless the batch has one, or has changed rows.
func (s *Session) Finish(result *contracts.Output) {
	s.finished = true
	s.result = result
}

// Skip passes over the statement at which Next has failed.
func (s *Session) Skip() { s.state.complete(s.end) }

// Next runs statements until one needs steps to be run, and returns those. The batch is nil at the end of the script.
// An error is a *Problem, unless it is worth a repeat. From call to call, the script may only grow at its end.
func (s *Session) Next(ctx context.Context, script string) (*plan.Batch, error) {
	if err := s.resume(ctx, script); err != nil {
		return nil, s.failure(err, s.state.Current.Start)
	}
	for !s.state.Exited {
		source, next, found := statement.Next(script, s.state.Done.Cursor)
		if !found {
			break
		}
		start := source.Locate(0)
		s.line = start.Line
		s.end = checkpoint{Cursor: next, Digest: s.digests.upTo(script, next.Offset)}
		s.state.Current.Start = start
		s.state.Current.End = s.end
		batch, err := s.execute(ctx, source)
		if err != nil {
			return nil, s.failure(err, start)
		}
		if batch != nil {
			return batch, nil
		}
		s.state.complete(s.end)
	}
	return nil, nil
}

func (s *Session) failure(err error, at statement.Position) error {
	if isTransient(err) {
		return err
	}
	problem := problemOf(err, at)
	if problem.Line < at.Line { // It lies in the text of a temporary view, which was sound when it was made.
		problem.Message += fmt.Sprintf(" (in a view that the statement on line %d reads)", at.Line)
	}
	return problem
}

// resume takes up the result of the last batch, once it has made sure that the script is the one that was begun.
func (s *Session) resume(ctx context.Context, script string) error {
	current := &s.state.Current
	waiting := current.Waiting
	finished := s.finished && waiting != nil
	s.finished = false
	current.Waiting = nil
	if !s.verified {
		if problem := s.verify(script, finished || current.Inserted > 0); problem != nil {
			return problem
		}
		s.verified = true
	}
	if !finished {
		return nil
	}
	s.line = current.Start.Line
	s.end = current.End
	return s.takeUp(ctx, *waiting)
}

// verify compares the finished statements with the script, and the current one too if a part of it has run.
func (s *Session) verify(script string, begun bool) *Problem {
	reached := s.state.Done
	if begun {
		reached = s.state.Current.End
	} else {
		s.state.Current = progress{}
	}
	end := reached.Cursor.Offset
	endsThere := end == len(script) || end < len(script) && script[end] == ';'
	if end == 0 || endsThere && s.digests.upTo(script, end) == reached.Digest {
		return nil
	}
	return refuse("changed script", "the script has been changed within its first %d lines, which have run already; "+
		"put those back as they were, or start a new run", reached.Cursor.Line).at(statement.Position{Line: 1, Column: 1})
}

// takeUp does what a statement left for the time when its batch has succeeded.
func (s *Session) takeUp(ctx context.Context, then sequel) error {
	if then.needsResult() && s.result == nil {
		return nil // The statement is planned anew.
	}
	var err error
	switch {
	case then.Print:
		err = s.world.Rows(ctx, *s.result, func(cells []*string) error { return s.world.Print(*cells[0]) })
	case then.Assign != nil:
		err = s.assign(ctx, then.Assign)
	case then.Cache != nil:
		s.state.keep(*then.Cache, *s.result)
	case then.FromEngine:
		s.state.Current.FromEngine = s.result
	case then.MergeSource:
		s.state.Current.Merge.Source = s.result
	case then.MergeRanges:
		err = s.takeRanges(ctx)
	case then.Counts != "" && s.result != nil: // A retry goes on without the counts of an earlier run.
		err = s.newExecution(ctx, s.state.Current.Start).give(counts(then.Counts, *s.result.Written))
	case then.Upkept != nil && s.result != nil:
		err = s.newExecution(ctx, s.state.Current.Start).give(then.Upkept.answer(*s.result.Written))
	}
	if err != nil {
		return err
	}
	s.state.finish(then)
	return nil
}
