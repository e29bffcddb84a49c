package bookmark

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// A position's objects travel between the object store and a target under the last part of their keys, which is random.

// batchBytes is about how much is held in memory to be written to a sidecar at once.
const batchBytes = 16 << 20

// largeBytes is the size from which an object also stays in the store until the next run, which then need not fetch it
// from the target. Fetching a large ledger would take longer than all the rest of a quiet night.
const largeBytes = 1 << 20

var errLostEntry = errors.New("has lost its entry")

func entryName(object contracts.Object) string { return objectPrefix + path.Base(object.Key) }

// chunksOf points at the objects of a memory's rows.
func chunksOf(memory *contracts.CursorMemory) (objects []*contracts.Object) {
	manifests := []contracts.Manifest{memory.Seen}
	for _, segment := range memory.Ledger {
		manifests = append(manifests, segment.Rows)
	}
	for _, manifest := range manifests {
		for i := range manifest.Chunks {
			objects = append(objects, &manifest.Chunks[i].Object)
		}
	}
	return objects
}

// objectsOf lists all that a position needs.
func (r Run) objectsOf(ctx context.Context, position *contracts.Position) ([]contracts.Object, error) {
	if position == nil {
		return nil, nil
	}
	memory, err := artifacts.Load[contracts.CursorMemory](ctx, r.Data, position.Memory)
	objects := []contracts.Object{position.Memory}
	for _, object := range chunksOf(&memory) {
		objects = append(objects, *object)
	}
	return objects, err
}

func (r Run) upload(ctx context.Context, sidecar connector.Sidecar, objects []contracts.Object) error {
	var batch []connector.Entry
	size := 0
	for i, object := range objects {
		content, err := r.content(ctx, object)
		if err != nil {
			return err
		}
		batch = append(batch, connector.Entry{Name: entryName(object), Content: content})
		size += len(content)
		if size < batchBytes && i < len(objects)-1 {
			continue
		}
		if err := sidecar.Write(ctx, batch...); err != nil {
			return err
		}
		batch = nil
		size = 0
	}
	return nil
}

func (r Run) content(ctx context.Context, object contracts.Object) ([]byte, error) {
	stored, err := r.Data.Open(ctx, object)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	return io.ReadAll(stored)
}

// download returns a bookmark's position for a read, with its objects in the run's own folders.
func (r Run) download(ctx context.Context, read int, t *target, b *bookmark) (*contracts.Position, error) {
	carried := r.carryOver(ctx, read, b.Objects)
	position, err := r.downloadRest(ctx, read, t, b, carried)
	if len(carried) > 0 && errors.Is(err, errLostEntry) { // The store's own copy may be the damaged one.
		return r.downloadRest(ctx, read, t, b, nil)
	}
	return position, err
}

// carryOver takes those of some entries that the last run has left in the store. It leaves out any that it cannot take.
func (r Run) carryOver(ctx context.Context, read int, entries []string) map[string]contracts.Object {
	last := r.Record.Steps[read].Increment.From
	if last == nil {
		return nil
	}
	store := r.Data.Objects.Own
	carried := map[string]contracts.Object{}
	left, _ := store.List(ctx, last.ID+"/", 1)
	for _, old := range left {
		name := entryName(objectstore.ObjectOf(old))
		key := r.keyOf(read, path.Base(old.Key), old.Size)
		if old.Size < largeBytes || !slices.Contains(entries, name) || store.Copy(ctx, old.Key, key) != nil {
			continue
		}
		if stored, err := store.Stat(ctx, key); err == nil {
			carried[name] = objectstore.ObjectOf(stored)
		}
	}
	return carried
}

// keyOf is where a run keeps an object of the position that a read begins at.
func (r Run) keyOf(read int, name string, size int64) string {
	if size < largeBytes {
		return string(artifacts.Work(r.Record.ID)) + "/" + name
	}
	return string(artifacts.Cursor(r.Record.Job, r.Record.ID, read)) + "/" + name
}

func (r Run) downloadRest(
	ctx context.Context, read int, t *target, b *bookmark, carried map[string]contracts.Object,
) (*contracts.Position, error) {
	copies := map[string]contracts.Object{}
	maps.Copy(copies, carried)
	rest := slices.DeleteFunc(slices.Clone(b.Objects), func(name string) bool { return carried[name].Key != "" })
	err := t.sidecar.Read(ctx, rest, func(entry connector.Entry) error {
		name := strings.TrimPrefix(entry.Name, objectPrefix)
		if !slices.Contains(b.Objects, entry.Name) || strings.ContainsAny(name, "/.") {
			return nil
		}
		content := bytes.NewReader(entry.Content)
		stored, err := r.Data.Objects.Own.Put(ctx, r.keyOf(read, name, content.Size()), content, content.Size())
		copies[entry.Name] = objectstore.ObjectOf(stored)
		return err
	})
	if err != nil {
		return nil, err
	}
	relocate := func(object *contracts.Object) error {
		stored, found := copies[entryName(*object)]
		if !found || stored.Size != object.Size {
			return fmt.Errorf("the cursor of %s %w %s; restore it, or %s",
				t.name(), errLostEntry, entryName(*object), startOver)
		}
		*object = stored
		return nil
	}
	position := *b.Position
	if err := relocate(&position.Memory); err != nil {
		return nil, err
	}
	memory, err := artifacts.Load[contracts.CursorMemory](ctx, r.Data, position.Memory)
	if err != nil {
		return nil, err
	}
	for _, object := range chunksOf(&memory) {
		if err := relocate(object); err != nil {
			return nil, err
		}
	}
	stored, err := artifacts.Save(ctx, r.Data, artifacts.Work(r.Record.ID), memory)
	if err != nil {
		return nil, err
	}
	position.Memory = *stored
	position.Stamp = b.stamp()
	return &position, nil
}
