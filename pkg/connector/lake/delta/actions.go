package delta

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
)

// action is a line of a commit or a row of a checkpoint. One field is set, or none for a kind that readers may ignore.
type action struct {
	// CommitInfo may be any JSON.
	CommitInfo json.RawMessage `json:"commitInfo,omitempty"`
	tableAction
	fileAction
	ChangeFile *newFile `json:"cdc,omitempty"`
}

// tableAction has the kinds that are needed to open a table.
type tableAction struct {
	Protocol           *protocol           `json:"protocol,omitempty"`
	Metadata           *metadata           `json:"metaData,omitempty"`
	Transaction        *transaction        `json:"txn,omitempty"`
	Domain             *domain             `json:"domainMetadata,omitempty"`
	Sidecar            *sidecar            `json:"sidecar,omitempty"`
	CheckpointMetadata *checkpointMetadata `json:"checkpointMetadata,omitempty"`
}

// fileAction has the kinds that are needed only to list a table's files.
type fileAction struct {
	Remove *removeFile `json:"remove,omitempty"`
	Add    *addFile    `json:"add,omitempty"`
}

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string            `json:"provider"`
		Options  map[string]string `json:"options"`
	} `json:"format"`
	SchemaString     string     `json:"schemaString"`
	PartitionColumns []string   `json:"partitionColumns"`
	Configuration    properties `json:"configuration"`
	CreatedTime      *int64     `json:"createdTime,omitempty"`
}

type transaction struct {
	AppID       string `json:"appId"`
	Version     int64  `json:"version"`
	LastUpdated *int64 `json:"lastUpdated,omitempty"`
}

type domain struct {
	Domain        string `json:"domain"`
	Configuration string `json:"configuration"`
	Removed       bool   `json:"removed"`
}

type sidecar struct {
	Path        string `json:"path"`
	SizeInBytes int64  `json:"sizeInBytes"`
}

type checkpointMetadata struct {
	Version int64 `json:"version"`
}

// logicalFile is what the actions that name a file have in common.
type logicalFile struct {
	Path                    string             `json:"path"`
	Size                    int64              `json:"size"`
	DataChange              bool               `json:"dataChange"`
	Tags                    map[string]*string `json:"tags,omitempty"`
	DeletionVector          *deletionVector    `json:"deletionVector,omitempty"`
	BaseRowID               *int64             `json:"baseRowId,omitempty"`
	DefaultRowCommitVersion *int64             `json:"defaultRowCommitVersion,omitempty"`
}

// newFile is a data file or a change file.
type newFile struct {
	logicalFile
	PartitionValues map[string]*string `json:"partitionValues"`
}

type addFile struct {
	newFile
	ModificationTime   int64  `json:"modificationTime"`
	Stats              string `json:"stats,omitempty"`
	ClusteringProvider string `json:"clusteringProvider,omitempty"`
}

// Format implements tablelog.Entry.
func (*addFile) Format() contracts.StorageFormat { return contracts.DeltaTable }

type removeFile struct {
	logicalFile
	// PartitionValues are only in commits. With a NULL among them, delta-rs damages this column of its checkpoints, and
	// fails on that of others.
	PartitionValues      map[string]*string `json:"partitionValues,omitzero" rowfile:"-"`
	DeletionTimestamp    *int64             `json:"deletionTimestamp,omitempty"`
	ExtendedFileMetadata bool               `json:"extendedFileMetadata"`
}

type deletionVector struct {
	StorageType    string `json:"storageType"`
	PathOrInlineDV string `json:"pathOrInlineDv"`
	Offset         *int64 `json:"offset,omitempty"`
	SizeInBytes    int64  `json:"sizeInBytes"`
	Cardinality    int64  `json:"cardinality"`
}

// id tells a file's deletion vectors apart. It is "" for none.
func (v *deletionVector) id() string {
	switch {
	case v == nil:
		return ""
	case v.Offset == nil:
		return v.StorageType + v.PathOrInlineDV
	default:
		return v.StorageType + v.PathOrInlineDV + "@" + strconv.FormatInt(*v.Offset, 10)
	}
}

// parseActions reads JSON with one action on each line.
func parseActions(content []byte) (actions []action, err error) {
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var parsed action
		if err := json.Unmarshal(line, &parsed); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if len(actions) == maxActions {
			return nil, errTooManyActions
		}
		isKnown := parsed.tableAction != tableAction{} || parsed.fileAction != fileAction{} || parsed.ChangeFile != nil
		if isKnown || parsed.CommitInfo != nil {
			actions = append(actions, parsed)
		}
	}
	return actions, nil
}

var errTooManyActions = errors.New("it has over 10 million actions, which is the most that Millrace reads")

// toJSON encodes values of this package's own types, which cannot fail. It escapes no HTML, as other writers do not.
func toJSON[T any](value T) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return string(bytes.TrimSpace(text.Bytes()))
}
