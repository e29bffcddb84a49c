package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// The properties that stand for other parts of a table.
const (
	commentProperty       = "comment"
	formatVersionProperty = "format-version"
)

var errEncrypted = errors.New("the Iceberg table uses encryption, which Millrace does not support")

// pin is all that chooses a snapshot's rows and columns.
type pin struct {
	snapshot int64
	// sequence is the snapshot's, which Find needs when the snapshot itself has expired.
	sequence     int64
	schema, spec int
	uuid         string
}

func (p pin) String() string {
	return fmt.Sprintf("%d/%d/%d/%d/%s", p.snapshot, p.sequence, p.schema, p.spec, cmp.Or(p.uuid, "-"))
}

// parsePin refuses the pin of another table.
func (t *table) parsePin(text string) (p pin, err error) {
	if _, err := fmt.Sscanf(text, "%d/%d/%d/%d/%s", &p.snapshot, &p.sequence, &p.schema, &p.spec, &p.uuid); err != nil {
		return p, fmt.Errorf("%.100q is not a version of an Iceberg table", text)
	}
	if p.uuid != "-" && p.uuid != t.uuid {
		return p, fmt.Errorf("the Iceberg table at %s has been replaced by another meanwhile; run again", t.location)
	}
	p.uuid = t.uuid
	return p, nil
}

// pinOf is the pin of a snapshot with the table's current schema.
func (t *table) pinOf(id int64) pin {
	p := pin{snapshot: id, schema: t.schemaID, spec: t.specID, uuid: t.uuid}
	if record := t.snapshot(id); record != nil {
		p.sequence = record.Sequence
	}
	return p
}

// pinAsWritten is the pin of a snapshot with the schema that it was written in.
func (t *table) pinAsWritten(id int64) pin {
	p := t.pinOf(id)
	record := t.snapshot(id)
	if record != nil && record.SchemaID != nil {
		p.schema = *record.SchemaID
	}
	return p
}

func (t *table) choose(at tablelog.At) (pin, error) {
	switch {
	case at.Pin != "":
		return t.parsePin(at.Pin)
	case at.Version != "":
		return t.chooseVersion(at.Version)
	case at.Time.IsZero():
		return t.pinOf(t.currentID), nil
	}
	for _, logged := range slices.Backward(t.snapshotLog) {
		if logged.Time <= at.Time.UnixMilli() {
			return t.pinAsWritten(logged.Snapshot), nil
		}
	}
	err := fmt.Errorf("the Iceberg table at %s has no snapshot as old as %s", t.location, formatTime(at.Time))
	if len(t.snapshotLog) > 0 {
		err = fmt.Errorf("%w; its oldest is of %s", err, formatTime(time.UnixMilli(t.snapshotLog[0].Time)))
	}
	return pin{}, err
}

func formatTime(at time.Time) string { return at.UTC().Format("2006-01-02 15:04:05.000 UTC") }

// chooseVersion follows Spark: an id comes before a name, and a branch has the table's current schema.
func (t *table) chooseVersion(version string) (pin, error) {
	id, err := strconv.ParseInt(version, 10, 64)
	named, isNamed := t.refs[version]
	switch {
	case err == nil && t.snapshot(id) != nil:
		return t.pinAsWritten(id), nil
	case isNamed && named.Type == "branch":
		return t.pinOf(named.Snapshot), nil
	case isNamed:
		return t.pinAsWritten(named.Snapshot), nil
	case version == mainBranch:
		return t.pinOf(noSnapshot), nil
	}
	return pin{}, fmt.Errorf("the Iceberg table at %s has no snapshot, branch or tag %.100q; "+
		"its current snapshot is %d", t.location, version, t.currentID)
}

type snapshot struct {
	log   *log
	table *table
	pin   pin
	// record is nil for a table that has no snapshot yet.
	record     *snapshotRecord
	definition tablelog.Definition
	layouts    map[int]*layout
	// leaves are by leafKey.
	leaves  map[string]leaf
	speller *speller

	manifests memo[[]manifest]
	entries   memo[[]*entry]
	positions memo[map[string][]int64]
}

func leafKey(path []string) string { return strings.Join(path, "\x00") }

