package hive

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// sink writes the table's new files into a staging folder. Seal adds a publication, which lists what to rename and
// what to delete.
type sink struct {
	store     objectstore.Store
	world     commit.World // nil if there is no catalog
	fileBytes int64
}

func (s sink) objects() objectstore.Objects { return objectstore.Objects{Own: s.store} }

// sealed names the attempt whose files are to be published.
type sealed struct {
	Attempt string `json:"attempt"`
}

func (s sink) placeOf(load connector.Load) (commit.Table, error) {
	folder, err := place.TableFolder(load.Write.Path)
	return commit.Table{Store: s.store, Folder: folder, World: s.world}, err
}

func inTable(load connector.Load, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("lake table %s: %w", load.Write.Path, err)
}

func (s sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	t, err := s.survey(ctx, load, registered{})
	if err == nil {
		err = load.CheckTarget(t.missing)
	}
	return connector.State("{}"), inTable(load, commit.RetryIfOvertaken(err))
}

func (s sink) Stage(ctx context.Context, load connector.Load, _ connector.State, part connector.Part) error {
	survey := func(ctx context.Context) (commit.Target, error) {
		t, err := s.survey(ctx, load, registered{})
		return &t, err
	}
	return inTable(load, commit.Batches{FileBytes: s.fileBytes, Survey: survey}.Stage(ctx, load, part))
}

func (s sink) Seal(
	ctx context.Context, load connector.Load, _ connector.State, parts []connector.Part,
) (connector.State, error) {
	t, err := s.surveyWithCatalog(ctx, load)
	if err == nil {
		_, err = s.seal(ctx, load, t, parts)
	}
	if err != nil {
		return nil, inTable(load, commit.RetryIfOvertaken(err))
	}
	return json.Marshal(sealed{Attempt: load.Attempt})
}

// surveyWithCatalog is for the calls that make a plan. The others spare the search of the catalog.
func (s sink) surveyWithCatalog(ctx context.Context, load connector.Load) (target, error) {
	inCatalog, err := s.findRegistered(ctx, load, false)
	if err != nil {
		return target{}, err
	}
	return s.survey(ctx, load, inCatalog)
}

func (s sink) seal(
	ctx context.Context, load connector.Load, t target, parts []connector.Part,
) (p commit.Publication, err error) {
	staged, err := commit.StageFiles(ctx, load, &t, parts)
	if err != nil {
		return p, err
	}
	sifted, err := t.sift(ctx, load, parts, &staged)
	if err != nil {
		return p, err
	}
	if p, err = s.plan(ctx, load, t, staged, sifted); err != nil {
		return p, err
	}
	if err := s.checkStoredValues(ctx, load, t, p); err != nil {
		return p, err
	}
	if t.redefines() {
		if err := commit.StageDefinition(ctx, t.Place(), load, t.definition); err != nil {
			return p, err
		}
	}
	if t.outdatesFiles() {
		if err := s.rewrite(ctx, load, t, &p); err != nil {
			return p, err
		}
	}
	return p, t.storePlan(ctx, load, p)
}

func (t target) storePlan(ctx context.Context, load connector.Load, p commit.Publication) error {
	if err := t.register(ctx, load, &p); err != nil {
		return err
	}
	folders := make([]string, len(t.files))
	for i, file := range t.files {
		folders[i] = path.Dir(file.Key)
	}
	return t.Place().StorePlan(ctx, load, p, folders)
}

// Encode implements commit.Target. It first widens the target's columns as the values need.
func (t *target) Encode(
	ctx context.Context, load connector.Load, parts []connector.Part, maxPartitions int64,
) ([]datafile.File, error) {
	if len(parts) == 0 && len(t.files) > 0 && load.Write.Mode != contracts.Overwrite {
		return nil, nil
	}
	encoder, err := datafile.NewEncoder(ctx, load, parts, t.fileFormat(), t.sink.fileBytes)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	match := func(outgrown []string) (*fit.Plan, error) { return t.match(load, outgrown) }
	if err := encoder.Settle(ctx, t.model, match); err != nil {
		return nil, t.registered.explain(err)
	}
	written, err := encoder.Encode(ctx, t.layout(maxPartitions), t.fit)
	if err == nil && len(parts) == 0 {
		written[0].Partition = t.folderOfNulls()
	}
	return written, err
}

