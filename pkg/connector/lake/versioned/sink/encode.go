package sink

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// ownFileName has a file's number, the tag of its load, and letters that no other attempt uses.
var ownFileName = regexp.MustCompile(`^part-\d+-[0-9a-f]{16}-[a-z2-7]{16}\.parquet$`)

// localFile is a data file in scratch.
type localFile struct {
	path   string
	values []tablelog.Value
}

// fetch downloads each part once.
func fetch(ctx context.Context, parts []connector.Part) (fetched []connector.Part, paths []string, err error) {
	fetched = slices.Clone(parts)
	paths = make([]string, len(parts))
	err = parallel.Each(ctx, len(parts), parallel.StoreCalls, func(ctx context.Context, i int) (err error) {
		paths[i], err = parts[i].Fetch(ctx)
		fetched[i].Fetch = func(context.Context) (string, error) { return paths[i], nil }
		return err
	})
	return fetched, paths, err
}

// settle checks the values of fetched parts, and widens the target's columns as they need.
func (t *target) settle(ctx context.Context, parts []connector.Part) error {
	return check(ctx, t.load, parts, t.model, t.match)
}

func check(
	ctx context.Context, load connector.Load, parts []connector.Part, model drift.Table,
	match func(outgrown []string) (*fit.Plan, error),
) error {
	encoder, err := datafile.NewEncoder(ctx, load, parts, datafile.ParquetWith(nil), 0)
	if err != nil {
		return err
	}
	defer encoder.Close()
	return encoder.Settle(ctx, model, match)
}

// storeLoaded stores the rows of the load's own chunks.
func (t *target) storeLoaded(ctx context.Context, parts []connector.Part, maxPartitions int64) ([]newFile, error) {
	if len(parts) == 0 {
		return nil, nil
	}
	parts, _, err := fetch(ctx, parts)
	if err != nil {
		return nil, err
	}
	if err := t.settle(ctx, parts); err != nil {
		return nil, err
	}
	return t.encode(ctx, t.load, parts, t.fit, maxPartitions)
}

// storeChecked stores the rows of chunks that lie on this machine, once they are seen to keep the table's constraints.
func (t *target) storeChecked(ctx context.Context, load connector.Load, parts ...connector.Part) ([]newFile, error) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part connector.Part) bool { return part.Rows == 0 })
	if len(parts) == 0 {
		return nil, nil
	}
	strict, err := t.fitOf(load.Schema, true)
	if err != nil {
		return nil, err
	}
	match := func([]string) (*fit.Plan, error) { return strict, nil }
	if err := check(ctx, load, parts, drift.Table{}, match); err != nil {
		return nil, err
	}
	return t.encode(ctx, load, parts, strict, 0)
}

// storedFields are the columns that the table's files hold.
func (t *target) storedFields() []tablelog.Field {
	return slices.DeleteFunc(slices.Clone(t.definition.Fields), func(field tablelog.Field) bool {
		isPartition := func(p contracts.PartitionField) bool { return p.Column == field.Name }
		return !t.definition.PartitionsInFiles && slices.ContainsFunc(t.definition.Partitions, isPartition)
	})
}

func (t *target) encode(
	ctx context.Context, load connector.Load, parts []connector.Part, conversions *fit.Plan, maxPartitions int64,
) ([]newFile, error) {
	fields := t.storedFields()
	layout := datafile.Layout{Columns: tablelog.Definition{Fields: fields}.Schema(), MaxPartitions: maxPartitions}
	load.Write.OrderBy = slices.DeleteFunc(slices.Clone(load.Write.OrderBy), func(name string) bool {
		return layout.Columns.Index(name) < 0 // It is the same in all of a file.
	})
	partitions, err := t.newPartitioner(load.Schema, conversions, &layout)
	if err != nil {
		return nil, err
	}
	encoder, err := datafile.NewEncoder(ctx, load, parts, datafile.ParquetWith(storedTypes(fields)), t.fileBytes)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	encoder.Bridged = partitions.hasBuckets()
	written, err := encoder.Encode(ctx, layout, &partitions.conversions)
	if err != nil {
		return nil, err
	}
	files := make([]localFile, len(written))
	for i, file := range written {
		files[i] = localFile{path: file.Path, values: partitions.values[file.Partition]}
		if err := parquet.Relabel(file.Path, labelsOf(fields)); err != nil {
			return nil, err
		}
	}
	return t.upload(ctx, files)
}

