package script

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// findVersion is find for a name in a query, which may ask for an earlier version of a table.
func (e *execution) findVersion(name statement.Name, in scope) (_ relation, found bool, _ error) {
	named, found, err := e.find(name, in)
	short, hasSuffix := withoutVersionSuffix(name)
	if !found && err == nil && hasSuffix { // As in Delta, a folder whose own name has an @ comes first.
		name = short
		named, found, err = e.find(name, in)
	}
	if !found || err != nil || name.AsOf == (contracts.AsOf{}) {
		return named, found, err
	}
	if !named.isVersioned() {
		return named, false, noVersions(name)
	}
	if named.table.Unsupported != "" {
		return named, false, unsupportedTable(named.table)
	}
	named, err = e.atVersion(named, name.AsOf)
	return named, err == nil, err
}

func noVersions(name statement.Name) *Problem {
	return invalid("UNSUPPORTED_FEATURE.TIME_TRAVEL", "%s has no versions, since it is no Delta or Iceberg table; "+
		"leave out AS OF", name)
}

// withoutVersionSuffix moves a version from the end of a path, as in delta.`path@v3`, to the name's AsOf.
func withoutVersionSuffix(name statement.Name) (_ statement.Name, found bool) {
	where := name.Parts[len(name.Parts)-1]
	at := strings.LastIndexByte(where, '@')
	asOf, found := spark.VersionSuffix(where[at+1:])
	if !found || at < 1 || !isPath(name) || name.AsOf != (contracts.AsOf{}) {
		return name, false
	}
	return statement.Name{Position: name.Position, Parts: []string{name.Parts[0], where[:at]}, AsOf: asOf}, true
}

// atVersion returns a table as it was, with the columns that it had then.
func (e *execution) atVersion(named relation, asOf contracts.AsOf) (relation, error) {
	now := named.table
	named.key += " as of " + cmp.Or(asOf.VersionAsOf, asOf.TimestampAsOf)
	named.asOf = asOf
	described, asked := e.described[named.key]
	if !asked {
		var err error
		if described, err = e.world.Describe(e.ctx, e.readOf(named), e.settings.region()); err != nil {
			return named, fmt.Errorf("read %s: %w", named, err)
		}
		e.described[named.key] = described
	}
	then := *now
	then.Columns = columnsOf(described.Schema)
	for i, column := range described.Schema {
		at := slices.IndexFunc(now.Columns, func(c contracts.CatalogColumn) bool { return sameColumn(c.Column, column) })
		if at >= 0 {
			then.Columns[i].Declared = now.Columns[at].Declared
		}
	}
	named.table = &then
	return named, nil
}

// asOfClause spells a version for an engine.
func asOfClause(asOf contracts.AsOf) string {
	switch {
	case asOf.VersionAsOf != "":
		return " VERSION AS OF '" + escapeAll.Replace(asOf.VersionAsOf) + "'"
	case asOf.TimestampAsOf != "":
		return " TIMESTAMP AS OF '" + asOf.TimestampAsOf + "'"
	default:
		return ""
	}
}
