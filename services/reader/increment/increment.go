// Package increment picks the rows and files of a read that earlier runs have not loaded.
//
// A cursor alone cannot: rows may share its value or come late. So a read starts at or below the cursor,
// and a position remembers what was loaded from there on.
package increment

import (
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// Read is one attempt at an incremental read step.
type Read struct {
	contracts.Increment
	request connector.Request
	wanted  contracts.Incremental
	data    *artifacts.Data
	folder  artifacts.Folder
	now     time.Time
	earlier contracts.CursorMemory
	files   map[string]contracts.LoadedFile // the earlier ones and the new
}

// Open returns nil unless the run has the step read incrementally.
func Open(
	ctx context.Context, data *artifacts.Data, run *contracts.Run, step int, request connector.Request,
) (_ *Read, err error) {
	if step >= len(run.Steps) || run.Steps[step].Increment == nil {
		return nil, nil
	}
	r := &Read{
		Increment: *run.Steps[step].Increment, request: request, wanted: *request.Read.Incremental,
		data: data, folder: artifacts.Cursor(run.Job, run.ID, step), now: time.Now(),
	}
	if r.From != nil {
		r.earlier, err = artifacts.Load[contracts.CursorMemory](ctx, data, r.From.Memory)
	}
	return r, err
}

// ByFile reports whether whole files are told apart, rather than rows.
func (r *Read) ByFile() bool { return r.wanted.Cursor == "" }

// Evidence is what earlier reads have shown of the source's types. The scan adds to it.
func (r *Read) Evidence() *contracts.Evidence { return &r.earlier.Evidence }

// EmptyTable is a table of no rows with the columns of the last read, if there was one.
func (r *Read) EmptyTable() (_ contracts.Manifest, known bool) {
	return contracts.Manifest{Schema: r.earlier.Schema}, r.From != nil
}

// reach stores what the next read must remember, and sets Reached.
func (r *Read) reach(
	ctx context.Context, position contracts.Position, schema contracts.Schema, memory contracts.CursorMemory,
) error {
	memory.Format = contracts.Format
	memory.Evidence = contracts.Evidence{Schema: schema, Shapes: r.earlier.Shapes}
	stored, err := artifacts.Save(ctx, r.data, r.folder, memory)
	if err == nil {
		position.ID = string(r.folder)
		position.Memory = *stored
		r.Reached = &position
	}
	return err
}
