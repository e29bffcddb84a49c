package locate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// localTable returns the versioned table in a folder of this machine, or nil. Its object's version changes with each
// commit, so that a run can tell whether it has the same input as an earlier one.
func localTable(ctx context.Context, name, folder string) ([]contracts.NamedObject, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	found, err := versioned.FindLog(ctx, objectstore.NewFolder(folder), "")
	if err != nil || found.Key == "" {
		return nil, err
	}
	object := contracts.Object{Local: true, Key: filepath.Join(folder, found.Key), Size: found.Size}
	log, err := os.Stat(filepath.Dir(object.Key))
	if err != nil {
		return nil, err
	}
	object.Version = fmt.Sprintf("%s-%x", found.Version, log.ModTime().UnixNano())
	return []contracts.NamedObject{{Name: filepath.Clean(name) + "/", Object: object}}, nil
}

// storedTable returns the versioned table in a folder of a connection, or nil.
func storedTable(
	ctx context.Context, holder objectstore.Store, connection, key string,
) ([]contracts.NamedObject, error) {
	// Whoever may read one file need not have the right to list a folder.
	if _, err := holder.Stat(ctx, key); key != "." && !errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	found, err := versioned.FindLog(ctx, holder, strings.TrimPrefix(key+"/", "./"))
	if err != nil || found.Key == "" {
		return nil, err
	}
	object := objectstore.ObjectOf(found)
	object.Connection = connection
	return []contracts.NamedObject{{Name: key + "/", Object: object}}, nil
}

// checkAbove refuses the Parquet files of a folder of this machine that lies in a versioned table.
func checkAbove(ctx context.Context, folder string, files []objectstore.Entry) error {
	key := strings.TrimPrefix(strings.TrimPrefix(folder, "/")+"/", "/")
	chosen := make([]objectstore.Entry, len(files))
	for i, file := range files {
		chosen[i].Key = key + file.Key
	}
	return versioned.PlainGuard{}.Check(ctx, objectstore.NewFolder("/"), key, nil, chosen)
}

// worldOf is nil for a command that has no connections.
func worldOf(connections *registry.Registry) lake.World {
	if connections == nil {
		return nil
	}
	return connections
}
