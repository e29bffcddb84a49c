package hive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// sink writes the table's new files into a staging folder. Seal adds a publication, which lists what to rename and
// what to delete.
type sink struct {
	store     objectstore.Store
	fileBytes int64
}

func (s sink) objects() objectstore.Objects { return objectstore.Objects{Own: s.store} }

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

func (s sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	t, err := s.survey(ctx, load)
	if err == nil {
		err = load.CheckTarget(t.missing)
	}
	return connector.State("{}"), inTable(load, retryIfOvertaken(err))
}

func (s sink) Seal(
	ctx context.Context, load connector.Load, _ connector.State, parts []connector.Part,
) (connector.State, error) {
	t, err := s.survey(ctx, load)
	if err == nil {
		_, err = s.seal(ctx, load, t, parts)
	}
	if err != nil {
		return nil, inTable(load, retryIfOvertaken(err))
	}
	return json.Marshal(sealed{Attempt: load.Attempt})
}

func (s sink) seal(
	ctx context.Context, load connector.Load, t target, parts []connector.Part,
) (p publication, err error) {
	batched, written, err := s.allFiles(ctx, load, &t, parts)
	if err != nil {
		return p, err
	}
	if p, err = s.plan(ctx, load, t, batched, written); err != nil {
		return p, err
	}
	if err := s.checkStoredValues(ctx, load, t, p); err != nil {
		return p, err
	}
	staged := staging{load: stagingFolder(load), attempt: load.Attempt}
	if err := s.stage(ctx, load, staged, t, len(batched), written); err != nil {
		return p, err
	}
	if t.outdatesFiles() {
		if err := s.rewrite(ctx, load, t, staged, &p); err != nil {
			return p, err
		}
	}
	return p, s.storePlan(ctx, load, staged, t, p)
}

// storePlan stages a publication, and fails unless the folders that it touches are safe to write to.
func (s sink) storePlan(ctx context.Context, load connector.Load, staged staging, t target, p publication) error {
	var folders []string
	for _, key := range p.Add {
		folders = append(folders, path.Dir(key))
	}
	for _, file := range t.files {
		folders = append(folders, path.Dir(file.Key))
	}
	if err := place.CheckLinks(s.store, folders); err != nil {
		return err
	}
	anchor := receipt{Version: contracts.Format, Load: load.ID}
	if err := putRecord(ctx, s.store, staged.anchor(), anchor, load.Scratch); err != nil {
		return err
	}
	p.Anchored = true
	if err := putRecord(ctx, s.store, staged.publication(), p, load.Scratch); err != nil {
		return err
	}
	return place.CheckCase(ctx, s.store, folders, staged.publication())
}

// encode writes the parts' rows as data files in scratch. It first widens the target's columns as the values need.
// maxPartitions is that of datafile.Layout.
func (s sink) encode(
	ctx context.Context, load connector.Load, t *target, parts []connector.Part, maxPartitions int64,
) ([]datafile.File, error) {
	if len(parts) == 0 && len(t.files) > 0 && load.Write.Mode != contracts.Overwrite {
		return nil, nil
	}
	encoder, err := datafile.NewEncoder(ctx, load, parts, t.fileFormat(), s.fileBytes)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	fetched, session := encoder.Fetched()
	match := func(outgrown []string) (*fit.Plan, error) { return t.match(load, outgrown) }
	if _, err := t.model.Settle(ctx, session, load, fetched, match); err != nil {
		return nil, err
	}
	layout := datafile.Layout{
		Columns: t.Columns, Partitions: t.Partitions, Folder: t.folderFor, MaxPartitions: maxPartitions,
	}
	written, err := encoder.Encode(ctx, layout, t.fit)
	if err == nil && len(parts) == 0 {
		// The empty file that stands for no rows goes into the partition whose values are all NULL.
		written[0].Partition = partition{names: t.Partitions.Names(), values: make([]*string, len(t.Partitions))}.folder()
	}
	return written, err
}

