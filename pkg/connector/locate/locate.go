// Package locate finds what a read step names, on this machine, in a sandbox or in a connection, and
// passes it to the reader that suits it.
package locate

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

	"github.com/bmatcuk/doublestar/v4"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// MaxFiles is how many files one step may read.
const MaxFiles = connector.MaxFiles

const globSigns = "*?[{"

// Local finds this machine's files by a name, glob or folder, which may be relative to dir.
// It fails with a retryable error if they hold only part of a write to a lake table.
func Local(ctx context.Context, dir, pattern string) ([]contracts.NamedObject, error) {
	found, err := listLocal(ctx, dir, pattern)
	if err != nil || len(lake.OwnFiles(found)) == 0 {
		return found, err
	}
	request := connector.Request{Read: contracts.Read{File: pattern}, Objects: objectstore.Objects{AllowLocal: true}}
	if _, err := lake.NewSource(ctx, request, found); retryable.Is(err) { // The read itself reports any other fault.
		return nil, err
	}
	again, err := listLocal(ctx, dir, pattern)
	if err != nil {
		return nil, err
	}
	return found, checkSameWrites(pattern, found, again)
}

func listLocal(ctx context.Context, dir, pattern string) ([]contracts.NamedObject, error) {
	whole := pattern
	if !filepath.IsAbs(pattern) {
		whole = filepath.Join(dir, pattern)
	}
	if table, err := localTable(ctx, pattern, whole); table != nil || err != nil {
		return table, err
	}
	// Only the pattern can be a glob, not the folder that it is relative to.
	base, rest := filepath.Dir(whole), filepath.Base(whole)
	if _, err := os.Stat(whole); err != nil && strings.ContainsAny(pattern, globSigns) {
		base, rest = doublestar.SplitPattern(filepath.Clean(pattern))
		if !filepath.IsAbs(base) {
			base = filepath.Join(dir, base)
		}
	}
	root, err := filepath.Abs(base)
	if err != nil {
		return nil, err
	}
	entries, err := match(ctx, objectstore.NewFolder(root), "", rest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", whole, err)
	}
	if len(entries) > 1 || entries[0].Key != rest {
		// The listing has not looked above its root.
		if err := checkAbove(ctx, root, entries); err != nil {
			return nil, fmt.Errorf("%s: %w", whole, err)
		}
	}
	found := make([]contracts.NamedObject, len(entries))
	for i, entry := range entries {
		name := filepath.Join(base, entry.Key)
		if relative, err := filepath.Rel(dir, name); err == nil && !filepath.IsAbs(pattern) {
			name = relative
		}
		object := contracts.Object{Local: true, Key: filepath.Join(root, entry.Key), Size: entry.Size, Version: entry.Version}
		found[i] = contracts.NamedObject{Name: name, Object: object}
	}
	return found, nil
}

// Stored finds the files of a read step that names a sandbox or a connection.
func Stored(ctx context.Context, objects objectstore.Objects, read contracts.Read) ([]contracts.NamedObject, error) {
	holder, folder, pattern, shown := objects.Own, "", read.Path, ""
	var err error
	if read.Sandbox != "" {
		shown, pattern, _ = strings.Cut(read.Sandbox, "/")
		folder = sandbox.Folder(shown) + "/"
		err = sandbox.Sandboxes{Store: holder}.Check(ctx, shown)
	} else {
		holder, err = objects.Connect(read.Connection)
	}
	if err != nil {
		return nil, err
	}
	pattern = path.Clean(strings.TrimLeft(pattern, "/"))
	if read.Sandbox == "" && fs.ValidPath(pattern) {
		if table, err := storedTable(ctx, holder, read.Connection, pattern); table != nil || err != nil {
			return table, err
		}
	}
	entries, err := match(ctx, holder, folder, pattern)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", read.Sandbox+read.Path, err)
	}
	found := make([]contracts.NamedObject, len(entries))
	for i, entry := range entries {
		found[i] = contracts.NamedObject{
			Name: path.Join(shown, strings.TrimPrefix(entry.Key, folder)), Object: objectstore.ObjectOf(entry),
		}
		found[i].Object.Connection = read.Connection
		if read.Sandbox == "" {
			continue
		}
		if found[i].Object.Version, err = objectstore.WithDigest(ctx, holder, entry); err != nil {
			return nil, fmt.Errorf("%s: %w", found[i].Name, err)
		}
	}
	return found, nil
}

