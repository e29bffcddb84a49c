// Package delta reads and writes the log of a Delta Lake table, after the Delta Transaction Log Protocol. It knows
// nothing of rows.
package delta

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// LogFolder is the folder of a table that holds its log.
const LogFolder = "_delta_log"

// These limits keep a damaged or hostile log from taking all memory. docs/delta.md states them.
const (
	maxFileBytes   = 1 << 30
	maxActions     = 10_000_000
	maxPathBytes   = 4096
	maxSchemaBytes = 16 << 20
	maxSchemaDepth = 200
)

type deltaLog struct {
	location string
	folder   catalog.Place
	reach    catalog.Reach
}

// New returns the log of the table in a folder, whose URL is the location. Reach serves the deletion vectors that lie
// elsewhere.
func New(location string, folder catalog.Place, reach catalog.Reach) tablelog.Log {
	return &deltaLog{location: catalog.Normalise(location), folder: folder, reach: reach}
}

func (*deltaLog) Format() contracts.StorageFormat { return contracts.DeltaTable }

func (l *deltaLog) Open(ctx context.Context, at tablelog.At) (tablelog.Snapshot, error) {
	opened, err := l.openAt(ctx, at)
	if err != nil {
		return nil, l.explain(err)
	}
	return opened, nil
}

func (l *deltaLog) openAt(ctx context.Context, at tablelog.At) (*snapshot, error) {
	switch {
	case at.Pin != "":
		return l.openPin(ctx, at.Pin)
	case at.Version != "":
		version, err := strconv.ParseUint(at.Version, 10, 63)
		if err != nil {
			return nil, fmt.Errorf("a version is a whole number from 0, and not %.50q", at.Version)
		}
		return l.open(ctx, int64(version))
	case !at.Time.IsZero():
		return l.openAtTime(ctx, at.Time)
	default:
		return l.open(ctx, newest)
	}
}

func (l *deltaLog) openPin(ctx context.Context, pin string) (*snapshot, error) {
	version, id, err := parsePin(pin)
	if err != nil {
		return nil, err
	}
	opened, err := l.open(ctx, version)
	if err == nil && opened.metadata.ID != id {
		return nil, errors.New("it has been replaced by another table meanwhile; run again")
	}
	return opened, err
}

func parsePin(pin string) (version int64, id string, err error) {
	number, id, _ := strings.Cut(pin, "@")
	version, err = strconv.ParseInt(number, 10, 64)
	if err != nil || version < 0 {
		return 0, "", fmt.Errorf("%.100q names no version of a Delta table", pin)
	}
	return version, id, nil
}

// explain names the table in an error that leaves the package.
func (l *deltaLog) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the Delta table %s: %w", l.location, err)
}

// key is that of a file in the log's folder.
func (l *deltaLog) key(name string) string { return l.folder.Folder() + LogFolder + "/" + name }

// nameOf is the path below the table's folder of one of its files.
func (l *deltaLog) nameOf(file objectstore.Entry) string {
	return strings.TrimPrefix(file.Key, l.folder.Folder())
}

// damagedError says that a file of the log is not what its name promises.
type damagedError struct {
	name  string
	cause error
}

func (e damagedError) Error() string {
	return fmt.Sprintf("%s cannot be read: %v; restore it from a backup, or choose an earlier version", e.name, e.cause)
}

func isDamaged(err error) bool { return errors.As(err, new(damagedError)) }

func (l *deltaLog) read(ctx context.Context, file objectstore.Entry) ([]byte, error) {
	if file.Size > maxFileBytes {
		return nil, fmt.Errorf("%s is over 1 GiB, which is the most that Millrace reads of a log's file", l.nameOf(file))
	}
	content, err := readRange(ctx, l.folder.Store, file, 0, file.Size)
	if errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, objectstore.ErrChanged) {
		// Another program has cleaned up the log or written the same checkpoint, and a new listing will show it.
		return nil, retryable.Mark(err)
	}
	return content, err
}

func readRange(ctx context.Context, from objectstore.Store, file objectstore.Entry, at, length int64) ([]byte, error) {
	reader, err := from.Open(ctx, file, at, length)
	if err != nil {
		return nil, err
	}
	content := make([]byte, length)
	_, err = io.ReadFull(reader, content)
	return content, errors.Join(err, reader.Close())
}

func (l *deltaLog) readActions(ctx context.Context, file objectstore.Entry) ([]action, error) {
	content, err := l.read(ctx, file)
	if err != nil {
		return nil, err
	}
	actions, err := parseActions(content)
	if err != nil {
		return nil, damagedError{l.nameOf(file), err}
	}
	return actions, nil
}

var absolutePath = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*:)?/`)

// resolve returns the location of a path in the log. All spellings of a file in the table's folder give the same.
func (l *deltaLog) resolve(path string) (string, error) {
	if path == "" || len(path) > maxPathBytes {
		return "", fmt.Errorf("the log has a path of %d bytes, and the limits are 1 and %d", len(path), maxPathBytes)
	}
	decoded, err := url.PathUnescape(path)
	if err != nil {
		return "", fmt.Errorf("the log's path %.200q is no URI: %w", path, err)
	}
	if !absolutePath.MatchString(path) {
		location, err := catalog.ParseLocation(catalog.Join(l.location, decoded))
		return location.String(), err
	}
	location, err := catalog.ParseLocation(decoded)
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(path, "/") { // It has the table's scheme and bucket.
		table, _ := catalog.ParseLocation(l.location)
		location.Scheme = table.Scheme
		location.Host = table.Host
	}
	if below, isInside := catalog.Within(location.String(), l.location); isInside {
		return catalog.Join(l.location, below), nil
	}
	return location.String(), nil
}

// pathOf is the opposite of resolve, for a file in the table's folder.
func (l *deltaLog) pathOf(location string) (string, error) {
	below, isInside := catalog.Within(location, l.location)
	if !isInside {
		return "", fmt.Errorf("the new file %s lies outside its folder", location)
	}
	// A colon could be taken for the end of a scheme, and some readers take a plus for a space.
	escaped := (&url.URL{Path: below}).EscapedPath()
	return strings.NewReplacer(":", "%3A", "+", "%2B").Replace(escaped), nil
}
