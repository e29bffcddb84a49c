// Package increment picks the rows and files of a read that earlier runs have not loaded.
//
// A cursor alone cannot: rows may share its value, or turn up below it at any time. So a position has a ledger, with a
// hash of each row that was loaded, and a row is new if the ledger lacks it. The cursor only says where to look.
package increment

import (
	"context"
	"reflect"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/bookmark"
)

// everywhere is the region of a read that meets every row that the ledger remembers.
const everywhere = "true"

// Read is one attempt at an incremental read step.
type Read struct {
	contracts.Increment
	run     bookmark.Run
	targets Connections
	job     string
	steps   []contracts.Step
	request connector.Request
	wanted  contracts.Incremental
	data    *artifacts.Data
	folder  artifacts.Folder
	now     time.Time
	// fromDatabase says that the source can sort, filter and tally its rows, as a catalog's table cannot.
	fromDatabase bool
	// skipsFiles says that it is a versioned table, which need not read the files below a bound. Fetch sets it.
	skipsFiles bool
	// from is where the read begins, and earlier is its memory.
	from    *contracts.Position
	earlier contracts.CursorMemory
	// evidence is the earlier one, and then what the scan adds to it.
	evidence contracts.Evidence
	files    map[string]contracts.LoadedFile // the earlier ones and the new

	// region is a SQL condition for the ledger's lines whose rows were read, if the source still has them.
	region string
	// fingerprinted says that the rows end with the source's fingerprint, and undisturbed that its tally was as expected.
	fingerprinted, undisturbed bool
	// tallied is the source's tally, unless the region is everywhere. readsAll keeps Fetch from asking for one.
	tallied  tally
	readsAll bool
	// nothingToFetch says that the tally shows no row that may be new.
	nothingToFetch bool

	// rules has one for each write, if the read has `deletes`.
	rules []contracts.KeyRule
	left  map[string]contracts.Object
	// If such a read starts over, former has the memories of what its targets may hold, and formerKeys has one for each
	// rule. Their queries read the inputs.
	former     []contracts.CursorMemory
	formerKeys []formerKeys
	inputs     map[string]contracts.Manifest
}

// Connections opens a read's targets, and tells a catalog from a database.
type Connections interface {
	bookmark.Connections
	InFiles(connection string, files *contracts.FileSet) bool
}

// Open returns nil unless the run has the step read incrementally. The step's first stage asks its targets where to
// begin, and sets Start.
func Open(
	ctx context.Context, run bookmark.Run, targets Connections, step int, request connector.Request,
) (_ *Read, err error) {
	record := run.Record
	if step >= len(record.Steps) || record.Steps[step].Increment == nil {
		return nil, nil
	}
	r := &Read{
		Increment: *record.Steps[step].Increment, job: record.Job, request: request, wanted: request.Read.Wanted(),
		data: run.Data, folder: artifacts.Cursor(record.Job, record.ID, step), now: time.Now(), region: everywhere,
		fromDatabase: request.Read.FromDatabase() && !targets.InFiles(request.Read.Connection, nil),
		steps:        run.Job.Steps, run: run, targets: targets, inputs: map[string]contracts.Manifest{},
	}
	if r.Start == nil {
		if r.Start, err = run.Recall(ctx, targets, step); err != nil {
			return nil, err
		}
	}
	r.from = r.Begins()
	if r.from != nil {
		r.earlier, err = artifacts.Load[contracts.CursorMemory](ctx, r.data, r.from.Memory)
		r.evidence = r.earlier.Evidence
	}
	return r, err
}

// ByFile reports whether whole files are told apart, rather than rows.
func (r *Read) ByFile() bool { return r.wanted.Cursor == "" }

// bounded reports whether the job has the source asked only for the rows within `look_back`. A source that is read
// whole in any case hides nothing, and a read with `deletes` must know of all rows.
// A read with `for_each` never is: the cursor has come from other parents' records, and says nothing of a parent that
// is new, or that an earlier run left out.
func (r *Read) bounded() bool {
	takesBound := r.fromDatabase || r.skipsFiles || r.wanted.Param != "" && !r.hasParents()
	return r.wanted.LookBack != "" && !r.wanted.Deletes && takesBound
}

func (r *Read) hasParents() bool {
	return r.request.Read.HTTP != nil && r.request.Read.HTTP.ForEach != ""
}

// Evidence is what earlier reads have shown of the source's types. The scan adds to it.
func (r *Read) Evidence() *contracts.Evidence { return &r.evidence }

// Resume takes over what the scan had shown, in a later stage.
func (r *Read) Resume(evidence contracts.Evidence) { r.evidence = evidence }

// EmptyTable is a table of no rows with the columns of the last read, if there was one.
func (r *Read) EmptyTable() (_ contracts.Manifest, known bool) {
	return contracts.Manifest{Schema: r.earlier.Schema}, r.from != nil
}

// stay reaches the position that the read began at, so that the job's record and every target come to have it.
func (r *Read) stay(ctx context.Context) error {
	if r.from == nil || len(r.Writes) == 0 {
		return nil
	}
	return r.reach(ctx, *r.from, r.earlier.Schema, r.earlier)
}

// keepWithPosition stores a file for as long as the position that the read reaches, which a retry may take over.
func (r *Read) keepWithPosition(ctx context.Context, path string) (contracts.Object, error) {
	return r.data.Keep(ctx, r.folder, path)
}

// reach stores what the next read must remember, and sets Reached.
func (r *Read) reach(
	ctx context.Context, position contracts.Position, schema contracts.Schema, memory contracts.CursorMemory,
) error {
	memory.Format = contracts.Format
	memory.Evidence = contracts.Evidence{Schema: schema, Shapes: r.evidence.Shapes}
	stored, err := artifacts.Save(ctx, r.data, r.folder, memory)
	if err != nil {
		return err
	}
	position.ID = string(r.folder)
	position.Memory = *stored
	position.Job = r.job
	position.Left = r.left
	position.Places = nil
	for _, standing := range r.Start.Standings {
		position.Places = append(position.Places, standing.Place)
	}
	position.Stamp = position.ID
	position.Time = r.now.UTC()
	if r.from != nil && r.from.Stamp != "" && position.High == r.from.High && r.remembersTheSame(memory) {
		position.Stamp = r.from.Stamp
		position.Time = r.from.Time
	}
	r.Reached = &position
	return nil
}

func (r *Read) remembersTheSame(memory contracts.CursorMemory) bool {
	memory.Shapes = r.earlier.Shapes // The same rows show nothing new of their types, but are counted again.
	return reflect.DeepEqual(memory, r.earlier)
}