// storedTypes has DuckDB's type for each column that is stored in another than its own.
func storedTypes(fields []tablelog.Field) map[string]string {
	types := map[string]string{}
	for _, field := range fields {
		if name := storedType(field); name != duck.TypeName(field.Type) {
			types[field.Name] = name
		}
	}
	return types
}

func storedType(field tablelog.Field) string {
	inner := make([]string, len(field.Children))
	for i, child := range field.Children {
		inner[i] = storedType(child)
		if field.Type.Kind == contracts.Struct {
			inner[i] = duck.Ident(child.Name) + " " + inner[i]
		}
	}
	switch {
	case duckTypes[field.Stored] != "":
		return duckTypes[field.Stored]
	case field.Type.Kind == contracts.Array:
		return inner[0] + "[]"
	case field.Type.Kind == contracts.Map:
		return "MAP(" + strings.Join(inner, ", ") + ")"
	case field.Type.Kind == contracts.Struct:
		return "STRUCT(" + strings.Join(inner, ", ") + ")"
	default:
		return duck.TypeName(field.Type)
	}
}

func labelsOf(fields []tablelog.Field) []parquet.Label {
	labels := make([]parquet.Label, len(fields))
	for i, field := range fields {
		labels[i] = parquet.Label{
			Name: field.Name, ID: field.ID, Length: lengthIn(fixedBytes, field.Stored), Children: labelsOf(field.Children),
		}
		if len(field.StoredNames) > 0 {
			labels[i].Name = field.StoredNames[0]
		}
	}
	return labels
}

// upload moves files into the table, where nothing names them yet.
func (t *target) upload(ctx context.Context, local []localFile) ([]newFile, error) {
	keys, err := t.partitionKeys()
	if err != nil {
		return nil, err
	}
	files := make([]newFile, len(local))
	locations := make([]string, len(local))
	attempt := strings.ToLower(rand.Text()[:16])
	for i, file := range local {
		if files[i], err = describe(file.path, t.definition); err != nil {
			return nil, err
		}
		name := fmt.Sprintf("part-%05d-%s-%s.parquet", i, datafile.Tag(t.load.ID), attempt)
		locations[i] = catalog.Join(t.definition.DataLocation, folderOf(keys, file.values)+name)
		files[i].Location = locations[i]
		files[i].Values = file.values
	}
	record, err := t.noteFiles(ctx, locations)
	if err != nil {
		return nil, err
	}
	err = parallel.Each(ctx, len(local), parallel.StoreCalls, func(ctx context.Context, i int) error {
		return t.moveIn(ctx, local[i].path, locations[i])
	})
	if err != nil {
		return nil, err
	}
	return files, t.keepIfOpen(ctx, record, locations)
}

// moveIn stores a file so that it survives a power cut, as the commit that names it will.
func (t *target) moveIn(ctx context.Context, local, location string) error {
	place, err := t.table.Reach(location)
	if err != nil {
		return err
	}
	var entry objectstore.Entry
	err = withFolders(func() (err error) {
		entry, err = place.Store.Move(ctx, place.Key, local)
		return err
	})
	if err != nil {
		return err
	}
	stored := place.Store.Path(entry)
	if stored == "" {
		_ = os.Remove(local) // It lies in scratch.
		return nil
	}
	err = errors.Join(objectstore.SyncToDisk(stored), objectstore.SyncToDisk(filepath.Dir(stored)))
	if errors.Is(err, os.ErrNotExist) {
		return nil // Discard has deleted it, which the caller finds out.
	}
	return err
}
