package clickhouse

import (
	"context"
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
	source         string // the gathered table
	partlyReplaced bool   // an earlier attempt may have replaced partitions in place
}

// gathered names the gathered table of one attempt to seal, in one phase.
func (s *destination) gathered(seal, phase string) string {
	return s.stagingName("all%s_%s", seal, phase)
}

var anyMarker = regexp.MustCompile(` ?\[millrace is publishing \w+\]$`)

func (p *publisher) marker() string { return " [millrace is publishing " + p.load.ID + "]" }
func (p *publisher) marked() bool   { return strings.HasSuffix(p.target.comment, p.marker()) }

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

// retryIfTakenOver asks for another attempt if some other has taken the gathered table.
func retryIfTakenOver(err error) error {
	if hasCode(err, proto.ErrUnknownTable) {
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
		if err := p.checkDisplaced(ctx); err != nil {
			if !retryable.Is(err) && ctx.Err() == nil {
				err = errors.Join(err, p.unmark(ctx))
			}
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
	if err := p.refreshTarget(ctx); err != nil || !p.marked() {
		return err
	}
	comment := strings.TrimSuffix(p.target.comment, p.marker())
	return p.exec(ctx, "ALTER TABLE "+p.qualified(p.target.name)+" MODIFY COMMENT "+literal(comment))
}

func (p *publisher) enterPhase(ctx context.Context, phase string) error {
	from := p.source
	p.source = p.gathered(p.Attempt, phase)
	return p.exec(ctx, "RENAME TABLE "+p.qualified(from)+" TO "+p.qualified(p.source))
}

func (p *publisher) moveRows(ctx context.Context, first bool) error {
	if !first {
		if err := p.waitForEarlierAttempts(ctx); err != nil || p.marked() {
			return err
		}
		// Only now, as an earlier attempt could change the comment until the table was taken from it.
		taken, err := p.tables(ctx, "name = "+literal(p.source))
		if err != nil {
			return err
		}
		p.partlyReplaced = len(taken) > 0 && taken[0].comment == replacing
	}
	if err := p.checkSealed(ctx, first); err != nil && first && !retryable.Is(retryIfTakenOver(err)) {
		return fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
	} else if err != nil {
		return err
	}
	if p.Method == byRename || p.Method == byExchange {
		return p.swapIn(ctx)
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

// checkSealed fails unless the target's definition and the gathered rows are as Seal left them.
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
	return p.expectRows(ctx, p.source, p.rows())
}

func (p *publisher) waitForEarlierAttempts(ctx context.Context) error {
	var displaced string
	if p.Fingerprint != nil && p.exchanges {
		displaced = p.Fingerprint.UUID
	}
	if err := p.dropAll(ctx, "next", displaced); err != nil {
		return err
	}
	for {
		err := p.runExclusive(ctx, "SELECT 1 FORMAT Null", nil)
		if err == nil {
			return p.refreshTarget(ctx)
		}
		if !hasCode(err, proto.ErrQueryWithSameIDIsAlreadyRunning) {
			return err
		}
		time.Sleep(statementPoll)
	}
}

// runExclusive runs a statement under the publication's id.
func (p *publisher) runExclusive(ctx context.Context, sql string, settings ch.Settings) error {
	return p.run(ctx, statement{sql: sql, settings: settings, id: p.stagingName("publish")})
}

// createNext makes the table that is to take the target's name, and returns its own as SQL.
func (p *publisher) createNext(ctx context.Context, definition string) (string, error) {
	next := p.qualified(p.stagingName("next_%s", p.load.Attempt))
	return next, p.run(ctx, statement{sql: "CREATE TABLE " + next + " " + definition, settings: p.typeSettings(nil)})
}

// swapIn builds the table as it is to be, and gives it the target's name.
func (p *publisher) swapIn(ctx context.Context) (err error) {
	var definition string
	if p.Method == byRename {
		definition, err = p.newTable(p.Wide)
	} else {
		definition, err = p.columnsLikeTarget(p.Changes)
		if len(p.Changes) > 0 {
			definition += " ENGINE = " + p.target.clauses
		}
	}
	if err != nil {
		return err
	}
	next, err := p.createNext(ctx, definition)
	if err != nil {
		return err
	}
	fill := "ALTER TABLE " + next + " "
	if p.Method == byRename || p.target.mergeTree() {
		fill += "ATTACH PARTITION ALL FROM " + p.qualified(p.source) + ", "
	} else if err := p.copyRows(ctx, next, p.qualified(p.source)); err != nil {
		return err
	}
	if err := p.exec(ctx, fill+strings.Join(append([]string{p.mark()}, p.Labels...), ", ")); err != nil {
		return err
	}
	if p.Method == byRename {
		return p.runExclusive(ctx, "RENAME TABLE "+next+" TO "+p.qualified(p.target.name), nil)
	}
	return p.exchange(ctx, next)
}

func (p *publisher) exchange(ctx context.Context, next string) error {
	if err := p.checkNoOtherWriter(ctx); err != nil {
		return err
	}
	return p.runExclusive(ctx, "EXCHANGE TABLES "+next+" AND "+p.qualified(p.target.name), nil)
}

// add appends all gathered rows.
func (p *publisher) add(ctx context.Context) error {
	if p.Method == byAttach {
		attach := "ATTACH PARTITION ALL FROM " + p.qualified(p.source)
		return p.alter(ctx, p.qualified(p.target.name), []string{attach, p.mark()})
	}
	err := p.copyRows(ctx, p.qualified(p.target.name), p.qualified(p.source))
	if refused, found := errors.AsType[serverError](err); found &&
		refused.code != proto.ErrQueryWithSameIDIsAlreadyRunning && refused.code != proto.ErrUnknownTable {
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
	return p.runExclusive(ctx, "INSERT INTO "+into+" ("+columns+") SELECT "+columns+" FROM "+from, ch.Settings{
		"max_threads": 1, "max_insert_threads": 1, // keeps the rows in order
		"async_insert": 0, "distributed_foreground_insert": 1, "max_partitions_per_insert_block": 0,
		// Without a token of their own, rows equal to an earlier load's could be dropped as a retry.
		"insert_deduplication_token": p.load.ID + "_" + p.load.Attempt,
		// The server looks this seldom for a lost client, which would end the insert halfway.
		"interactive_delay": (24 * time.Hour).Microseconds(),
	})
}
