package delta

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// commitInfo has the fields that DESCRIBE HISTORY shows in Spark, and Millrace's own.
type commitInfo struct {
	InCommitTimestamp *int64  `json:"inCommitTimestamp,omitempty"`
	Timestamp         int64   `json:"timestamp"`
	Operation         string  `json:"operation"`
	Parameters        textMap `json:"operationParameters"`
	ReadVersion       *int64  `json:"readVersion,omitempty"`
	IsolationLevel    string  `json:"isolationLevel"`
	// IsBlindAppend lets other writers ignore the commit when they look for conflicts.
	IsBlindAppend bool              `json:"isBlindAppend"`
	Metrics       textMap           `json:"operationMetrics"`
	Tags          map[string]string `json:"tags,omitempty"`
	EngineInfo    string            `json:"engineInfo"`
	// TxnID makes the content of each attempt at a commit unique.
	TxnID    string `json:"txnId"`
	Millrace struct {
		Load    string                 `json:"load"`
		Outcome contracts.WriteOutcome `json:"outcome"`
	} `json:"millrace"`
}

// textMap takes any value as text, since Spark gives strings where delta-rs gives numbers.
type textMap map[string]string

func (m *textMap) UnmarshalJSON(encoded []byte) error {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &values) // An error here would keep the fields after this one from being read.
	*m = textMap{}
	for name, raw := range values {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // What is no string stays as it is spelled.
		(*m)[name] = text
	}
	return nil
}

var operationNames = map[tablelog.Operation]string{
	tablelog.Append: "WRITE", tablelog.Overwrite: "WRITE", tablelog.Merge: "MERGE", tablelog.Update: "UPDATE",
	tablelog.Delete: "DELETE", tablelog.Compact: "OPTIMIZE",
}

func (d *draft) info() commitInfo {
	operation := d.change.Operation
	info := commitInfo{
		Timestamp: d.now.UnixMilli(), Operation: operationNames[operation], Parameters: map[string]string{},
		IsolationLevel: "Serializable", IsBlindAppend: operation == tablelog.Append, Metrics: d.metrics(),
		EngineInfo: "Millrace", TxnID: uuid.NewString(),
	}
	info.Millrace.Load = d.change.Load
	info.Millrace.Outcome = d.change.Outcome
	if d.base != nil {
		info.ReadVersion = &d.base.version.ID
	}
	if d.hasCommitTimes() {
		info.InCommitTimestamp = new(d.commitTime())
	}
	if d.protocol.supports(rowTracking) {
		copiesRows := len(d.change.Add) > 0 && len(d.change.Remove) > 0
		info.Tags = map[string]string{"delta.rowTracking.preserved": strconv.FormatBool(!copiesRows)}
	}
	partitionBy := toJSON(d.metadata.complete().PartitionColumns)
	switch operation {
	case tablelog.Append:
		info.Parameters = map[string]string{"mode": "Append", "partitionBy": partitionBy}
	case tablelog.Overwrite:
		info.Parameters = map[string]string{"mode": "Overwrite", "partitionBy": partitionBy}
	case tablelog.Define:
		info.Operation = d.definitionChange()
	}
	return info
}

// definitionChange names a commit that only defines the table.
func (d *draft) definitionChange() string {
	switch {
	case d.base == nil:
		return "CREATE TABLE"
	case d.change.Definition != nil && d.change.Definition.Replaces:
		return "REPLACE TABLE"
	case len(d.definition.Fields) > len(d.base.definition.Fields):
		return "ADD COLUMNS"
	case len(d.definition.Fields) < len(d.base.definition.Fields):
		return "DROP COLUMNS"
	case !slices.Equal(d.definition.Schema().Names(), d.base.definition.Schema().Names()):
		return "RENAME COLUMN"
	case toJSON(d.schema) != toJSON(d.base.schema):
		return "CHANGE COLUMN"
	default:
		return "SET TBLPROPERTIES"
	}
}

func (d *draft) metrics() textMap {
	var rows, size int64
	for _, file := range d.change.Add {
		rows += max(file.Rows, 0)
		size += file.Bytes
	}
	added := int64(len(d.change.Add))
	removed := int64(len(d.change.Remove))
	counts := map[string]int64{"numAddedFiles": added, "numRemovedFiles": removed, "numAddedBytes": size}
	switch d.change.Operation {
	case tablelog.Append, tablelog.Overwrite:
		counts = map[string]int64{
			"numFiles": added, "numRemovedFiles": removed, "numOutputRows": rows, "numOutputBytes": size,
		}
	case tablelog.Merge:
		did := d.change.Outcome // An upsert counts each row that it replaces as deleted and as inserted.
		counts = map[string]int64{
			"numTargetFilesAdded": added, "numTargetFilesRemoved": removed, "numOutputRows": rows,
			"numTargetRowsUpdated": did.Updated, "numTargetRowsInserted": did.Added - did.Updated,
			"numTargetRowsDeleted": did.Removed - did.Updated,
		}
	case tablelog.Update:
		counts["numUpdatedRows"] = d.change.Outcome.Added
	case tablelog.Delete:
		counts["numDeletedRows"] = d.change.Outcome.Removed
	case tablelog.Define:
		counts = nil
	}
	metrics := textMap{}
	for name, count := range counts {
		metrics[name] = strconv.FormatInt(count, 10)
	}
	return metrics
}

// modified is a file's time, as exact as Delta takes it.
func modified(file objectstore.Entry) time.Time { return file.Modified.Truncate(time.Millisecond) }

// describe tells of a commit whose file has that time.
func describe(version int64, fileTime time.Time, actions []action) tablelog.Version {
	var info commitInfo
	if at := slices.IndexFunc(actions, func(next action) bool { return next.CommitInfo != nil }); at >= 0 {
		_ = json.Unmarshal(actions[at].CommitInfo, &info) // It may be any JSON. The fields that fit are set even so.
	}
	described := tablelog.Version{
		ID: version, Time: fileTime, Operation: info.Operation, Load: info.Millrace.Load, Outcome: info.Millrace.Outcome,
		Parameters: info.Parameters, Metrics: info.Metrics,
	}
	if info.InCommitTimestamp != nil {
		described.Time = time.UnixMilli(*info.InCommitTimestamp)
	}
	return described
}
