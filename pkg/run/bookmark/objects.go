package bookmark

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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

// download returns a bookmark's position, with its objects in the run's own folder.
func (r Run) download(ctx context.Context, t *target, b *bookmark) (*contracts.Position, error) {
	folder := artifacts.Work(r.Record.ID)
	copies := map[string]contracts.Object{}
	err := t.sidecar.Read(ctx, b.Objects, func(entry connector.Entry) error {
		name := strings.TrimPrefix(entry.Name, objectPrefix)
		if !slices.Contains(b.Objects, entry.Name) || strings.ContainsAny(name, "/.") {
			return nil
		}
		content := bytes.NewReader(entry.Content)
		stored, err := r.Data.Objects.Own.Put(ctx, string(folder)+"/"+name, content, content.Size())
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
	stored, err := artifacts.Save(ctx, r.Data, folder, memory)
	if err != nil {
		return nil, err
	}
	position.Memory = *stored
	position.Stamp = b.stamp()
	return &position, nil
}
