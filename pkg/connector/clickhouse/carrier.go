package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// The server cannot read some types from Parquet. Chunks with those go into a carrier table first, from which an
// INSERT SELECT converts them. JSON and IPv6 travel as text. A Nullable tuple is sent with an extra first field, which
// says whether it is present.

func needsCarrier(t fit.Type) bool {
	return hasNullTuple(t) || isJSON(t) || t.Pattern == ipv6Pattern ||
		t.Key != nil && needsCarrier(*t.Key) || t.Elem != nil && needsCarrier(*t.Elem) ||
		slices.ContainsFunc(t.Fields, func(field fit.Column) bool { return needsCarrier(field.Type) })
}

func hasNullTuple(t fit.Type) bool {
	if t.Class == fit.Struct {
		return t.Nullable ||
			slices.ContainsFunc(t.Fields, func(field fit.Column) bool { return hasNullTuple(field.Type) })
	}
	return t.Elem != nil && hasNullTuple(*t.Elem)
}

// addPresenceFlags returns DuckDB SQL for a value with the extra fields, and its type.
func addPresenceFlags(sql string, from contracts.Type, to fit.Type, depth int) (string, contracts.Type) {
	if !hasNullTuple(to) {
		return sql, from
	}
	if to.Class == fit.Struct {
		packed := []string{"present := " + sql + " IS NOT NULL"}
		fields := contracts.Schema{{Name: "present", Type: contracts.Of(contracts.Boolean)}}
		for i, field := range from.Fields {
			extracted := fmt.Sprintf("struct_extract(%s, %s)", sql, duck.Literal(field.Name))
			value, t := addPresenceFlags(extracted, field.Type, to.Fields[i].Type, depth)
			packed = append(packed, fmt.Sprintf("f%d := %s", i, value))
			fields = append(fields, contracts.Column{Name: fmt.Sprint("f", i), Type: t})
		}
		return "struct_pack(" + strings.Join(packed, ", ") + ")", contracts.StructOf(fields...)
	}
	item := fmt.Sprint("_millrace_flagged", depth)
	value, t := addPresenceFlags(item, *from.Elem, *to.Elem, depth+1)
	if to.Class == fit.Map {
		flagged := fmt.Sprintf("map(map_keys(%[1]s), list_transform(map_values(%[1]s), lambda %s: %s))", sql, item, value)
		return flagged, contracts.MapOf(*from.Key, t)
	}
	return fmt.Sprintf("list_transform(%s, lambda %s: %s)", sql, item, value), contracts.ArrayOf(t)
}

// restoreNullTuples is the ClickHouse SQL that undoes addPresenceFlags.
func restoreNullTuples(sql string, to fit.Type, depth int) string {
	if !hasNullTuple(to) {
		return sql
	}
	if to.Class == fit.Struct {
		fields := make([]string, len(to.Fields))
		for i, field := range to.Fields {
			fields[i] = restoreNullTuples(fmt.Sprintf("tupleElement(%s, %d)", sql, i+2), field.Type, depth)
		}
		tuple := "tuple(" + strings.Join(fields, ", ") + ")"
		if !to.Nullable {
			return tuple
		}
		return "if(assumeNotNull(tupleElement(" + sql + ", 1)), " + tuple + ", NULL)"
	}
	item := fmt.Sprint("item", depth)
	value := restoreNullTuples(item, *to.Elem, depth+1)
	if to.Class == fit.Map {
		return fmt.Sprintf("mapFromArrays(mapKeys(%[1]s), arrayMap(%s -> %s, mapValues(%[1]s)))", sql, item, value)
	}
	return fmt.Sprintf("arrayMap(%s -> %s, %s)", item, value, sql)
}

func (c chunk) insertThroughCarrier(ctx context.Context, plan *fit.Plan) error {
	flagged := fit.Plan{Where: plan.Where}
	var schema contracts.Schema
	var restored []string
	for i, column := range plan.Columns {
		name := fmt.Sprint("c", i)
		sql, t := addPresenceFlags(column.SQL, column.Type, column.Into, 0)
		flagged.Columns = append(flagged.Columns, fit.Mapping{Target: name, SQL: sql})
		schema = append(schema, contracts.Column{Name: name, Type: t})
		restored = append(restored, restoreNullTuples(name, column.Into, 0))
	}
	definitions, err := widePaths(nil).definitions(nil, schema)
	if err != nil {
		return err
	}
	carrier := c
	carrier.table += "_flagged"
	create := fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = Memory",
		c.qualified(carrier.table), strings.Join(definitions, ", "))
	if err := c.exec(ctx, create); err != nil {
		return err
	}
	if err := carrier.insert(ctx, &flagged); err != nil {
		return err
	}
	for i, column := range plan.Columns {
		if err := c.checkJSON(ctx, carrier.table, restored[i], fit.Path{column.Source}, column.Into); err != nil {
			return err
		}
	}
	settings := c.typeSettings(stageSettings)
	maps.Copy(settings, jsonSettings)
	maps.Copy(settings, ch.Settings{"max_threads": 1, "insert_null_as_default": 0})
	restore := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s",
		c.qualified(c.table), identList(plan.Targets()), strings.Join(restored, ", "), c.qualified(carrier.table))
	err = c.run(ctx, statement{settings: settings, sql: restore})
	if err != nil {
		return err
	}
	return c.drop(ctx, carrier.table)
}
