// Package bookmark keeps the position of an incremental read beside each target that it feeds. The target's copy is
// the one that counts. So a position holds in a new or restored data directory, and each database has its own.
//
// A load writes its bookmark as begun, then publishes its rows, then writes the bookmark again as done. A bookmark
// that is only begun counts if the target shows that its load was published. So no crash can come between the rows and
// their position.
package bookmark

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// The names of a sidecar's entries.
const (
	bookmarkPrefix = "load-"
	begunSuffix    = "-begun"
	doneSuffix     = "-done"
	objectPrefix   = "object-"
)

// owner tells one read's bookmarks from another's in the same target.
type owner struct {
	Job  string `json:"job"`
	Step string `json:"step"`
	// Nth tells apart the writes by which one read feeds one target.
	Nth       int    `json:"nth,omitempty"`
	Source    string `json:"source"`
	Values    string `json:"values"`
	Overrides string `json:"overrides"`
}

// bookmark is what one load says of one of the reads that fed it.
type bookmark struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	owner
	// Recipe is a digest of the job's steps, by which a job that changed only its name is noticed.
	Recipe string `json:"recipe"`
	Load   string `json:"load"`
	Line   string `json:"line"`
	Read   int    `json:"read"` // the read's position among the steps of the load's run

	// Position is nil after a full refresh that found no rows. Base is the stamp of the one that the read began at.
	Position *contracts.Position `json:"position,omitempty"`
	Base     string              `json:"base,omitempty"`
	// Objects are the entries that hold the position's memory.
	Objects []string `json:"objects,omitempty"`
	// Replaces names the bookmarks that stop counting once this one counts.
	Replaces []string `json:"replaces,omitempty"`
	// Complete says that the target has had bookmarks since it was last empty. A read without one has no rows there.
	Complete bool `json:"complete,omitempty"`

	Mode contracts.WriteMode `json:"mode"`
	// Before and Rows count the target's rows around the load. Rows is a forecast until the bookmark is done.
	Before int64           `json:"before"`
	Rows   int64           `json:"rows"`
	Marks  connector.Marks `json:"marks,omitempty"`

	done  bool
	state connector.Publication
	// deduced says that the target had no clear trace of the load.
	deduced bool
}

// stampOf is "" for no position. One of release 5210145 has no stamp, and goes by its ID.
func stampOf(position *contracts.Position) string {
	switch {
	case position == nil:
		return ""
	case position.Stamp == "":
		return position.ID
	default:
		return position.Stamp
	}
}

func (b *bookmark) stamp() string {
	if b == nil {
		return ""
	}
	return stampOf(b.Position)
}

func (b *bookmark) replaces(other *bookmark) bool { return slices.Contains(b.Replaces, other.Name) }

func (b *bookmark) entry(suffix string) (connector.Entry, error) {
	content, err := json.Marshal(b)
	return connector.Entry{Name: b.Name + suffix, Content: content}, err
}

// readBookmarks returns a target's bookmarks in the order of their names. Those that are only begun are in doubt.
func readBookmarks(ctx context.Context, sidecar connector.Sidecar) (bookmarks []*bookmark, err error) {
	err = sidecar.Read(ctx, []string{bookmarkPrefix}, func(entry connector.Entry) error {
		found := &bookmark{done: strings.HasSuffix(entry.Name, doneSuffix)}
		if err := contracts.Decode(entry.Content, found); err != nil {
			return fmt.Errorf("the cursor's entry %s: %w", entry.Name, err)
		}
		if found.done {
			found.state = connector.Published
		}
		switch at := slices.IndexFunc(bookmarks, named(found.Name)); {
		case at < 0:
			bookmarks = append(bookmarks, found)
		case found.done:
			bookmarks[at] = found
		}
		return nil
	})
	slices.SortFunc(bookmarks, func(a, b *bookmark) int { return strings.Compare(a.Name, b.Name) })
	return bookmarks, err
}

func named(name string) func(*bookmark) bool {
	return func(b *bookmark) bool { return b.Name == name }
}

// remove deletes bookmarks, and the objects that none of the kept ones needs. The objects go last, so that no bookmark
// is ever left without its own.
func remove(ctx context.Context, sidecar connector.Sidecar, gone, kept []*bookmark, further ...string) error {
	names := further
	var objects []string
	for _, b := range gone {
		names = append(names, b.Name+begunSuffix, b.Name+doneSuffix)
		objects = append(objects, b.Objects...)
	}
	for _, object := range slices.Compact(slices.Sorted(slices.Values(objects))) {
		if !slices.ContainsFunc(kept, func(b *bookmark) bool { return slices.Contains(b.Objects, object) }) {
			names = append(names, object)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return sidecar.Delete(ctx, names...)
}
