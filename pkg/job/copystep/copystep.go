// Package copystep turns a copy step into a read and a write for each of the tables that its source has now.
package copystep

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Listing is what a copy step has to do.
type Listing struct {
	Tables []Table
	// Warnings are about entries of `except` that match nothing.
	Warnings []string
}

// Table is one table of a copy, or an entry of `tables` that matches none.
type Table struct {
	// Name is the source's, with quotes unless it is plain.
	Name        string
	Read, Write contracts.Step
	// How says for people how it is loaded.
	How string
	// Fault, unless nil, is why it cannot be loaded.
	Fault  error
	listed connector.ListedTable
}

// Bytes is the rough size of the source's table.
func (t Table) Bytes() int64 { return t.listed.Bytes }

// Target is what a copy needs to know of the connection that gets its tables.
type Target struct {
	Folder, Catalog bool
	// IsSource says that it is the database that is copied.
	IsSource bool
}

// List asks the step's source for its tables.
func List(ctx context.Context, connections *registry.Registry, step contracts.Step) (Listing, error) {
	wanted := step.Copy
	lister, err := connections.Lister(wanted.From)
	if err != nil {
		return Listing{}, err
	}
	hasSchema := func(text string) bool { return parsePattern(text).schema != "" }
	listed, err := connector.ListTables(ctx, lister, slices.ContainsFunc(wanted.Tables, hasSchema))
	if err != nil {
		return Listing{}, err
	}
	from, _ := connections.Address(wanted.From) // It has just answered.
	to, err := connections.Address(wanted.To)
	if err != nil {
		return Listing{}, err
	}
	return Expand(step, listed, Target{
		Folder: connections.HoldsFiles(wanted.To), Catalog: connections.InFiles(wanted.To, nil), IsSource: from == to,
	})
}

// Expand picks the step's tables from those that are listed.
func Expand(step contracts.Step, listed []connector.ListedTable, target Target) (listing Listing, err error) {
	c := copier{Copy: *step.Copy, step: step.Name, target: target}
	listed = slices.DeleteFunc(slices.Clone(listed), isOwn)
	chosen := make([]bool, len(listed))
	var unmatched []Table
	for _, text := range c.Tables {
		found := c.find(text, listed)
		for _, at := range found {
			chosen[at] = true
		}
		if len(found) == 0 && !slices.ContainsFunc(unmatched, func(t Table) bool { return t.Name == text }) {
			unmatched = append(unmatched, c.unmatched(text, listed))
		}
	}
	for _, text := range c.Except {
		found := parsePattern(text).find(listed)
		for _, at := range found {
			chosen[at] = false
		}
		if len(found) == 0 {
			listing.Warnings = append(listing.Warnings, fmt.Sprintf("`except` of step %s has %s, which matches no table%s",
				c.step, text, hint(text, listed)))
		}
	}
	for at, table := range listed {
		if chosen[at] {
			listing.Tables = append(listing.Tables, c.table(table))
		}
	}
	refuseCollisions(listing.Tables)
	listing.Tables = append(listing.Tables, unmatched...)
	if len(listing.Tables) > contracts.MaxCopiedTables {
		return Listing{}, fmt.Errorf("a copy loads at most %d tables, and this one matches %d; divide them among jobs",
			contracts.MaxCopiedTables, len(listing.Tables))
	}
	return listing, nil
}

// isOwn reports whether a table is one in which Millrace stages rows or keeps cursors.
func isOwn(table connector.ListedTable) bool {
	const own = "_millrace"
	return strings.HasPrefix(table.Name, own) || strings.HasPrefix(table.Schema, own)
}

type copier struct {
	contracts.Copy
	step   string
	target Target
}

// find returns the tables that an entry of `tables` chooses. A wildcard passes over views and partitions, whose rows
// are in other tables, and over the step's own targets.
func (c copier) find(text string, listed []connector.ListedTable) []int {
	wanted := parsePattern(text)
	return slices.DeleteFunc(wanted.find(listed), func(at int) bool {
		table := listed[at]
		isCopy := c.besideTargets(table) && strings.HasPrefix(table.Name, c.Prefix) && c.Prefix+c.Database != ""
		return hasWildcard(wanted.table) && (table.Derived || isCopy)
	})
}

// besideTargets reports whether a table of the source lies in the schema that gets the copies.
func (c copier) besideTargets(table connector.ListedTable) bool {
	return c.target.IsSource && (c.Database == "" && table.Default || strings.EqualFold(c.Database, table.Schema))
}

func hint(text string, listed []connector.ListedTable) string {
	names := make([]string, len(listed))
	for i, table := range listed {
		names[i] = nameOf(table)
	}
	return suggest.Hint(text, names)
}

