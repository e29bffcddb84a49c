package scd2

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// The table and its memory must change together, and a sidecar has no part in the target's transactions. So a load
// writes its record as begun, then its segments, then publishes, and then writes the record as done. A record that is
// only begun counts if the target says that its load was published.

// These begin and end the names of the sidecar's entries.
const (
	recordPrefix  = "history-record-"
	segmentPrefix = "history-rows-"
	begunSuffix   = "-begun"
	doneSuffix    = "-done"
)

// pieceBytes is how much of a segment one entry holds.
const pieceBytes = 4 << 20

// record is the memory as one load leaves it.
type record struct {
	Format int    `json:"format"`
	Name   string `json:"name"`
	Load   string `json:"load"`
	// Generation is one more than that of the record before.
	Generation int64     `json:"generation"`
	Begun      time.Time `json:"begun"`
	Memory     memory    `json:"memory"`
	// Plan is the one that the load publishes.
	Plan contracts.Object `json:"plan"`

	isDone bool
	state  connector.Publication
}

type records []record

// head returns the record that counts. It is the zero one if there is none.
func (all records) head() (newest record) {
	for _, r := range all {
		isNewer := cmp.Or(cmp.Compare(r.Generation, newest.Generation), strings.Compare(r.Name, newest.Name)) > 0
		if r.state == connector.Published && isNewer {
			newest = r
		}
	}
	return newest
}

func (all records) of(load string) records {
	return slices.DeleteFunc(slices.Clone(all), func(r record) bool { return r.Load != load })
}

// journal keeps the records and the segments in a sidecar.
type journal struct{ sidecar connector.Sidecar }

func (j journal) read(ctx context.Context) (all records, err error) {
	byName := map[string]record{}
	err = j.sidecar.Read(ctx, []string{recordPrefix}, func(entry connector.Entry) error {
		var r record
		if err := json.Unmarshal(entry.Content, &r); err != nil {
			return fmt.Errorf("the entry %s beside the table is damaged; restore or delete it: %w", entry.Name, err)
		}
		if r.Format > contracts.Format {
			return errors.New("a newer release of Millrace has written this history; upgrade this one")
		}
		r.isDone = byName[r.Name].isDone || strings.HasSuffix(entry.Name, doneSuffix)
		byName[r.Name] = r
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, r := range byName {
		r.state = connector.Published
		if !r.isDone {
			if r.state, err = j.sidecar.Published(ctx, r.Load); err != nil {
				return nil, err
			}
		}
		all = append(all, r)
	}
	return all, nil
}

func (j journal) write(ctx context.Context, r record, suffix string) error {
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return j.sidecar.Write(ctx, connector.Entry{Name: recordPrefix + r.Name + suffix, Content: content})
}

// finish notes that a record's load is published, and deletes the records that it outdates.
func (j journal) finish(ctx context.Context, r record, all records) error {
	if !r.isDone {
		if err := j.write(ctx, r, doneSuffix); err != nil {
			return err
		}
	}
	isOutdated := func(other record) bool { return other.Name != r.Name && other.Generation <= r.Generation }
	return j.remove(ctx, append(slices.Clone(all), r), isOutdated, recordPrefix+r.Name+begunSuffix)
}

// remove deletes some of the records with the segments that only they have, and then further entries.
func (j journal) remove(ctx context.Context, all records, goes func(record) bool, further ...string) error {
	var kept, pieces, entries []string
	for _, r := range all {
		var own []string
		for _, s := range r.Memory.segments() {
			own = append(own, s.pieces()...)
		}
		if !goes(r) {
			kept = append(kept, own...)
			continue
		}
		pieces = append(pieces, own...)
		entries = append(entries, recordPrefix+r.Name+begunSuffix, recordPrefix+r.Name+doneSuffix)
	}
	pieces = slices.DeleteFunc(pieces, func(name string) bool { return slices.Contains(kept, name) })
	names := slices.Concat(pieces, entries, further)
	if len(names) == 0 {
		return nil
	}
	return j.sidecar.Delete(ctx, names...)
}

// settle ends what a load has only begun.
func (j journal) settle(ctx context.Context, load string) error {
	all, err := j.read(ctx)
	if err != nil {
		return err
	}
	if head := all.head(); head.Load == load && !head.isDone {
		return j.finish(ctx, head, all)
	}
	return j.withdraw(ctx, all, load)
}

// withdraw deletes a load's records, unless it was published.
func (j journal) withdraw(ctx context.Context, all records, load string) error {
	return j.remove(ctx, all, func(r record) bool { return r.Load == load && r.state != connector.Published })
}

// pieces names the segment's entries, in order.
func (s segment) pieces() (names []string) {
	for piece := int64(0); piece*pieceBytes < s.Bytes; piece++ {
		names = append(names, fmt.Sprintf("%s%s-%06d", segmentPrefix, s.Name, piece))
	}
	return names
}

func (j journal) upload(ctx context.Context, s segment, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, name := range s.pieces() {
		content, err := io.ReadAll(io.LimitReader(file, pieceBytes))
		if err != nil {
			return err
		}
		if err := j.sidecar.Write(ctx, connector.Entry{Name: name, Content: content}); err != nil {
			return err
		}
	}
	return nil
}

// download writes a segment to a file, unless an earlier call has.
func (j journal) download(ctx context.Context, s segment, path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	pieces := s.pieces()
	var written int64
	err = j.sidecar.Read(ctx, pieces, func(entry connector.Entry) error {
		written += int64(len(entry.Content))
		_, err := file.WriteAt(entry.Content, int64(slices.Index(pieces, entry.Name))*pieceBytes)
		return err
	})
	if err == nil && written != s.Bytes { // A load of another data directory may just have replaced it.
		err = retryable.Mark(fmt.Errorf("the history has lost its entries %s%s beside the table; restore them, or delete "+
			"those that start with %s, after which a late load may outlast a later sighting",
			segmentPrefix, s.Name, recordPrefix))
	}
	return cmp.Or(err, file.Close())
}
