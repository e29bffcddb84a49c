package clickhouse

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// The phases of a publication, which the name of the gathered table records.
const (
	ready = "ready"
	begun = "begun_" // followed by the attempt that holds it
	done  = "done"
)

const statementPoll = 100 * time.Millisecond

// publisher is one attempt to publish. Three things make it happen once:
//
//   - An attempt first renames the gathered table, so no statement of an earlier attempt can still start.
//   - The statement that changes the target always has the same id, so an attempt can wait for an earlier one's.
//   - That statement also puts a marker in the target's comment. It is removed once the name says done.
type publisher struct {
	*destination
	sealed
	source   string // the gathered table
	progress progress
	round    int // of the carrying over that this publisher is for; 0 for the load's own rows
}

// progress is what an attempt tells later ones, in the comment of the gathered table.
type progress struct {
	// Replacing says that partitions may have been replaced in place. Before that, Newest was the highest block number
	// in an upsert's partitions, and Blocks the highest in each partition for an overwrite.
	Replacing bool             `json:"replacing,omitempty"`
	Newest    int64            `json:"newest,omitempty"`
	Blocks    map[string]int64 `json:"blocks,omitzero"`

	// Old is the name that the target gets if it is exchanged. Base has its rows that need no carrying over.
	Old  string    `json:"old,omitempty"`
	Base *snapshot `json:"base,omitempty"`
	// Published is the new table as it was swapped in, if that is a ReplacingMergeTree.
	Published *snapshot `json:"published,omitempty"`
	// Exchanged is set before carrying over changes the gathered table or the marker.
	Exchanged bool      `json:"exchanged,omitempty"`
	Rounds    int       `json:"rounds,omitempty"`
	Late      *lateRows `json:"late,omitempty"`
	Failure   string    `json:"failure,omitempty"` // why the rows could not be carried over
}

func (p *publisher) saveProgress(ctx context.Context) error {
	text, err := json.Marshal(p.progress)
	if err != nil {
		return err
	}
	return p.exec(ctx, "ALTER TABLE "+p.qualified(p.source)+" MODIFY COMMENT "+literal(string(text)))
}

func (p *publisher) loadProgress(ctx context.Context) error {
	gathered, err := p.table(ctx, p.source)
	if err != nil {
		return err
	}
	if gathered.comment == "replacing" { // as runs of format version 1 may have it
		p.progress = progress{Replacing: true}
		return nil
	}
	return json.Unmarshal([]byte(gathered.comment), &p.progress)
}

// gathered names the gathered table of one attempt to seal, in one phase.
func (s *destination) gathered(seal, phase string) string {
	return s.stagingName("all%s_%s", seal, phase)
}

var anyMarker = regexp.MustCompile(` ?\[millrace is publishing \w+\]$`)

func (p *publisher) marker() string {
	if p.round > 0 {
		return fmt.Sprintf(" [millrace is publishing %s__%d]", p.load.ID, p.round)
	}
	return " [millrace is publishing " + p.load.ID + "]"
}

func (p *publisher) marked() bool { return strings.HasSuffix(p.target.comment, p.marker()) }

// published reports whether an earlier attempt made the load's rows show.
func (p *publisher) published() bool { return p.marked() || p.progress.Exchanged }

// unchanged says of an error that will not be retried that the target is as it was.
func unchanged(err error) error {
	if err == nil || retryable.Is(retryIfTakenOver(err)) || errors.Is(err, context.Canceled) {
		return err
	}
	return fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
}

func (p *publisher) mark() string {
	comment := anyMarker.ReplaceAllString(p.target.comment, "")
	if p.target.missing() {
		comment = connector.CreatedComment
	}
	return "MODIFY COMMENT " + literal(comment+p.marker())
}

// Publish moves the gathered rows into the target, unless an earlier attempt did.
func (s *Server) Publish(
	ctx context.Context, load connector.Load, state connector.State, _ []connector.Part,
) (contracts.WriteOutcome, error) {
	var p publisher
	err := json.Unmarshal(state, &p.sealed)
	if err == nil {
		p.destination, err = s.inspect(ctx, load)
	}
	if err == nil {
		err = p.publish(ctx)
	}
	return p.Outcome, retryIfTakenOver(err)
}

// retryIfTakenOver asks for another attempt if some other has renamed or dropped a table of the load.
func retryIfTakenOver(err error) error {
	if hasCode(err, proto.ErrUnknownTable) || hasCode(err, proto.ErrCannotGetCreateTableQuery) ||
		hasCode(err, proto.ErrTableAlreadyExists) {
		return retryable.Mark(err)
	}
	return err
}

func (p *publisher) publish(ctx context.Context) error {
	found, err := p.stagingTables(ctx, "all"+p.Attempt+"_")
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return errTableGone(p.gathered(p.Attempt, ready))
	}
	p.source = found[0].name
	if p.source != p.gathered(p.Attempt, done) {
		first := p.source == p.gathered(p.Attempt, ready)
		if err := p.enterPhase(ctx, begun+p.load.Attempt); err != nil {
			return err
		}
		if err := p.withLock(ctx, func() error { return retryIfTakenOver(p.moveRows(ctx, first)) }); err != nil {
			return err
		}
		if err := p.enterPhase(ctx, done); err != nil {
			return err
		}
	}
	if err := p.relabel(ctx); err != nil {
		return err
	}
	if err := p.unmark(ctx); err != nil {
		return err
	}
	return p.releaseLock(ctx)
}