// plan decides which files publishing will add and remove, and what the summary will say.
func (s sink) plan(
	ctx context.Context, load connector.Load, t target, batched []batchFile, written []datafile.File,
) (p publication, err error) {
	p = publication{
		Version: contracts.Format, Folder: t.folder, Redefines: t.redefines(), Definition: t.before.fingerprint(),
		Outcome: contracts.WriteOutcome{Created: t.missing},
	}
	var files []datafile.File
	for _, file := range batched {
		p.Batched = append(p.Batched, file.Name)
		files = append(files, datafile.File{Partition: file.Partition, Rows: file.Rows})
	}
	files = append(files, written...)
	counts := map[string]int{}
	for _, file := range files {
		name := datafile.FileName(load.ID, counts[file.Partition], file.Rows, t.fileFormat())
		p.Add = append(p.Add, t.folder+file.Partition+name)
		p.Outcome.Added += file.Rows
		counts[file.Partition]++
	}
	if err := s.planRemovals(ctx, load, t, &p); err != nil {
		return p, err
	}
	for _, change := range t.changes {
		p.Outcome.Notes = append(p.Outcome.Notes, change.Note(change.To.String()))
	}
	if len(t.changes) > 0 && t.Mixed && !t.outdatesFiles() && len(t.files) > len(p.Remove) {
		p.Outcome.Notes = append(p.Outcome.Notes,
			"the older files stay as they are, so read the table with mergeSchema in Spark, or union_by_name in DuckDB")
	}
	p.Outcome.Notes = append(p.Outcome.Notes, t.guessedAsNumbers(files)...)
	return p, nil
}

// planRemovals makes a publication that knows its new files fit the table as it was surveyed.
func (s sink) planRemovals(ctx context.Context, load connector.Load, t target, p *publication) (err error) {
	p.Base = t.turn
	partitions := map[string]bool{}
	for _, key := range p.Add {
		folder, _ := path.Split(strings.TrimPrefix(key, t.folder))
		partitions[folder] = true
	}
	p.Remove, p.Outcome.Removed, err = s.replaced(ctx, load, t, partitions)
	// A repeat after publishing finds the load's own files, which have the same names.
	added := slices.Sorted(slices.Values(p.Add))
	p.Remove = slices.DeleteFunc(p.Remove, func(key string) bool {
		_, found := slices.BinarySearch(added, key)
		return found
	})
	return err
}

// stage stores all that publishing will rename into the table. It numbers the files from first.
func (s sink) stage(
	ctx context.Context, load connector.Load, staged staging, t target, first int, written []datafile.File,
) error {
	if t.redefines() {
		if err := putRecord(ctx, s.store, staged.key(definitionFile), t.definition, load.Scratch); err != nil {
			return err
		}
	}
	begun := receipt{Version: contracts.Format, Load: load.ID}
	if err := putRecord(ctx, s.store, staged.key(publishingFile), begun, load.Scratch); err != nil {
		return err
	}
	return parallel.Each(ctx, len(written), parallel.StoreCalls, func(ctx context.Context, i int) error {
		_, err := s.store.Move(ctx, staged.file(first+i), written[i].Path)
		return err
	})
}

// Discard first finishes a publish of the load that has begun, which nobody could do without the staging.
func (s sink) Discard(ctx context.Context, load connector.Load) error {
	attempts, err := s.store.Subfolders(ctx, stagingFolder(load)+"/")
	if err != nil {
		return err
	}
	if len(attempts) > 0 {
		folder, err := place.TableFolder(load.Write.Path)
		if err == nil {
			_, err = finisher{sink: s, folder: folder, load: load.ID, onlyOwn: true}.finishAll(ctx)
		}
		if err != nil && !errors.Is(err, errStagingLost) {
			return inTable(load, err)
		}
	}
	return s.store.DeleteFolder(ctx, stagingFolder(load))
}

func (sink) Close() error { return nil }
