package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// fingerprint is the state of a table whose rows a write has copied. Publishing the copy would undo any later change.
type fingerprint struct {
	UUID string `json:"uuid"`
	// Parts changes with each insert, update, delete and dropped partition, and not with a merge.
	Parts     string `json:"parts"`
	Mutations int64  `json:"mutations,omitempty"` // unfinished
}

const fingerprintQuery = `SELECT
	ifNull((SELECT toString(any(uuid)) FROM system.tables WHERE database = %[1]s AND name = %[2]s), ''),
	toString(sum(cityHash64(partition_id, block))),
	toInt64(ifNull((SELECT count() FROM system.mutations WHERE NOT is_done AND database = %[1]s AND table = %[2]s), 0))
	FROM (SELECT partition_id, max(greatest(max_block_number, toInt64(data_version))) AS block FROM system.parts
		WHERE active AND rows > 0 AND database = %[1]s AND table = %[2]s GROUP BY partition_id)`

func (s *destination) fingerprintOf(ctx context.Context, table string) (g fingerprint, err error) {
	if s.target.replicated() && table == s.target.name { // or rows that came through another replica would be missed
		if err := s.exec(ctx, "SYSTEM SYNC REPLICA "+s.qualified(table)+" LIGHTWEIGHT"); err != nil {
			return g, err
		}
	}
	query := fmt.Sprintf(fingerprintQuery, literal(s.database), literal(table))
	err = s.queryRow(ctx, query, &g.UUID, &g.Parts, &g.Mutations)
	return g, err
}

// checkCopyable fails unless a SELECT gives all of the target's rows, as they will stay.
func (s *destination) checkCopyable(ctx context.Context, g fingerprint) error {
	if g.Mutations > 0 {
		return retryable.Mark(fmt.Errorf("%s has an unfinished mutation, which a copy of its rows would miss; "+
			"wait for it, or end it with KILL MUTATION", s.load.Write.Table))
	}
	if !s.target.plain() {
		return nil
	}
	var seen, held int64
	var masked bool
	query := fmt.Sprintf("SELECT toInt64(ifNull((SELECT count() FROM %s), 0)), toInt64(sum(rows)), "+
		"toBool(countIf(has_lightweight_delete OR startsWith(partition_id, 'patch-'))) FROM %s",
		s.qualified(s.target.name), s.activeParts(s.target.name))
	err := s.queryRow(ctx, query, &seen, &held, &masked)
	if err == nil && seen != held && !masked {
		return retryable.Mark(fmt.Errorf("%s holds %d rows but a SELECT gives %d; "+
			"Millrace must be its only writer, and no row policy may hide rows from %q",
			s.load.Write.Table, held, seen, s.user))
	}
	return err
}

func (s *destination) errOtherWriter() error {
	return fmt.Errorf("another client wrote to %s during this write, whose publishing would undo that; "+
		"Millrace must be the table's only writer meanwhile, so stop the other and run the job again", s.load.Write.Table)
}

// checkNoOtherWriter fails if the target has changed since Seal copied its rows.
func (p *publisher) checkNoOtherWriter(ctx context.Context) error {
	if p.Fingerprint == nil {
		return nil
	}
	now, err := p.fingerprintOf(ctx, p.target.name)
	switch {
	case err != nil || now == *p.Fingerprint:
		return err
	case !p.partlyReplaced:
		return fmt.Errorf("%w: %w", connector.ErrUnchanged, p.errOtherWriter())
	}
	foreign, err := p.foreignRows(ctx)
	if err == nil && (foreign || now.UUID != p.Fingerprint.UUID) {
		return fmt.Errorf("the upsert was interrupted and may show in part or whole, and %w", p.errOtherWriter())
	}
	return err
}

// foreignRows reports whether replacing the partitions would drop a row that the load does not supersede. It is for
// an attempt after one that may have replaced some, since parts no longer tell whose they are then.
func (p *publisher) foreignRows(ctx context.Context) (found bool, err error) {
	columns, err := p.storedColumns(ctx, p.source)
	if err != nil {
		return false, err
	}
	k := p.Keyed
	query := fmt.Sprintf("SELECT toBool(count()) FROM %[1]s WHERE _partition_id IN (SELECT _partition_id FROM %[2]s) "+
		"AND NOT %[3]s AND %[4]s NOT IN (SELECT %[4]s FROM %[2]s)",
		p.finalRows(p.target.name), p.qualified(p.source), k.has(p.destination), rowHash(columns))
	err = p.queryRow(k.context(ctx), query, &found)
	return found, err
}

func rowHash(columns string) string { return "sipHash128(toString(tuple(" + columns + ")))" }

// checkDisplaced looks at the old table after an exchange. A client may have written to it since the last look.
func (p *publisher) checkDisplaced(ctx context.Context) error {
	if p.Fingerprint == nil {
		return nil
	}
	found, err := p.tables(ctx, fmt.Sprintf("toString(uuid) = %s AND startsWith(name, %s)",
		literal(p.Fingerprint.UUID), literal(p.stagingName("next"))))
	if err != nil || len(found) == 0 {
		return err
	}
	if now, err := p.fingerprintOf(ctx, found[0].name); err != nil || now == *p.Fingerprint {
		return err
	}
	kept := strings.TrimPrefix(p.stagingName("displaced"), "_")
	if err := p.exec(ctx, "RENAME TABLE "+p.qualified(found[0].name)+" TO "+p.qualified(kept)); err != nil {
		return err
	}
	return fmt.Errorf("the rows were published, but another client wrote to %s at that very moment; "+
		"its change is only in the old table, now named %s", p.load.Write.Table, kept)
}
