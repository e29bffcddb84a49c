package versioned

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/iceberg"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// logSigns tell the files of each format's log. Delta is first, since its tables may have Iceberg's metadata too.
var logSigns = []struct {
	format contracts.StorageFormat
	folder string
	// likely spares the listing of a long log.
	likely string
	isOwn  func(name string) bool
}{
	{contracts.DeltaTable, "_delta_log/", "_last_checkpoint", regexp.MustCompile(`^\d{20}\.`).MatchString},
	{contracts.IcebergTable, "metadata/", "version-hint.text", iceberg.IsVersionName},
}

// Recognise returns the format of the table in a folder, or "" if there is no versioned table. The folder is "" or ends
// in a slash. No data file is listed.
func Recognise(ctx context.Context, store objectstore.Store, folder string) (contracts.StorageFormat, error) {
	sign, err := FindLog(ctx, store, folder)
	_, format := OfLogFile(sign.Key)
	return format, err
}

// FindLog returns one of the files of the log in a folder. Its Key is "" if there is none.
func FindLog(ctx context.Context, store objectstore.Store, folder string) (objectstore.Entry, error) {
	for _, sign := range logSigns {
		entry, err := store.Stat(ctx, folder+sign.folder+sign.likely)
		if !errors.Is(err, objectstore.ErrNotFound) {
			return entry, err
		}
		names, err := store.Names(ctx, folder+sign.folder, "")
		if err != nil {
			return objectstore.Entry{}, err
		}
		for _, name := range slices.Backward(names) { // The oldest may be cleaned up at any time.
			if sign.isOwn(name) {
				return store.Stat(ctx, folder+sign.folder+name)
			}
		}
	}
	return objectstore.Entry{}, nil
}

// OfLogFile returns the folder and the format of the table whose log has a file, or no format for any other file.
func OfLogFile(key string) (folder string, _ contracts.StorageFormat) {
	above, name := path.Split(key)
	for _, sign := range logSigns {
		if strings.HasSuffix("/"+above, "/"+sign.folder) && (name == sign.likely || sign.isOwn(name)) {
			return strings.TrimSuffix(above, sign.folder), sign.format
		}
	}
	return "", ""
}

// PlainGuard keeps a table's files from being read as plain Parquet, which would give the rows that it has removed. It
// remembers the folders that are no tables.
type PlainGuard map[string]bool

// Check fails if one of the Parquet files that were chosen under a folder belongs to a versioned table. The listed
// files are those under the folder, down to a level below the chosen ones. They are nil if all the chosen lie in the
// folder itself.
func (g PlainGuard) Check(
	ctx context.Context, store objectstore.Store, folder string, listed, chosen []objectstore.Entry,
) error {
	hasData := func(table string) bool {
		return slices.ContainsFunc(chosen, func(file objectstore.Entry) bool {
			_, ofLog := OfLogFile(file.Key)
			return strings.HasPrefix(file.Key, table) && datafile.IsParquet(file.Key) && ofLog == ""
		})
	}
	if !hasData(folder) {
		return nil
	}
	harmless := map[string]bool{}
	for _, file := range listed {
		table, format := OfLogFile(file.Key)
		if format == "" || harmless[table] {
			continue
		}
		if hasData(table) {
			return RefusePlain(file.Key)
		}
		harmless[table] = true
	}
	if listed != nil && folder == "" {
		return nil
	}
	if listed != nil {
		folder = above(folder)
	}
	return g.CheckFolder(ctx, store, folder)
}

// CheckFolder fails if a folder is, or lies in, a versioned table.
func (g PlainGuard) CheckFolder(ctx context.Context, store objectstore.Store, folder string) error {
	for ; !g[store.URL()+"/"+folder]; folder = above(folder) {
		g[store.URL()+"/"+folder] = true
		found, err := FindLog(ctx, store, folder)
		if found.Key != "" {
			return RefusePlain(found.Key)
		}
		if retryable.Is(err) { // A reader need not have the right to look above its own folder.
			return err
		}
	}
	return context.Cause(ctx)
}

func above(folder string) string {
	folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
	return folder
}

// RefusePlain is the error for a plain read in the table whose log has a file.
func RefusePlain(logFile string) error {
	table, format := OfLogFile(logFile)
	return fmt.Errorf("these files lie in a table of the format %s, and only its log in %s tells which of them still "+
		"hold its rows; read the table by the path of its own folder (in a script, as %[1]s.`path`), and choose rows "+
		"with WHERE", format, path.Join(path.Base(table), path.Base(path.Dir(logFile))))
}
