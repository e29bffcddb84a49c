package connector

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
)

// Lister is a Querier that can list its tables.
type Lister interface {
	Querier
	// ListingQuery is one query about the tables and views that the user can see, without the system's own. Unless
	// allSchemas is set, it may keep to those that a name without a schema finds.
	//
	// Its columns are schema, table, column, number, default and derived. A table has one row without a column, whose
	// number is its size in bytes, and whose last two cells are 1 or 0, as in ListedTable. Each column may have rows too,
	// in any order. Their number is the column's position in the primary key, from 1, or else 0. The next cell
	// is 1 in a row of each column that is Unordered.
	ListingQuery(allSchemas bool) string
}

// ListedTable is a table or a view that a Lister has found.
type ListedTable struct {
	Schema, Name string
	// Default says that its name finds it without the schema.
	Default bool
	// Derived says that it shows the rows of other tables, as a view or a partition does.
	Derived bool
	// Bytes is a rough size, or 0.
	Bytes int64
	// Key is a primary key that the system keeps unique. Columns may be empty if there is none.
	Key, Columns []string
	// Unordered names the columns that cannot be a cursor: all but integers, decimals, dates and timestamps.
	Unordered []string
}

// ListTables returns the tables in the order of their names.
func ListTables(ctx context.Context, lister Lister, allSchemas bool) ([]ListedTable, error) {
	found := listing{}
	if err := lister.Query(ctx, lister.ListingQuery(allSchemas), TextRows(found.add)); err != nil {
		return nil, err
	}
	var tables []ListedTable
	for _, entry := range found {
		for _, position := range slices.Sorted(maps.Keys(entry.key)) {
			entry.Key = append(entry.Key, entry.key[position])
		}
		if entry.Name != "" {
			tables = append(tables, entry.ListedTable)
		}
	}
	slices.SortFunc(tables, func(a, b ListedTable) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return tables, nil
}

// listing gathers the rows of a ListingQuery by schema and table.
type listing map[[2]string]*listingEntry

type listingEntry struct {
	ListedTable
	key map[int64]string
}

func (l listing) add(row []string) {
	name := [2]string{row[0], row[1]}
	if l[name] == nil {
		l[name] = &listingEntry{key: map[int64]string{}}
	}
	entry := l[name]
	number, _ := strconv.ParseInt(row[3], 10, 64) // A view has no size.
	switch column := row[2]; {
	case column == "":
		entry.Schema = row[0]
		entry.Name = row[1]
		entry.Bytes = number
		entry.Default = row[4] == "1"
		entry.Derived = row[5] == "1"
	case number > 0:
		entry.key[number] = column
		fallthrough
	default:
		entry.Columns = append(entry.Columns, column)
		if row[4] == "1" {
			entry.Unordered = append(entry.Unordered, column)
		}
	}
}
