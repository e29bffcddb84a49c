package pipeline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// This file draws statements that change rows, and works out what they do by nested loops over rows in memory.

// cell is a small number or null. A truth value is 1, 0 or null.
type cell int

const null cell = -1 << 30

func (c cell) String() string {
	if c == null {
		return "NULL"
	}
	return strconv.Itoa(int(c))
}

func truth(holds bool) cell {
	if holds {
		return 1
	}
	return 0
}

var modelColumns = []string{"id", "part", "v", "w"}

type modelRow [4]cell

func (r modelRow) join(separator string) string {
	return strings.Join([]string{r[0].String(), r[1].String(), r[2].String(), r[3].String()}, separator)
}

// term is an expression over a row of the target and one of the source.
type term struct {
	sql string
	of  func(t, s modelRow) cell
}

var always = term{"true", func(_, _ modelRow) cell { return 1 }}

type modelClause struct {
	condition term
	deletes   bool
	// set has nil for a column that it leaves out.
	set [4]*term
}

func (c modelClause) apply(row, t, s modelRow) modelRow {
	for i, value := range c.set {
		if value != nil {
			row[i] = value.of(t, s)
		}
	}
	return row
}

// model is a table, with the dice for the statements that change it.
type model struct {
	*rand.Rand
	rows []modelRow
}

// drawn is a statement on the table ${t}.
type drawn struct {
	sql string
	// failure is the class of its error, or "".
	failure                    string
	updated, deleted, inserted int
}

func (m *model) cell(below int) cell {
	if m.IntN(10) == 0 {
		return null
	}
	return cell(m.IntN(below))
}

func (m *model) newRows(count int) (rows []modelRow, sql string) {
	var tuples []string
	for _, id := range m.Perm(24)[:count] {
		row := modelRow{cell(id), m.cell(3), m.cell(4), m.cell(4)}
		if m.IntN(12) == 0 {
			row[0] = m.cell(24)
		}
		rows = append(rows, row)
		tuples = append(tuples, "(int("+row.join("), int(")+"))")
	}
	return rows, "SELECT * FROM VALUES " + strings.Join(tuples, ", ") + " AS x (id, part, v, w)"
}

func (m *model) column(side byte, at int) term {
	return term{string(side) + "." + modelColumns[at], func(t, s modelRow) cell {
		if side == 't' {
			return t[at]
		}
		return s[at]
	}}
}

func strict(format string, a, b term, compute func(a, b cell) cell) term {
	return term{fmt.Sprintf(format, a.sql, b.sql), func(t, s modelRow) cell {
		if a.of(t, s) == null || b.of(t, s) == null {
			return null
		}
		return compute(a.of(t, s), b.of(t, s))
	}}
}

func equal(a, b term) term {
	return strict("%s = %s", a, b, func(a, b cell) cell { return truth(a == b) })
}

// connect is AND if the value that decides is 0, and OR if it is 1.
func connect(a, b term, decides cell) term {
	return term{"(" + a.sql + []string{" AND ", " OR "}[decides] + b.sql + ")", func(t, s modelRow) cell {
		if a.of(t, s) == decides || b.of(t, s) == decides {
			return decides
		}
		return min(a.of(t, s), b.of(t, s))
	}}
}

// value draws a number. Sides has the letters of the tables that it may name.
func (m *model) value(sides string) term {
	named := m.column(sides[m.IntN(len(sides))], m.IntN(4))
	switch m.IntN(5) {
	case 0:
		constant := m.cell(4)
		return term{"int(" + constant.String() + ")", func(_, _ modelRow) cell { return constant }}
	case 1:
		return strict("(%s + %s) %% 7", named, m.value(sides), func(a, b cell) cell { return (a + b) % 7 })
	default:
		return named
	}
}

