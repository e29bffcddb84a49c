package sink

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// A running load keeps a journal in the table's folder, so that no commit can name a file that has been deleted,
// however long a process sleeps between two calls. These rules make that so:
//
//   - The load is open while the record that Prepare stored is there. That record is never stored again.
//   - A file is noted before it is stored. Afterwards its writer checks that the load is open, and else deletes it.
//   - A commit is tried only after it has been stored as the next numbered turn, and the load has then been seen open.
//     Anyone who finds a turn of an open load may try its commit, and whoever takes the next turn does that first.
//   - Discard takes a turn that has no commit, after which nobody takes another. So once it has tried the turn before,
//     the load has committed or never will. Only then does it delete the open record, and after that the files.

// ownFolder is hidden from readers, and from the upkeep of other programs, by its underscore.
const (
	ownFolder   = "_millrace/"
	loadsFolder = ownFolder + "loads/"
)

// The names of records, or how they start.
const (
	openRecord  = "open"
	filesRecord = "files-"
	batchRecord = "batch-"
	planRecord  = "plan-"
	turnRecord  = "turn-"
	// wonRecord follows the commit of a session that has no Since. Without one, a table that has lost its name cannot
	// be told from one that the load has not created yet.
	wonRecord = "won"
)

var errDiscarded = errors.New("the load has been given up, and its files are removed; run it again")

// session is what follows from one call of Prepare.
type session struct {
	ID string `json:"session"`
	// Since is the pin of a snapshot that is older than the load's commit, or "".
	Since string `json:"since,omitempty"`
}

// header is the whole of the open record, and the start of some others.
type header struct {
	Version int `json:"format"`
	session
}

// noted are files that are about to be stored.
type noted struct {
	header
	Locations []string `json:"locations"`
}

// turn is the record of a commit that may be tried. The last one may have none.
type turn struct {
	Version int   `json:"format"`
	Plan    *plan `json:"plan,omitempty"`
}

// journal is the records of one session.
type journal struct {
	table versioned.Table
	load  string
	session
}

func loadFolder(table versioned.Table, load string) string {
	return table.Place.Folder() + loadsFolder + load + "/"
}

func (j journal) store() objectstore.Store { return j.table.Place.Store }

func (j journal) key(record string) string { return loadFolder(j.table, j.load) + j.ID + "." + record }

func (j journal) header() header { return header{Version: contracts.Format, session: j.session} }

// beginTimeout is how long begin waits for the store, also once its caller has given up.
const beginTimeout = 30 * time.Second

// begin opens a session, given the table's newest snapshot.
func (j journal) begin(ctx context.Context, id string, base tablelog.Snapshot) (journal, error) {
	j.ID = id
	if base != nil && base.Version().Load != j.load {
		j.Since = base.Pin()
	}
	// A request that was given up could still arrive, after the last Discard.
	lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), beginTimeout)
	defer cancel()
	err := create(lasting, j, openRecord, j.header())
	if errors.Is(err, objectstore.ErrExists) {
		return j, nil
	}
	if err == nil && ctx.Err() != nil { // Nobody will use this session, and no Discard may follow.
		return j, errors.Join(context.Cause(ctx), j.store().Delete(lasting, j.key(openRecord)))
	}
	if err != nil && lasting.Err() != nil {
		err = retryable.Mark(err)
	}
	return j, err
}

