package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// tableQuery takes a table's quoted name and its schema, if one is named. It has one row, also for a missing table.
const tableQuery = `SELECT place, relkind::text, pg_catalog.obj_description(c.oid, 'pg_class'),
	EXISTS (SELECT FROM pg_catalog.pg_namespace WHERE nspname = place),
	pg_catalog.to_regclass(quote_ident(place) || '.` + sqlsink.StateTable + `') IS NOT NULL,
	pg_catalog.row_security_active(c.oid),
	EXISTS (SELECT FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_class'::regclass AND refobjid = c.oid
		AND classid = 'pg_catalog.pg_rewrite'::regclass),
	relhastriggers, relhasrules, relhassubclass, c.oid
FROM (SELECT) AS one LEFT JOIN pg_catalog.pg_class c ON c.oid = pg_catalog.to_regclass($1),
	coalesce((SELECT nspname::text FROM pg_catalog.pg_namespace n WHERE n.oid = relnamespace),
		nullif($2, ''), current_schema()) AS place`

// columnsQuery gives a table's sqlsink.Columns as JSON. It follows each type down through domains and arrays.
// Money gets a numeric as its base, since its own text depends on the server's locale.
const columnsQuery = `WITH RECURSIVE chain(number, type, modifier, brackets, required, defaulted, depth) AS (
	SELECT attnum, atttypid, atttypmod, '', attnotnull, atthasdef OR attidentity <> '', 0
	FROM pg_catalog.pg_attribute WHERE attrelid = $1::oid AND attnum > 0 AND NOT attisdropped
	UNION ALL
	SELECT number, CASE WHEN typtype = 'd' THEN typbasetype ELSE typelem END, greatest(typtypmod, modifier),
		CASE WHEN typtype = 'd' THEN brackets ELSE '[]' END, required OR brackets = '' AND typnotnull,
		defaulted OR brackets = '' AND typdefault IS NOT NULL, depth + 1
	FROM chain, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = type OFFSET 0) AS t
	WHERE typtype = 'd' OR typcategory = 'A' AND brackets = '' AND typname NOT IN ('int2vector', 'oidvector'))
SELECT DISTINCT ON (number) json_build_object('name', attname, 'type', format_type(atttypid, atttypmod),
	'base', CASE WHEN type = 'pg_catalog.money'::regtype THEN 'numeric(21,' || scale(1::money::numeric) || ')'
		ELSE format_type(type, modifier) END || brackets,
	'collation', (SELECT collnamespace::regnamespace || '.' || quote_ident(collname) FROM pg_catalog.pg_collation c
		WHERE c.oid = attcollation AND collname <> 'default'),
	'labels', (SELECT json_agg(enumlabel ORDER BY enumsortorder) FROM pg_catalog.pg_enum WHERE enumtypid = type),
	'comment', pg_catalog.col_description(attrelid, attnum), 'nullable', NOT required, 'has_default', defaulted,
	'generated', attgenerated <> '', 'insert_only', attidentity = 'a')::text, type = 'pg_catalog.money'::regtype
FROM chain JOIN pg_catalog.pg_attribute ON attrelid = $1::oid AND attnum = number ORDER BY number, depth DESC`

// withFamily starts a query about the table $1 and those that inherit from it, as its partitions do.
const withFamily = `WITH RECURSIVE family(member) AS (
	SELECT $1::oid UNION SELECT inhrelid FROM family JOIN pg_catalog.pg_inherits ON inhparent = member)
`

// referrersQuery gives a table's sqlsink.Referrers as JSON. It leaves out the copies that partitions of a referring
// table have, and takes in foreign keys that point at a child or a parent of this table.
const referrersQuery = withFamily + `SELECT json_build_object('constraint', conname, 'schema', nspname,
	'table', relname,
	'columns', (SELECT json_agg(attname ORDER BY array_position(conkey, attnum)) FROM pg_catalog.pg_attribute
		WHERE attrelid = conrelid AND attnum = ANY (conkey)),
	'key', (SELECT json_agg(attname ORDER BY array_position(confkey, attnum)) FROM pg_catalog.pg_attribute
		WHERE attrelid = confrelid AND attnum = ANY (confkey)),
	'cascades', confdeltype IN ('c', 'n', 'd'), 'follows', confupdtype IN ('c', 'n', 'd'))::text
FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = conrelid
	JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE contype = 'f' AND conparentid = 0 AND confrelid IN (SELECT member FROM family
	UNION SELECT relid FROM pg_catalog.pg_partition_ancestors($1::oid)) ORDER BY k.oid`

// The columns of tableQuery.
const (
	schemaAt = iota
	kindAt
	commentAt
	hasSchemaAt
	hasStateAt
	rowSecurityAt
	hasViewsAt
	hasTriggersAt
	hasRulesAt
	hasChildrenAt
	oidAt
)

var otherKinds = map[string]string{
	"v": "a view; write to the table behind it",
	"m": "a materialized view; write to the table behind it, and refresh it in an exec step",
	"f": "a foreign table, which does not share the load's transaction; connect to the server that holds it",
}