func (p *publisher) unmark(ctx context.Context) error {
	ownMarker := regexp.MustCompile(` \[millrace is publishing ` + regexp.QuoteMeta(p.load.ID) + `(__\d+)?\]$`)
	if err := p.refreshTarget(ctx); err != nil || !ownMarker.MatchString(p.target.comment) {
		return err
	}
	comment := ownMarker.ReplaceAllString(p.target.comment, "")
	return p.exec(ctx, "ALTER TABLE "+p.qualified(p.target.name)+" MODIFY COMMENT "+literal(comment))
}

func (p *publisher) enterPhase(ctx context.Context, phase string) error {
	from := p.source
	p.source = p.gathered(p.Attempt, phase)
	return p.rename(ctx, from, p.source)
}

func (p *publisher) moveRows(ctx context.Context, first bool) error {
	if !first {
		if err := p.waitForEarlierAttempts(ctx); err != nil {
			return err
		}
		if p.published() && p.progress.Replacing {
			return p.checkNoRowWasReplaced(ctx)
		}
		if p.published() {
			return p.carryOver(ctx, true)
		}
	}
	if err := p.checkSealed(ctx, first); err != nil {
		if first {
			return unchanged(err)
		}
		return err
	}
	if p.Method == byRename {
		return p.createTarget(ctx)
	}
	if p.Method == byExchange {
		return p.exchangeTable(ctx)
	}
	if len(p.Changes) > 0 {
		if err := p.addColumns(ctx); err != nil {
			return err
		}
	}
	switch {
	case p.Method == byReplace:
		return p.replacePartitions(ctx)
	case p.Outcome.Added == 0:
		return nil
	case first:
		return p.add(ctx)
	default:
		return p.resume(ctx)
	}
}

// checkSealed fails unless the target's definition and the gathered rows are as Seal left them, and the rows
// that a statement has read as it read them.
func (p *publisher) checkSealed(ctx context.Context, first bool) (err error) {
	same := p.target.definition() == p.Definition
	if !same && !first {
		if same, err = p.gainedColumns(ctx); err != nil {
			return err
		}
	}
	if !same || p.method(p.Changes) != p.Method {
		return fmt.Errorf("someone else created, altered or dropped %s during this write", p.load.Write.Table)
	}
	if p.changesRows() && p.Outcome.Added+p.Outcome.Removed > 0 && !p.progress.Replacing {
		if err := p.checkBase(ctx); err != nil {
			return err
		}
	}
	return p.expectRows(ctx, p.source, p.rows())
}

// waitForEarlierAttempts returns once none of them can change anything, and learns what they did.
func (p *publisher) waitForEarlierAttempts(ctx context.Context) error {
	nextTables, err := p.stagingTables(ctx, "next_")
	if err != nil {
		return err
	}
	for _, next := range nextTables {
		if err := p.retire(ctx, next.name); err != nil {
			return err
		}
	}
	if err := p.runExclusive(ctx, "SELECT 1 FORMAT Null", nil); err != nil {
		return err
	}
	if err := p.loadProgress(ctx); err != nil {
		return err
	}
	if err := p.refreshTarget(ctx); err != nil {
		return err
	}
	return p.dropLeftPauses(ctx)
}

// runExclusive runs a statement under the publication's id, once no other has that id. The server may hold the id for
// a moment after it has answered.
func (p *publisher) runExclusive(ctx context.Context, sql string, settings ch.Settings) error {
	for {
		err := p.run(ctx, statement{sql: sql, settings: settings, id: p.stagingName("publish")})
		if !hasCode(err, proto.ErrQueryWithSameIDIsAlreadyRunning) {
			return err
		}
		time.Sleep(statementPoll)
	}
}

// add appends all gathered rows.
func (p *publisher) add(ctx context.Context) error {
	if p.Method == byAttach {
		commands := []string{p.attachAll(p.source)}
		if p.version.atLeast(orderedAlters) { // before, a marker would not prove that the rows were attached
			commands = append(commands, p.mark())
		}
		return p.alter(ctx, p.target.name, commands)
	}
	err := p.copyRows(ctx, p.target.name, p.qualified(p.source))
	if refused, found := errors.AsType[serverError](err); found && refused.code != proto.ErrUnknownTable {
		return p.errInDoubt(refused.Error())
	}
	return err
}

// copyRows inserts the rows of a table or subquery that has the target's columns.
func (p *publisher) copyRows(ctx context.Context, into, from string) error {
	columns, err := p.storedColumns(ctx, p.target.name)
	if err != nil {
		return err
	}
	return p.insert(ctx, into, columns, from, p.copySettings())
}

// copyColumns copies stored rows, with the values that their computed columns have.
func (p *publisher) copyColumns(ctx context.Context, into string, columns []string, from string) error {
	settings := p.typeSettings(p.copySettings())
	settings["optimize_on_insert"] = 0
	return p.insert(ctx, into, identList(columns), from, settings)
}

func (p *publisher) insert(ctx context.Context, into, columns, from string, settings ch.Settings) error {
	sql := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", p.qualified(into), columns, from)
	return p.runExclusive(ctx, sql, settings)
}

func (p *publisher) copySettings() ch.Settings {
	settings := ch.Settings{
		"max_threads": 1, "max_insert_threads": 1, // keeps the rows in order
		"async_insert": 0, "max_partitions_per_insert_block": 0, "max_execution_time": 0,
		"insert_allow_materialized_columns": 1,
		// Without a token of their own, rows equal to earlier ones could be dropped as a retry.
		"insert_deduplication_token": p.load.ID + "_" + rand.Text(),
		// The server looks this seldom for a lost client, which would end the insert halfway.
		"interactive_delay": (24 * time.Hour).Microseconds(),
	}
	if !p.target.stores() || len(p.target.views) > 0 {
		settings["distributed_foreground_insert"] = 1
	}
	return settings
}
