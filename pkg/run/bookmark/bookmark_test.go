package bookmark

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

var errKilled = retryable.Mark(errors.New("killed"))

// table models a target and its sidecar. Its rows are the source's 0, 1, 2…, and a position's Files counts those.
type table struct {
	connector.Sink
	rows    []int
	entries map[string][]byte
	loads   map[string]bool
	// forgets says that the target has no trace of a load, as ClickHouse has none while it publishes.
	forgets bool
	sealed  string // the load that is about to publish
	// lifetime is how many more changes the process makes before it is killed. It is negative if there is no kill.
	lifetime int
}

// change does nothing once the process is dead. The last change that it makes gets no reply.
func (t *table) change(do func()) error {
	if t.lifetime != 0 {
		do()
		t.lifetime--
	}
	if t.lifetime == 0 {
		return errKilled
	}
	return nil
}

func (t *table) Sidecar(connector.Load) connector.Sidecar { return t }

func (t *table) Read(_ context.Context, prefixes []string, found func(connector.Entry) error) (err error) {
	for _, name := range slices.Sorted(maps.Keys(t.entries)) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			err = errors.Join(err, found(connector.Entry{Name: name, Content: t.entries[name]}))
		}
	}
	return err
}

func (t *table) Write(_ context.Context, entries ...connector.Entry) (err error) {
	for _, entry := range entries {
		err = t.change(func() { t.entries[entry.Name] = entry.Content })
	}
	return err
}

func (t *table) Delete(_ context.Context, names ...string) (err error) {
	for _, name := range names {
		err = t.change(func() { delete(t.entries, name) })
	}
	return err
}

func (t *table) Contents(context.Context) (connector.Contents, error) {
	return connector.Contents{Rows: int64(len(t.rows)), Exact: true}, nil
}

func (t *table) Published(_ context.Context, load string) (connector.Publication, error) {
	switch {
	case t.forgets && (load != t.sealed || t.loads[load]):
		return connector.InDoubt, nil
	case t.loads[load]:
		return connector.Published, nil
	default:
		return connector.Unpublished, nil
	}
}

func (*table) Mark(context.Context, string) (connector.Marks, error) { return nil, nil }
func (*table) Holds(context.Context, connector.Marks) (bool, error)  { return true, nil }

// connection points at one table.
type connection struct {
	table   *table
	address string
}

func (c connection) Sink(contracts.Write) (connector.Sink, error) { return c.table, nil }

func (c connection) Destination(contracts.Step) (*contracts.Destination, error) {
	return &contracts.Destination{Address: c.address, Table: "t"}, nil
}

// load is a run that has read its rows.
type load struct {
	Run
	to connection
}

type world struct {
	data   *artifacts.Data
	source int
	runs   int
	// last is the job's own record of its position.
	last *contracts.Position
	job  string
}

func newTable() *table {
	return &table{entries: map[string][]byte{}, loads: map[string]bool{}, lifetime: -1}
}

func (w *world) read(ctx context.Context, to connection, refresh bool) (load, error) {
	w.runs++
	id := fmt.Sprintf("run%03d", w.runs)
	read := &contracts.Increment{Line: id, Writes: []int{1}, Appends: []int{1}, From: w.last}
	l := load{to: to, Run: Run{
		Data: w.data,
		Record: &contracts.Run{
			ID: id, Job: w.job, Trigger: contracts.Trigger{FullRefresh: refresh},
			Steps: []contracts.StepState{{Name: "rows", Increment: read}, {Name: "load"}},
		},
		Job: contracts.Job{Steps: []contracts.Step{
			{Name: "rows", Read: &contracts.Read{Incremental: &contracts.Incremental{}}},
			{Name: "load", Write: &contracts.Write{Table: "t", Mode: contracts.Append}},
		}},
	}}
	var err error
	if read.Start, err = l.Recall(ctx, to, 0); err != nil {
		return l, err
	}
	memory, err := artifacts.Save(ctx, w.data, artifacts.Cursor(w.job, id, 0), contracts.CursorMemory{})
	if err != nil {
		return l, err
	}
	read.Reached = &contracts.Position{
		ID: id, Stamp: id, Time: time.Unix(int64(w.runs), 0), Job: w.job, Places: []string{to.address + " t"}, Files: w.source, Memory: *memory,
	}
	return l, nil
}