func (j journal) has(ctx context.Context, record string) (bool, error) {
	_, err := j.store().Stat(ctx, j.key(record))
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// withFolders repeats a call that makes a file with its folders, as another load's Discard removes empty ones.
func withFolders(call func() error) (err error) {
	const attempts = 10
	for range attempts {
		if err = call(); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return err
}

func create[T any](ctx context.Context, j journal, record string, content T) error {
	encoded, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return withFolders(func() error { return j.store().Create(ctx, j.key(record), encoded) })
}

// note stores a record whose name no other call uses. It takes it back if the load is not open.
func note[T any](ctx context.Context, j journal, record string, content T) error {
	// The record exists already if the store's client has sent it twice.
	if err := create(ctx, j, record, content); err != nil && !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	return j.keepIfOpen(ctx, record, nil)
}

// noteFiles returns the name of a new record of the files.
func (j journal) noteFiles(ctx context.Context, locations []string) (string, error) {
	record := filesRecord + strings.ToLower(rand.Text())
	return record, note(ctx, j, record, noted{header: j.header(), Locations: locations})
}

// keepIfOpen deletes a record and the files that were stored with it if Discard may have missed them.
func (j journal) keepIfOpen(ctx context.Context, record string, files []string) error {
	isOpen, err := j.has(ctx, openRecord)
	if err != nil || isOpen {
		return err
	}
	if err := deleteFiles(ctx, j.table, files); err != nil {
		return err
	}
	if err := j.store().Delete(ctx, j.key(record)); err != nil {
		return err
	}
	if err := removeEmptyFolders(ctx, j.table, j.load); err != nil {
		return err
	}
	return errDiscarded
}

func read[T any](ctx context.Context, j journal, record string) (T, error) {
	return objectstore.FindRecord[T](ctx, j.store(), j.key(record))
}

// records names those that start with the prefix.
func (j journal) records(ctx context.Context, prefix string) (records []string, err error) {
	names, err := j.store().Names(ctx, loadFolder(j.table, j.load), j.ID+"."+prefix)
	for _, name := range names {
		record := strings.TrimPrefix(name, j.ID+".")
		if !strings.Contains(record, ".") { // Such a one is a draft of Store.Create.
			records = append(records, record)
		}
	}
	return records, err
}

// readAll returns the records that start with the prefix, but for those that are deleted meanwhile.
func readAll[T any](ctx context.Context, j journal, prefix string) (all []T, err error) {
	records, err := j.records(ctx, prefix)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		content, err := read[T](ctx, j, record)
		if errors.Is(err, objectstore.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, content)
	}
	return all, nil
}

// sessionsOf returns the journals of a load. They lack Since.
func sessionsOf(ctx context.Context, table versioned.Table, load string) (journals []journal, err error) {
	names, err := table.Place.Store.Names(ctx, loadFolder(table, load), "")
	for _, name := range names {
		id, _, _ := strings.Cut(name, ".")
		if !slices.ContainsFunc(journals, func(j journal) bool { return j.ID == id }) {
			journals = append(journals, journal{table: table, load: load, session: session{ID: id}})
		}
	}
	return journals, err
}

func turnName(number int) string { return turnRecord + strconv.Itoa(number) }

// turns is how far a session has come.
type turns struct {
	isOpen bool
	count  int
	// isClosed says that Discard has taken the last turn.
	isClosed bool
	// pending is the last commit that may have been tried. It is set only while the session is open.
	pending *plan
}

func (j journal) turns(ctx context.Context) (seen turns, err error) {
	records, err := j.records(ctx, turnRecord)
	if err != nil {
		return seen, err
	}
	for _, record := range records {
		number, _ := strconv.Atoi(strings.TrimPrefix(record, turnRecord))
		seen.count = max(seen.count, number)
	}
	for number := seen.count; number > 0 && seen.pending == nil; number-- {
		taken, err := read[turn](ctx, j, turnName(number))
		if errors.Is(err, objectstore.ErrNotFound) { // Only the turns of a session that has ended are deleted.
			return turns{}, nil
		}
		if err != nil {
			return seen, err
		}
		seen.pending = taken.Plan
		seen.isClosed = seen.isClosed || taken.Plan == nil
	}
	// This comes last, to show that the turns were all taken while the session was open.
	if seen.isOpen, err = j.has(ctx, openRecord); err != nil || !seen.isOpen {
		return turns{}, err
	}
	return seen, nil
}

// takeTurn fails with objectstore.ErrExists if another call has taken it, and with errDiscarded if the load has ended.
func (j journal) takeTurn(ctx context.Context, number int, planned *plan) error {
	if err := create(ctx, j, turnName(number), turn{Version: contracts.Format, Plan: planned}); err != nil {
		return err
	}
	return j.keepIfOpen(ctx, turnName(number), nil)
}

// noteWon is called once the load is committed.
func (j journal) noteWon(ctx context.Context) error {
	if j.Since != "" {
		return nil
	}
	if err := note(ctx, j, wonRecord, j.header()); !errors.Is(err, errDiscarded) {
		return err
	}
	return nil
}

func (j journal) hasWon(ctx context.Context) (bool, error) {
	if j.Since != "" {
		return false, nil
	}
	return j.has(ctx, wonRecord)
}

// find returns the load's commit, or nil. It fails with tablelog.ErrForgotten if the log no longer tells.
func (j journal) find(ctx context.Context) (*tablelog.Version, error) {
	hasWon, err := j.hasWon(ctx) // This comes first, so that the log is read after the commit.
	if err != nil {
		return nil, err
	}
	since := j.Since
	if since == "" && j.ID != "" { // The session found no table. Without a session, nothing says when the load began.
		since = tablelog.SinceCreation
	}
	version, err := j.table.Find(ctx, j.load, since)
	if err == nil && version == nil && hasWon {
		return nil, tablelog.ErrForgotten
	}
	return version, err
}
