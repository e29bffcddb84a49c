package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
)

// This file seals a ReplaceWhere write. As for an upsert, the gathered table gets the touched partitions as they are
// to be, and is published in the same way.

// mergingEngines make one row of those with one sorting key. FINAL gives that row, so a copy loses nothing.
var mergingEngines = []string{"SummingMergeTree", "AggregatingMergeTree", "CoalescingMergeTree"}

func (s *destination) replacesWhere() bool { return s.load.Write.Mode == contracts.ReplaceWhere }

// checkReplaceable refuses a target in which the rows that meet `where` cannot be told from the others.
func (s *destination) checkReplaceable(ctx context.Context) error {
	t, name := s.target, s.load.Write.Table
	switch {
	case strings.HasPrefix(t.engine, "Shared"):
		return fmt.Errorf("%s is a %s, whose replicas may each see other parts, so replacing some of a partition's rows "+
			"could lose others; use `overwrite_partitions`", name, t.engine)
	case t.localEngine() == "MergeTree" || t.replacing():
		return nil
	case !slices.Contains(mergingEngines, t.localEngine()):
		return fmt.Errorf("%s is a %s table, of which Millrace cannot replace some rows; "+
			"use a MergeTree, or overwrite the table or its partitions", name, t.engine)
	}
	filter, err := replace.For(ctx, s.load, s.load.Schema)
	if err != nil {
		return err
	}
	keys := slices.Concat(keyTerms(t.sortingKey), keyTerms(t.partitionKey))
	for _, column := range filter.Columns {
		if !slices.ContainsFunc(keys, func(term string) bool { return strings.EqualFold(term, column.Name) }) {
			return fmt.Errorf("%s merges the rows that agree in (%s), whatever their %s; "+
				"name only those columns in `where`", name, t.sortingKey, column.Name)
		}
	}
	return nil
}

// beginReplacing checks the new rows, which the gathered table has.
func (d *sealer) beginReplacing(ctx context.Context, parts []connector.Part) error {
	d.Keyed = &loadKeys{Table: d.table()}
	plan, err := d.plan(ctx, d.table())
	if err != nil {
		return err
	}
	columns, err := d.columnsAsRead(ctx, d.table())
	if err != nil {
		return err
	}
	// Far dates are sent as times, and come back as the dates that they were.
	plan.Columns = slices.DeleteFunc(plan.Columns, func(m fit.Mapping) bool {
		isDate := func(c fit.Column) bool { return c.Name == m.Target && c.Type.Class == fit.Date }
		return m.Into.Class == fit.Instant && slices.ContainsFunc(columns, isDate)
	})
	return replace.CheckAsStored(ctx, d.load, plan, parts)
}

// columnsAsRead returns the stored columns of the target or of a copy of it, typed as a read would after the load.
func (d *sealer) columnsAsRead(ctx context.Context, table string) (read []fit.Column, err error) {
	columns, err := d.columns(ctx, table)
	if err != nil {
		return nil, err
	}
	hasFlag := func(name string) bool { return slices.Contains(storedNames(columns), name) }
	for _, c := range columns {
		for _, changed := range d.Changes {
			if changed.Column == c.Name && changed.Type == c.Type.Name {
				c.comment = withLabel(c.comment, changed.To, changed.Type)
			}
		}
		c.Type = withFarDates(asLabelled(d.parseType(c.Type.Name), c.comment), c.comment, d.model.Own)
		c.Type = withNullFlags(fit.Path{c.Name}, c.Type, hasFlag)
		if c.stored() {
			read = append(read, c.Column)
		}
	}
	return read, nil
}

// replaceWhere gathers the partitions of the base that lose or gain rows, as they are to be.
func (d *sealer) replaceWhere(ctx context.Context, base string, columns []string) error {
	fresh := d.Keyed.Table
	meets, err := d.findReplaced(ctx, base)
	if err != nil {
		return err
	}
	// The server must not use this to skip parts under FINAL, or a row whose newer version it skips would come back.
	d.Keyed.Where = "identity(ifNull(" + meets + ", 0))"
	if arguments := d.target.engineArguments(); d.target.replacing() && len(arguments) >= 2 {
		d.Keyed.Where = "(" + d.Keyed.Where + " AND " + arguments[1] + " = 0)" // Tombstones stay.
	}
	losing, err := d.countLost(ctx, base, meets)
	if err != nil {
		return err
	}
	if err := d.keepRowsBeside(ctx, base, fresh, columns, losing, d.Keyed.Where); err != nil {
		return err
	}
	if err := d.alterTable(ctx, d.table(), []string{d.attachAll(fresh)}); err != nil {
		return err
	}
	return d.noteEmptied(ctx, base, columns, losing)
}

// countLost counts the rows that go, and returns their partitions.
func (d *sealer) countLost(ctx context.Context, base, meets string) (partitions []string, err error) {
	const count = "SELECT toInt64(count()), groupUniqArray(toString(_partition_id)) FROM "
	ctx = d.Keyed.context(ctx)
	err = d.queryRow(ctx, count+d.qualified(base)+" WHERE "+meets, &d.Outcome.Removed, &partitions)
	if err != nil || d.target.plain() || len(partitions) == 0 {
		return partitions, err
	}
	visible := d.visibleRows(base, inPartitions(partitions)) + " WHERE " + d.Keyed.Where
	err = d.queryRow(ctx, count+visible, &d.Outcome.Removed, &partitions)
	return partitions, err
}

