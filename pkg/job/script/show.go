package script

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// matcher tests names against the pattern after LIKE: regular expressions between bars, in which * stands for any text.
func matcher(pattern *string) func(name string) bool {
	if pattern == nil {
		return func(string) bool { return true }
	}
	var choices []*regexp.Regexp
	for choice := range strings.SplitSeq(strings.TrimSpace(*pattern), "|") {
		// To Spark, a choice that is no regular expression matches nothing.
		if compiled, err := regexp.Compile("^(?i:" + strings.ReplaceAll(choice, "*", ".*") + ")$"); err == nil {
			choices = append(choices, compiled)
		}
	}
	return func(name string) bool {
		return slices.ContainsFunc(choices, func(choice *regexp.Regexp) bool { return choice.MatchString(name) })
	}
}

func (e *execution) show(show *statement.Show) (answer, error) {
	matches := matcher(show.Pattern)
	if connection, database, isForeign := e.foreignListing(show); isForeign {
		return e.showForeign(connection, database, matches)
	}
	names := []string{sparkCatalog}
	found := newAnswer("catalog")
	switch show.Listing {
	case statement.Catalogs:
	case statement.Databases:
		current, _ := e.current()
		in, err := e.namedCatalog(cmp.Or(show.In.String(), current))
		if err != nil {
			return found, err
		}
		if names, err = in.databases(); err != nil {
			return found, err
		}
		found = newAnswer("namespace")
	default:
		return e.showTables(show, matches)
	}
	for _, name := range names {
		if matches(name) {
			found = found.with(name)
		}
	}
	return found, nil
}

func (e *execution) showTables(show *statement.Show, matches func(string) bool) (answer, error) {
	found := listing("tableName")
	if show.Listing == statement.Views {
		found = listing("viewName")
	}
	in, database, err := e.databaseName(show.In)
	if err != nil {
		return found, err
	}
	global := strings.EqualFold(database, globalDatabase)
	var entries []catalog.Entry
	if !global {
		if entries, err = in.entries(database); err != nil {
			return found, err
		}
	}
	for _, entry := range entries {
		if matches(entry.Name) && (show.Listing == statement.Tables || entry.Kind == contracts.ViewTable) {
			found = found.withName(entry.Database, entry.Name, false)
		}
	}
	views := slices.SortedFunc(maps.Values(e.state.Views), func(a, b *temporaryView) int {
		return strings.Compare(a.Name, b.Name)
	})
	for _, view := range views {
		if global && view.Global && matches(view.Name) {
			found = found.withName(globalDatabase, view.Name, true)
		}
	}
	for _, view := range views {
		if !view.Global && matches(view.Name) {
			found = found.withName("", view.Name, true)
		}
	}
	return found, nil
}

func (e *execution) showColumns(show *statement.ShowColumns) (answer, error) {
	found := newAnswer("col_name")
	name := show.Table
	if show.In.Parts != nil {
		last := len(name.Parts) - 1
		if last == 0 {
			name.Parts = slices.Concat(show.In.Parts, name.Parts)
		} else if !strings.EqualFold(name.Parts[last-1], show.In.Parts[len(show.In.Parts)-1]) {
			return found, invalid("SHOW_COLUMNS_WITH_CONFLICT_NAMESPACE", "%s is not in %s", name, show.In)
		}
	}
	named, err := e.relation(name)
	if err != nil {
		return found, err
	}
	columns, err := e.currentColumns(named)
	for _, column := range columns {
		found = found.with(column.Name)
	}
	return found, err
}

func (e *execution) showPartitions(show *statement.ShowPartitions) (answer, error) {
	found := newAnswer("partition")
	table, err := e.table(show.Table, "SHOW PARTITIONS")
	if err != nil {
		return found, err
	}
	if table.Versioned() {
		return e.showVersionedPartitions(table, show.Partition)
	}
	if len(table.PartitionBy) == 0 {
		return found, notPartitioned("INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY", table)
	}
	spec, err := e.partitionSpec(show.Partition, table.Columns, table.PartitionBy)
	if err != nil {
		return found, err
	}
	partitions, err := e.matchingValues(table, spec)
	for _, values := range partitions {
		found = found.with(catalog.PartitionFolder(table.PartitionBy, values))
	}
	return found, err
}

// shownProperties are a table's properties, with the time that a metastore adds to those in Hive's form.
func shownProperties(table *contracts.CatalogTable) map[string]string {
	shown := map[string]string{}
	if table.Hive || table.View != nil {
		shown["transient_lastDdlTime"] = strconv.FormatInt(table.Created.Unix(), 10)
	}
	for key, value := range table.Properties {
		shown[key] = redacted(key, value)
	}
	return shown
}

// shownOptions are a table's options, with the one that a metastore adds.
func shownOptions(table *contracts.CatalogTable) map[string]string {
	shown := map[string]string{}
	if table.Hive {
		shown["serialization.format"] = "1"
	}
	for key, value := range table.Storage.Options {
		shown[key] = redacted(key, value)
	}
	delete(shown, contracts.SerDeOption)
	return shown
}

func (e *execution) showProperties(show *statement.ShowProperties) (answer, error) {
	found := newAnswer("key", "value")
	named, err := e.relation(show.Table)
	if err != nil || named.table == nil {
		return found, err
	}
	properties := shownProperties(named.table)
	for key, value := range shownOptions(named.table) {
		properties["option."+key] = value
	}
	if show.Key == nil {
		for _, key := range slices.Sorted(maps.Keys(properties)) {
			found = found.with(key, properties[key])
		}
		return found, nil
	}
	value, has := properties[*show.Key]
	if !has {
		value = "Table " + e.spelled(show.Table, named.table) + " does not have property: " + *show.Key
	}
	return found.with(*show.Key, value), nil
}

// spelled is a table's whole name as Spark shows it: in the case in which it was written, unless it is a view.
func (e *execution) spelled(name statement.Name, table *contracts.CatalogTable) string {
	if table.Name == "" {
		return table.String()
	}
	parts := e.scope().whole(name)
	if table.View != nil {
		parts = []string{sparkCatalog, table.Database, table.Name}
	}
	if isCatalog(parts[0]) {
		parts[0] = sparkCatalog
	}
	return statement.Name{Parts: parts}.String()
}