func (c copier) unmatched(text string, listed []connector.ListedTable) Table {
	table := c.named(text)
	table.Fault = fmt.Errorf("%s has no table that matches %s and that the user may see%s",
		c.From, text, hint(text, listed))
	return table
}

func (c copier) named(name string) Table {
	read := c.step + "." + name
	return Table{
		Name: name,
		Read: contracts.Step{Name: read, Read: &contracts.Read{Connection: c.From, Table: name}},
		Write: contracts.Step{Name: read + " (write)", Write: &contracts.Write{
			From: read, Connection: c.To, Mode: contracts.Overwrite, Format: c.Format, AllowEmpty: c.AllowEmpty,
			Mirrors: true,
		}},
	}
}

func (c copier) table(listed connector.ListedTable) Table {
	table := c.named(nameOf(listed))
	table.listed = listed
	write := table.Write.Write
	table.Fault = c.place(write, c.Prefix+listed.Name)
	if c.besideTargets(listed) && c.Prefix == "" {
		table.Fault = fmt.Errorf("%s would be copied onto itself; add `database` or `prefix`", table.Name)
	}
	cursor := slices.IndexFunc(listed.Columns, func(column string) bool { return strings.EqualFold(column, c.Cursor) })
	switch {
	case c.Cursor == "":
		table.How = "overwritten"
	case len(listed.Key) == 0:
		table.How = "overwritten, as it has no primary key"
	case cursor < 0:
		table.How = "overwritten, as it has no column " + c.Cursor
	case slices.Contains(listed.Unordered, listed.Columns[cursor]):
		table.How = "overwritten, as its " + c.Cursor + " is no integer, decimal, date or timestamp"
	default:
		table.Read.Read.Incremental = &contracts.Incremental{Cursor: listed.Columns[cursor], Deletes: c.Deletes}
		write.Mode = contracts.Upsert
		write.Key = listed.Key
		table.How = fmt.Sprintf("upserted by %s, with the cursor %s", strings.Join(listed.Key, ", "), c.Cursor)
		if c.Deletes {
			table.How += " and deletes"
		}
	}
	return table
}

var (
	// notInFolder matches what would make a name a path, a partition or a glob, or hide its folder from readers.
	notInFolder  = regexp.MustCompile(`[/\\=*?\[\]{}\pC]|^\.`)
	notInCatalog = regexp.MustCompile(`\W`)
)

// place names a write's target.
func (c copier) place(write *contracts.Write, name string) (err error) {
	switch {
	case c.target.Folder:
		write.Path = path.Join(c.Database, notInFolder.ReplaceAllString(name, "_"))
		_, err = lake.CheckWrite(*write)
	case c.target.Catalog:
		write.Table = spell(c.Database, notInCatalog.ReplaceAllString(name, "_"))
	default:
		write.Table = spell(c.Database, name)
	}
	return err
}

// refuseCollisions fails all the tables that have one target. To load either would replace the rows of the other.
func refuseCollisions(tables []Table) {
	sources := map[string][]string{}
	targetOf := func(table Table) string { return strings.ToLower(table.Write.Target()) }
	for _, table := range tables {
		sources[targetOf(table)] = append(sources[targetOf(table)], table.Name)
	}
	for i, table := range tables {
		if names := sources[targetOf(table)]; len(names) > 1 {
			tables[i].Fault = fmt.Errorf("%s would be loaded into %s; name all but one in `except`, "+
				"and copy those in a step with another `prefix` or `database`",
				strings.Join(names[:min(len(names), 10)], " and "), table.Write.Target())
		}
	}
}

// Only keeps the tables that one of the names or patterns matches. It returns the names that match none.
func (l *Listing) Only(names []string) (unmatched []string) {
	listed := make([]connector.ListedTable, len(l.Tables))
	for i, table := range l.Tables {
		listed[i] = table.listed
	}
	var kept []int
	for _, name := range names {
		found := parsePattern(name).find(listed)
		if len(found) == 0 && parsePattern(name).schema == "" { // The schema may be left out.
			found = pattern{"*", parsePattern(name).table}.find(listed)
		}
		found = slices.DeleteFunc(found, func(at int) bool { return listed[at].Name == "" })
		if len(found) == 0 {
			unmatched = append(unmatched, name)
		}
		kept = append(kept, found...)
	}
	slices.Sort(kept)
	all := l.Tables
	l.Tables = nil
	for _, at := range slices.Compact(kept) {
		l.Tables = append(l.Tables, all[at])
	}
	return unmatched
}
