package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

const partitionsPerAlter = 500

// keyTerms lists the terms of a partition or sorting key, with names unquoted.
func keyTerms(key string) []string {
	if key == "" {
		return nil
	}
	_, terms := syntax.Split("(" + key + ")")
	if name, inner := syntax.Split(terms[0]); len(terms) == 1 && name == "" {
		terms = inner
	}
	for i, term := range terms {
		if name, rest := syntax.Word(term); rest == "" {
			terms[i] = name
		}
	}
	return terms
}

// countReplaced counts the base's rows in the partitions that the source has.
func (s *destination) countReplaced(ctx context.Context, base, source string) (rows int64, err error) {
	query := fmt.Sprintf(
		"SELECT toInt64(count()) FROM %s WHERE _partition_id IN (SELECT DISTINCT _partition_id FROM %s)",
		s.qualified(base), s.qualified(source))
	err = s.queryRow(ctx, query, &rows)
	return rows, err
}

// replacements are the commands that give the base the source's partitions. They drop all others for an overwrite,
// and those left empty for an upsert.
func (s *destination) replacements(ctx context.Context, base, source string, k *loadKeys) ([]string, error) {
	var commands, fresh, stale []string
	query := fmt.Sprintf("SELECT groupUniqArrayIf(partition_id, table = %[1]s), "+
		"groupUniqArrayIf(partition_id, table = %[2]s) "+
		"FROM system.parts WHERE active AND rows > 0 AND database = %[3]s AND table IN (%[1]s, %[2]s)",
		literal(source), literal(base), literal(s.database))
	err := s.queryRow(ctx, query, &fresh, &stale)
	if s.load.Write.Mode != contracts.Overwrite {
		stale = nil
	}
	if err == nil && k != nil && k.Moves {
		vacated := "SELECT groupArray(_millrace_id) FROM (" + k.vacatedQuery(s, base, source) + ")"
		err = s.queryRow(k.context(ctx), vacated, &stale)
	}
	slices.Sort(fresh)
	for _, id := range fresh {
		commands = append(commands, "REPLACE PARTITION ID "+literal(id)+" FROM "+s.qualified(source))
	}
	for _, id := range stale {
		if _, kept := slices.BinarySearch(fresh, id); !kept {
			commands = append(commands, "DROP PARTITION ID "+literal(id))
		}
	}
	return commands, err
}

// inAlters keeps each statement well under the server's limit on its length.
func inAlters(table string, commands []string, run func(sql string, settings ch.Settings) error) error {
	for batch := range slices.Chunk(commands, partitionsPerAlter) {
		sql := "ALTER TABLE " + table + " " + strings.Join(batch, ", ")
		if err := run(sql, ch.Settings{"max_partition_size_to_drop": 0}); err != nil {
			return err
		}
	}
	return nil
}

func (p *publisher) alter(ctx context.Context, table string, commands []string) error {
	return inAlters(table, commands, func(sql string, settings ch.Settings) error {
		return p.runExclusive(ctx, sql, settings)
	})
}

// replacePartitions gives the target the gathered table's partitions. Readers would see several replacements one by
// one, so they are made in a clone, unless swapping that in would lose another client's work. Replacing in place
// needs no marker, because a repeat gives the same table.
func (p *publisher) replacePartitions(ctx context.Context) error {
	commands, err := p.replacements(ctx, p.target.name, p.source, p.Keyed)
	if err != nil {
		return err
	}
	// Had another attempt just taken the table, every partition would seem stale.
	if err := p.expectRows(ctx, p.source, p.rows()); err != nil {
		return err
	}
	if len(commands) > 1 && p.canExchange() && !p.partlyReplaced {
		clone, whole, err := p.replaceInClone(ctx, commands)
		if err != nil {
			return err
		}
		if whole {
			return p.exchange(ctx, clone)
		}
	}
	if p.Fingerprint != nil {
		if err := p.beginInPlace(ctx); err != nil {
			return err
		}
	}
	return p.alter(ctx, p.qualified(p.target.name), commands)
}

// replacing is the comment of a gathered table whose partitions may have begun to replace the target's.
const replacing = "replacing"

// beginInPlace tells later attempts that new parts in the target may be this load's own.
func (p *publisher) beginInPlace(ctx context.Context) error {
	if err := p.checkNoOtherWriter(ctx); err != nil {
		return err
	}
	if err := p.checkMoves(p.Keyed, false); err != nil {
		return fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
	}
	if err := p.exec(ctx, "ALTER TABLE "+p.qualified(p.source)+" MODIFY COMMENT "+literal(replacing)); err != nil {
		return err
	}
	return p.checkNoOtherWriter(ctx) // as late as can be
}

// replaceInClone also reports whether the clone has all else that the target has.
func (p *publisher) replaceInClone(ctx context.Context, commands []string) (clone string, whole bool, err error) {
	before, err := p.unclonable(ctx)
	if err != nil || before.held > 0 {
		return "", false, err
	}
	target := p.qualified(p.target.name)
	if clone, err = p.createNext(ctx, "AS "+target); err != nil {
		return "", false, err
	}
	if err := p.exec(ctx, "ALTER TABLE "+clone+" ATTACH PARTITION ALL FROM "+target+", "+p.mark()); err != nil {
		return "", false, err
	}
	if err := p.alter(ctx, clone, commands); err != nil {
		return "", false, err
	}
	after, err := p.unclonable(ctx)
	if err != nil {
		return "", false, err
	}
	now, err := p.counters(ctx, p.Method)
	return clone, after == before && now.Blocks == p.Before.Blocks, err
}

// unclonable tells of what a table has beside its attached parts, which are all that a clone takes.
type unclonable struct {
	held int64 // unfinished mutations, the patches of lightweight updates, and detached parts
	// lastMutation changes when one is started.
	lastMutation int64
}

func (s *destination) unclonable(ctx context.Context) (found unclonable, err error) {
	query := fmt.Sprintf(`SELECT
		toInt64(ifNull(countIf(NOT is_done) + (SELECT count() FROM system.detached_parts WHERE %[1]s) +
			(SELECT count() FROM system.parts WHERE active AND startsWith(partition_id, 'patch-') AND %[1]s), 0)),
		toInt64(max(arrayMax(block_numbers.number))) FROM system.mutations WHERE %[1]s`, s.isTable(s.target.name))
	err = s.queryRow(ctx, query, &found.held, &found.lastMutation)
	return found, err
}
