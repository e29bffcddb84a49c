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
	"strconv"
	"strings"
	"time"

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
	if err := check(ctx, load, parts, drift.Table{}, func([]string) (*fit.Plan, error) { return strict, nil }); err != nil {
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
	keys, err := t.partitionKeys()
	if err != nil {
		return nil, err
	}
	withKeys := *conversions
	withKeys.Columns = slices.Clone(conversions.Columns)
	for i, key := range keys {
		column := contracts.Column{Name: fmt.Sprint("_millrace_partition_", i), Type: key.result}
		if mapping, isFilled := key.mapping(conversions, t.definition); isFilled {
			mapping.Target = column.Name
			column.Type = mapping.Type
			withKeys.Columns = append(withKeys.Columns, mapping)
		}
		layout.Partitions = append(layout.Partitions, column)
	}
	var partitions partitionNumbers
	layout.Folder = func(texts []*string) (string, error) {
		values, err := t.partitionValues(keys, texts)
		return partitions.number(values), err
	}
	encoder, err := datafile.NewEncoder(ctx, load, parts, datafile.ParquetWith(storedTypes(fields)), t.fileBytes)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	encoder.Bridged = slices.ContainsFunc(keys, func(key partitionKey) bool { return key.Transform != contracts.Identity })
	written, err := encoder.Encode(ctx, layout, &withKeys)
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

// mapping gives the key's values in a type whose text is a tablelog.Value, or as dates.
func (k partitionKey) mapping(conversions *fit.Plan, table tablelog.Definition) (_ fit.Mapping, isFilled bool) {
	at := slices.IndexFunc(conversions.Columns, func(m fit.Mapping) bool { return k.path != nil && m.Target == k.path[0] })
	if at < 0 {
		return fit.Mapping{}, false
	}
	m := conversions.Columns[at]
	m.Type = k.result
	kind := k.result.Kind
	isPlain := kind == contracts.String || kind == contracts.Date || drift.Integer(k.result)
	if k.Transform == contracts.Identity && len(k.path) == 1 && isPlain {
		return m, true // Left as it is, it can take the encoder's direct route.
	}
	schema := table.Schema()
	m.SQL = fmt.Sprintf("CAST(%s AS %s)", m.SQL, duck.TypeName(schema[schema.Index(m.Target)].Type))
	for _, name := range k.path[1:] {
		m.SQL = fmt.Sprintf("struct_extract(%s, %s)", m.SQL, duck.Literal(name))
	}
	m.SQL = k.transform.SQL(m.SQL)
	if !isPlain {
		m.SQL = "CAST(" + ordered(m.SQL, k.result) + " AS VARCHAR)"
		m.Type = contracts.Of(contracts.String)
	}
	return m, true
}

// ordered is the SQL of a value in a type that has its order, and whose text is its tablelog.Value.
func ordered(value string, of contracts.Type) string {
	switch of.Kind {
	case contracts.Date:
		return "(" + value + " - DATE '1970-01-01')"
	case contracts.Timestamp, contracts.TimestampNTZ:
		return "epoch_us(" + value + ")"
	case contracts.Binary:
		return "lower(hex(" + value + "))"
	default:
		return value
	}
}

// partitionValues turns the texts that the encoder has found into the values of the log.
func (t *target) partitionValues(keys []partitionKey, texts []*string) ([]tablelog.Value, error) {
	values := slices.Clone(texts)
	for i, key := range keys {
		switch {
		case texts[i] == nil:
		case *texts[i] == "" && t.table.Format() == contracts.DeltaTable:
			return nil, fmt.Errorf("partition column %q: Delta would read the empty value back as NULL; "+
				"make it NULL with nullif(), or replace it in the query", key.Column)
		case key.result.Kind == contracts.Date:
			var fits bool
			if values[i], fits = valueOf(*texts[i], key.result, time.UTC); !fits {
				return nil, fmt.Errorf("partition column %q: the value %q is outside the years 1 to 9999; "+
					"filter or cap it in the query", key.Column, *texts[i])
			}
		}
	}
	return values, nil
}

// partitionNumbers gives the encoder a name for each partition, from which its values can be had again.
type partitionNumbers struct {
	values map[string][]tablelog.Value
}

func (p *partitionNumbers) number(values []tablelog.Value) (name string) {
	for _, value := range values {
		name += ","
		if value != nil {
			name += strconv.Quote(*value)
		}
	}
	if p.values == nil {
		p.values = map[string][]tablelog.Value{}
	}
	p.values[name] = values
	return name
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
