package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/contracts"
)

const partitionsPerAlter = 500

// partitionColumns lists the terms of the table's partition key, with names unquoted.
func (t table) partitionColumns() []string {
	if t.partitionKey == "" {
		return nil
	}
	_, terms := syntax.Split("(" + t.partitionKey + ")")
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

// countReplaced counts the target's rows in the partitions that the source has.
func (s *site) countReplaced(ctx context.Context, source string) (rows int64, err error) {
	err = s.row(ctx, fmt.Sprintf("SELECT toInt64(count()) FROM %s WHERE _partition_id IN (SELECT DISTINCT _partition_id FROM %s)",
		s.sql(s.target.name), s.sql(source)), &rows)
	return rows, err
}

// partitionCommands replace the gathered rows' partitions and, for an overwrite, drop all others.
func (p *publication) partitionCommands(ctx context.Context) (commands []string, err error) {
	var fresh, stale []string
	err = p.row(ctx, fmt.Sprintf("SELECT groupUniqArrayIf(partition_id, table = %[1]s), groupUniqArrayIf(partition_id, table = %[2]s) "+
		"FROM system.parts WHERE active AND database = %[3]s AND table IN (%[1]s, %[2]s)",
		literal(p.source), literal(p.target.name), literal(p.database)), &fresh, &stale)
	if err != nil {
		return nil, err
	}
	slices.Sort(fresh)
	for _, id := range fresh {
		commands = append(commands, "REPLACE PARTITION ID "+literal(id)+" FROM "+p.sql(p.source))
	}
	for _, id := range stale {
		if _, kept := slices.BinarySearch(fresh, id); !kept && p.load.Write.Mode == contracts.Overwrite {
			commands = append(commands, "DROP PARTITION ID "+literal(id))
		}
	}
	// Had another attempt just taken the table, every partition would seem stale.
	return commands, p.expectRows(ctx, p.source, p.Outcome.Added)
}

func (p *publication) alter(ctx context.Context, table string, commands []string) error {
	for batch := range slices.Chunk(commands, partitionsPerAlter) {
		if err := p.change(ctx, "ALTER TABLE "+table+" "+strings.Join(batch, ", "), ch.Settings{"max_partition_size_to_drop": 0}); err != nil {
			return err
		}
	}
	return nil
}

// replacePartitions needs no marker in place, as a repeat gives the same table. There several replacements would
// show one by one, so they are made in a clone, unless swapping that in would lose another client's work.
func (p *publication) replacePartitions(ctx context.Context) error {
	commands, err := p.partitionCommands(ctx)
	if err != nil {
		return err
	}
	target := p.sql(p.target.name)
	if len(commands) > 1 && p.swaps() {
		clone, whole, err := p.replaceInClone(ctx, commands)
		if err != nil {
			return err
		}
		if whole {
			return p.change(ctx, "EXCHANGE TABLES "+clone+" AND "+target, nil)
		}
	}
	return p.alter(ctx, target, commands)
}

// replaceInClone also reports whether the clone has all else that the target has.
func (p *publication) replaceInClone(ctx context.Context, commands []string) (clone string, whole bool, err error) {
	before, err := p.extras(ctx)
	if err != nil || before.held > 0 {
		return "", false, err
	}
	target := p.sql(p.target.name)
	if clone, err = p.createNext(ctx, "AS "+target); err != nil {
		return "", false, err
	}
	if err := p.exec(ctx, "ALTER TABLE "+clone+" ATTACH PARTITION ALL FROM "+target+", "+p.mark()); err != nil {
		return "", false, err
	}
	if err := p.alter(ctx, clone, commands); err != nil {
		return "", false, err
	}
	after, err := p.extras(ctx)
	if err != nil {
		return "", false, err
	}
	now, err := p.census(ctx, p.Method)
	return clone, after == before && now.Blocks == p.Before.Blocks, err
}

// extras tells of what a table has beside its attached parts, which are all that a clone takes.
type extras struct {
	held int64 // unfinished mutations, the patches of lightweight updates, and detached parts
	// lastMutation changes when one is started.
	lastMutation int64
}

func (s *site) extras(ctx context.Context) (found extras, err error) {
	err = s.row(ctx, fmt.Sprintf(`SELECT toInt64(ifNull(countIf(NOT is_done) + (SELECT count() FROM system.detached_parts WHERE %[1]s) +
		(SELECT count() FROM system.parts WHERE active AND startsWith(partition_id, 'patch-') AND %[1]s), 0)),
		toInt64(max(arrayMax(block_numbers.number))) FROM system.mutations WHERE %[1]s`,
		"database = "+literal(s.database)+" AND table = "+literal(s.target.name)), &found.held, &found.lastMutation)
	return found, err
}
