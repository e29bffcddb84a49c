package lake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// logFolders mark the tables whose rows a log decides, such as Delta's, so that their files alone mislead.
var logFolders = []string{"_delta_log", "_spark_metadata", ".hoodie"}

// checkPlace refuses a table's folder that is a file, lies in another table or leads out of the connection.
func (s lakeSink) checkPlace(ctx context.Context, folder string) error {
	above := ""
	for name := range strings.SplitSeq(strings.TrimSuffix(folder, "/"), "/") {
		entries, err := s.store.List(ctx, above, 1)
		if err != nil {
			return err
		}
		subfolders, err := s.store.Subfolders(ctx, above)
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
	return s.checkLinks([]string{folder})
}

// tableSign returns the name in a folder that shows it to be a table, or "".
func tableSign(entries []objectstore.Entry, subfolders []string) string {
	for _, entry := range entries {
		name := path.Base(entry.Key)
		if name == definitionFile || name == "_SUCCESS" || strings.HasPrefix(name, "part-") && holdsRows(name) {
			return name
		}
	}
	for _, name := range subfolders {
		if isPartitionFolder(name) || slices.Contains(logFolders, name) {
			return name
		}
	}
	return ""
}

// checkLinks refuses folders that are reached through a symbolic link, beyond which may lie any other table.
func (s lakeSink) checkLinks(folders []string) error {
	root := s.store.Path(objectstore.Entry{Key: "."})
	if root == "" {
		return nil
	}
	seen := map[string]bool{".": true}
	for _, folder := range folders {
		for folder = path.Clean(folder); !seen[folder]; folder = path.Dir(folder) {
			seen[folder] = true
			info, err := os.Lstat(filepath.Join(root, folder))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err == nil && !info.IsDir() {
				return fmt.Errorf("%s is a link or a file, and Millrace writes only into real folders of the connection; "+
					"remove it, or add a connection for where it leads", folder)
			}
		}
	}
	return nil
}

// checkCase refuses partitions that a file system which ignores case would merge. probe is a stored key in lower case.
func (s lakeSink) checkCase(ctx context.Context, folders []string, probe string) error {
	spellings := map[string]string{}
	for _, folder := range folders {
		for folder = path.Clean(folder); folder != "."; folder = path.Dir(folder) {
			other, found := spellings[strings.ToLower(folder)]
			if spellings[strings.ToLower(folder)] = folder; !found || other == folder {
				continue
			}
			_, err := s.store.Stat(ctx, strings.ToUpper(probe))
			if err == nil {
				return fmt.Errorf("%s and %s are one folder on this file system, which ignores case; apply lower() to the column", other, folder)
			} else if errors.Is(err, objectstore.ErrNotFound) {
				return nil
			}
			return err
		}
	}
	return nil
}
