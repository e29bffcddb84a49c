package script

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file has what spark.read does with Delta and Iceberg tables, and with the options of any table.

// onlyFormat is the option by which the shim's DeltaTable makes sure of a table's format.
const onlyFormat = "millrace.format"

var (
	// idleReadOptions change no row of a table, which has its columns.
	idleReadOptions = strings.Fields(`header inferSchema mergeSchema
		split-size lookback file-open-cost vectorization-enabled batch-size`)
	// icebergVersionOptions choose a version, as versionAsOf and timestampAsOf do in both formats.
	icebergVersionOptions = strings.Fields(`snapshot-id branch tag as-of-timestamp`)
)

// IsVersioned reports whether a read or a write in a format is of a Delta or an Iceberg table. "" is the default.
func (p *Program) IsVersioned(format string) bool {
	if format == "" {
		format, _ = p.Setting(defaultFormat)
	}
	return versionedFormat(format) != ""
}

// versionedName is the name of the table that load or save is given. Iceberg takes a text with no slash for a name.
func (e *execution) versionedName(format contracts.StorageFormat, where string) (statement.Name, error) {
	if format == contracts.IcebergTable && where != "" && !strings.Contains(where, "/") {
		return dataframe.ParseName(where)
	}
	location, err := absolute(where, e.options.Dir)
	return statement.Name{Parts: []string{string(format), location}}, err
}

// Versioned gives a query the table that a read in such a format names. Unlike files, it is not pinned: each action
// sees the newest version.
func (p Planning) Versioned(read FileRead, then Scope) (spark.Table, error) {
	format := versionedFormat(p.b.formatOrDefault(read.Format))
	options := maps.Clone(read.Options)
	paths := read.Paths
	if where := takeOption(options, "path"); where != "" {
		paths = append(slices.Clip(paths), where)
	}
	switch {
	case len(paths) != 1:
		return spark.Table{}, invalid("", "a read in the format %s takes one table; give its path once", format)
	case read.Columns != nil:
		return spark.Table{}, refuse("schema of a versioned read", "a schema is not supported in a read of the format "+
			"%s, whose table has its own; select and cast the columns", format)
	}
	name, err := p.b.versionedName(format, paths[0])
	if err != nil {
		return spark.Table{}, err
	}
	if err := p.b.checkFormat(name, then.in, format); err != nil {
		return spark.Table{}, err
	}
	return p.WithOptions(options, then)(name)
}

func (e *execution) formatOrDefault(format string) string {
	if format == "" {
		return e.settings.get(defaultFormat)
	}
	return format
}

// WithOptions is Resolver for a read that has options.
func (p Planning) WithOptions(options map[string]string, then Scope) spark.Resolver {
	return func(name statement.Name) (_ spark.Table, err error) {
		for _, key := range slices.Sorted(maps.Keys(options)) {
			if err := p.b.takeReadOption(&name, then.in, key, options[key]); err != nil {
				return spark.Table{}, err
			}
		}
		return p.Resolver(then)(name)
	}
}

func (e *execution) takeReadOption(name *statement.Name, in scope, key, value string) (err error) {
	switch {
	case isAmong(key, idleReadOptions):
		return nil
	case key == onlyFormat:
		return e.checkFormat(*name, in, versionedFormat(value))
	case !isAmong(key, icebergVersionOptions) && !isAmong(key, []string{"versionAsOf", "timestampAsOf"}):
		return refuse("option of a table's read", "the option %.60q is not supported in the read of a table; "+
			"leave it out", key)
	case name.AsOf != contracts.AsOf{}:
		return invalid("INVALID_TIME_TRAVEL_SPEC", "the read asks for a version twice; leave out %s", key)
	case isAmong(key, icebergVersionOptions):
		named, found, _ := e.find(*name, in) // The resolver reports a fault of the name.
		if found && (!named.isVersioned() || named.table.Storage.Format != contracts.IcebergTable) {
			return refuse("option of iceberg", "the option %s is Iceberg's, and %s is no Iceberg table; "+
				"use versionAsOf or timestampAsOf", key, named)
		}
	}
	name.AsOf, err = e.versionBy(strings.ToLower(key), value)
	return err
}

// versionBy reads an option that chooses a version. A time is read as in TIMESTAMP AS OF.
func (e *execution) versionBy(key, value string) (contracts.AsOf, error) {
	moment := "'" + escapeAll.Replace(value) + "'"
	switch _, err := strconv.ParseInt(value, 10, 64); {
	case value == "", err != nil && (key == "snapshot-id" || key == "as-of-timestamp"):
		return contracts.AsOf{}, invalid("", "%.60q is no value for the option %s", value, key)
	case key == "as-of-timestamp":
		moment = "timestamp_millis(" + value + ")"
	case key != "timestampasof":
		return contracts.AsOf{VersionAsOf: value}, nil
	}
	uses, err := e.translator(nil).Tables(statement.SourceAt(e.start, "FROM t TIMESTAMP AS OF "+moment+" SELECT 1"))
	if err != nil {
		return contracts.AsOf{}, err
	}
	return uses[0].Name.AsOf, nil
}

// checkFormat fails if a name is that of anything but a table in a format.
func (e *execution) checkFormat(name statement.Name, in scope, format contracts.StorageFormat) error {
	named, found, err := e.find(name, in)
	switch {
	case isUnplaced(err) && format == contracts.IcebergTable:
		return nil // It may be a metadata table, which the resolver tells.
	case err != nil || !found || named.isVersioned() && named.table.Storage.Format == format:
		return err
	case format == contracts.DeltaTable:
		return invalid("DELTA_MISSING_DELTA_TABLE", "%s is not a Delta table", named)
	default:
		return invalid("TABLE_OR_VIEW_NOT_FOUND", "%s is not a table in the format %s", named, format)
	}
}

// isEnabled reports whether one of an option's names is given as true.
func isEnabled(options map[string]string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		value, _ := sparkfile.Option(options, name)
		return strings.EqualFold(value, "true")
	})
}
