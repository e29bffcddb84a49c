package clickhouse

import (
	"context"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// guard is the state of a table whose rows a write has copied. Publishing the copy would undo any later change.
type guard struct {
	UUID string `json:"uuid"`
	// Parts changes with each insert, update, delete and dropped partition, and not with a merge.
	Parts     string `json:"parts"`
	Mutations int64  `json:"mutations,omitempty"` // unfinished
}

const guardQuery = `SELECT ifNull((SELECT toString(any(uuid)) FROM system.tables WHERE database = %[1]s AND name = %[2]s), ''),
	toString(sum(cityHash64(partition_id, block))),
	toInt64(ifNull((SELECT count() FROM system.mutations WHERE NOT is_done AND database = %[1]s AND table = %[2]s), 0))
	FROM (SELECT partition_id, max(greatest(max_block_number, toInt64(data_version))) AS block FROM system.parts
		WHERE active AND rows > 0 AND database = %[1]s AND table = %[2]s GROUP BY partition_id)`

func (s *site) guardOf(ctx context.Context, table string) (g guard, err error) {
	if s.target.replicated() && table == s.target.name { // or rows that came through another replica would be missed
		if err := s.exec(ctx, "SYSTEM SYNC REPLICA "+s.sql(table)+" LIGHTWEIGHT"); err != nil {
			return g, err
		}
	}
	err = s.row(ctx, fmt.Sprintf(guardQuery, literal(s.database), literal(table)), &g.UUID, &g.Parts, &g.Mutations)
	return g, err
}

// checkCopyable fails unless a SELECT gives all of the target's rows, as they will stay.
func (s *site) checkCopyable(ctx context.Context, g guard) error {
	if g.Mutations > 0 {
		return retryable.Mark(fmt.Errorf("%s has an unfinished mutation, which a copy of its rows would miss; wait for it, or end it with KILL MUTATION", s.load.Write.Table))
	}
	if !s.target.plain() {
		return nil
	}
	var seen, held int64
	var masked bool
	err := s.row(ctx, fmt.Sprintf("SELECT toInt64(ifNull((SELECT count() FROM %s), 0)), toInt64(sum(rows)), "+
		"toBool(countIf(has_lightweight_delete OR startsWith(partition_id, 'patch-'))) FROM system.parts WHERE active AND database = %s AND table = %s",
		s.sql(s.target.name), literal(s.database), literal(s.target.name)), &seen, &held, &masked)
	if err == nil && seen != held && !masked {
		return retryable.Mark(fmt.Errorf("%s holds %d rows but a SELECT gives %d; Millrace must be its only writer, and no row policy may hide rows from %q",
			s.load.Write.Table, held, seen, s.user))
	}
	return err
}

func (s *site) errDisturbed() error {
	return fmt.Errorf("another client wrote to %s during this write, whose publishing would undo that; "+
		"Millrace must be the table's only writer meanwhile, so stop the other and run the job again", s.load.Write.Table)
}

// checkUndisturbed looks for others' parts.
func (p *publication) checkUndisturbed(ctx context.Context) error {
	if p.Guard == nil {
		return nil
	}
	now, err := p.guardOf(ctx, p.target.name)
	switch {
	case err != nil || now == *p.Guard:
		return err
	case !p.halfway:
		return fmt.Errorf("%w: %w", connector.ErrUnchanged, p.errDisturbed())
	}
	foreign, err := p.foreignRows(ctx)
	if err == nil && (foreign || now.UUID != p.Guard.UUID) {
		return fmt.Errorf("the upsert was interrupted and may show in part or whole, and %w", p.errDisturbed())
	}
	return err
}

// foreignRows reports whether replacing the partitions would drop a row that the load does not supersede. It is for
// an attempt after one that may have replaced some, since parts no longer tell whose they are then.
func (p *publication) foreignRows(ctx context.Context) (found bool, err error) {
	columns, err := p.storedColumns(ctx, p.source)
	if err != nil {
		return false, err
	}
	k := p.Keyed
	err = p.row(k.context(ctx), fmt.Sprintf("SELECT toBool(count()) FROM %[1]s WHERE %[2]s AND NOT %[3]s AND %[4]s NOT IN (SELECT %[4]s FROM %[5]s)",
		p.current(p.target.name), "_partition_id IN (SELECT _partition_id FROM "+p.sql(p.source)+")",
		k.has(p.site), rowHash(columns), p.sql(p.source)), &found)
	return found, err
}

func rowHash(columns string) string { return "sipHash128(toString(tuple(" + columns + ")))" }

// checkDisplaced looks at the old table after an exchange. A client may have written to it since the last look.
func (p *publication) checkDisplaced(ctx context.Context) error {
	if p.Guard == nil {
		return nil
	}
	found, err := p.tables(ctx, "toString(uuid) = "+literal(p.Guard.UUID)+" AND startsWith(name, "+literal(p.own("next"))+")")
	if err != nil || len(found) == 0 {
		return err
	}
	if now, err := p.guardOf(ctx, found[0].name); err != nil || now == *p.Guard {
		return err
	}
	kept := strings.TrimPrefix(p.own("displaced"), "_")
	if err := p.exec(ctx, "RENAME TABLE "+p.sql(found[0].name)+" TO "+p.sql(kept)); err != nil {
		return err
	}
	return fmt.Errorf("the rows were published, but another client wrote to %s at that very moment; its change is only in the old table, now named %s",
		p.load.Write.Table, kept)
}
