package connector

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Snapshotter is a database that can show many tables as they were at one moment.
type Snapshotter interface {
	Snapshot(ctx context.Context, request SnapshotRequest) (Snapshot, error)
}

// SnapshotRequest asks for a snapshot.
type SnapshotRequest struct {
	// Tables will be read in it. They are named as in contracts.Read.
	Tables []string
	// Connections is the most that read at once. There may be fewer.
	Connections int
	Timezone    string
}

// Snapshot is a Source whose calls all see one moment. It lives in the process that took it, and ends with that. It is
// safe for concurrent use: a call waits for a free connection. A call that fails leaves it usable for the others.
type Snapshot struct {
	Source
	// Note says for the summary how the tables are read.
	Note string
	// Close must follow the end of all calls.
	Close func()
}

// ErrSnapshotLost is the error of a call for which a Snapshot has no connection left. A new snapshot may succeed.
var ErrSnapshotLost = retryable.Mark(errors.New("the connections that held the snapshot were lost"))