func (w *writer) Describe(ctx context.Context, schema, name string) (table sqlsink.Table, err error) {
	const shorten = "choose a shorter one"
	if err := cmp.Or(checkName("schema", schema, shorten), checkName("table", name, shorten)); err != nil {
		return table, err
	}
	quoted := syntax.Name(name)
	if schema != "" {
		quoted = syntax.Name(schema, name)
	}
	rows, err := w.texts(ctx, tableQuery, quoted, schema)
	if err != nil {
		return table, err
	}
	row := rows[0]
	table = sqlsink.Table{
		Schema: row[schemaAt], Name: name, Comment: row[commentAt], Rigid: row[hasViewsAt] == "true",
		HasSchema: row[hasSchemaAt] == "true", HasState: row[hasStateAt] == "true",
		InsertOnly: row[rowSecurityAt] == "true",
	}
	switch kind := row[kindAt]; {
	case table.Schema == "":
		return table, fmt.Errorf("the user's search_path has no schema that it may use; write SCHEMA.%s", name)
	case kind == "":
		return table, nil
	case kind != "r" && kind != "p":
		return table, fmt.Errorf("%s is %s", name, cmp.Or(otherKinds[kind], "no table; choose another name"))
	}
	if err := w.describeColumns(ctx, row[oidAt], &table); err != nil {
		return table, err
	}
	if table.MaySkip, err = w.maySkip(ctx, row); err != nil {
		return table, err
	}
	// Triggers enforce each foreign key.
	if row[hasTriggersAt] == "true" || row[hasChildrenAt] == "true" || row[kindAt] == "p" {
		table.Referrers, err = w.referrers(ctx, row[oidAt])
	}
	return table, err
}

func (w *writer) describeColumns(ctx context.Context, oid string, table *sqlsink.Table) error {
	rows, err := w.texts(ctx, columnsQuery, oid)
	if err == nil && len(rows) == 0 {
		return fmt.Errorf("%s has no columns; drop it, and Millrace will create it", table.Name)
	}
	for _, row := range rows {
		var column sqlsink.Column
		if err := json.Unmarshal([]byte(row[0]), &column); err != nil {
			return err
		}
		column.Fixed = dialect{}.isFixed(column)
		isMoney := row[1] == "true"
		table.InsertOnly = table.InsertOnly || isMoney
		table.Columns = append(table.Columns, column)
	}
	return err
}

func (w *writer) referrers(ctx context.Context, oid string) (referrers []sqlsink.Referrer, _ error) {
	rows, err := w.texts(ctx, referrersQuery, oid)
	for _, row := range rows {
		var referrer sqlsink.Referrer
		if err := json.Unmarshal([]byte(row[0]), &referrer); err != nil {
			return nil, err
		}
		referrers = append(referrers, referrer)
	}
	return referrers, err
}

// grant is a privilege on a table, a schema or the database, whose name is quoted.
type grant struct{ privilege, kind, name string }

// neededGrants leaves out what only some loads of a mode need, such as owning the table to add a column.
func neededGrants(load connector.Load, target sqlsink.Table, database string) (grants []grant) {
	onTable := func(table sqlsink.Table, privileges ...string) {
		for _, privilege := range privileges {
			grants = append(grants, grant{privilege, "TABLE", nameOf(table)})
		}
	}
	switch {
	case !target.HasSchema:
		return []grant{{"CREATE", "DATABASE", database}}
	case target.Missing() || !target.HasState:
		grants = append(grants, grant{"CREATE", "SCHEMA", syntax.Name(target.Schema)})
	}
	if target.HasState {
		onTable(sqlsink.Table{Schema: target.Schema, Name: sqlsink.StateTable}, "SELECT", "INSERT", "DELETE")
	}
	if target.Missing() {
		return grants
	}
	onTable(target, tablePrivileges[load.Write.Mode]...)
	if load.Write.Mode == contracts.Overwrite && (target.MaySkip || len(target.Referrers) > 0) {
		onTable(target, "SELECT")
	}
	if slices.Contains(worksWithTemporary, load.Write.Mode) {
		grants = append(grants, grant{"TEMPORARY", "DATABASE", database})
	}
	return grants
}

var (
	tablePrivileges = map[contracts.WriteMode][]string{
		contracts.Append:              {"INSERT"},
		contracts.Overwrite:           {"INSERT", "DELETE"},
		contracts.OverwritePartitions: {"SELECT", "INSERT", "DELETE"},
		contracts.ReplaceWhere:        {"SELECT", "INSERT", "DELETE"},
		contracts.Upsert:              {"SELECT", "INSERT", "UPDATE"},
	}
	worksWithTemporary = []contracts.WriteMode{contracts.OverwritePartitions, contracts.Upsert, contracts.ChangeRows}
)

func (w *writer) CheckAccess(ctx context.Context, load connector.Load, target sqlsink.Table) error {
	database := syntax.Name(cmp.Or(w.config.Database, w.config.User))
	grants := neededGrants(load, target, database)
	tests := []string{"quote_ident(current_user)"}
	for _, g := range grants {
		object := map[string]string{
			"TABLE": literal(g.name), "SCHEMA": literal(target.Schema), "DATABASE": "current_database()",
		}[g.kind]
		tests = append(tests, fmt.Sprintf("has_%s_privilege(%s, '%s')", g.kind, object, g.privilege))
	}
	answer, err := w.texts(ctx, "SELECT "+strings.Join(tests, ", "))
	if err != nil {
		return err
	}
	user := answer[0][0]
	var statements []string
	for i, g := range grants {
		if answer[0][i+1] != "true" {
			statements = append(statements, fmt.Sprintf("GRANT %s ON %s %s TO %s;", g.privilege, g.kind, g.name, user))
		}
	}
	sequences, err := w.deniedSequences(ctx, load, target)
	if err != nil {
		return err
	}
	for _, sequence := range sequences {
		statements = append(statements, fmt.Sprintf("GRANT USAGE ON SEQUENCE %s TO %s;", sequence, user))
	}
	if len(statements) == 0 {
		return nil
	}
	message := "the user lacks privileges that this write needs; have them granted: " + strings.Join(statements, " ")
	if !target.Missing() && !target.HasState && strings.HasPrefix(statements[0], "GRANT CREATE") {
		message += " CREATE is only for the table in which Millrace records its loads. In its place, someone may run " +
			createState(target.Schema) + ", and grant SELECT, INSERT and DELETE on that"
	}
	return errors.New(message)
}