func (l load) publish(ctx context.Context) error {
	read, into := l.Record.Steps[0].Increment, l.to.table
	first := 0
	if from := read.Begins(); from != nil {
		first = from.Files
	}
	write := *l.Job.Steps[1].Write
	if l.Record.Trigger.FullRefresh {
		write.Mode = contracts.Overwrite
	}
	publish := func(context.Context) (contracts.WriteOutcome, error) {
		return contracts.WriteOutcome{}, into.change(func() {
			if into.loads[l.Record.ID] {
				return
			}
			into.loads[l.Record.ID] = true
			if write.Mode == contracts.Overwrite {
				into.rows = nil
			}
			for row := first; row < read.Reached.Files; row++ {
				into.rows = append(into.rows, row)
			}
		})
	}
	into.sealed = l.Record.ID
	defer func() { into.sealed = "" }()
	_, err := l.Publish(ctx, Write{
		Step: 1, Load: connector.Load{ID: l.Record.ID, Write: write, Attempt: rand.Text()}, Sidecar: into, Rows: int64(read.Reached.Files - first), Publish: publish,
	})
	return err
}

func TestNoKillOrDataDirectoryDoublesOrLosesARow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{data: newData(), job: "job", source: 1}
		targets := []connection{{newTable(), "production"}, {newTable(), "test"}}
		targets[0].table.forgets = rapid.Bool().Draw(t, "forgets")
		var killed []load
		var backup *contracts.Position
		for range 12 {
			w.source += rapid.IntRange(0, 2).Draw(t, "new rows")
			to := targets[rapid.SampledFrom([]int{0, 0, 0, 1}).Draw(t, "target")]
			event := rapid.SampledFrom([]string{"", "", "new directory", "back up", "restore", "truncate", "refresh", "resume"}).Draw(t, "event")
			switch event {
			case "new directory":
				w.last = nil
			case "back up":
				backup = w.last
			case "restore":
				w.last = backup
			case "truncate":
				to.table.rows = nil
			case "resume": // An abandoned data directory comes back, and its run publishes again.
				if len(killed) > 0 {
					_ = killed[0].publish(t.Context())
					killed = killed[1:]
				}
			}
			l, err := w.read(t.Context(), to, event == "refresh")
			if err != nil && !to.table.forgets {
				t.Fatalf("a run was stopped: %v", err)
			}
			if err == nil {
				to.table.lifetime = rapid.SampledFrom([]int{-1, -1, -1, 1, 2, 3, 4, 5, 6, 7}).Draw(t, "lifetime")
				err = l.publish(t.Context())
				to.table.lifetime = -1
			}
			switch {
			case errors.Is(err, errKilled):
				killed = append(killed, l)
			case err == nil:
				w.last = l.Record.Steps[0].Increment.Reached
				if len(to.table.rows) != w.source {
					t.Fatalf("a green run left %v of %d rows", to.table.rows, w.source)
				}
			}
			for _, each := range targets {
				if rows := each.table.rows; len(slices.Compact(slices.Sorted(slices.Values(rows)))) != len(rows) {
					t.Fatalf("%s has a row twice: %v", each.address, rows)
				}
			}
		}
	})
}

func TestARenamedJobFindsItsBookmark(t *testing.T) {
	w := &world{data: newData()}
	to := connection{newTable(), "production"}
	for _, night := range []struct {
		job          string
		newDirectory bool
	}{{"old", false}, {"new", false}, {"new", true}} {
		w.source++
		w.job = night.job
		if night.newDirectory {
			w.last = nil
		}
		l, err := w.read(t.Context(), to, false)
		if err == nil {
			err = l.publish(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		w.last = l.Record.Steps[0].Increment.Reached
	}
	if !slices.Equal(to.table.rows, []int{0, 1, 2}) || len(to.table.entries) != 2 {
		t.Errorf("the table has the rows %v and the entries %v", to.table.rows, slices.Sorted(maps.Keys(to.table.entries)))
	}
}

// memoryStore spares the thousands of runs a sync to disk.
type memoryStore struct {
	objectstore.Store
	objects map[string][]byte
}

func newData() *artifacts.Data {
	return artifacts.New(objectstore.Objects{Own: memoryStore{objects: map[string][]byte{}}}, nil)
}

func (m memoryStore) Put(ctx context.Context, key string, r io.Reader, _ int64) (_ objectstore.Entry, err error) {
	if m.objects[key], err = io.ReadAll(r); err != nil {
		return objectstore.Entry{}, err
	}
	return m.Stat(ctx, key)
}

func (m memoryStore) Stat(_ context.Context, key string) (objectstore.Entry, error) {
	return objectstore.Entry{Key: key, Size: int64(len(m.objects[key]))}, nil
}

func (m memoryStore) Open(_ context.Context, entry objectstore.Entry, _, _ int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(m.objects[entry.Key])), nil
}

// List finds no object of an earlier run, as in a new data directory.
func (memoryStore) List(context.Context, string, int) ([]objectstore.Entry, error) { return nil, nil }
