package interpret_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/interpret"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/job/script/scripttest"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// shell runs scripts on real files with the services' own sources, queries and sinks, but with no queue between them.
// It has a lake, a DuckDB as the connection warehouse, and a working directory.
type shell struct {
	t       *testing.T
	ctx     context.Context
	dir     string
	params  map[string]string
	world   interpret.World
	results map[string]contracts.Manifest
	// repeats makes each change of a catalog twice, as a run does whose writer is killed.
	repeats bool
	// session has run text.
	session *script.Session
	text    string
	printed strings.Builder
}

func newShell(t *testing.T) *shell {
	root := connectortest.Scratch(t)
	s := &shell{t: t, dir: filepath.Join(root, "work"), results: map[string]contracts.Manifest{}}
	s.params = map[string]string{"dir": s.dir}
	s.ctx = connectortest.InRun(t.Context())
	connections := registry.FromEnvironment([]string{
		"MILLRACE_CONNECTION_LAKE=file://" + root + "/lake", "MILLRACE_CONNECTION_WAREHOUSE=duckdb://" + root + "/warehouse.duckdb",
	})
	connections.AllowLocal()
	t.Cleanup(func() { connectortest.Must(t, connections.Close()) })
	connectortest.Must(t, os.Mkdir(s.dir, 0o700))
	var err error
	s.world, err = interpret.WithoutRun(connections, root)
	connectortest.Must(t, err)
	s.world.Request.Parallelism = 1
	s.world.Out = &s.printed
	s.world.Manifest = func(_ context.Context, object contracts.Object) (contracts.Manifest, error) {
		return s.results[object.Key], nil
	}
	return s
}

// put writes a file in the working directory.
func (s *shell) put(name, text string) {
	path := filepath.Join(s.dir, name)
	connectortest.Must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	connectortest.Must(s.t, os.WriteFile(path, []byte(text), 0o600))
}

func (s *shell) script(text string) interpret.Script {
	file, err := jobfile.Parse("main.sql", text, jobfile.Arguments{Params: s.params})
	connectortest.Must(s.t, err)
	return interpret.Script{File: file, Overrides: s.params, Dir: s.dir, Now: time.Now(), User: "etl"}
}

// must runs a script that succeeds, and returns what it prints.
func (s *shell) must(text string) string {
	s.t.Helper()
	outcome := s.run(text)
	if outcome.Failure != "" {
		s.t.Fatal(outcome.Failure)
	}
	return outcome.Output
}

// run runs a script in a new session, if it passes the check of the whole.
func (s *shell) run(text string) scripttest.Outcome {
	source := s.script(text)
	if problems := source.Problems(); len(problems) > 0 {
		return scripttest.Outcome{Failure: source.Place(problems[0]).Error(), Line: problems[0].Line, Rejected: true}
	}
	s.session = nil
	s.text = ""
	return s.add(text)
}

// add runs more statements in the session. After a failure it can go on with others.
func (s *shell) add(text string) (outcome scripttest.Outcome) {
	s.text += text
	s.printed.Reset()
	err := s.drive(s.script(s.text))
	outcome.Output = s.printed.String()
	if err != nil {
		s.session.Skip()
		outcome.Failure = err.Error()
		outcome.Line = scripttest.FailedLine(outcome.Failure)
	}
	return outcome
}

// drive restores the session from its state after every batch, as a run does.
func (s *shell) drive(source interpret.Script) (err error) {
	if s.session == nil {
		s.session, err = source.Open(nil, s.world)
	}
	for err == nil {
		batch, failure := s.session.Next(s.ctx, source.Text())
		if batch == nil {
			return source.Place(failure)
		}
		result, failure := s.perform(*batch)
		if failure != nil {
			return fmt.Errorf("main.sql:%d: %w", batch.Line, failure)
		}
		if s.session, err = source.Open(s.session.State(), s.world); err == nil {
			s.session.Finish(result)
		}
	}
	return err
}

func (s *shell) perform(batch plan.Batch) (*contracts.Output, error) {
	id := strings.ToLower(rand.Text())
	last := batch.Steps[len(batch.Steps)-1]
	if _, err := s.world.Connections.Destination(last); err != nil {
		return nil, err
	}
	if last.Alter != nil && last.Alter.Upkeep != nil {
		time.Sleep(2 * time.Millisecond) // A log's times are in milliseconds, and the last commit must lie in the past.
		load := connector.Load{ID: id, Attempt: "only", Scratch: s.world.Request.Scratch}
		outcome, err := s.world.Connections.LookAfter(s.ctx, load, *last.Alter)
		return &contracts.Output{Written: &outcome}, err
	}
	if last.Alter != nil {
		_, err := s.world.Connections.Alter(s.ctx, id, *last.Alter)
		if err == nil && s.repeats {
			_, err = s.world.Connections.Alter(s.ctx, id, *last.Alter)
		}
		return nil, err
	}
	query := batch.Queries[batch.Result]
	if last.Write != nil {
		query = batch.Queries[last.Write.From]
	}
	var rows contracts.Manifest
	err := s.world.Evaluate(s.ctx, batch, func(in *execute.Workspace) (err error) {
		rows, err = in.Cut(s.ctx, query, s.world.Request.Keep)
		return err
	})
	if err != nil {
		return nil, err
	}
	if last.Write == nil {
		s.results[id] = rows
		return new(plan.OutputOf(rows, contracts.Object{Key: id})), nil
	}
	load := connector.Load{
		ID: id, Write: *last.Write, Schema: rows.Schema, Timezone: batch.Timezone, Attempt: "only",
		Resources: contracts.Resources{CPU: 1, Memory: contracts.ResourcePresets["medium"].Memory},
	}
	return nil, s.write(load, rows)
}

func (s *shell) write(load connector.Load, rows contracts.Manifest) (err error) {
	sink, err := s.world.Connections.Sink(load.Write)
	if err != nil {
		return err
	}
	if load.Scratch, err = os.MkdirTemp(s.world.Request.Scratch, "load-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sink.Discard(s.ctx, load)) }()
	state, err := sink.Prepare(s.ctx, load)
	if err != nil {
		return err
	}
	var parts []connector.Part
	for i, chunk := range rows.Chunks {
		part := connector.Part{
			Index: i, Of: len(rows.Chunks), Attempt: load.Attempt, Rows: chunk.Rows, Bytes: chunk.Object.Size,
			Fetch: func(context.Context) (string, error) { return chunk.Object.Key, nil },
		}
		if part.Rows == 0 {
			continue
		}
		if err := sink.Stage(s.ctx, load, state, part); err != nil {
			return err
		}
		parts = append(parts, part)
	}
	if state, err = sink.Seal(s.ctx, load, state, parts); err != nil {
		return err
	}
	_, err = sink.Publish(s.ctx, load, state, parts)
	return err
}
