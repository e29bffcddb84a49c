package scd2

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// A chunk for the target's sink has about as many bytes as chunkBytes, and at most chunkRows.
const (
	chunkBytes = 32 << 20
	chunkRows  = 500_000
)

// plan is all that Publish needs. It grows with the load, so the sealed state only names the file that has it.
type plan struct {
	stored contracts.Object

	Prepared prepared             `json:"prepared"`
	Declared []contracts.Declared `json:"declared,omitempty"`
	Sealed   connector.State      `json:"sealed"`
	Chunks   []contracts.Chunk    `json:"chunks,omitempty"`
	// Attempt is the one under which the chunks were staged.
	Attempt string `json:"attempt"`
	// Outcome counts the versions that are new, changed and gone.
	Outcome contracts.WriteOutcome `json:"outcome"`

	// Base names the record that the plan follows from.
	Base   string `json:"base,omitempty"`
	Memory memory `json:"memory"`
	// Files has the memory's new segments, by name.
	Files map[string]contracts.Object `json:"files,omitempty"`
}

// changesNothing reports whether the table and its memory have all the load's sightings already.
func (p plan) changesNothing() bool { return !p.changesTable() && len(p.Files) == 0 }

func (p plan) changesTable() bool { return p.Outcome.Added+p.Outcome.Removed > 0 }

// written is the load that the target's sink gets.
func (s Sink) written(p plan, load connector.Load) connector.Load {
	load = s.forTarget(load)
	if load.Write.Mode == contracts.Overwrite && !p.changesTable() {
		load.Write.Mode = contracts.Append
	}
	load.Schema = p.Prepared.Schema
	load.Declared = p.Declared
	return load
}

// sealer is one attempt to seal.
type sealer struct {
	Sink
	workspace
	load    connector.Load
	journal journal
	plan    plan

	chunks    []string
	described contracts.Manifest
	// history has the stored versions that were read, which are historyRows.
	history     scan.Relation
	historyRows int64
	// rowBytes is about how large a row is, in the load or in the history.
	rowBytes int64
	// earliest is the time before which the load changes nothing, and mostSightings how many any one key has.
	earliest, mostSightings int64
}

func (s Sink) seal(ctx context.Context, load connector.Load, before prepared, parts []connector.Part) (plan, error) {
	w := &sealer{Sink: s, load: load, journal: journal{s.Sidecar(load)}}
	w.plan = plan{Prepared: before, Attempt: load.Attempt, Files: map[string]contracts.Object{}}
	if err := w.findChanges(ctx, parts); err != nil {
		return w.plan, err
	}
	if err := w.sealTarget(ctx); err != nil {
		return w.plan, err
	}
	encoded, err := json.Marshal(w.plan)
	if err != nil {
		return w.plan, err
	}
	path := w.path("plan.json")
	if err := os.WriteFile(path, encoded, 0o600); err != nil {
		return w.plan, err
	}
	w.plan.stored, err = s.Request.Keep(ctx, path)
	return w.plan, err
}

func (w *sealer) path(name string) string {
	return filepath.Join(w.load.Scratch, w.load.Attempt+"-"+name)
}

func (w *sealer) bounds(inputs []string) duck.Config {
	memory := int64(w.load.Resources.Memory)
	config := duck.Config{Scratch: w.load.Scratch, Inputs: inputs, Memory: memory, Timezone: w.load.Timezone}
	if memory > 0 {
		config.Threads = duck.Threads(w.load.Resources.CPU, memory, duck.QueryThread)
	}
	return config
}

// findChanges gives the plan its chunks and its memory. The record is read before the table, so that a load which
// comes between the two is noticed at Publish.
func (w *sealer) findChanges(ctx context.Context, parts []connector.Part) error {
	records, err := w.journal.read(ctx)
	if err != nil {
		return err
	}
	w.plan.Base = records.head().Name
	if w.described, err = w.describe(ctx, w.load); err != nil {
		return err
	}
	if w.layout, err = newLayout(w.load, w.described, maybeBlank(w.load, w.described.Schema)); err != nil {
		return err
	}
	if len(parts) == 0 {
		return nil
	}
	for _, part := range parts {
		path, err := part.Fetch(ctx)
		if err != nil {
			return err
		}
		w.chunks = append(w.chunks, path)
		w.rowBytes = max(w.rowBytes, part.Bytes/part.Rows)
	}
	if err := w.readHistory(ctx); err != nil {
		return fmt.Errorf("read the history: %w", err)
	}
	if err := w.recall(ctx, records.head().Memory); err != nil {
		return err
	}
	if w.Session, err = duck.Open(ctx, w.bounds(slices.Concat(w.chunks, w.history.Paths))); err != nil {
		return err
	}
	defer w.Session.Close()
	return inOrder(ctx, w.settleTypes, w.checkValues,
		w.createLoaded, w.surveyLoaded, w.createSeen, w.createStored, w.fetchMemory, w.createSightings,
		w.judge, w.checkOld, w.findEchoes, w.findVersions, w.remember, w.countChanges, w.saveChanges)
}

