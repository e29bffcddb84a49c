package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// counters are figures of the target and the server. A later attempt compares them with those from Seal, to tell
// what an earlier attempt did.
type counters struct {
	Rows int64 `json:"rows"`
	// Newest is the highest block number, and Blocks the sum of each partition's highest. An insert raises the sum.
	Newest int64 `json:"newest,omitempty"`
	Blocks int64 `json:"blocks,omitempty"`
	// NewestListed is the highest block number of any part that the server lists, also of those no longer in use.
	NewestListed int64 `json:"newest_listed,omitempty"`

	Started       int64 `json:"started,omitempty"` // the server's start, give or take a second
	Queries       int64 `json:"queries,omitempty"`
	FailedInserts int64 `json:"failed_inserts,omitempty"`
	// Errors leaves out those of a lost client and of waiting for an earlier attempt.
	Errors int64 `json:"errors,omitempty"`
}

const countersQuery = `SELECT toInt64(now()) - uptime(),
	toInt64(sumIf(value, event = 'Query')),
	toInt64(sumIf(value, event = 'FailedInsertQuery')),
	toInt64(ifNull((SELECT sum(value) FROM system.errors
		WHERE name NOT IN ('NETWORK_ERROR', 'QUERY_WITH_SAME_ID_IS_ALREADY_RUNNING')), 0))
	FROM system.events`

func (s *destination) counters(ctx context.Context, m method) (c counters, err error) {
	if s.target.stores() {
		c.Rows, err = s.count(ctx, s.target.name)
	}
	if err == nil && s.target.mergeTree() && m != byExchange {
		query := "SELECT max(block), sum(block), max(listed) FROM (SELECT maxIf(max_block_number, active) AS block, " +
			"max(max_block_number) AS listed FROM system.parts WHERE " + s.isTable(s.target.name) + " GROUP BY partition_id)"
		err = s.queryRow(ctx, query, &c.Newest, &c.Blocks, &c.NewestListed)
	}
	if err == nil && m == byInsert {
		err = s.queryRow(ctx, countersQuery, &c.Started, &c.Queries, &c.FailedInserts, &c.Errors)
	}
	return c, err
}

// insertsCompletedSince reports whether every insert that began since then has run to its end. One that did
// still counts as failed if its client was not there for the reply.
func (c counters) insertsCompletedSince(before counters) bool {
	restarted := c.Started > before.Started+1 || c.Queries < before.Queries
	return !restarted && (c.FailedInserts == before.FailedInserts || c.Errors == before.Errors)
}

// resume finishes an append of which an earlier attempt left no marker.
// It fails if it cannot tell how far that attempt came.
func (p *publisher) resume(ctx context.Context) error {
	now, err := p.counters(ctx, p.Method)
	if err != nil {
		return err
	}
	gained := now.Rows - p.Before.Rows
	switch {
	case !p.target.stores():
		return p.errInDoubt("an insert was interrupted, " +
			"and the rows of a " + p.target.engine + " table cannot be checked")
	case strings.HasPrefix(p.target.engine, "Shared"):
		return p.errInDoubt("an insert was interrupted, and may still be running on another replica")
	case p.Method == byInsert && !now.insertsCompletedSince(p.Before):
		return p.errInDoubt(fmt.Sprintf("an insert was interrupted, "+
			"and the server restarted or failed an insert meanwhile; the table has gained %d rows", gained))
	case gained == 0 && now.Blocks == p.Before.Blocks:
		return p.add(ctx)
	case !p.target.plain():
		return p.resumeByParts(ctx, fmt.Sprintf("an append was interrupted, "+
			"and a %s changes its rows, so they cannot be compared; it has gained %d", p.target.engine, gained))
	}
	absent, err := p.absentRows(ctx)
	if err != nil {
		return err
	}
	var missing int64
	if err := p.queryRow(ctx, "SELECT toInt64(count()) FROM "+absent, &missing); err != nil {
		return err
	}
	mixed, err := p.oldRowsLookNew(ctx)
	if err != nil {
		return err
	}
	switch found := p.Outcome.Added - missing; {
	case found == 0:
		return p.add(ctx)
	case missing == 0 && (gained == found || gained > found && !mixed):
		return nil
	case found == gained && p.Method == byAttach && len(p.target.views) == 0:
		return p.copyRows(ctx, p.target.name, absent)
	default:
		return p.resumeByParts(ctx, fmt.Sprintf("an append was interrupted; "+
			"the table has gained %d rows, and %d of its rows equal this write's", gained, found))
	}
}

