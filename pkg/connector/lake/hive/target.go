package hive

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// target is a table as a load finds it.
type target struct {
	sink       sink
	definition // as it is to be
	before     definition
	model      drift.Table // empty for a missing table
	changes    []drift.Change
	folder     string
	zone       *time.Location
	missing    bool
	turn       int64 // after which the table was as it is described here
	files      []dataFile
	fit        *fit.Plan
	registered registered
}

type dataFile struct {
	objectstore.Entry
	partition string // its folder, as Millrace would spell it
}

// Place implements commit.Target.
func (t target) Place() commit.Table {
	return commit.Table{Store: t.sink.store, Folder: t.folder, World: t.sink.world}
}

// Fingerprint implements commit.Target.
func (t target) Fingerprint() string { return t.fingerprint() }

// survey looks at the load's table, and fails unless the load may be written there.
func (s sink) survey(ctx context.Context, load connector.Load, inCatalog registered) (t target, err error) {
	t.sink = s
	t.registered = inCatalog
	if t.folder, err = place.TableFolder(load.Write.Path); err != nil {
		return t, err
	}
	if err := CheckPlace(ctx, s.store, t.folder); err != nil {
		return t, err
	}
	if t.turn, err = t.Place().Base(ctx); err != nil {
		return t, err
	}
	entries, err := s.store.List(ctx, t.folder, objectstore.AnyDepth)
	if err != nil {
		return t, err
	}
	stored, data, err := t.classify(entries)
	if err != nil {
		return t, err
	}
	switch {
	case stored != nil:
		t.definition, err = readDefinition(ctx, s.objects(), objectstore.ObjectOf(*stored))
	case len(data) > 0:
		t.definition, err = s.adopt(ctx, load, t.folder, data)
	default:
		t.missing = true
		t.definition, err = define(load, load.Write.PartitionBy)
		inCatalog.takeTypes(t.definition)
	}
	if err != nil {
		return t, err
	}
	if t.zone, err = t.definition.zone(); err != nil {
		return t, err
	}
	t.before = t.definition
	if !t.missing {
		t.model = modelOf(t.before, stored != nil, len(inCatalog.tables) > 0, load)
	}
	if err := t.checkLoad(load); err != nil {
		return t, err
	}
	if err := t.selectDataFiles(data); err != nil {
		return t, err
	}
	if t.model.Blank, err = s.findBlank(ctx, load, t); err != nil {
		return t, err
	}
	_, err = t.match(load, nil)
	return t, err
}

// classify finds the table's definition, and the files that may hold rows.
func (t *target) classify(
	entries []objectstore.Entry,
) (stored *objectstore.Entry, data []objectstore.Entry, err error) {
	for _, entry := range entries {
		name := strings.TrimPrefix(entry.Key, t.folder)
		top, _, _ := strings.Cut(name, "/")
		switch {
		case name == commit.DefinitionFile:
			stored = &entry
		case path.Base(name) == commit.DefinitionFile:
			return nil, nil, holdsAnother(entry.Key)
		case slices.Contains(place.LogFolders, top):
			return nil, nil, fmt.Errorf("the log in %s decides this table's rows, so plain files cannot be added to it; "+
				"choose another path, or for a Delta table add `format: delta`", top)
		case !partition.IsHidden(name) && datafile.LooksLikeData(name):
			data = append(data, entry)
		}
	}
	return stored, data, nil
}

func holdsAnother(key string) error {
	return fmt.Errorf("it holds another table, or files that are not this table's, such as %s; "+
		"give each table a folder of its own", key)
}

// adopt defines a table that another program wrote, by its newest file. Its folders do not say their types.
func (s sink) adopt(
	ctx context.Context, load connector.Load, folder string, data []objectstore.Entry,
) (definition, error) {
	var names []string
	for i, entry := range data {
		found, only := partition.Of(strings.TrimPrefix(entry.Key, folder))
		if !only || i > 0 && !partition.SameNames(found.Names, names) {
			return definition{}, holdsAnother(entry.Key)
		}
		names = found.Names
		if !datafile.IsParquet(entry.Key) {
			return definition{}, notOwnText(entry.Key)
		}
	}
	newest := slices.MaxFunc(data, func(a, b objectstore.Entry) int { return a.Modified.Compare(b.Modified) })
	footers, err := readFooters(ctx, s.objects(), []objectstore.Entry{newest}, load.Scratch)
	if err != nil {
		return definition{}, err
	}
	d := definition{Format: datafile.Parquet, Timezone: load.Timezone}
	for _, column := range footers[0].Schema {
		if containsName(names, column.Name) {
			return d, fmt.Errorf("its files repeat the partition column %q, which Millrace's would not; %s",
				column.Name, startAnew)
		}
		d.Columns = append(d.Columns, contracts.Column{Name: column.Name, Type: column.Type.ReplaceVoid(contracts.String)})
	}
	for _, name := range names {
		column := contracts.Column{Name: name, Type: contracts.Of(contracts.String)}
		if at := load.Schema.Index(name); at >= 0 {
			column.Type = load.Schema[at].Type.ReplaceVoid(contracts.String)
		}
		d.Partitions = append(d.Partitions, column)
	}
	return d, nil
}

