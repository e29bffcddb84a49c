package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	hintFile       = "version-hint.text"
	metadataSuffix = ".metadata.json"
)

// metadataName matches v3.metadata.json, which a table at a path has, and a catalog's 00003-UUID.metadata.json.
var metadataName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:v(\d{1,18})|(\d{1,18})-[^.]+)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)
})

// IsVersionName reports whether a file's name is that of one of a table's versions of metadata.
func IsVersionName(name string) bool { return metadataName().MatchString(name) }

func isMetadataFile(location string) bool {
	return strings.HasSuffix(strings.TrimSuffix(location, ".gz"), metadataSuffix)
}

// AtPath returns the log of the table that lies at a location, and that no catalog points to. The place is that of the
// location, which reach must serve too. The location of one metadata file gives the table as it was then.
func AtPath(location string, place catalog.Place, reach catalog.Reach) tablelog.Log {
	location = catalog.Normalise(location)
	if isMetadataFile(location) {
		return New(filePointer(location), "", reach)
	}
	return New(pathPointer{location: location, place: place, storage: storage{reach}}, location, reach)
}

// filePointer is the location of one metadata file.
type filePointer string

var errOneFile = errors.New("a metadata file of an Iceberg table can only be read; " +
	"write to the table by its folder or through its catalog")

func (f filePointer) Load(context.Context) (Metadata, error) {
	return Metadata{Location: string(f), ReadOnly: errOneFile}, nil
}

func (filePointer) Swap(context.Context, Swap) error { return errOneFile }

// pathPointer follows Iceberg's file system tables: the current metadata is the vN.metadata.json with the highest N,
// and a commit creates the next. Other readers start from the hint, which is written afterwards and so may be stale.
type pathPointer struct {
	location string
	place    catalog.Place
	storage  storage
}

func (p pathPointer) url(name string) string {
	return catalog.Join(p.location, MetadataFolder+"/"+name)
}

func (p pathPointer) key(name string) string { return p.place.Folder() + MetadataFolder + "/" + name }

func (p pathPointer) names(ctx context.Context, prefix string) ([]string, error) {
	return p.place.Store.Names(ctx, p.key(""), prefix)
}

// versionOf returns the number in the name of a metadata file, or -1, and whether a catalog has named the file.
func versionOf(name string) (version int64, ofCatalog bool) {
	parts := metadataName().FindStringSubmatch(name)
	if parts == nil {
		return -1, false
	}
	version, _ = strconv.ParseInt(parts[1]+parts[2], 10, 64)
	return version, parts[1] == ""
}

// newest returns the highest version among the names, or -1, and the names that have it.
func newest(names []string) (highest int64, found []string) {
	highest = -1
	for _, name := range names {
		version, _ := versionOf(name)
		switch {
		case version > highest:
			highest = version
			found = []string{name}
		case version == highest && version >= 0:
			found = append(found, name)
		}
	}
	return highest, found
}

// hint is "" if there is none, or if it is being replaced.
func (p pathPointer) hint(ctx context.Context) (string, error) {
	content, err := p.storage.read(ctx, p.url(hintFile))
	if errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, objectstore.ErrChanged) {
		return "", nil
	}
	return strings.TrimSpace(string(content)), err
}

func (p pathPointer) Load(ctx context.Context) (Metadata, error) {
	names, err := p.names(ctx, "v")
	if err != nil {
		return Metadata{}, err
	}
	current, err := p.choose(ctx, names)
	if err != nil {
		return Metadata{}, err
	}
	return p.withJSON(ctx, current)
}

// choose returns the current metadata, given the names of the files vN.
func (p pathPointer) choose(ctx context.Context, names []string) (Metadata, error) {
	hint, err := p.hint(ctx)
	if err != nil {
		return Metadata{}, err
	}
	hinted := path.Base(hint)
	if !isMetadataFile(hinted) {
		hinted += metadataSuffix
	}
	_, current := newest(names)
	if len(current) == 0 {
		return p.loadFromCatalogsFiles(ctx, hinted)
	}
	if len(current) > 1 {
		return Metadata{}, p.ambiguous(current)
	}
	own := Metadata{Location: p.url(current[0])}
	if _, hintsAtCatalog := versionOf(hinted); !hintsAtCatalog {
		return own, nil
	}
	// A commit may have followed the hinted file, and not yet have replaced the hint.
	theirs, err := p.loadFromCatalogsFiles(ctx, hinted)
	if err != nil {
		return Metadata{}, err
	}
	own, ownErr := p.withJSON(ctx, own)
	theirs, err = p.withJSON(ctx, theirs)
	if lastUpdated(own.JSON) > lastUpdated(theirs.JSON) {
		return own, errors.Join(ownErr, err)
	}
	return theirs, errors.Join(ownErr, err)
}

func (p pathPointer) withJSON(ctx context.Context, metadata Metadata) (_ Metadata, err error) {
	if metadata.JSON == nil {
		metadata.JSON, err = p.storage.readMetadata(ctx, metadata.Location)
	}
	if errors.Is(err, objectstore.ErrNotFound) { // Later commits have deleted it since it was listed.
		err = retryable.Mark(err)
	}
	return metadata, err
}

func (p pathPointer) ambiguous(names []string) error {
	return fmt.Errorf("the folder %s does not tell which state of its Iceberg table is current, as it has both %s "+
		"and %s; read the table through its catalog, or give the path of one metadata file", p.location, names[0], names[1])
}

