package lake

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// defaultFileBytes is about where a file ends: HDFS's block, and what Spark gives one task.
const defaultFileBytes = 128 << 20

// lakeSink does its work in Seal, where it has all the rows of each partition: it writes the table's
// new files into a staging folder, with a publication that lists what to rename and what to delete.
type lakeSink struct {
	store     objectstore.Store
	fileBytes int64
}

// NewSink writes tables into the folders of a store.
func NewSink(holder objectstore.Store) connector.Sink {
	return lakeSink{store: holder, fileBytes: defaultFileBytes}
}

func (s lakeSink) objects() objectstore.Objects { return objectstore.Objects{Own: s.store} }

// sealed names the attempt whose files are to be published.
type sealed struct {
	Attempt string `json:"attempt"`
}

func stagingFolder(load connector.Load) string { return stagingPrefix + load.ID }

func inTable(load connector.Load, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("lake table %s: %w", load.Write.Path, err)
}

func (s lakeSink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	if _, err := CheckWrite(load.Write); err != nil {
		return nil, err
	}
	t, err := s.survey(ctx, load)
	if err == nil {
		err = load.CheckTarget(t.missing)
	}
	return connector.State("{}"), inTable(load, err)
}

// Stage leaves the chunk where it is. Files cut by chunk would be small, and would have to be written twice.
func (lakeSink) Stage(ctx context.Context, _ connector.Load, _ connector.State, _ connector.Part) error {
	return ctx.Err()
}

func (s lakeSink) Seal(ctx context.Context, load connector.Load, _ connector.State, parts []connector.Part) (connector.State, error) {
	if err := s.seal(ctx, load, parts); err != nil {
		return nil, inTable(load, err)
	}
	return json.Marshal(sealed{Attempt: load.Attempt})
}

func (s lakeSink) seal(ctx context.Context, load connector.Load, parts []connector.Part) error {
	t, err := s.survey(ctx, load)
	if err != nil {
		return err
	}
	written, err := s.encode(ctx, load, &t, parts)
	if err != nil {
		return err
	}
	p, err := s.plan(ctx, load, t, written)
	if err != nil {
		return err
	}
	var folders []string
	for _, key := range p.Add {
		folders = append(folders, path.Dir(key))
	}
	for _, file := range t.files {
		folders = append(folders, path.Dir(file.Key))
	}
	if err := s.checkLinks(folders); err != nil {
		return err
	}
	staged := staging{load: stagingFolder(load), attempt: load.Attempt}
	if err := s.stage(ctx, load, staged, t, written); err != nil {
		return err
	}
	if t.outdatesFiles() {
		if err := s.rewrite(ctx, load, t, staged, &p); err != nil {
			return err
		}
	}
	if err := putRecord(ctx, s.store, staged.publication(), p, load.Scratch); err != nil {
		return err
	}
	return s.checkCase(ctx, folders, staged.publication())
}

func (s lakeSink) plan(ctx context.Context, load connector.Load, t target, written []newFile) (p publication, err error) {
	p = publication{Version: contracts.Format, Folder: t.folder, Redefines: t.redefines(), Outcome: contracts.WriteOutcome{Created: t.missing}}
	counts, partitions := map[string]int{}, map[string]bool{}
	for _, file := range written {
		p.Add = append(p.Add, t.folder+file.partition+fileName(load.ID, counts[file.partition], file.rows, t.Format))
		p.Outcome.Added += file.rows
		counts[file.partition]++
		partitions[file.partition] = true
	}
	if p.Remove, p.Outcome.Removed, err = s.replaced(ctx, load, t, partitions); err != nil {
		return p, err
	}
	// A repeat after publishing finds the load's own files, which have the same names.
	added := slices.Sorted(slices.Values(p.Add))
	p.Remove = slices.DeleteFunc(p.Remove, func(key string) bool {
		_, found := slices.BinarySearch(added, key)
		return found
	})
	for _, change := range t.changes {
		p.Outcome.Notes = append(p.Outcome.Notes, change.Note(change.To.String()))
	}
	if len(t.changes) > 0 && t.Mixed && !t.outdatesFiles() && len(t.files) > len(p.Remove) {
		p.Outcome.Notes = append(p.Outcome.Notes, "the older files stay as they are, so read the table with mergeSchema in Spark, or union_by_name in DuckDB")
	}
	p.Outcome.Notes = append(p.Outcome.Notes, t.guessedAsNumbers(written)...)
	if t.unfinished && load.Write.Mode != contracts.Overwrite {
		p.Outcome.Notes = append(p.Outcome.Notes, "an earlier write to this table failed while it was published, so part of it may show")
	}
	return p, nil
}

// stage stores all that publishing will rename into the table.
func (s lakeSink) stage(ctx context.Context, load connector.Load, staged staging, t target, written []newFile) error {
	if t.redefines() {
		if err := putRecord(ctx, s.store, staged.key(definitionFile), t.definition, load.Scratch); err != nil {
			return err
		}
	}
	if err := putRecord(ctx, s.store, staged.key(publishingFile), receipt{Version: contracts.Format, Load: load.ID}, load.Scratch); err != nil {
		return err
	}
	return each(ctx, len(written), storeCalls, func(ctx context.Context, i int) error {
		_, err := s.store.Move(ctx, staged.file(i), written[i].path)
		return err
	})
}

// putRecord stores a small file that those who read the table may read too.
func putRecord[T definition | publication | receipt](ctx context.Context, holder objectstore.Store, key string, record T, scratch string) error {
	data, err := json.MarshalIndent(record, "", " ")
	if err != nil {
		return err
	}
	local := scratch + "/record"
	if err := os.WriteFile(local, append(data, '\n'), 0o644); err != nil {
		return err
	}
	_, err = holder.Move(ctx, key, local)
	return err
}

func (s lakeSink) Discard(ctx context.Context, load connector.Load) error {
	return s.store.DeleteFolder(ctx, stagingFolder(load))
}

func (lakeSink) Close() error { return nil }