func notOwnText(key string) error {
	return fmt.Errorf("it holds %s, and of the files that other programs wrote Millrace adds to or replaces "+
		"only Parquet; "+
		"move that file away, or choose another path", key)
}

func readFooters(
	ctx context.Context, objects objectstore.Objects, entries []objectstore.Entry, scratch string,
) ([]scan.Footer, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: scratch, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	footers := make([]scan.Footer, len(entries))
	for i, entry := range entries {
		file := scan.File{Name: entry.Key, Object: objectstore.ObjectOf(entry)}
		if footers[i], err = scan.ReadFooter(ctx, session, objects, file, scratch); err != nil {
			return nil, err
		}
	}
	return footers, nil
}

// match gives the target the columns that the load needs, and plans the conversions into them.
func (t *target) match(load connector.Load, outgrown []string) (_ *fit.Plan, err error) {
	if !t.missing {
		t.changes, err = t.model.SparkChanges(load, outgrown)
		for i, change := range t.changes {
			t.changes[i].To = t.registered.typeOf(change.Column, change.To)
		}
		t.definition = t.before.changed(t.changes, load.Write.Mode)
	}
	if err == nil {
		if err := t.checkLoad(load); err != nil {
			return nil, err
		}
		asText := func(column string) bool { return t.fileFormat().Text && t.Partitions.Index(column) < 0 }
		t.fit, err = fit.MatchSchema(load, t.schema(), asText)
	}
	if err != nil && !t.missing {
		err = fmt.Errorf("%w (for other columns than these, %s)", err, startAnew)
	}
	return t.fit, t.model.Explain(load, err)
}

// selectDataFiles takes the files of the table's format as its own. Any others are never touched.
func (t *target) selectDataFiles(data []objectstore.Entry) error {
	for _, entry := range data {
		if !t.fileFormat().MatchesName(entry.Key) {
			continue
		}
		found, only := partition.Of(strings.TrimPrefix(entry.Key, t.folder))
		if !only || !partition.SameNames(found.Names, t.Partitions.Names()) {
			return holdsAnother(entry.Key)
		}
		if !datafile.WrittenAtPath(entry.Key) && t.fileFormat().Text {
			return notOwnText(entry.Key)
		}
		for i, column := range t.Partitions {
			found.Names[i] = column.Name
			if found.Values[i] == nil {
				continue
			}
			spelled, fits := partition.Spell(*found.Values[i], column.Type, t.zone)
			if !fits {
				return fmt.Errorf("the partition column %q is %s, but the table has %s; CAST the column to the table's type",
					column.Name, column.Type, path.Dir(entry.Key))
			}
			found.Values[i] = &spelled
		}
		t.files = append(t.files, dataFile{Entry: entry, partition: found.Folder()})
	}
	return nil
}

// replaced returns the files that a write of those partitions replaces, and counts their rows.
func (s sink) replaced(
	ctx context.Context, load connector.Load, t target, written map[string]bool,
) (keys []string, rows int64, err error) {
	var foreign []objectstore.Entry
	for _, file := range t.files {
		count, own := datafile.RowsInName(file.Key)
		placeholder := own && count == 0 && len(written) > 0
		partitionWritten := load.Write.Mode == contracts.OverwritePartitions && written[file.partition]
		if load.Write.Mode != contracts.Overwrite && !partitionWritten && !placeholder {
			continue
		}
		keys = append(keys, file.Key)
		rows += count
		if !own {
			foreign = append(foreign, file.Entry)
		}
	}
	footers, err := readFooters(ctx, s.objects(), foreign, load.Scratch)
	schema := t.schema()
	for i, footer := range footers {
		if slices.ContainsFunc(footer.Schema, func(column contracts.Column) bool { return schema.Index(column.Name) < 0 }) {
			return nil, 0, holdsAnother(foreign[i].Key)
		}
		rows += footer.Rows
	}
	return keys, rows, err
}
