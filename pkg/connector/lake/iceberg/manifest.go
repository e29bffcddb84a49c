package iceberg

import (
	"context"
	"fmt"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// manifest is a record of a manifest list. Its counts may be nil in format version 1.
type manifest struct {
	Path          string          `avro:"manifest_path"`
	Bytes         int64           `avro:"manifest_length"`
	SpecID        int             `avro:"partition_spec_id"`
	Content       int             `avro:"content"`
	Sequence      int64           `avro:"sequence_number"`
	MinSequence   int64           `avro:"min_sequence_number"`
	Snapshot      *int64          `avro:"added_snapshot_id"`
	AddedFiles    *int64          `avro:"added_files_count"`
	ExistingFiles *int64          `avro:"existing_files_count"`
	DeletedFiles  *int64          `avro:"deleted_files_count"`
	AddedRows     *int64          `avro:"added_rows_count"`
	ExistingRows  *int64          `avro:"existing_rows_count"`
	DeletedRows   *int64          `avro:"deleted_rows_count"`
	Partitions    *[]fieldSummary `avro:"partitions"`
	Key           *[]byte         `avro:"key_metadata"`
}

type fieldSummary struct {
	HasNull bool    `avro:"contains_null"`
	HasNaN  *bool   `avro:"contains_nan"`
	Lower   *[]byte `avro:"lower_bound"`
	Upper   *[]byte `avro:"upper_bound"`
}

// The contents of a file. A manifest has either data or deletes of both kinds.
const (
	dataContent     = 0
	positionDeletes = 1
	equalityDeletes = 2
)

// The statuses of an entry.
const (
	statusExisting = 0
	statusAdded    = 1
	statusDeleted  = 2
)

// entry is a record of a manifest.
type entry struct {
	Status       int      `avro:"status"`
	Snapshot     *int64   `avro:"snapshot_id"`
	Sequence     *int64   `avro:"sequence_number"`
	FileSequence *int64   `avro:"file_sequence_number"`
	File         dataFile `avro:"data_file"`

	// manifest is the path of the one that it was read from.
	manifest string
	layout   *layout
	// partition has a value for each field of the spec.
	partition []tablelog.Value
}

// Format implements tablelog.Entry.
func (*entry) Format() contracts.StorageFormat { return contracts.IcebergTable }

type dataFile struct {
	Content int    `avro:"content"`
	Path    string `avro:"file_path"`
	Format  string `avro:"file_format"`
	// Partition is by partitionKey. Its types are those of the manifest's own schema.
	Partition    map[string]any       `avro:"partition"`
	Rows         int64                `avro:"record_count"`
	Bytes        int64                `avro:"file_size_in_bytes"`
	BlockSize    int64                `avro:"block_size_in_bytes"`
	ColumnSizes  *[]statistic[int64]  `avro:"column_sizes"`
	ValueCounts  *[]statistic[int64]  `avro:"value_counts"`
	NullCounts   *[]statistic[int64]  `avro:"null_value_counts"`
	NaNCounts    *[]statistic[int64]  `avro:"nan_value_counts"`
	Lower        *[]statistic[[]byte] `avro:"lower_bounds"`
	Upper        *[]statistic[[]byte] `avro:"upper_bounds"`
	Key          *[]byte              `avro:"key_metadata"`
	SplitOffsets *[]int64             `avro:"split_offsets"`
	EqualityIDs  *[]int               `avro:"equality_ids"`
	SortOrder    *int                 `avro:"sort_order_id"`
	// The rest is of position deletes, and the last two are of a deletion vector.
	Referenced   *string `avro:"referenced_data_file"`
	VectorOffset *int64  `avro:"content_offset"`
	VectorBytes  *int64  `avro:"content_size_in_bytes"`
}

// orZero reads an optional field.
func orZero[T any](field *T) (value T) {
	if field != nil {
		value = *field
	}
	return value
}

func (m manifest) isCounted() bool {
	return m.AddedFiles != nil && m.ExistingFiles != nil && m.DeletedFiles != nil && m.Snapshot != nil &&
		m.AddedRows != nil && m.ExistingRows != nil && m.DeletedRows != nil
}

func (m manifest) liveFiles() int64 { return orZero(m.AddedFiles) + orZero(m.ExistingFiles) }

func (m manifest) isEmpty() bool { return m.isCounted() && m.liveFiles() == 0 }

// readManifestList returns the manifests of a snapshot, which may be nil.
func (s storage) readManifestList(ctx context.Context, record *snapshotRecord) ([]manifest, error) {
	switch {
	case record == nil:
		return nil, nil
	case record.KeyID != "":
		return nil, errEncrypted
	case record.ManifestList != "":
		manifests, _, err := readRecords[manifest](ctx, s, record.ManifestList)
		if err == nil && len(manifests) == 0 && record.summary().GetInt64("total-data-files", 0) > 0 {
			err = fmt.Errorf("the Iceberg table's manifest list %s is empty, and its snapshot has files", record.ManifestList)
		}
		return manifests, err
	case record.Manifests == nil:
		return nil, fmt.Errorf("snapshot %d of the Iceberg table has no manifest list", record.ID)
	}
	manifests := make([]manifest, len(record.Manifests))
	for i, path := range record.Manifests {
		_, meta, err := readRecords[struct{}](ctx, s, path)
		if err != nil {
			return nil, err
		}
		manifests[i] = manifest{Path: path, Snapshot: &record.ID}
		manifests[i].SpecID, _ = strconv.Atoi(string(meta["partition-spec-id"])) // Without it, it is the first.
	}
	return manifests, nil
}

func readRecords[T any](ctx context.Context, s storage, location string) ([]T, map[string][]byte, error) {
	content, err := s.read(ctx, location)
	if err != nil {
		return nil, nil, fmt.Errorf("read the Iceberg table's manifests: %w", err)
	}
	records, meta, err := readAvro[T](content)
	if err != nil {
		return nil, nil, fmt.Errorf("the Iceberg table's file %s cannot be read: %w", location, err)
	}
	return records, meta, nil
}

// readManifest returns the entries of the files that are in the table, with what they inherit from the manifest.
func (s storage) readManifest(ctx context.Context, m manifest) (live []*entry, err error) {
	if m.Key != nil {
		return nil, errEncrypted
	}
	entries, _, err := readRecords[entry](ctx, s, m.Path)
	if err != nil {
		return nil, err
	}
	for i := range entries {
		e := &entries[i]
		if e.Status == statusDeleted {
			continue
		}
		if err := e.inherit(&m); err != nil {
			return nil, fmt.Errorf("the Iceberg table's manifest %s is not valid: %w", m.Path, err)
		}
		live = append(live, e)
	}
	// A file that is cut off between two blocks looks whole.
	if int64(len(live)) < m.liveFiles() {
		return nil, fmt.Errorf("the Iceberg table's manifest %s has %d files, and its list says %d",
			m.Path, len(live), m.liveFiles())
	}
	return live, nil
}

func (e *entry) inherit(m *manifest) error {
	e.manifest = m.Path
	if e.Snapshot == nil {
		e.Snapshot = m.Snapshot
	}
	// All files of format version 1 have the sequence number 0.
	inherits := e.Status == statusAdded || m.Sequence == 0
	if e.Sequence == nil && inherits {
		e.Sequence = &m.Sequence
	}
	if e.FileSequence == nil && inherits {
		e.FileSequence = &m.Sequence
	}
	switch content := e.File.Content; {
	case e.Status != statusExisting && e.Status != statusAdded:
		return fmt.Errorf("%s has the status %d", e.File.Path, e.Status)
	case e.Sequence == nil:
		return fmt.Errorf("%s has no sequence number", e.File.Path)
	case content < dataContent || content > equalityDeletes || (content == dataContent) != (m.Content == dataContent):
		return fmt.Errorf("%s has the content %d, and the manifest %d", e.File.Path, content, m.Content)
	}
	return nil
}
