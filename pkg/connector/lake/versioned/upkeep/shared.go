package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"regexp"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

var firstMetadata = regexp.MustCompile(`^(v1|0+-.*)\.metadata\.json$`)

// refuseSharedFolder fails if two Iceberg tables have begun in the folder, as when a catalog has renamed one and then
// made another of its former name. Each takes the other's files for orphans.
func refuseSharedFolder(ctx context.Context, store objectstore.Store, files []objectstore.Entry) error {
	tables := map[string]bool{}
	for _, file := range files {
		if !firstMetadata.MatchString(path.Base(file.Key)) {
			continue
		}
		content, err := store.Open(ctx, file, 0, file.Size)
		if errors.Is(err, objectstore.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		var metadata struct {
			UUID string `json:"table-uuid"`
		}
		if err := errors.Join(json.NewDecoder(content).Decode(&metadata), content.Close()); retryable.Is(err) {
			return err
		}
		if metadata.UUID != "" {
			tables[metadata.UUID] = true
		}
	}
	if len(tables) > 1 {
		return errors.New("its folder has the metadata of another Iceberg table too, whose files would be removed; " +
			"if that table has been dropped, delete its metadata files, and else copy this one to a folder of its own")
	}
	return nil
}