func (m *model) test(sides string) term {
	tested := m.column(sides[m.IntN(len(sides))], m.IntN(4))
	switch m.IntN(9) {
	case 0, 1:
		return connect(m.test(sides), m.test(sides), cell(m.IntN(2)))
	case 2:
		return term{tested.sql + " IS NULL", func(t, s modelRow) cell { return truth(tested.of(t, s) == null) }}
	case 3:
		before := slices.Clone(m.rows)
		return term{"EXISTS (SELECT 1 FROM ${t} e WHERE e.id - 1 = " + tested.sql + ")", func(t, s modelRow) cell {
			return truth(slices.ContainsFunc(before, func(e modelRow) bool { return e[0] != null && e[0]-1 == tested.of(t, s) }))
		}}
	case 4, 5:
		constant := cell(m.IntN(3))
		return equal(tested, term{constant.String(), func(_, _ modelRow) cell { return constant }})
	default:
		return strict("%s > %s", tested, m.value(sides), func(a, b cell) cell { return truth(a > b) })
	}
}

func (m *model) assignments(sides string) (clause modelClause, columns, values, both []string) {
	for _, at := range m.Perm(4)[:1+m.IntN(3)] {
		value := m.value(sides)
		clause.set[at] = &value
		columns = append(columns, modelColumns[at])
		values = append(values, value.sql)
		both = append(both, modelColumns[at]+" = "+value.sql)
	}
	return clause, columns, values, both
}

func (m *model) action(sides string) (modelClause, string) {
	clause, columns, values, both := m.assignments(sides)
	switch choice := m.IntN(4); {
	case choice == 0 && sides != "s":
		return modelClause{deletes: true}, "DELETE"
	case choice <= 1 && sides != "t":
		for at := range clause.set {
			clause.set[at] = new(m.column('s', at))
		}
		return clause, map[string]string{"s": "INSERT *", "ts": "UPDATE SET *"}[sides]
	case sides == "s":
		return clause, "INSERT (" + strings.Join(columns, ", ") + ") VALUES (" + strings.Join(values, ", ") + ")"
	default:
		return clause, "UPDATE SET " + strings.Join(both, ", ")
	}
}

func (m *model) clauses(when, sides string, count int) (clauses []modelClause, sql string) {
	for i := range count {
		clause, action := m.action(sides)
		clause.condition = always
		sql += " WHEN " + when
		if i < count-1 || m.IntN(2) == 0 || sides == "t" && clause.deletes {
			clause.condition = m.test(sides)
			sql += " AND " + clause.condition.sql
		}
		sql += " THEN " + action
		clauses = append(clauses, clause)
	}
	return clauses, sql
}

func firstClause(clauses []modelClause, t, s modelRow) *modelClause {
	for _, clause := range clauses {
		if clause.condition.of(t, s) == 1 {
			return &clause
		}
	}
	return nil
}

// change adds to rows what a clause leaves of a stored row.
func (d *drawn) change(rows []modelRow, clause *modelClause, t, s modelRow) []modelRow {
	switch {
	case clause == nil:
		return append(rows, t)
	case clause.deletes:
		d.deleted++
		return rows
	default:
		d.updated++
		return append(rows, clause.apply(t, t, s))
	}
}

func (m *model) on() term {
	t, s := m.column('t', 0), m.column('s', 0)
	on := equal(t, s)
	if m.IntN(4) == 0 {
		on = term{"t.id <=> s.id", func(t, s modelRow) cell { return truth(t[0] == s[0]) }}
	}
	if m.IntN(2) == 0 {
		on = connect(on, m.test([]string{"t", "s"}[m.IntN(2)]), 0)
	}
	if m.IntN(5) == 0 {
		on = connect(on, equal(m.column('t', 1), m.column('s', 1)), 0)
	}
	return on
}

