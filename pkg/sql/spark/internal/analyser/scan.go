package analyser

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Filter is a condition on one input's own columns. The rows that fail it cannot affect the query's result.
type Filter struct {
	SQL     string   `json:"sql"` // names the columns of the input's view
	Columns []string `json:"columns"`
}

// scan is one reading of an input. Its SELECT list is written last, once the columns that matter are known.
type scan struct {
	table   string
	columns []column
	filters []Filter
	// condition holds for each row that can affect the query's result. It is nil unless it was asked for.
	condition *contracts.Condition
	// fileName is the column with the name of each row's file, once a query has asked for what fileNames allows.
	fileNames FileNames
	fileName  *column
	// relay is set, in place of all the above, where the rows are those of a UNION or a CTE.
	relay *relay
}

// origin links a column to the input column that it copies unchanged. A filter on it can be pushed down to the scan.
type origin struct {
	scan *scan
	name string
}

// scanMark encloses the number of a scan in the SQL, until writeScans puts the scan's columns there.
// It is a NUL, which no literal or name in the SQL contains.
const scanMark = "\x00"

func (a *analyser) scan(table string) relation {
	read := &scan{table: table}
	for _, stored := range a.tables[table] {
		column := a.newColumn(stored.Name, stored.Type)
		column.origin = origin{read, stored.Name}
		read.columns = append(read.columns, column)
	}
	list := scanMark + strconv.Itoa(len(a.scans)) + scanMark
	a.scans = append(a.scans, read)
	return relation{
		from: a.nest("SELECT " + list + " FROM " + duck.Ident(table)), columns: read.columns,
		flow: flow{
			reads: []string{table}, splits: []string{table}, grows: []string{table}, allRows: true,
			paths: a.tracing.pathsFrom(read),
		},
	}
}

// withoutOrigins clears the columns' origins. Above an outer join, a window or a LIMIT, no filter may be pushed down,
// since dropping an input row there could change other rows.
func withoutOrigins(columns []column) []column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].origin = origin{}
	}
	return columns
}

// copied writes an item of a SELECT list and remembers it, so that liveColumns does not count a column as used
// merely because it is passed on.
func (a *analyser) copied(sql, id string) string {
	a.copies[id] = sql
	return sql + " AS " + id
}

var mention = regexp.MustCompile(`(AS )?\b(c[0-9]+)\b(?: AS (c[0-9]+)\b)?`)

// liveColumns finds the ids that the SQL uses, directly or through copies. Text in quotes can only add to them.
func (a *analyser) liveColumns(sql string) map[string]bool {
	live := map[string]bool{}
	for _, match := range mention.FindAllStringSubmatch(sql, -1) {
		if defined, id := match[1] != "", match[2]; !defined && a.copies[match[3]] != id {
			for ; id != "" && !live[id]; id = a.copies[id] {
				live[id] = true
			}
		}
	}
	return live
}

// writeScans completes the result's SQL, and says what it needs of each input.
func (a *analyser) writeScans(result *Result) {
	live := a.liveColumns(result.SQL)
	copied := map[string]bool{}
	for _, source := range a.copies {
		copied[source] = true
	}
	pieces := strings.Split(result.SQL, scanMark)
	used := map[[2]string]bool{}
	readings := map[string]int{}
	result.Uses = map[string][]string{}
	result.Filters = map[string][]Filter{}
	result.Conditions = map[string]*contracts.Condition{}
	for i := 1; i < len(pieces); i += 2 {
		number, _ := strconv.Atoi(pieces[i]) // scan wrote it
		read := a.scans[number]
		var list []string
		for j, column := range read.columns {
			switch {
			case live[column.id]:
				list = append(list, duck.Ident(column.origin.name)+" AS "+column.id)
				used[[2]string{read.table, column.origin.name}] = true
			case copied[column.id] || j == 0: // DuckDB is slow to parse, so the others are left out
				list = append(list, "NULL AS "+column.id)
			}
		}
		pieces[i] = strings.Join(list, ", ")
		if readings[read.table] == 0 {
			result.Filters[read.table] = read.filters
			result.Conditions[read.table] = read.condition
		} else {
			result.Filters[read.table] = eitherFilters(result.Filters[read.table], read.filters)
			result.Conditions[read.table] = contracts.AnyOf(result.Conditions[read.table], read.condition)
		}
		readings[read.table]++
		if result.Filters[read.table] == nil {
			delete(result.Filters, read.table)
		}
	}
	result.SQL = strings.Join(pieces, "")
	for table := range readings {
		names := append(a.tables[table].Names(), contracts.FileNameColumn)
		result.Uses[table] = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !used[[2]string{table, name}]
		})
		if len(result.Uses[table]) == 0 {
			result.Uses[table] = names[:1] // a view needs one
		}
	}
}

// namedRelation is a table or an alias, with the inputs behind it.
type namedRelation struct {
	name  string
	reads []string
}

// noteBroadcasts finds the inputs behind the names of a SELECT's hints, among the relations of its FROM.
func (a *analyser) noteBroadcasts(hinted []string, relations []namedRelation) {
	if hinted == nil {
		return
	}
	wanted := map[string]bool{}
	for _, name := range hinted {
		wanted[strings.ToLower(name)] = true
	}
	for _, named := range relations {
		if wanted[strings.ToLower(named.name)] {
			a.broadcast = merged(a.broadcast, named.reads)
		}
	}
}
