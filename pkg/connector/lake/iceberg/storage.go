package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// maxFileBytes bounds a file of metadata, packed or not, as it is held in memory.
const maxFileBytes = 1 << 30

var errTooLarge = errors.New("it is larger than 1 GiB, which is the most that Millrace reads of a file of metadata")

// storage reaches files by their URLs.
type storage struct{ reach catalog.Reach }

// open reads a part of a file, or all of it if the length is negative.
func (s storage) open(ctx context.Context, location string, offset, length int64) (io.ReadCloser, int64, error) {
	place, err := s.reach(location)
	if err != nil {
		return nil, 0, err
	}
	entry, err := place.Store.Stat(ctx, place.Key)
	if err != nil {
		return nil, 0, err
	}
	if length < 0 {
		length = entry.Size
	}
	if offset < 0 || length > entry.Size-offset {
		return nil, 0, fmt.Errorf("%s is shorter than the table's manifest says", location)
	}
	content, err := place.Store.Open(ctx, entry, offset, length)
	return content, length, err
}

func (s storage) readPart(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	content, length, err := s.open(ctx, location, offset, length)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if length > maxFileBytes {
		return nil, fmt.Errorf("%s: %w", location, errTooLarge)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, length+bytes.MinRead))
	_, err = buffer.ReadFrom(content)
	return buffer.Bytes(), err
}

func (s storage) read(ctx context.Context, location string) ([]byte, error) {
	return s.readPart(ctx, location, 0, -1)
}

// readMetadata reads a file of JSON, which may be packed by gzip.
func (s storage) readMetadata(ctx context.Context, location string) ([]byte, error) {
	content, err := s.read(ctx, location)
	if err != nil || !bytes.HasPrefix(content, []byte("\x1f\x8b")) {
		return content, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(unpacked, maxFileBytes+1))
	}
	if len(content) > maxFileBytes {
		err = errTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", location, err)
	}
	return content, nil
}

func (s storage) write(ctx context.Context, location string, content []byte) error {
	place, err := s.reach(location)
	if err != nil {
		return err
	}
	_, err = place.Store.Put(ctx, place.Key, bytes.NewReader(content), int64(len(content)))
	return err
}

// create is write for a name that no other call has. What a kill leaves of the file has that name too.
func (s storage) create(ctx context.Context, location string, content []byte) error {
	place, err := s.reach(location)
	if err != nil {
		return err
	}
	if err := place.Store.Create(ctx, place.Key, content); !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	return nil // S3's client has sent the request twice.
}

// discard deletes files that nothing needs. One that stays is harmless, and VACUUM finds it.
func (s storage) discard(ctx context.Context, locations ...string) {
	for _, location := range locations {
		place, err := s.reach(location)
		if err == nil {
			_ = place.Store.Delete(ctx, place.Key)
		}
	}
}

// list returns the files directly in a folder, with their URLs as keys.
func (s storage) list(ctx context.Context, folder string) ([]objectstore.Entry, error) {
	place, err := s.reach(folder)
	if err != nil {
		return nil, err
	}
	entries, err := place.Store.List(ctx, place.Folder(), 1)
	for i, entry := range entries {
		entries[i].Key = catalog.Join(folder, path.Base(entry.Key))
	}
	return entries, err
}

// speller gives each file in a table's folder one URL. Writers spell that folder in their own ways, as s3a:// or by
// way of a link, and VACUUM must not take a file for an orphan because of that.
type speller struct {
	folder string
	real   string
	// folders has the spelling of each folder that has been seen.
	folders sync.Map
}

func newSpeller(folder string) *speller {
	return &speller{folder: catalog.Normalise(folder), real: catalog.RealLocation(folder)}
}

func (s *speller) url(location string) string {
	slash := strings.LastIndexByte(location, '/')
	if slash < 0 {
		return location
	}
	folder, known := s.folders.Load(location[:slash])
	if !known {
		folder = s.folderURL(location[:slash+1])
		s.folders.Store(location[:slash], folder)
	}
	return catalog.Join(folder.(string), location[slash+1:])
}

func (s *speller) folderURL(folder string) string {
	below, isOwn := catalog.Within(folder, s.folder)
	if !isOwn {
		below, isOwn = catalog.Within(catalog.RealLocation(folder), s.real)
	}
	if isOwn {
		return catalog.Join(s.folder, below)
	}
	return catalog.Normalise(folder)
}