func (p pathPointer) ownedByCatalog() error {
	return fmt.Errorf("the Iceberg table at %s is kept by a catalog, which would not see a change by path; "+
		"write to it through that catalog", p.location)
}

// loadFromCatalogsFiles tells the current metadata from the names that a catalog has given, where they leave no doubt.
func (p pathPointer) loadFromCatalogsFiles(ctx context.Context, hinted string) (Metadata, error) {
	names, err := p.names(ctx, "")
	if err != nil {
		return Metadata{}, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		_, ofCatalog := versionOf(name)
		return !ofCatalog && name != hinted
	})
	_, current := newest(names)
	// Two first files are left by a table that was dropped and made again.
	first := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasPrefix(name, "00000-") })
	inDoubt := len(current) != 1 || len(first) > 1
	switch {
	case inDoubt && slices.Contains(names, hinted):
		current = []string{hinted}
	case len(current) > 1:
		return Metadata{}, p.ambiguous(current)
	case len(first) > 1:
		return Metadata{}, p.ambiguous(first)
	case len(current) == 0:
		return Metadata{}, fmt.Errorf("%s: %w", p.location, tablelog.ErrNoTable)
	}
	loaded := Metadata{Location: p.url(current[0])}
	if current[0] != hinted { // No catalog writes a hint, so one that is right says that the table is kept by its path.
		loaded.ReadOnly = p.ownedByCatalog()
	}
	return loaded, nil
}

func (p pathPointer) Swap(ctx context.Context, swap Swap) error {
	base, err := p.checkBase(ctx, swap.Base)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("v%d%s", base+1, metadataSuffix)
	err = p.place.Store.Create(ctx, p.key(name), swap.JSON)
	if errors.Is(err, objectstore.ErrExists) {
		err = p.checkOwn(ctx, name, swap.JSON)
	}
	if err != nil {
		return err
	}
	if err := p.checkNotRecreated(ctx, base, name); err != nil {
		return err
	}
	return p.writeHint(ctx)
}

// checkBase returns the version of a base that is still current.
func (p pathPointer) checkBase(ctx context.Context, base *Metadata) (int64, error) {
	names, err := p.names(ctx, "v")
	if err != nil {
		return 0, err
	}
	version, current := newest(names)
	if base == nil && len(current) > 0 {
		return 0, tablelog.ErrLostRace
	}
	if base != nil && !slices.Contains(current, path.Base(base.Location)) {
		chosen, err := p.choose(ctx, names)
		if err != nil {
			return 0, err
		}
		if chosen.Location != base.Location {
			return 0, tablelog.ErrLostRace
		}
	}
	return max(version, 0), p.checkNoCatalog(ctx, base)
}

// checkNoCatalog refuses a table that a catalog has changed after the base, as it does once the table is registered.
func (p pathPointer) checkNoCatalog(ctx context.Context, base *Metadata) error {
	names, err := p.names(ctx, "0")
	if err != nil {
		return err
	}
	var latest objectstore.Entry
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !isMetadataFile(name) }) {
		entry, err := p.place.Store.Stat(ctx, p.key(name))
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return err
		}
		if err == nil && !entry.Modified.Before(latest.Modified) {
			latest = entry
		}
	}
	switch {
	case latest.Key == "":
		return nil
	case base == nil:
		return p.ownedByCatalog()
	}
	theirs, err := p.storage.readMetadata(ctx, p.url(path.Base(latest.Key)))
	if err == nil && lastUpdated(theirs) > lastUpdated(base.JSON) {
		return p.ownedByCatalog()
	}
	return err
}

// checkOwn tells a lost race from a request that was sent twice, as S3's client does when a reply is lost.
func (p pathPointer) checkOwn(ctx context.Context, name string, content []byte) error {
	stored, err := p.storage.read(ctx, p.url(name))
	if err == nil && !bytes.Equal(stored, content) {
		return tablelog.ErrLostRace
	}
	if errors.Is(err, objectstore.ErrNotFound) {
		return retryable.Mark(err)
	}
	return err
}

// checkNotRecreated guards against a writer that has paused for so long that the version which it creates had been
// made by another and deleted as old. Such a file is never read, as it is not the highest.
func (p pathPointer) checkNotRecreated(ctx context.Context, base int64, name string) error {
	names, err := p.names(ctx, "v")
	if err != nil {
		return err
	}
	highest, _ := newest(names)
	if highest == base+1 {
		return nil
	}
	created, err := p.storage.readMetadata(ctx, p.url(name))
	if err != nil {
		return retryable.Mark(err)
	}
	next, err := p.storage.readMetadata(ctx, p.url(fmt.Sprintf("v%d%s", base+2, metadataSuffix)))
	if err == nil && follows(next, created) {
		return nil
	}
	return retryable.Mark(errors.Join(err,
		fmt.Errorf("the Iceberg table at %s has changed so often that it does not show whether %s counts", p.location, name)))
}

// writeHint goes on until the hint is right, as it may overwrite that of a later commit.
func (p pathPointer) writeHint(ctx context.Context) error {
	written := int64(-1)
	for {
		names, err := p.names(ctx, "v")
		version, _ := newest(names)
		if err != nil || version == written {
			return err
		}
		if err := p.storage.write(ctx, p.url(hintFile), strconv.AppendInt(nil, version, 10)); err != nil {
			return err
		}
		written = version
	}
}
