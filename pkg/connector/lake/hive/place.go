package hive

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/place"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// CheckPlace refuses a table's folder that is a file, lies in another table or leads out of the connection.
func CheckPlace(ctx context.Context, store objectstore.Store, folder string) error {
	above := ""
	for name := range strings.SplitSeq(strings.TrimSuffix(folder, "/"), "/") {
		entries, err := store.List(ctx, above, 1)
		if err != nil {
			return err
		}
		subfolders, err := store.Subfolders(ctx, above)
		if err != nil {
			return err
		}
		if sign := tableSign(entries, subfolders); sign != "" {
			return fmt.Errorf("it lies in another table, which has %s; choose a path outside that table", above+sign)
		}
		if slices.ContainsFunc(entries, func(entry objectstore.Entry) bool { return entry.Key == above+name }) {
			return fmt.Errorf("%s is a file; a table is a folder, so choose another path", above+name)
		}
		above += name + "/"
	}
	return place.CheckLinks(store, "", []string{folder})
}

// tableSign returns the name in a folder that shows it to be a table, or "".
func tableSign(entries []objectstore.Entry, subfolders []string) string {
	for _, entry := range entries {
		name := path.Base(entry.Key)
		isData := strings.HasPrefix(name, "part-") && datafile.LooksLikeData(name)
		if name == commit.DefinitionFile || name == commit.SuccessFile || isData {
			return name
		}
	}
	for _, name := range subfolders {
		if partition.IsFolder(name) || slices.Contains(place.LogFolders, name) {
			return name
		}
	}
	return ""
}
