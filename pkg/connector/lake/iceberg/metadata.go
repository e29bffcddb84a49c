package iceberg

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/pkg/catalog"
)

const (
	mainBranch = "main"
	// noSnapshot is the id of the snapshot of a table that has none.
	noSnapshot = -1
	// firstPartitionID is the id of a table's first partition field.
	firstPartitionID = 1000
)

// document is a JSON object whose members are kept as they were written, understood or not.
type document map[string]json.RawMessage

// metadata is the content of a metadata file, with what format version 1 may leave out filled in.
type metadata struct {
	document document

	formatVersion   int
	uuid            string
	location        string
	lastSequence    int64
	lastUpdated     int64
	lastColumnID    int
	lastPartitionID int
	schemas         []*schema
	schemaID        int
	specs           []spec
	specID          int
	properties      ice.Properties
	currentID       int64
	snapshots       []snapshotRecord
	snapshotIndex   map[int64]int
	refs            map[string]ref
	snapshotLog     []snapshotLogEntry
	metadataLog     []metadataLogEntry
}

type snapshotRecord struct {
	ID           int64    `json:"snapshot-id"`
	Parent       *int64   `json:"parent-snapshot-id,omitempty"`
	Sequence     int64    `json:"sequence-number,omitempty"`
	Time         int64    `json:"timestamp-ms"`
	ManifestList string   `json:"manifest-list"`
	Manifests    []string `json:"manifests,omitempty"` // in place of a list, in format version 1
	SchemaID     *int     `json:"schema-id,omitempty"`
	KeyID        string   `json:"key-id,omitempty"`
	// Summary is decoded only when it is needed, as a table may have very many.
	Summary json.RawMessage `json:"summary"`
}

func (s *snapshotRecord) summary() ice.Properties {
	var summary ice.Properties
	_ = json.Unmarshal(s.Summary, &summary) // It is optional, and a member that is not text is left out.
	return summary
}

type ref struct {
	Snapshot       int64  `json:"snapshot-id"`
	Type           string `json:"type"`
	MinSnapshots   *int64 `json:"min-snapshots-to-keep"`
	MaxSnapshotAge *int64 `json:"max-snapshot-age-ms"`
	MaxAge         *int64 `json:"max-ref-age-ms"`
}

type snapshotLogEntry struct {
	Time     int64 `json:"timestamp-ms"`
	Snapshot int64 `json:"snapshot-id"`
}

type metadataLogEntry struct {
	Time int64  `json:"timestamp-ms"`
	File string `json:"metadata-file"`
}