func (l *log) Open(ctx context.Context, at tablelog.At) (tablelog.Snapshot, error) {
	t, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := t.choose(at)
	if err != nil {
		return nil, err
	}
	opened, err := l.open(t, chosen)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (l *log) open(t *table, chosen pin) (*snapshot, error) {
	s := &snapshot{log: l, table: t, pin: chosen, record: t.snapshot(chosen.snapshot), speller: l.speller(t)}
	chosenSchema := t.schema(chosen.schema)
	if s.record == nil && chosen.snapshot != noSnapshot || chosenSchema == nil || t.spec(chosen.spec) == nil {
		return nil, fmt.Errorf("snapshot %d of the Iceberg table at %s has expired", chosen.snapshot, t.location)
	}
	mapping, err := nameMapping(t.properties)
	if err != nil {
		return nil, err
	}
	fields, err := chosenSchema.fields(chosenSchema.Fields(), mapping)
	if err != nil {
		return nil, err
	}
	s.layouts = t.layouts(fields)
	s.leaves = map[string]leaf{}
	for _, found := range leavesOf(fields, nil) {
		s.leaves[leafKey(found.path)] = found
	}
	properties := maps.Collect(maps.All(t.properties))
	properties[formatVersionProperty] = strconv.Itoa(t.formatVersion)
	s.definition = define(s.speller.folderURL(t.location), fields, s.layouts[chosen.spec], properties)
	s.definition.DataLocation = s.speller.folderURL(s.definition.DataLocation)
	return s, nil
}

func (l *log) speller(t *table) *speller { return newSpeller(cmp.Or(l.location, t.location)) }

func (m *metadata) layouts(fields []tablelog.Field) map[int]*layout {
	layouts := make(map[int]*layout, len(m.specs))
	for _, s := range m.specs {
		layouts[s.ID] = m.layout(s, fields)
	}
	return layouts
}

// define takes the comment out of the properties that it is given.
func define(location string, fields []tablelog.Field, l *layout, properties ice.Properties) tablelog.Definition {
	data := cmp.Or(properties["write.data.path"], properties["write.folder-storage.path"], catalog.Join(location, "data"))
	definition := tablelog.Definition{
		Location: location, DataLocation: catalog.Normalise(data), Fields: fields, Partitions: l.partitions,
		PartitionsInFiles: true, ByID: true, Comment: properties[commentProperty], Properties: properties,
	}
	delete(properties, commentProperty)
	delete(properties, definitionsProperty)
	return definition
}

func (s *snapshot) Pin() string { return s.pin.String() }

func (s *snapshot) Definition() tablelog.Definition { return s.definition }

func (s *snapshot) Version() tablelog.Version {
	if s.record == nil {
		return tablelog.Version{ID: noSnapshot, Time: time.UnixMilli(s.table.lastUpdated)}
	}
	return s.record.version()
}

func (s *snapshot) CheckWrite(operation tablelog.Operation) error {
	t := s.table
	refuse := func(what string) error {
		return fmt.Errorf("the Iceberg table at %s has %s, so Millrace can read it but not change it", t.location, what)
	}
	_, isAtPath := s.log.pointer.(pathPointer)
	switch {
	case t.source.ReadOnly != nil:
		return t.source.ReadOnly
	case isAtPath && s.definition.Location != s.log.location:
		return fmt.Errorf("the Iceberg table at %s has been copied or moved from %s, and its metadata names the files "+
			"there; write its rows to a new table", s.log.location, t.location)
	case t.formatVersion > 2:
		return refuse("format version 3, whose writers must keep row lineage")
	case t.properties["encryption.key-id"] != "":
		return errEncrypted
	case operation == tablelog.Vacuum && !t.properties.GetBool("gc.enabled", true):
		return fmt.Errorf("the Iceberg table at %s has gc.enabled=false, as other tables may share its files", t.location)
	case operation == tablelog.Vacuum, operation == tablelog.Define:
		return nil
	}
	for _, l := range s.layouts {
		if at := slices.Index(l.types, nil); at >= 0 {
			return refuse("the partition transform " + l.Fields[at].Transform)
		}
	}
	if field := s.layouts[t.specID].unusable; field != nil {
		return refuse("the partition field " + field.Name + " without its column")
	}
	current := t.schema(t.schemaID)
	for _, id := range slices.Sorted(slices.Values(current.FieldIDs())) {
		field, _ := current.FindFieldByID(id)
		if field.WriteDefault != nil && operation != tablelog.Delete && operation != tablelog.Compact {
			return refuse("a write default for column " + field.Name)
		}
	}
	return nil
}

// memo keeps what has been read, by its location. A failure is not kept.
type memo[T any] struct{ slots sync.Map }

type memoSlot[T any] struct {
	sync.Mutex
	value *T
}

func (m *memo[T]) get(key string, read func() (T, error)) (T, error) {
	stored, _ := m.slots.LoadOrStore(key, new(memoSlot[T]))
	slot := stored.(*memoSlot[T])
	slot.Lock()
	defer slot.Unlock()
	if slot.value != nil {
		return *slot.value, nil
	}
	value, err := read()
	if err == nil {
		slot.value = &value
	}
	return value, err
}