func (t *target) layout(maxPartitions int64) datafile.Layout {
	namer := partition.Namer{Columns: t.Partitions, Zone: t.zone, Table: t.folder}
	return datafile.Layout{
		Columns: t.Columns, Partitions: t.Partitions, Folder: namer.Folder, MaxPartitions: maxPartitions,
	}
}

// folderOfNulls is the partition whose values are all NULL. It gets the empty file that stands for no rows.
func (t *target) folderOfNulls() string {
	return partition.Path{Names: t.Partitions.Names(), Values: make([]*string, len(t.Partitions))}.Folder()
}

// plan decides which files publishing will add and remove, and what the summary will say.
func (s sink) plan(
	ctx context.Context, load connector.Load, t target, staged commit.Staged, sifted *datafile.Sifter,
) (p commit.Publication, err error) {
	p = commit.Publication{
		Version: contracts.Format, Folder: t.folder, Redefines: t.redefines(), Definition: t.before.fingerprint(),
		Outcome: contracts.WriteOutcome{Created: t.missing}, Batched: staged.Batched,
	}
	counts := map[string]int{}
	for _, file := range staged.Files {
		name := datafile.FileName(load.ID, counts[file.Partition], file.Rows, t.fileFormat())
		p.Add = append(p.Add, t.folder+file.Partition+name)
		p.Outcome.Added += file.Rows
		counts[file.Partition]++
	}
	if err := s.planRemovals(ctx, load, t, &p); err != nil {
		return p, err
	}
	for _, file := range sifted.Gone {
		p.Remove = append(p.Remove, file.Name)
	}
	p.Outcome.Added -= connector.Rows(sifted.Survivors)
	p.Outcome.Removed += sifted.Removed
	for _, change := range t.changes {
		p.Outcome.Notes = append(p.Outcome.Notes, change.Note(change.To.String()))
	}
	if len(t.changes) > 0 && t.Mixed && !t.outdatesFiles() && len(t.files) > len(p.Remove) {
		p.Outcome.Notes = append(p.Outcome.Notes,
			"the older files stay as they are, so read the table with mergeSchema in Spark, or union_by_name in DuckDB")
	}
	p.Outcome.Notes = append(p.Outcome.Notes, t.guessedAsNumbers(staged.Files)...)
	return p, nil
}

// planRemovals makes a publication that knows its new files fit the table as it was surveyed.
func (s sink) planRemovals(ctx context.Context, load connector.Load, t target, p *commit.Publication) (err error) {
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

func (s sink) Publish(
	ctx context.Context, load connector.Load, state connector.State, parts []connector.Part,
) (outcome contracts.WriteOutcome, err error) {
	var winner sealed
	if err := json.Unmarshal(state, &winner); err != nil {
		return outcome, err
	}
	table, err := s.placeOf(load)
	if err != nil {
		return outcome, err
	}
	replan := func(ctx context.Context, load connector.Load, earlier commit.Publication) (commit.Publication, error) {
		return s.planAgain(ctx, load, earlier, parts)
	}
	outcome, err = table.Publish(ctx, load, winner.Attempt, replan)
	return outcome, inTable(load, err)
}

// planAgain is a commit.Replan. It keeps the files if the columns are the same, and they hold no stored rows.
func (s sink) planAgain(
	ctx context.Context, load connector.Load, p commit.Publication, parts []connector.Part,
) (commit.Publication, error) {
	t, err := s.surveyWithCatalog(ctx, load)
	if err != nil {
		return p, err
	}
	hasSameColumns := !p.Redefines && !t.missing && len(t.changes) == 0 && p.Definition == t.before.fingerprint()
	if !hasSameColumns || len(parts) == 0 || load.Write.Mode == contracts.ReplaceWhere {
		return s.seal(ctx, load, t, parts)
	}
	if err := s.planRemovals(ctx, load, t, &p); err != nil {
		return p, err
	}
	return p, t.storePlan(ctx, load, p)
}

func (s sink) Discard(ctx context.Context, load connector.Load) error {
	table, err := s.placeOf(load)
	if err != nil {
		return nil //nolint:nilerr // No phase has staged anything for a path that is refused.
	}
	return inTable(load, table.Discard(ctx, load.ID))
}

func (sink) Close() error { return nil }