// match returns the file that pattern names under folder, or else those under a folder of that name, or
// else those that it matches as a glob.
func match(ctx context.Context, holder objectstore.Store, folder, pattern string) ([]objectstore.Entry, error) {
	if !fs.ValidPath(pattern) {
		return nil, errors.New("the path leads out of its sandbox or connection; remove the `..`")
	}
	if pattern == "." {
		return under(ctx, holder, folder, "**")
	}
	if entry, err := holder.Stat(ctx, folder+pattern); !errors.Is(err, objectstore.ErrNotFound) {
		return []objectstore.Entry{entry}, err
	}
	entries, err := under(ctx, holder, folder+pattern+"/", "**")
	if !errors.Is(err, errNoMatch) {
		return entries, err
	}
	if !strings.ContainsAny(pattern, globSigns) {
		return nil, missing(ctx, holder, folder, pattern)
	}
	if !doublestar.ValidatePattern(pattern) {
		return nil, errors.New("this is neither a file nor a valid glob; check its brackets")
	}
	base, rest := doublestar.SplitPattern(pattern)
	if base != "." {
		folder += base + "/"
	}
	return under(ctx, holder, folder, rest)
}

var errNoMatch = errors.New("no file matches; check the path (names that start with . or _ are passed over)")

func under(ctx context.Context, holder objectstore.Store, folder, glob string) ([]objectstore.Entry, error) {
	depth := strings.Count(glob, "/") + 1
	if strings.Contains(glob, "**") {
		depth = objectstore.AnyDepth
	}
	if depth > 1 {
		depth++ // A table's log lies below its files.
	}
	listed, err := holder.List(ctx, folder, depth)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(slices.Clone(listed), func(entry objectstore.Entry) bool {
		name := strings.TrimPrefix(entry.Key, folder)
		return isHidden(name, glob) || !doublestar.MatchUnvalidated(glob, name)
	})
	logs := streamLogs(listed)
	if depth == 1 {
		listed = nil
		logs, err = listStreamLog(ctx, holder, folder)
	}
	if err == nil {
		err = versioned.PlainGuard{}.Check(ctx, holder, folder, listed, entries)
	}
	if err != nil {
		return nil, err
	}
	entries, err = keepCommitted(ctx, holder, entries, logs)
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0:
		return nil, errNoMatch
	case len(entries) > MaxFiles:
		return nil, fmt.Errorf("%d files match, and a step reads at most %d; narrow the path", len(entries), MaxFiles)
	default:
		return entries, nil
	}
}

// isHidden passes over markers, checksums and lock files (_SUCCESS, .part.crc, ~$book.xlsx), as Spark
// does the first two, unless the glob asks for such names.
func isHidden(name, glob string) bool {
	for parts := strings.Split(name, "/"); len(parts) > 0; parts = parts[1:] {
		isPartition := len(parts) > 1 && strings.Contains(parts[0], "=")
		for _, start := range []string{".", "_", "~$"} {
			if strings.HasPrefix(parts[0], start) && !strings.Contains("/"+glob, "/"+start) && (start != "_" || !isPartition) {
				return true
			}
		}
	}
	return false
}

func missing(ctx context.Context, holder objectstore.Store, folder, name string) error {
	if dir := path.Dir(name); dir != "." {
		folder += dir + "/"
	}
	neighbours, _ := holder.List(ctx, folder, 1) // only for the hint
	names := make([]string, len(neighbours))
	for i, neighbour := range neighbours {
		names[i] = path.Base(neighbour.Key)
	}
	if nearest := suggest.Nearest(path.Base(name), names); nearest != "" {
		return fmt.Errorf("%w; did you mean %q?", objectstore.ErrNotFound, nearest)
	}
	return fmt.Errorf("%w; check the path", objectstore.ErrNotFound)
}
