package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// Rows that remove their key would not fit a table like the target, so a chunk's table has only its unmarked rows.
// Seal stages the marked ones apart, with their keys and their latest_by.

// removals are the marked rows of a load.
type removals struct {
	parts []connector.Part // those that have any
	table string           // has one row for each key that a marked row has won; "" if there is none
	// rivals counts the marked rows that took part, and winners those in the table.
	rivals, winners int64
}

// withoutMarkedRows returns the part with only its unmarked rows counted.
func withoutMarkedRows(ctx context.Context, part connector.Part) (connector.Part, error) {
	if part.Rows == 0 {
		return part, nil
	}
	path, err := part.Fetch(ctx)
	if err != nil {
		return part, err
	}
	part.Fetch = func(context.Context) (string, error) { return path, nil }
	marked, err := countMarked(path)
	part.Rows -= marked
	return part, err
}

func countMarked(path string) (marked int64, err error) {
	file, err := parquet.OpenFile(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	at := slices.IndexFunc(file.Columns, func(node *parquet.Node) bool { return node.Name == contracts.MarkColumn })
	if at < 0 {
		return 0, fmt.Errorf("a chunk lacks the column %s", contracts.MarkColumn)
	}
	var values parquet.Values
	for group := range file.Groups {
		if err := file.Read(group, file.Columns[at], &values); err != nil {
			return 0, err
		}
		for _, mark := range values.Numbers[:values.Count] {
			if mark != int64(contracts.Unmarked) {
				marked++
			}
		}
	}
	return marked, nil
}

// forStaging is withoutMarkedRows for a part and for the others that it leads to.
func forStaging(ctx context.Context, load connector.Load, part connector.Part) (connector.Part, error) {
	if load.WithoutChangeColumns().Marked == nil {
		return part, nil
	}
	if other := part.Other; other != nil {
		part.Other = func(ctx context.Context, index int) (connector.Part, bool, error) {
			found, isMade, err := other(ctx, index)
			if err == nil {
				found, err = withoutMarkedRows(ctx, found)
			}
			return found, isMade, err
		}
	}
	return withoutMarkedRows(ctx, part)
}

// setMarkedAside notes the parts that have marked rows, and returns those that have others.
func (d *sealer) setMarkedAside(ctx context.Context, parts []connector.Part) (unmarked []connector.Part, err error) {
	if d.load.Marked == nil {
		return parts, nil
	}
	for _, part := range parts {
		rest, err := withoutMarkedRows(ctx, part)
		if err != nil {
			return nil, err
		}
		if rest.Rows < part.Rows {
			d.removals.parts = append(d.removals.parts, part)
		}
		if rest.Rows > 0 {
			unmarked = append(unmarked, rest)
		}
	}
	return unmarked, nil
}

// stageMarkedRows returns the name of a table with the marked rows, and its definition. A row whose key is NULL where
// the target takes none has nothing to remove, and is left out.
func (d *sealer) stageMarkedRows(ctx context.Context, plan *fit.Plan) (name, definition string, err error) {
	findings, err := d.check(ctx, d.removals.parts, plan)
	if err != nil {
		return "", "", err
	}
	if findings.Err() != nil {
		return "", "", d.model.Explain(d.load, findings.Err())
	}
	marked := plan.MarkedRows()
	marked.Columns = slices.DeleteFunc(marked.Columns, func(m fit.Mapping) bool {
		return m.Target != contracts.MarkColumn && !slices.Contains(d.compared(), m.Target)
	})
	var columns []string
	for _, m := range marked.Columns {
		typeName := m.Into.Name
		switch {
		case m.Target == contracts.MarkColumn:
			typeName = "Int8"
		case m.Into.Nullable:
		case slices.Contains(d.Keyed.Columns, m.Target):
			marked.Where += " AND " + duck.Ident(m.Source) + " IS NOT NULL"
		default:
			typeName = nullable(m.Into)
		}
		columns = append(columns, ident(m.Target)+" "+typeName)
	}
	name = d.stagingName("marked_%s", d.load.Attempt)
	definition = "(" + strings.Join(columns, ", ") + ") ENGINE = MergeTree ORDER BY ()"
	if err := d.create(ctx, name, definition); err != nil {
		return "", "", err
	}
	return name, definition, d.insertConverted(ctx, d.removals.parts, name, marked)
}

// nullable names the type that takes NULL as well, if the server has one.
func nullable(t fit.Type) string {
	name, arguments := syntax.Split(t.Name)
	switch {
	case t.Nested():
		return t.Name
	case name == "LowCardinality":
		return "Nullable(" + arguments[0] + ")"
	default:
		return "Nullable(" + t.Name + ")"
	}
}

// settleRemovals finds the keys that marked rows win, and takes those keys' other rows out of the gathered table.
func (d *sealer) settleRemovals(ctx context.Context, plan *fit.Plan) error {
	marked, definition, err := d.stageMarkedRows(ctx, plan)
	if err != nil {
		return err
	}
	k := d.Keyed
	query := fmt.Sprintf("SELECT toInt64(count()), toBool(countIf(%s)) FROM %s",
		formatEach(k.Columns, "%s IS NULL", " OR "), d.qualified(marked))
	if err := d.queryRow(ctx, query, &d.removals.rivals, &k.Nulls); err != nil {
		return err
	}
	compared := identList(d.compared())
	rivals, order := "count()", ""
	if len(d.latest) > 0 {
		rivals = "uniqExact(" + fit.IsMarked + ")"
		order = " ORDER BY " + d.newestFirst() + " LIMIT 1 BY " + identList(k.Columns)
	}
	best := fmt.Sprintf(`(SELECT %[1]s, max(%[2]s) AS _millrace_highest, %[3]s AS _millrace_rivals
		FROM (SELECT %[1]s, %[2]s FROM %[4]s UNION ALL SELECT %[1]s, 0 FROM %[5]s WHERE %[6]s) GROUP BY %[1]s%[7]s)`,
		compared, contracts.MarkColumn, rivals, d.qualified(marked), d.qualified(k.Table), k.in(d.qualified(marked)), order)
	if err := d.checkDecided(k.context(ctx), best); err != nil {
		return err
	}
	d.removals.table = d.stagingName("removing_%s", d.load.Attempt)
	if err := d.create(ctx, d.removals.table, definition); err != nil {
		return err
	}
	winners := "SELECT " + compared + ", _millrace_highest FROM " + best + " WHERE _millrace_highest > 0"
	if err := d.insertSelectInto(ctx, d.removals.table, append(d.compared(), contracts.MarkColumn), winners); err != nil {
		return err
	}
	if d.removals.winners, err = d.count(ctx, d.removals.table); err != nil {
		return err
	}
	return d.dropKeys(ctx, d.qualified(d.removals.table))
}

// addRemovedRows makes the table of the load's keys one that also has the stored rows which marked rows remove.
func (d *sealer) addRemovedRows(ctx context.Context, base string, columns []string) error {
	if d.removals.winners == 0 {
		return nil
	}
	k := d.Keyed
	removing := d.qualified(d.removals.table)
	isRemoved := k.in(removing)
	if len(d.latest) > 0 {
		outdated := d.storedWinners("(SELECT * FROM "+removing+" WHERE "+fit.MayGiveWay+")", base, columns)
		older, err := d.countKeyed(ctx, outdated)
		if err != nil {
			return err
		}
		d.removals.winners -= older
		isRemoved += " AND NOT " + k.in(outdated)
	}
	if err := d.next(ctx); err != nil {
		return err
	}
	if err := d.fill(ctx, columns, d.visibleRows(base, isRemoved)); err != nil {
		return err
	}
	fresh := k.Table
	k.Table = d.table()
	k.Removes = true
	return d.alterTable(ctx, k.Table, []string{d.attachAll(fresh)})
}