func (m *model) merge() drawn {
	source, sourceSQL := m.newRows(1 + m.IntN(10))
	if m.IntN(8) == 0 {
		source = slices.DeleteFunc(slices.Clone(m.rows), func(row modelRow) bool { return row[1] != 1 })
		sourceSQL = "SELECT * FROM ${t} WHERE part = 1"
	}
	on := m.on()
	matched, matchedSQL := m.clauses("MATCHED", "ts", m.IntN(3))
	unsourced, unsourcedSQL := m.clauses("NOT MATCHED BY SOURCE", "t", max(0, m.IntN(5)-2))
	inserts, insertsSQL := m.clauses("NOT MATCHED", "s", max(m.IntN(3), 1-len(matched)-len(unsourced)))
	d := drawn{sql: "MERGE INTO ${t} t USING (" + sourceSQL + ") s ON " + on.sql + matchedSQL + insertsSQL + unsourcedSQL}
	takesAny := len(matched) == 0 || len(matched) == 1 && matched[0].deletes && matched[0].condition.sql == always.sql
	var after []modelRow
	for _, t := range m.rows {
		matches := slices.DeleteFunc(slices.Clone(source), func(s modelRow) bool { return on.of(t, s) != 1 })
		switch {
		case len(matches) == 0:
			after = d.change(after, firstClause(unsourced, t, modelRow{}), t, modelRow{})
		case len(matches) == 1 || takesAny:
			after = d.change(after, firstClause(matched, t, matches[0]), t, matches[0])
		default:
			return drawn{sql: d.sql, failure: "MERGE_CARDINALITY_VIOLATION"}
		}
	}
	for _, s := range source {
		clause := firstClause(inserts, modelRow{}, s)
		if clause != nil && !slices.ContainsFunc(m.rows, func(t modelRow) bool { return on.of(t, s) == 1 }) {
			after = append(after, clause.apply(modelRow{null, null, null, null}, modelRow{}, s))
			d.inserted++
		}
	}
	m.rows = after
	return d
}

func (m *model) updateOrDelete() (d drawn) {
	clause, _, _, both := m.assignments("t")
	clause.condition = m.test("t")
	clause.deletes = m.IntN(3) == 0
	d.sql = "UPDATE ${t} t SET " + strings.Join(both, ", ") + " WHERE " + clause.condition.sql
	if clause.deletes {
		d.sql = "DELETE FROM ${t} t WHERE " + clause.condition.sql
	}
	var after []modelRow
	for _, t := range m.rows {
		after = d.change(after, firstClause([]modelClause{clause}, t, modelRow{}), t, modelRow{})
	}
	m.rows = after
	return d
}

func (m *model) replace() drawn {
	rows, sql := m.newRows(12)
	part := cell(m.IntN(3))
	isInside := func(row modelRow) bool { return row[1] == part }
	m.rows = slices.DeleteFunc(m.rows, isInside)
	m.rows = append(m.rows, slices.DeleteFunc(rows, func(row modelRow) bool { return !isInside(row) })...)
	return drawn{sql: fmt.Sprintf("INSERT INTO ${t} REPLACE WHERE part = %d %s WHERE part = %[1]d", part, sql)}
}

// next draws a statement, and changes the rows as it should.
func (m *model) next() drawn {
	switch choice := m.IntN(10); {
	case choice == 0 || len(m.rows) < 4:
		return m.replace()
	case choice < 3:
		return m.updateOrDelete()
	default:
		return m.merge()
	}
}

const selectModel = `SELECT array_join(sort_array(collect_list(
	concat_ws(',', nvl(string(id), 'NULL'), nvl(string(part), 'NULL'), nvl(string(v), 'NULL'), nvl(string(w), 'NULL')))), ' ') FROM ${t}`

// String is what selectModel prints.
func (m *model) String() string {
	var rows []string
	for _, row := range m.rows {
		rows = append(rows, row.join(","))
	}
	slices.Sort(rows)
	return strings.Join(rows, " ")
}

// counts is what the statement prints on a Delta table.
func (d drawn) counts() string {
	switch all := d.updated + d.deleted + d.inserted; d.sql[0] {
	case 'M':
		return fmt.Sprintf("%d\t%d\t%d\t%d\n", all, d.updated, d.deleted, d.inserted)
	case 'I':
		return ""
	default:
		return fmt.Sprintln(all)
	}
}
