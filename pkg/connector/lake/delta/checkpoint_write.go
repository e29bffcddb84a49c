package delta

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta/internal/rowfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// needsCheckpoint reports whether the version after base gets one. A checkpoint lists every file, so by default a large
// table gets fewer, or their cost would swamp that of its commits.
func needsCheckpoint(base *snapshot, configuration properties) bool {
	const usual, rare, largeBytes = 10, 100, 100 << 10
	interval := int64(usual)
	if base.checkpoint != nil && base.checkpoint.bytes > largeBytes {
		interval = rare
	}
	interval = max(configuration.number(checkpointInterval, interval), 1)
	return (base.version.ID+1)%interval == 0
}

// checkpointRow differs from an action only in the typed statistics that a table may ask for.
type checkpointRow struct {
	tableAction
	Remove *removeFile    `json:"remove"`
	Add    *checkpointAdd `json:"add"`
}

type checkpointAdd struct {
	addFile
	TypedPartitionValues rowfile.Object `json:"partitionValues_parsed"`
	TypedStats           rowfile.Object `json:"stats_parsed"`
}

// writeCheckpoint stores a version in one file of the classic name, which every reader looks for.
func (l *deltaLog) writeCheckpoint(ctx context.Context, version int64) error {
	s, err := l.open(ctx, version)
	if err != nil {
		return err
	}
	files, err := s.fileSet(ctx)
	if err != nil {
		return err
	}
	schema, err := s.checkpointSchema()
	if err != nil {
		return err
	}
	rows := s.tableRows()
	oldest := time.Now().Add(-s.properties().duration(fileRetention, defaultFileRetention))
	for _, removed := range files.tombstones {
		if removed.DeletionTimestamp != nil && *removed.DeletionTimestamp >= oldest.UnixMilli() {
			tombstone := *removed
			tombstone.DataChange = false
			tombstone.ExtendedFileMetadata = false
			rows = append(rows, checkpointRow{Remove: &tombstone})
		}
	}
	for _, location := range files.ordered() {
		added, err := s.checkpointAdd(files.live[location])
		if err != nil {
			return err
		}
		rows = append(rows, checkpointRow{Add: added})
	}
	content, err := rowfile.Write(schema, rows)
	if err != nil {
		return err
	}
	err = l.folder.Store.Create(ctx, l.key(padded(version)+".checkpoint.parquet"), content)
	if errors.Is(err, objectstore.ErrExists) {
		return nil
	}
	if err != nil || l.hintedVersion(ctx) > version {
		return err
	}
	hint := toJSON(lastCheckpoint{
		Version: version, Size: int64(len(rows)), SizeInBytes: int64(len(content)), NumOfAddFiles: int64(len(files.live)),
	})
	stored, err := l.folder.Store.Put(ctx, l.key(lastCheckpointName), strings.NewReader(hint), int64(len(hint)))
	if err != nil || l.folder.Store.Path(stored) == "" {
		return err
	}
	// On a local disk Hadoop keeps a checksum beside each file, and refuses a file that differs from it.
	return l.folder.Store.Delete(ctx, l.key("."+lastCheckpointName+".crc"))
}

func (s *snapshot) tableRows() []checkpointRow {
	actions := []tableAction{{Protocol: s.protocol.complete()}, {Metadata: s.metadata.complete()}}
	if s.protocol.supports(v2Checkpoint) {
		actions = append(actions, tableAction{CheckpointMetadata: &checkpointMetadata{Version: s.version.ID}})
	}
	for _, id := range slices.Sorted(maps.Keys(s.transactions)) {
		if kept := s.transactions[id]; !kept.isOldLoad() {
			actions = append(actions, tableAction{Transaction: kept})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.domains)) {
		actions = append(actions, tableAction{Domain: s.domains[name]})
	}
	rows := make([]checkpointRow, len(actions))
	for i, next := range actions {
		rows[i].tableAction = next
	}
	return rows
}

func (t *table) checkpointAdd(file *addFile) (*checkpointAdd, error) {
	row := &checkpointAdd{addFile: *file}
	row.DataChange = false
	if !t.properties().isTrue(statsAsStruct) {
		return row, nil
	}
	values, err := t.partitionValues(file)
	if err != nil {
		return nil, err
	}
	row.TypedPartitionValues = rowfile.Object{}
	for i, column := range t.partitions {
		row.TypedPartitionValues[column.StoredNames[0]] = toParquet(values[i], column.Type)
	}
	row.TypedStats = t.typedStats(parseStats(file.Stats))
	return row, nil
}

const (
	stringMap  = "map<string,string>"
	fileFields = "path:string,partitionValues:" + stringMap + ",size:bigint,dataChange:boolean," +
		"deletionVector:struct<storageType:string,pathOrInlineDv:string,offset:int,sizeInBytes:int,cardinality:bigint>," +
		"baseRowId:bigint,defaultRowCommitVersion:bigint"
	checkpointColumns = "add struct<" + fileFields + ",modificationTime:bigint,tags:" + stringMap +
		",clusteringProvider:string>, " +
		"remove struct<" + fileFields + ",deletionTimestamp:bigint,extendedFileMetadata:boolean>, " +
		"metaData struct<id:string,name:string,description:string,format:struct<provider:string,options:" + stringMap +
		">,schemaString:string,partitionColumns:array<string>,configuration:" + stringMap + ",createdTime:bigint>, " +
		"protocol struct<minReaderVersion:int,minWriterVersion:int,readerFeatures:array<string>," +
		"writerFeatures:array<string>>, " +
		"txn struct<appId:string,version:bigint,lastUpdated:bigint>, " +
		"domainMetadata struct<domain:string,configuration:string,removed:boolean>"
	v2Columns = ", checkpointMetadata struct<version:bigint,tags:" + stringMap + ">, " +
		"sidecar struct<path:string,sizeInBytes:bigint,modificationTime:bigint,tags:" + stringMap + ">"
)

func (t *table) checkpointSchema() (contracts.Schema, error) {
	columns := checkpointColumns
	if t.protocol.supports(v2Checkpoint) {
		columns += v2Columns
	}
	schema, err := contracts.ParseSchema(columns)
	if err != nil {
		return nil, err
	}
	add := &schema[0].Type
	if !t.properties().isFalse(statsAsJSON) {
		add.Fields = append(add.Fields, contracts.Column{Name: "stats", Type: contracts.Of(contracts.String)})
	}
	if !t.properties().isTrue(statsAsStruct) {
		return schema, nil
	}
	var partitions contracts.Schema
	for _, column := range t.partitions {
		partitions = append(partitions, contracts.Column{Name: column.StoredNames[0], Type: column.Type})
	}
	add.Fields = appendStruct(add.Fields, "partitionValues_parsed", partitions)
	add.Fields = appendStruct(add.Fields, "stats_parsed", t.statsSchema())
	return schema, nil
}

// appendStruct leaves out a struct without fields, which Parquet cannot hold.
func appendStruct(to contracts.Schema, name string, fields contracts.Schema) contracts.Schema {
	if len(fields) == 0 {
		return to
	}
	return append(to, contracts.Column{Name: name, Type: contracts.StructOf(fields...)})
}