func (w *sealer) readHistory(ctx context.Context) (err error) {
	if w.stored == nil {
		w.history.SQL = "SELECT 1 WHERE false"
		return nil
	}
	need := connector.Need{Columns: w.read()}
	if need.Rows, err = w.narrowing(ctx); err != nil {
		return err
	}
	read, err := w.Source.Extract(ctx, w.request(w.load), w.described, need)
	if err != nil {
		return err
	}
	w.historyRows = read.Rows()
	for _, chunk := range read.Chunks {
		w.rowBytes = max(w.rowBytes, chunk.Object.Size/max(chunk.Rows, 1))
	}
	w.history, err = scan.Open(ctx, w.Request.Objects, read.Schema, read.Chunks, w.load.Scratch)
	return err
}

// settleTypes makes the layout anew, knowing which of the text columns have values.
func (w *sealer) settleTypes(ctx context.Context) (err error) {
	var blank []string
	for _, name := range maybeBlank(w.load, w.stored) {
		_, hasValue, err := w.example(ctx, "SELECT '' FROM ("+w.history.SQL+") WHERE "+duck.Ident(name)+" IS NOT NULL")
		if err != nil {
			return err
		}
		if !hasValue {
			blank = append(blank, name)
		}
	}
	if w.layout, err = newLayout(w.load, w.described, blank); err == nil && !IsTime(w.validity) {
		err = fmt.Errorf("the table's %s is %s, and a history needs a date or a timestamp there; change its type",
			contracts.ValidFromColumn, w.validity)
	}
	return err
}

func (w *sealer) saveChanges(ctx context.Context) error {
	if !w.plan.changesTable() {
		return nil
	}
	query := w.changedVersions()
	if w.Rewrites {
		query = w.allVersions()
	}
	names := w.withColumns(w.forTarget(w.load)).Schema.Names()
	var rows int64
	if err := w.QueryRowContext(ctx, duck.HoldResult(query, len(names))).Scan(&rows); err != nil {
		return duck.WithoutExcerpt(err)
	}
	for piece, count := range duck.ResultPieces(rows, min(max(chunkBytes/max(w.rowBytes, 1), 1), chunkRows)) {
		path := w.path(fmt.Sprint(len(w.plan.Chunks), ".parquet"))
		if err := w.exec(ctx, "%s", duck.CopyToChunk(duck.Named(piece, names), path, duck.LZ4)); err != nil {
			return err
		}
		object, err := w.Request.Keep(ctx, path)
		if err != nil {
			return err
		}
		w.plan.Chunks = append(w.plan.Chunks, contracts.Chunk{Object: object, Rows: count})
	}
	return nil
}

// parts are the plan's chunks, as the target's sink takes them.
func (s Sink) parts(p plan, scratch string) (parts []connector.Part) {
	for i, chunk := range p.Chunks {
		parts = append(parts, connector.Part{
			Index: i, Attempt: p.Attempt, Rows: chunk.Rows, Bytes: chunk.Object.Size, Name: chunk.Object.Key,
			Of: len(p.Chunks),
			Fetch: func(ctx context.Context) (string, error) {
				return s.Request.Objects.Fetch(ctx, chunk.Object, scratch)
			},
		})
	}
	return parts
}

// sealTarget takes the changes through the phases of the target's sink.
func (w *sealer) sealTarget(ctx context.Context) (err error) {
	wanted := w.withColumns(w.forTarget(w.load))
	w.plan.Declared = wanted.Declared
	before := &w.plan.Prepared
	sameColumn := func(a, b contracts.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }
	if !slices.EqualFunc(before.Schema, wanted.Schema, sameColumn) {
		before.Schema = wanted.Schema
		if before.State, err = w.Sink.Sink.Prepare(ctx, wanted); err != nil {
			return err
		}
	}
	load := w.written(w.plan, w.load)
	parts := w.parts(w.plan, w.load.Scratch)
	atOnce := max(min(w.load.Resources.Parallelism, w.load.Resources.CPU), 1)
	staging := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(atOnce)
	for _, part := range parts {
		staging.Go(func(ctx context.Context) (err error) {
			call := load
			if call.Scratch, err = os.MkdirTemp(load.Scratch, "stage-"); err != nil {
				return err
			}
			return w.Sink.Sink.Stage(ctx, call, before.State, part)
		})
	}
	if err := staging.Wait(); err != nil {
		return err
	}
	w.plan.Sealed, err = w.Sink.Sink.Seal(ctx, load, before.State, parts)
	if err != nil || load.Write.Mode != contracts.Overwrite {
		return err
	}
	return w.checkOverwrite(ctx)
}