// get decodes a member, unless it is missing or null.
func get[T any](d document, key string, into *T) error {
	if len(d[key]) == 0 || string(d[key]) == "null" {
		return nil
	}
	if err := json.Unmarshal(d[key], into); err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

// encode is for this package's own types and for JSON that has been parsed, neither of which can fail.
func encode[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

// add appends to a list without decoding it.
func (d document) add(key string, item json.RawMessage) {
	items := bytes.TrimSpace(bytes.TrimSuffix(d[key], []byte("]")))
	if len(items) <= 1 || items[0] != '[' {
		d[key] = slices.Concat([]byte("["), item, []byte("]"))
		return
	}
	d[key] = slices.Concat(items, []byte(","), item, []byte("]"))
}

// bytes spares the members the check that json.Marshal would make of them.
func (d document) bytes() []byte {
	var parts [][]byte
	separator := []byte("{")
	for _, key := range slices.Sorted(maps.Keys(d)) {
		parts = append(parts, separator, encode(key), []byte(":"), d[key])
		separator = []byte(",")
	}
	return slices.Concat(append(parts, []byte("}"))...)
}

func parseMetadata(content []byte) (*metadata, error) {
	m := &metadata{currentID: noSnapshot, lastPartitionID: firstPartitionID - 1}
	err := json.Unmarshal(content, &m.document)
	if err == nil {
		err = get(m.document, "format-version", &m.formatVersion)
	}
	if m.formatVersion > 3 {
		return nil, fmt.Errorf("the Iceberg table has format version %d, and Millrace reads versions 1 to 3",
			m.formatVersion)
	}
	if err == nil {
		err = m.decode()
	}
	if err != nil {
		return nil, fmt.Errorf("the metadata of the Iceberg table is not valid: %w", err)
	}
	return m, nil
}

func (m *metadata) decode() error {
	d := m.document
	if err := fillInVersion1(d); err != nil {
		return err
	}
	err := errors.Join(
		get(d, "table-uuid", &m.uuid), get(d, "location", &m.location), get(d, "properties", &m.properties),
		get(d, "last-sequence-number", &m.lastSequence), get(d, "last-updated-ms", &m.lastUpdated),
		get(d, "last-column-id", &m.lastColumnID), get(d, "last-partition-id", &m.lastPartitionID),
		get(d, "schemas", &m.schemas), get(d, "current-schema-id", &m.schemaID),
		get(d, "partition-specs", &m.specs), get(d, "default-spec-id", &m.specID),
		get(d, "snapshots", &m.snapshots), get(d, "current-snapshot-id", &m.currentID), get(d, "refs", &m.refs),
		get(d, "snapshot-log", &m.snapshotLog), get(d, "metadata-log", &m.metadataLog),
	)
	if err != nil {
		return err
	}
	m.index()
	switch {
	case m.formatVersion < 1 || m.location == "":
		return errors.New("it lacks a format version or a location")
	case slices.Contains(m.schemas, nil) || m.schema(m.schemaID) == nil:
		return fmt.Errorf("it lacks its current schema, %d", m.schemaID)
	case m.spec(m.specID) == nil:
		return fmt.Errorf("it lacks its default partition spec, %d", m.specID)
	case m.currentID != noSnapshot && m.snapshot(m.currentID) == nil:
		return fmt.Errorf("it lacks its current snapshot, %d", m.currentID)
	}
	for _, schema := range m.schemas {
		m.lastColumnID = max(m.lastColumnID, schema.HighestFieldID())
	}
	return nil
}

// fillInVersion1 makes lists of the one schema and the one spec that early writers give.
func fillInVersion1(d document) error {
	if d["schemas"] == nil && d["schema"] != nil {
		var only document
		if err := get(d, "schema", &only); err != nil || only == nil {
			return err
		}
		if only["schema-id"] == nil {
			only["schema-id"] = encode(0)
		}
		d.add("schemas", only.bytes())
		d["current-schema-id"] = only["schema-id"]
	}
	if d["partition-specs"] == nil {
		only := spec{Fields: []specField{}}
		if err := get(d, "partition-spec", &only.Fields); err != nil {
			return err
		}
		only.numberFields()
		d.add("partition-specs", encode(only))
		d["default-spec-id"] = encode(0)
	}
	return nil
}

func (m *metadata) index() {
	m.snapshotIndex = make(map[int64]int, len(m.snapshots))
	for i, snapshot := range m.snapshots {
		m.snapshotIndex[snapshot.ID] = i
	}
	for _, spec := range m.specs {
		spec.numberFields()
		for _, field := range spec.Fields {
			m.lastPartitionID = max(m.lastPartitionID, field.ID)
		}
	}
	if m.refs == nil {
		m.refs = map[string]ref{}
	}
	main, hasMain := m.refs[mainBranch]
	switch {
	case hasMain && m.currentID == noSnapshot:
		m.currentID = main.Snapshot
	case !hasMain && m.currentID != noSnapshot:
		m.refs[mainBranch] = ref{Snapshot: m.currentID, Type: "branch"}
	}
}

// schema, spec and snapshot return nil for an id that the table lacks.
func (m *metadata) schema(id int) *schema {
	at := slices.IndexFunc(m.schemas, func(s *schema) bool { return s.ID == id })
	if at < 0 {
		return nil
	}
	return m.schemas[at]
}

func (m *metadata) spec(id int) *spec {
	at := slices.IndexFunc(m.specs, func(s spec) bool { return s.ID == id })
	if at < 0 {
		return nil
	}
	return &m.specs[at]
}

func (m *metadata) snapshot(id int64) *snapshotRecord {
	at, isKept := m.snapshotIndex[id]
	if !isKept {
		return nil
	}
	return &m.snapshots[at]
}

// ancestry returns a snapshot and those of its ancestors that are kept, the newest first.
func (m *metadata) ancestry(id int64) (line []*snapshotRecord) {
	// The length is checked so that damaged metadata cannot make a loop.
	for next := m.snapshot(id); next != nil && len(line) < len(m.snapshots); next = m.snapshot(*next.Parent) {
		line = append(line, next)
		if next.Parent == nil {
			break
		}
	}
	return line
}

func metadataFolder(location string, properties ice.Properties) string {
	return cmp.Or(properties["write.metadata.path"], catalog.Join(location, MetadataFolder))
}

// lineage is the part of a metadata file that orders it among others. That of a damaged file is empty.
type lineage struct {
	Updated  int64              `json:"last-updated-ms"`
	Previous []metadataLogEntry `json:"metadata-log"`
}

func lineageOf(content []byte) (found lineage) {
	_ = json.Unmarshal(content, &found)
	return found
}

func lastUpdated(content []byte) int64 { return lineageOf(content).Updated }

// follows reports whether one metadata file was made from another.
func follows(next, previous []byte) bool {
	before := lineageOf(next).Previous
	return len(before) > 0 && before[len(before)-1].Time == lastUpdated(previous)
}
