package clickhouse

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/pkg/connector"
)

type staged struct {
	table
	found typeNeeds
}

// gather attaches all chunks to a new table, in their order. It stages those that have no table, or none that
// will do: the target changed, another chunk widened a column, or the server lost rows in a crash.
func (s *destination) gather(ctx context.Context, name string, parts []connector.Part) (typeNeeds, error) {
	var total typeNeeds
	for round := 0; ; round++ {
		tables, err := s.stagedChunks(ctx)
		if err != nil {
			return total, err
		}
		for _, t := range tables {
			total = total.with(t.found)
		}
		definition, err := s.createGathering(ctx, name, total)
		if err != nil {
			return total, err
		}
		usable := slices.DeleteFunc(tables, func(t staged) bool { return t.definition() != definition })
		batches := s.batches(parts, usable)
		if err := s.stageBatches(ctx, batches, total, round); err != nil {
			return total, err
		}
		if !slices.ContainsFunc(batches, func(p batch) bool { return p.found.size() > total.size() }) {
			return total, s.attach(ctx, name, batches)
		}
		if err := s.drop(ctx, name); err != nil {
			return total, err
		}
	}
}

func (s *destination) stagedChunks(ctx context.Context) (all []staged, err error) {
	tables, err := s.stagingTables(ctx, "chunk")
	for _, t := range tables {
		var found typeNeeds
		if json.Unmarshal([]byte(t.comment), &found) == nil {
			all = append(all, staged{table: t, found: found})
		}
	}
	return all, err
}

// createGathering creates the gathered table, and returns its definition.
func (s *destination) createGathering(ctx context.Context, name string, n typeNeeds) (string, error) {
	if err := s.createForChunks(ctx, name, n); err != nil {
		return "", err
	}
	created, err := s.table(ctx, name)
	return created.definition(), err
}

func (s *destination) attach(ctx context.Context, name string, batches []batch) error {
	var commands []string
	var rows int64
	for _, p := range batches {
		commands = append(commands, s.attachAll(p.name))
		rows += connector.Rows(p.parts)
	}
	if err := s.alterTable(ctx, name, commands); err != nil {
		return err
	}
	return s.expectRows(ctx, name, rows)
}

// limit is the value of one of the table's numeric settings, or the server's usual one.
func (t table) limit(name string, usual int64) int64 {
	if value, isSet := t.setting(name); isSet {
		limit, _ := strconv.ParseInt(value, 10, 64)
		return limit
	}
	return usual
}

// isCrowdedBy reports whether so many new parts would take the table near refusing inserts: a tenth of its limit on
// all parts, or half of that on one partition's.
func (t table) isCrowdedBy(inAll, inOnePartition int64) bool {
	return inAll >= t.limit("max_parts_in_total", 100_000)/10 ||
		inOnePartition >= t.limit("parts_to_throw_insert", 3000)/2
}

// compact copies the gathered rows into fewer parts, if they would crowd the target. That happens when a load is very
// large, or when each chunk spans many partitions.
func (d *sealer) compact(ctx context.Context, chunks int) error {
	const worthwhile = 4 // parts in a partition
	if chunks < worthwhile || d.Method == byInsert || d.changesRows() {
		return nil
	}
	var parts, most int64
	var partitions []string
	query := "SELECT toInt64(sum(parts)), toInt64(max(parts)), groupArray(partition_id) " +
		"FROM (SELECT partition_id, count() AS parts FROM " + d.activeParts(d.table()) + " GROUP BY partition_id)"
	err := d.queryRow(ctx, query, &parts, &most, &partitions)
	if err != nil || !d.target.isCrowdedBy(parts, most) || most < worthwhile {
		return err
	}
	scattered := d.qualified(d.table())
	order := ""
	if !d.target.missing() && !d.target.plain() {
		order = " ORDER BY " + insertOrder
	}
	err = d.next(ctx)
	for _, id := range partitions {
		if err == nil {
			err = d.fill(ctx, d.physical, scattered+" WHERE _partition_id = "+literal(id)+order)
		}
	}
	return err
}
