package transform

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// idleLife is how long a worker keeps a broadcast input that no task is using.
const idleLife = 30 * time.Second

// broadcasts holds, as one local Parquet file each, the inputs that every task of a stage takes whole.
type broadcasts struct {
	scratch string
	mutex   sync.Mutex
	held    map[contracts.Task]*broadcast // by the run and the stage that made the input
}

type broadcast struct {
	users   int
	filling sync.Mutex
	dir     string
	local   *contracts.Manifest
}

// take returns the input's entry, which stays until a while after release.
func (b *broadcasts) take(key contracts.Task) (entry *broadcast, release func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.held[key] == nil {
		b.held[key] = &broadcast{dir: filepath.Join(b.scratch, "broadcast-"+key.Key())}
	}
	entry = b.held[key]
	entry.users++
	return entry, func() {
		time.AfterFunc(idleLife, func() {
			b.mutex.Lock()
			defer b.mutex.Unlock()
			entry.users--
			if entry.users == 0 {
				delete(b.held, key)
				_ = os.RemoveAll(entry.dir) // what is left goes with the process's scratch folder
			}
		})
	}
}

// fill makes the local copy of an input, unless an earlier task has.
func (t task) fill(ctx context.Context, entry *broadcast, name string) (contracts.Manifest, error) {
	entry.filling.Lock()
	defer entry.filling.Unlock()
	if entry.local != nil {
		return *entry.local, nil
	}
	whole, err := t.wholeInput(ctx, t.stage().Inputs[name])
	if err != nil {
		return whole, err
	}
	workspace, err := execute.Open(ctx, t.data.Objects, map[string]contracts.Manifest{name: whole}, t.config(1))
	if err != nil {
		return whole, err
	}
	defer workspace.Close()
	var chunk contracts.Chunk
	chunk.Rows, err = workspace.Save(ctx, compile.AllColumns(name, whole.Schema, ""), t.outputPath())
	if err == nil && chunk.Rows != whole.Rows() {
		err = workspace.ConfirmRows(ctx, name, whole)
	}
	if err != nil {
		return whole, err
	}
	folder := objectstore.NewFolder(entry.dir)
	moved, err := folder.Move(ctx, "rows.parquet", t.outputPath())
	if err == nil {
		chunk.Object, err = objectstore.LocalObject(ctx, folder.Path(moved))
	}
	if err != nil {
		return whole, err
	}
	entry.local = &contracts.Manifest{Schema: whole.Schema, Chunks: []contracts.Chunk{chunk}}
	return *entry.local, nil
}
