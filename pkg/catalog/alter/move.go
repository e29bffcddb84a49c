package alter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// move is a new name for a managed table or for one of its partitions, which takes its files along.
type move struct {
	subject  string
	from, to string
	others   others
	// commit changes the catalog. It is due unless an earlier attempt has done that.
	commit func() error
	due    bool
}

// move copies the files, changes the catalog, and then deletes the originals. A metastore moves the folder within its
// own change, which leaves nothing to copy, unless that folder is on a machine that it cannot see.
func (a *attempt) move(ctx context.Context, m move) error {
	if err := a.checkReach(m.from, m.to); err != nil {
		return err
	}
	if a.dry {
		return m.commit()
	}
	if m.due {
		if err := a.prepareMove(ctx, m); err != nil {
			return err
		}
		if err := m.commit(); err != nil {
			return err
		}
		m.due = false
	}
	// From here on, whatever has the old name is another table or partition.
	m.others = others{partitionsOf: m.others.partitionsOf}
	source, target, taken, err := a.survey(ctx, m)
	if err != nil || len(taken) > 0 || len(source.Folders) == 0 {
		return err
	}
	// This finds the files that a load has added since they were copied.
	if err := a.copyMissing(ctx, source, target); err != nil {
		return err
	}
	return a.delete(ctx, deletion{place: source.place, files: source.fileKeys(), folders: source.Folders})
}

// survey lists both ends of a move, and finds what is another's at its start.
func (a *attempt) survey(ctx context.Context, m move) (source, target listing, taken occupants, err error) {
	listings, err := listAll(ctx, a.reach, []string{m.from, m.to})
	if err != nil {
		return source, target, nil, err
	}
	all, err := a.occupants(ctx, m.others)
	taken = all.in(*listings[0])
	if occupant, isTaken := all[occupantKey(m.to)]; isTaken && m.due {
		taken[m.to] = occupant
	}
	return *listings[0], *listings[1], taken, err
}

func (a *attempt) prepareMove(ctx context.Context, m move) error {
	source, target, taken, err := a.survey(ctx, m)
	_, nested := catalog.Within(m.to, m.from)
	switch {
	case err != nil:
		return err
	case len(taken) > 0:
		return fmt.Errorf("%s would move from %s to %s, where %s lies too; move or drop that first",
			m.subject, m.from, m.to, taken[slices.Min(slices.Collect(maps.Keys(taken)))].Name)
	case len(source.Links) > 0 || nested:
		return fmt.Errorf("%s cannot move from %s, which holds a link or the new folder", m.subject, m.from)
	}
	// An earlier attempt may have copied some files.
	copies := map[string]bool{}
	for _, file := range source.Files {
		copies[movedName(source.below(file.Key))] = true
	}
	for _, key := range target.fileKeys() {
		if below := target.below(key); !copies[below] && !isOwn(below) {
			return Occupied(m.subject, m.to)
		}
	}
	if a.catalog.MovesFolders() {
		return nil
	}
	if err := a.copyMissing(ctx, source, target); err != nil {
		return err
	}
	return a.checkCopies(ctx, source, target)
}

// checkCopies deletes the copies of files that a load has replaced since they were listed. It then asks for another
// attempt.
func (a *attempt) checkCopies(ctx context.Context, source, target listing) error {
	now, err := list(ctx, a.reach, source.location)
	if err != nil {
		return err
	}
	present := now.names()
	stale := deletion{place: target.place}
	for _, file := range source.Files {
		if below := source.below(file.Key); !present[below] && !isOwn(below) {
			stale.files = append(stale.files, target.place.Folder()+movedName(below))
		}
	}
	if len(stale.files) == 0 {
		return nil
	}
	if err := a.delete(ctx, stale); err != nil {
		return err
	}
	return retryable.Mark(fmt.Errorf("%s was written to while it was being moved", source.location))
}

// copyMissing copies the files and the folders that the target lacks.
func (a *attempt) copyMissing(ctx context.Context, source, target listing) error {
	if err := catalog.Confirm(ctx); err != nil {
		return err
	}
	a.outcome.Begun = true
	present := target.names()
	// The writer's turns and staging belong to the place, not to the table.
	isLeft := func(below string) bool { return present[below] || isOwn(below) && below != definitionFile }
	from, to := source.place, target.place
	err := inParallel(ctx, source.Files, func(ctx context.Context, file objectstore.Entry) error {
		name := movedName(source.below(file.Key))
		var err error
		switch {
		case isLeft(name):
		case from.Connection == to.Connection:
			err = from.Store.Copy(ctx, file.Key, to.Folder()+name)
		default:
			err = objectstore.CopyBetween(ctx, from.Store, file, to.Store, to.Folder()+name)
		}
		if errors.Is(err, objectstore.ErrNotFound) { // A load has replaced it.
			return nil
		}
		return err
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, source.Folders, func(ctx context.Context, folder string) error {
		if below := source.below(folder); !isLeft(below) {
			return to.Store.MakeFolder(ctx, to.Folder()+below)
		}
		return nil
	})
}

// partName matches the names that Millrace and Spark give to data files, and Hadoop to their checksums.
var partName = regexp.MustCompile(`^(\.?part-)(0*)(\d)`)

// movedName is the path that a file gets in its new folder. The number in its name gains a leading zero, so a file that
// is moved there and back has a key that it never had, and that no paused attempt is about to delete.
func movedName(below string) string {
	const mostZeros = 64
	folder, name := path.Split(below)
	match := partName.FindStringSubmatch(name)
	if match == nil {
		return below
	}
	zeros := strings.Repeat("0", (len(match[2])+1)%mostZeros)
	return folder + match[1] + zeros + match[3] + name[len(match[0]):]
}