// resumeByParts is for an ATTACH of which the rows do not tell whether it happened. An attached part keeps its
// checksum, and the server goes on listing a part for some minutes after it has merged it. So the ATTACH happened if
// all the gathered parts are listed among the target's new ones. It did not if other parts have taken every block
// number since Seal.
func (p *publisher) resumeByParts(ctx context.Context, doubt string) error {
	if p.Method != byAttach {
		return p.errInDoubt(doubt)
	}
	query := fmt.Sprintf(`SELECT toBool(countIf(gathered > arrived) = 0),
			toBool(uniqExactArrayIf(blocks, gathered = 0) = max(newest) - %[5]d)
		FROM (SELECT countIf(table = %[2]s AND active) AS gathered,
			countIf(table = %[3]s AND min_block_number > %[4]d) AS arrived,
			groupArrayIf(min_block_number, table = %[3]s AND level = 0 AND data_version = min_block_number
				AND min_block_number > %[5]d) AS blocks,
			maxIf(max_block_number, table = %[3]s) AS newest
			FROM system.parts WHERE rows > 0 AND database = %[1]s AND table IN (%[2]s, %[3]s)
			GROUP BY partition_id, hash_of_all_files)`,
		literal(p.database), literal(p.source), literal(p.target.name),
		max(p.Before.Newest, p.Before.NewestListed), p.Before.Newest)
	var all, none bool
	if err := p.queryRow(ctx, query, &all, &none); err != nil || all {
		return err
	}
	if none {
		return p.add(ctx)
	}
	return p.errInDoubt(doubt)
}

// oldRowsLookNew reports whether absentRows may have taken rows from before the publication for new ones.
func (p *publisher) oldRowsLookNew(ctx context.Context) (mixed bool, err error) {
	if !p.target.numbersBlocks() {
		return p.Before.Rows > 0, nil
	}
	query := fmt.Sprintf("SELECT toBool(count()) FROM %s AND min_block_number <= %[2]d AND max_block_number > %[2]d",
		p.activeParts(p.target.name), p.Before.Newest)
	err = p.queryRow(ctx, query, &mixed)
	return mixed, err
}

// numbersBlocks reports whether later rows have higher block numbers. Replicas number each partition's apart.
func (t table) numbersBlocks() bool { return t.mergeTree() && !t.replicated() }

// absentRows is a subquery for the gathered rows that are not among the target's new ones. Equal rows count one by one.
func (p *publisher) absentRows(ctx context.Context) (string, error) {
	columns, err := p.storedColumns(ctx, p.target.name)
	recent := "true"
	if p.target.numbersBlocks() {
		recent = fmt.Sprintf("toInt64(splitByChar('_', _part)[3]) > %d", p.Before.Newest)
	}
	arrived := p.qualified(p.target.name) + " WHERE " + recent
	return rowsBeyond(columns, rowHash(columns), p.qualified(p.source), arrived, "0"), err
}

var errDoubt = errors.New("may hold none, some or all")

// errInDoubt is not retryable, as another attempt could double rows.
func (p *publisher) errInDoubt(cause string) error {
	holders := p.load.Write.Table
	if len(p.target.views) > 0 {
		holders += fmt.Sprintf(" and its views %v", p.target.views)
	}
	return fmt.Errorf("%s %w of the %d rows: %s", holders, errDoubt, p.Outcome.Added, cause)
}
