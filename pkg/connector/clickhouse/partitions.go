package clickhouse

import (
	"context"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/contracts"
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
	err = s.queryRow(ctx, "SELECT toInt64(count()) FROM "+s.qualified(base)+" WHERE "+s.inPartitionsOf(source), &rows)
	return rows, err
}

// inPartitionsOf is the condition that a row lies in a partition which the table has.
func (s *destination) inPartitionsOf(table string) string {
	return "_partition_id IN (SELECT DISTINCT _partition_id FROM " + s.qualified(table) + ")"
}

// partitionsExcept lists the ids of a table's partitions in order, without the excepted ones.
func (s *destination) partitionsExcept(ctx context.Context, table string, excepted []string) ([]string, error) {
	var ids []string
	query := "SELECT arraySort(groupUniqArray(partition_id)) FROM " + s.activeParts(table) + " AND rows > 0"
	err := s.queryRow(ctx, query, &ids)
	return slices.DeleteFunc(ids, func(id string) bool { return slices.Contains(excepted, id) }), err
}

func (s *destination) attachPartitions(from string, ids []string) (commands []string) {
	for _, id := range ids {
		commands = append(commands, "ATTACH PARTITION ID "+literal(id)+" FROM "+s.qualified(from))
	}
	return commands
}

// replacedPartitions lists the source's partitions, and those of the base that the load leaves empty: all others for
// an overwrite, for an upsert those whose keys all move away, and those whose rows are all removed.
func (s *destination) replacedPartitions(
	ctx context.Context, base, source string, k *loadKeys,
) (fresh, emptied []string, err error) {
	if fresh, err = s.partitionsExcept(ctx, source, nil); err != nil {
		return nil, nil, err
	}
	if s.load.Write.Mode == contracts.Overwrite {
		emptied, err = s.partitionsExcept(ctx, base, fresh)
	}
	if k.hasRemovedRows() {
		emptied, err = s.partitionsExcept(ctx, k.Table, fresh)
	}
	if k != nil && k.Moves {
		query := "SELECT groupUniqArray(toString(_partition_id)) FROM " + s.storedRows(base, k.has(s)) +
			" WHERE NOT " + s.inPartitionsOf(source)
		err = s.queryRow(k.context(ctx), query, &emptied)
	}
	return fresh, emptied, err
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
	return inAlters(p.qualified(table), commands, func(sql string, settings ch.Settings) error {
		return p.runExclusive(ctx, sql, settings)
	})
}

// replacePartitions gives the target the gathered table's partitions, by an exchange of tables or in place.
func (p *publisher) replacePartitions(ctx context.Context) error {
	base := p.target.name
	if p.Snapshot != nil {
		base = p.Snapshot.Table
	}
	fresh, emptied, err := p.replacedPartitions(ctx, base, p.source, p.Keyed)
	if err != nil {
		return err
	}
	// Had another attempt just taken the table, every partition would seem emptied.
	if err := p.expectRows(ctx, p.source, p.rows()); err != nil {
		return err
	}
	replaced := slices.Concat(fresh, emptied)
	if len(replaced) == 0 {
		return nil
	}
	exchanging, err := p.shouldExchange(ctx, len(replaced))
	if err != nil {
		return err
	}
	if exchanging {
		return p.exchangePartitions(ctx, replaced)
	}
	return p.replaceInPlace(ctx, fresh, emptied)
}

// shouldExchange chooses an exchange where it is possible and has a use: readers see several partitions change at
// once, an upsert loses no row that is inserted meanwhile, and old servers keep the result over a restart.
func (p *publisher) shouldExchange(ctx context.Context, partitions int) (bool, error) {
	if p.Snapshot != nil {
		return true, nil
	}
	if p.Fingerprint != nil || !p.clonable() || p.progress.Replacing || partitions == 1 && p.replaceLasts() {
		return false, nil
	}
	found, err := p.unclonable(ctx, p.target.name)
	if err != nil || found.any() {
		return false, err
	}
	if p.target.comparable() || !p.replaceLasts() {
		return true, nil
	}
	// This engine's merges would keep other clients' rows from being carried over, so there should be none.
	now, err := p.counters(ctx, p.Method)
	return now.Blocks == p.Before.Blocks, err
}
