// Package place checks that a table's folders are safe to write to, in any table format.
package place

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
	"unicode"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// These are the longest names that file systems and S3 take, less room for a file's name and a connection's prefix.
const (
	MaxNameBytes   = 255
	MaxFolderBytes = 800
)

// LogFolders mark tables in which a log, such as Delta's, decides which files count. Treating one as plain folders
// would give wrong rows.
var LogFolders = []string{"_delta_log", "_spark_metadata", ".hoodie"}

// TableFolder is the key of a table's folder, ending in a slash.
func TableFolder(written string) (string, error) {
	reason := whyRefused(written, "folder")
	if reason == "" && strings.Contains(written, "=") {
		reason = "names a partition; name the table's folder, and the columns in `partition_by`"
	}
	if reason != "" {
		return "", fmt.Errorf("the path %.200q %s", written, reason)
	}
	return path.Clean(written) + "/", nil
}

// CheckFile refuses a path that no single file of a connection may have.
func CheckFile(written string) error {
	if reason := whyRefused(written, "file"); reason != "" {
		return fmt.Errorf("the file %.200q %s", written, reason)
	}
	return nil
}

// whyRefused says what is wrong with the path of a folder or a file, or returns "".
func whyRefused(written, kind string) string {
	names := strings.Split(written, "/")
	key := path.Clean(written)
	hasLongName := slices.ContainsFunc(names, func(name string) bool { return len(name) > MaxNameBytes })
	switch {
	case key == "." || key == "/":
		return "is the whole connection; name a " + kind + " in it"
	case slices.Contains(names, "..") || !fs.ValidPath(key) || strings.Contains(written, "://"):
		return "leads out of the connection; name a " + kind + " in it, with no `..` and no leading slash"
	case strings.ContainsAny(key, `*?\`) || strings.ContainsFunc(key, unicode.IsControl):
		return "has a wildcard, a backslash or a control character; name one " + kind
	case strings.Contains("/"+key, "/_millrace"):
		return "has a name that Millrace keeps for itself; choose another"
	case len(key) > MaxFolderBytes || hasLongName:
		return fmt.Sprintf("is longer than %d bytes, or %d in one name; shorten it", MaxFolderBytes, MaxNameBytes)
	default:
		return ""
	}
}

// CheckLinks refuses folders that are reached through a symbolic link, beyond which may lie any other table.
// It looks only below the folder top.
func CheckLinks(store objectstore.Store, top string, folders []string) error {
	root := store.Path(objectstore.Entry{Key: "."})
	if root == "" {
		return nil
	}
	seen := map[string]bool{".": true, path.Clean(top): true}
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

// CheckCase refuses partitions that a file system which ignores case would merge. The probe is the key of any stored
// file, in lower case.
func CheckCase(ctx context.Context, store objectstore.Store, folders []string, probe string) error {
	spellings := map[string]string{}
	for _, folder := range folders {
		for folder = path.Clean(folder); folder != "."; folder = path.Dir(folder) {
			other, found := spellings[strings.ToLower(folder)]
			spellings[strings.ToLower(folder)] = folder
			if !found || other == folder {
				continue
			}
			_, err := store.Stat(ctx, path.Join(path.Dir(probe), strings.ToUpper(path.Base(probe))))
			if err == nil {
				return fmt.Errorf("%s and %s are one folder on this file system, which ignores case; apply lower() to the column",
					other, folder)
			}
			if errors.Is(err, objectstore.ErrNotFound) {
				return nil
			}
			return err
		}
	}
	return nil
}
