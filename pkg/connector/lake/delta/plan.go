package delta

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

func (l *deltaLog) Plan(base tablelog.Snapshot, wanted tablelog.Definition) (tablelog.Definition, error) {
	from, _ := base.(*snapshot)
	wanted.Replaces = from != nil &&
		(!slices.ContainsFunc(wanted.Fields, isKept) || replacesField(from.definition.Fields, wanted.Fields))
	planned, err := l.evolve(from, wanted)
	if err != nil {
		return tablelog.Definition{}, l.explain(err)
	}
	definition := planned.definition
	definition.Replaces = wanted.Replaces
	// The metadata does not keep these, and the commit needs them.
	for key, value := range wanted.Properties {
		if asksForProtocol(key) {
			definition.Properties[key] = value
		}
	}
	return definition, nil
}

func isKept(field tablelog.Field) bool { return len(field.StoredNames) > 0 }

// replacesField reports whether a new field takes the name of one that is dropped, at any depth.
func replacesField(old, wanted []tablelog.Field) bool {
	left := map[string]tablelog.Field{}
	for _, field := range old {
		left[field.StoredNames[0]] = field
	}
	newNames := map[string]bool{}
	for _, field := range wanted {
		if !isKept(field) {
			newNames[strings.ToLower(field.Name)] = true
			continue
		}
		if replacesField(left[field.StoredNames[0]].Children, field.Children) {
			return true
		}
		delete(left, field.StoredNames[0])
	}
	isReplaced := func(field tablelog.Field) bool { return newNames[strings.ToLower(field.Name)] }
	return slices.ContainsFunc(slices.Collect(maps.Values(left)), isReplaced)
}

// evolve returns the table that base, which may be nil, becomes under a definition. Given its own outcome, it returns
// the same again, so Commit needs nothing of Plan but the definition.
func (l *deltaLog) evolve(base *snapshot, wanted tablelog.Definition) (*table, error) {
	old := &table{
		protocol: &basicProtocol,
		metadata: &metadata{ID: uuid.NewString(), CreatedTime: new(time.Now().UnixMilli())},
	}
	if base != nil {
		old = &base.table
	}
	isFresh := base == nil || wanted.Replaces
	next := &table{metadata: old.metadata.complete()}
	next.metadata.Description = wanted.Comment
	var err error
	if next.metadata.Configuration, err = old.nextProperties(wanted.Properties, isFresh); err != nil {
		return nil, err
	}
	if next.schema, err = newSchemaChange(old, next, isFresh).apply(wanted.Fields); err != nil {
		return nil, err
	}
	next.metadata.SchemaString = toJSON(next.schema)
	if next.metadata.PartitionColumns, err = partitionColumns(wanted); err != nil {
		return nil, err
	}
	next.upgrade(*old.protocol)
	if err := next.interpret(l.location); err != nil {
		return nil, err
	}
	for _, name := range []string{tablelog.ChangeTypeColumn, "_commit_version", "_commit_timestamp"} {
		if next.definition.ChangeFolder != "" && wanted.Schema().Index(name) >= 0 {
			return nil, fmt.Errorf("the feature changeDataFeed needs the name %s; give the column another", name)
		}
	}
	sameColumn := func(a, b tablelog.Field) bool { return a.StoredNames[0] == b.StoredNames[0] }
	if !isFresh && !slices.EqualFunc(old.partitions, next.partitions, sameColumn) {
		return nil, errors.New("its partition columns cannot change; replace the table to partition it otherwise")
	}
	return next, nil
}

func partitionColumns(wanted tablelog.Definition) ([]string, error) {
	names := []string{}
	for _, partition := range wanted.Partitions {
		at := wanted.Schema().Index(partition.Column)
		switch {
		case partition.Transform != contracts.Identity:
			return nil, fmt.Errorf("it cannot be partitioned by %s of %q; add a column with that value, or use Iceberg",
				partition.Transform, partition.Column)
		case at < 0 || slices.Contains(names, wanted.Fields[at].Name):
			return nil, fmt.Errorf("it cannot be partitioned by %q; name each of its columns once at most", partition.Column)
		}
		names = append(names, wanted.Fields[at].Name)
	}
	if len(names) == len(wanted.Fields) {
		return nil, errors.New("it needs a column that is not a partition column; partition it by fewer")
	}
	return names, nil
}

// managedProperties are kept by the log itself, whatever a definition says of them.
var managedProperties = []string{maxColumnID, commitTimesVersion, commitTimesTimestamp, rowIDColumn, rowVersionColumn}

// nextProperties checks the properties that differ from the table's. A fresh table keeps none of the old files.
func (t *table) nextProperties(wanted map[string]string, isFresh bool) (properties, error) {
	old := t.properties()
	next := properties{}
	for _, key := range append([]string{mappingMode}, managedProperties...) {
		if value, isSet := old[key]; isSet {
			next[key] = value
		}
	}
	var changed []string
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		value, isSet := old[key]
		switch {
		case slices.Contains(managedProperties, key):
		case isSet && value == wanted[key]:
			next[key] = value
		default:
			changed = append(changed, key)
		}
	}
	for _, key := range changed {
		spelled, err := checkProperty(key, wanted[key])
		if err != nil {
			return nil, err
		}
		next[spelled] = wanted[key]
	}
	from := old.mappingMode()
	to := next.mappingMode()
	if !isFresh && from != to && (from != noMapping || to != mappingByName) {
		return nil, fmt.Errorf("its %s cannot change from %s to %s; replace the table", mappingMode, from, to)
	}
	if next.isTrue(enableRowTracking) && !old.isTrue(enableRowTracking) {
		if !isFresh {
			return nil, errors.New("the feature rowTracking can be turned on only as a table is made; use another program")
		}
		next[rowIDColumn] = cmp.Or(next[rowIDColumn], wanted[rowIDColumn], "_row-id-col-"+uuid.NewString())
		next[rowVersionColumn] = cmp.Or(next[rowVersionColumn], wanted[rowVersionColumn],
			"_row-commit-version-col-"+uuid.NewString())
	}
	return next, nil
}

func asksForProtocol(key string) bool {
	return strings.HasPrefix(strings.ToLower(key), featurePrefix) ||
		strings.EqualFold(key, minReaderVersion) || strings.EqualFold(key, minWriterVersion)
}

// upgrade gives the table the lowest protocol from an old one that supports all that it uses or its properties ask for.
// It takes those requests out of the properties.
func (t *table) upgrade(next protocol) {
	t.protocol = &next
	asked := t.properties()
	writer, _ := strconv.Atoi(asked[minWriterVersion])
	if writer == listingWriter {
		next = next.withWriterList()
	}
	next.MinWriterVersion = max(next.MinWriterVersion, writer)
	if asked[minReaderVersion] == strconv.Itoa(listingReader) {
		next = next.withReaderList()
	}
	for _, known := range features {
		isAsked := asked[featurePrefix+known.name] != "" || known.name == columnMapping && asked[minReaderVersion] == "2"
		if isAsked || known.useIn(t) != "" {
			next = next.with(known.name)
		}
	}
	if next.supports(rowTracking) {
		next = next.with(domainMetadata)
	}
	maps.DeleteFunc(asked, func(key, _ string) bool { return asksForProtocol(key) })
}