// noteEmptied makes the table that loadKeys.Removes asks for, if a partition loses all its rows.
func (d *sealer) noteEmptied(ctx context.Context, base string, columns, losing []string) error {
	filled, err := d.partitionsExcept(ctx, d.table(), nil)
	if err != nil {
		return err
	}
	emptied := slices.DeleteFunc(losing, func(id string) bool { return slices.Contains(filled, id) })
	if len(emptied) == 0 {
		return nil
	}
	d.Keyed.Table = d.stagingName("touched_%s", d.load.Attempt)
	d.Keyed.Removes = true
	if err := d.createStaging(ctx, d.Keyed.Table, d.typeNeeds); err != nil {
		return err
	}
	oneOfEach := fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT 1 BY _partition_id",
		identList(columns), d.qualified(base), inPartitions(emptied))
	if err := d.insertSelectInto(ctx, d.Keyed.Table, columns, oneOfEach); err != nil {
		return err
	}
	return d.alterTable(ctx, d.Keyed.Table, []string{d.attachAll(d.table())})
}

// findReplaced returns the server's condition for the base's rows that meet `where`. A query with it needs the settings
// of Keyed.
func (d *sealer) findReplaced(ctx context.Context, base string) (string, error) {
	columns, err := d.columnsAsRead(ctx, base)
	if err != nil {
		return "", err
	}
	v := testedValues{
		sealer: d, base: base, all: columns,
		values: d.stagingName("values_%s", d.load.Attempt), chosen: d.stagingName("chosen_%s", d.load.Attempt),
	}
	table := replace.Table{SQL: pushdownSource(columns), Distinct: v.read, Note: v.note}
	for _, c := range columns {
		table.Columns = append(table.Columns, contracts.Column{Name: c.Name, Type: c.Type.Holder()})
	}
	found, err := replace.Find(ctx, d.load, table)
	if err != nil || found.ByID == nil {
		return found.Where, err
	}
	k := loadKeys{Columns: v.namesOf(found.ByID)}
	rows := fmt.Sprintf("%s WHERE %s IN (SELECT id FROM %s)",
		d.qualified(v.values), replace.IDColumn, d.qualified(v.chosen))
	hasNulls := "SELECT toBool(countIf(" + formatEach(k.Columns, "%s IS NULL", " OR ") + ")) FROM " + rows
	err = d.queryRow(ctx, hasNulls, &d.Keyed.Nulls)
	return "(" + found.Where + " AND " + k.in(rows) + ")", err
}

// testedValues keeps the distinct values that `where` tests in one staging table, each with an id, and the ids of those
// that meet it in another.
type testedValues struct {
	*sealer
	base           string
	all            []fit.Column
	values, chosen string
}

// namesOf adds the flags that say where the columns' arrays and maps are NULL.
func (v testedValues) namesOf(tested contracts.Schema) []string {
	names := tested.Names()
	for _, c := range v.all {
		isFlagOf := func(column contracts.Column) bool {
			return strings.HasPrefix(c.Name+":", nullFlagName(fit.Path{column.Name})+":")
		}
		if slices.ContainsFunc(tested, isFlagOf) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (v testedValues) read(ctx context.Context, tested contracts.Schema, where string) (files []string, err error) {
	names := v.namesOf(tested)
	var columns []fit.Column
	var definitions string
	for _, c := range v.all {
		if slices.Contains(names, c.Name) {
			definitions += ident(c.Name) + " " + c.Type.Name + ", "
		}
		if slices.Contains(tested.Names(), c.Name) {
			columns = append(columns, c)
		}
	}
	const engine = " ENGINE = MergeTree ORDER BY ()"
	if err := v.create(ctx, v.values, "("+definitions+replace.IDColumn+" String)"+engine); err != nil {
		return nil, err
	}
	if err := v.create(ctx, v.chosen, "(id String)"+engine); err != nil {
		return nil, err
	}
	numbered := fmt.Sprintf("SELECT %[1]s, toString(rowNumberInAllBlocks()) FROM (SELECT DISTINCT %[1]s FROM %s WHERE %s)",
		identList(names), v.qualified(v.base), where)
	if err := v.insertSelectInto(ctx, v.values, append(names, replace.IDColumn), numbered); err != nil {
		return nil, err
	}
	columns = append(columns, fit.Column{Name: replace.IDColumn, Type: v.parseType("String")})
	id := contracts.Column{Name: replace.IDColumn, Type: contracts.Of(contracts.String)}
	read := contracts.Manifest{Schema: append(slices.Clone(tested), id)}
	request := connector.Request{
		Scratch: v.load.Scratch, Timezone: v.load.Timezone,
		Keep: func(_ context.Context, path string) (contracts.Object, error) {
			return contracts.Object{Key: path}, nil
		},
	}
	err = v.readRows(ctx, request, script.Statement{SQL: "SELECT * FROM " + v.qualified(v.values)}, columns, &read)
	for _, chunk := range read.Chunks {
		files = append(files, chunk.Object.Key)
	}
	return files, err
}

func (v testedValues) note(ctx context.Context, ids []string) error {
	return v.insertSelectInto(ctx, v.chosen, []string{"id"}, "SELECT arrayJoin(splitByChar(',', "+
		literal(strings.Join(ids, ","))+"))")
}
