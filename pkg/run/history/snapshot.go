package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// A snapshot is a line of JSON and then each run's fields, each ended by a tab, which none holds. That
// loads many times faster than JSON would, and a command without a server loads it on every call.
const snapshotKey = "index/runs"

// saveAfter is how many changes make a new snapshot worth its cost.
const saveAfter = 250

type snapshotHeader struct {
	Format        int              `json:"format"`
	Mark          bus.Mark         `json:"mark"`
	DeletionsSeen records.Revision `json:"horizon"`
	Runs          int              `json:"runs"`
}

// Save renews the snapshot if it has fallen far behind what has been read.
func (x *Index) Save(ctx context.Context) error {
	x.mu.RLock()
	var data []byte
	saved := x.unsaved
	if saved >= saveAfter {
		data = encode(snapshotHeader{
			Format: contracts.Format, Mark: x.mark, DeletionsSeen: x.deletionsSeen, Runs: len(x.lines),
		}, x.lines)
	}
	x.mu.RUnlock()
	if data == nil {
		return nil
	}
	if _, err := x.store.Put(ctx, snapshotKey, bytes.NewReader(data), int64(len(data))); err != nil {
		return fmt.Errorf("save the index of runs: %w", err)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unsaved = max(0, x.unsaved-saved)
	return nil
}

func (x *Index) load(ctx context.Context) error {
	entry, err := x.store.Stat(ctx, snapshotKey)
	if err != nil {
		return err
	}
	stored, err := x.store.Open(ctx, entry, 0, entry.Size)
	if err != nil {
		return err
	}
	defer stored.Close()
	var text strings.Builder
	text.Grow(int(entry.Size))
	if _, err = io.Copy(&text, stored); err != nil {
		return err
	}
	header, lines, err := decode(text.String())
	if err == nil {
		x.mark = header.Mark
		x.deletionsSeen = header.DeletionsSeen
		x.lines = lines
	}
	return err
}

func encode(header snapshotHeader, lines []contracts.RunLine) []byte {
	first, _ := json.Marshal(header) // it holds nothing that cannot be encoded
	data := append(append(make([]byte, 0, 128*(len(lines)+1)), first...), '\n')
	for _, line := range lines {
		texts := [...]string{line.ID, line.Job, string(line.Status), line.Trigger, line.RunDate, line.Failure, line.RetryOf}
		for _, text := range texts {
			data = append(append(data, text...), '\t')
		}
		numbers := [...]int64{int64(line.Version), line.Rows, nanoseconds(line.Started), nanoseconds(line.Finished)}
		for _, number := range numbers {
			data = append(strconv.AppendInt(data, number, 10), '\t')
		}
	}
	return data
}

func nanoseconds(moment time.Time) int64 {
	if moment.IsZero() {
		return 0
	}
	return moment.UnixNano()
}

var errDamaged = errors.New("the snapshot is damaged")

func decode(text string) (header snapshotHeader, lines []contracts.RunLine, err error) {
	first, rest, _ := strings.Cut(text, "\n")
	if err := contracts.Decode([]byte(first), &header); err != nil {
		return header, nil, err
	}
	const fieldsOfRun = 11
	if header.Runs < 0 || header.Runs > len(rest) || strings.Count(rest, "\t") != header.Runs*fieldsOfRun {
		return header, nil, errDamaged
	}
	f := fields{rest: rest}
	lines = make([]contracts.RunLine, header.Runs, header.Runs+saveAfter)
	for i := range lines {
		lines[i] = contracts.RunLine{
			ID: f.text(), Job: f.text(), Status: contracts.Status(f.text()), Trigger: f.text(), RunDate: f.text(),
			Failure: f.text(), RetryOf: f.text(),
			Version: int(f.number()), Rows: f.number(), Started: f.moment(), Finished: f.moment(),
		}
	}
	if f.damaged {
		return header, nil, errDamaged
	}
	return header, lines, nil
}

type fields struct {
	rest    string
	damaged bool
}

func (f *fields) text() (text string) {
	text, f.rest, _ = strings.Cut(f.rest, "\t")
	return text
}

func (f *fields) number() int64 {
	number, err := strconv.ParseInt(f.text(), 10, 64)
	f.damaged = f.damaged || err != nil
	return number
}

func (f *fields) moment() time.Time {
	if since1970 := f.number(); since1970 != 0 {
		return time.Unix(0, since1970).UTC()
	}
	return time.Time{}
}
