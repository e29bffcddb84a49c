package tablelog

import "context"

// Branching is a Log whose versions need not form one line. Iceberg's is one.
type Branching interface {
	Lineage(ctx context.Context) (Lineage, error)
}

// Lineage has the rows of Iceberg's metadata tables snapshots, history and refs. The JSON names are those of their
// columns, and times are in milliseconds since 1970.
type Lineage struct {
	Snapshots []SnapshotRow
	History   []HistoryRow
	Refs      []RefRow
}

// SnapshotRow is a snapshot that has not expired, on any branch or none.
type SnapshotRow struct {
	CommittedAt  int64             `json:"committed_at"`
	Snapshot     int64             `json:"snapshot_id"`
	Parent       *int64            `json:"parent_id"`
	Operation    string            `json:"operation,omitempty"`
	ManifestList string            `json:"manifest_list,omitempty"`
	Summary      map[string]string `json:"summary"`
}

// HistoryRow is a moment at which a snapshot became the current one.
type HistoryRow struct {
	MadeCurrentAt     int64  `json:"made_current_at"`
	Snapshot          int64  `json:"snapshot_id"`
	Parent            *int64 `json:"parent_id"`
	IsCurrentAncestor bool   `json:"is_current_ancestor"`
}

// RefRow is a branch or a tag.
type RefRow struct {
	Name           string `json:"name"`
	Type           string `json:"type"`
	Snapshot       int64  `json:"snapshot_id"`
	MaxAge         *int64 `json:"max_reference_age_in_ms"`
	MinSnapshots   *int64 `json:"min_snapshots_to_keep"`
	MaxSnapshotAge *int64 `json:"max_snapshot_age_in_ms"`
}
