package clickhouse

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// table is a table as one query found it.
type table struct {
	name         string
	uuid         string
	engine       string // "" if the table is missing
	clauses      string // the engine with its arguments, keys and settings
	partitionKey string
	sortingKey   string
	create       string
	comment      string
	rows         int64    // of a MergeTree
	views        []string // the materialized views that an insert feeds
	pauses       []string // the constraints that pause inserts, which create leaves out
}

var (
	// plainEngines keep each row as it came.
	plainEngines = []string{"MergeTree", "Memory", "Log", "TinyLog", "StripeLog"}
	// relayEngines pass rows on.
	relayEngines = []string{"Distributed", "Null"}
)

func (t table) missing() bool    { return t.engine == "" }
func (t table) mergeTree() bool  { return strings.HasSuffix(t.engine, "MergeTree") }
func (t table) replicated() bool { return t.localEngine() != t.engine }
func (t table) plain() bool      { return slices.Contains(plainEngines, t.localEngine()) }
func (t table) replacing() bool  { return t.localEngine() == "ReplacingMergeTree" }
func (t table) stores() bool     { return t.mergeTree() || t.plain() }

// comparable reports whether the rows that were inserted can still be told from older ones after a merge.
func (t table) comparable() bool { return t.plain() || t.replacing() }

// hidesSecrets reports whether the server has blanked part of the clauses, as it does the arguments of disk(…).
func (t table) hidesSecrets() bool { return t.mergeTree() && strings.Contains(t.clauses, "'[HIDDEN]'") }

// splitSettings returns a MergeTree's clauses up to its settings, and each setting as "name = value".
func (t table) splitSettings() (keys string, settings []string) {
	for word, rest := "", t.clauses; rest != ""; {
		word, rest = syntax.Cut(rest)
		if word == "SETTINGS" {
			_, settings = syntax.Split("(" + rest + ")")
			return strings.TrimSuffix(t.clauses, " SETTINGS "+rest), settings
		}
	}
	return t.clauses, nil
}

// setting returns the value that the table's definition gives to one of its settings.
func (t table) setting(name string) (value string, isSet bool) {
	_, settings := t.splitSettings()
	for _, assignment := range slices.Backward(settings) {
		if value, isSet := strings.CutPrefix(assignment, name+" = "); isSet {
			return value, true
		}
	}
	return "", false
}

// engineArguments leaves out a replicated table's place in Keeper.
func (t table) engineArguments() []string {
	call, _ := syntax.Cut(t.clauses)
	_, arguments := syntax.Split(call)
	if t.replicated() && len(arguments) >= 2 {
		return arguments[2:]
	}
	return arguments
}

func (t table) localEngine() string {
	return strings.TrimPrefix(strings.TrimPrefix(t.engine, "Replicated"), "Shared")
}

// definition is equal for tables that differ only in name and comment.
func (t table) definition() string {
	text := t.create
	if at := strings.LastIndex(text, " COMMENT '"); at >= 0 && t.comment != "" {
		text = text[:at]
	}
	if strings.HasPrefix(t.name, stagingPrefix) {
		_, text, _ = strings.Cut(text, t.name)
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
}

// destination is the database of one load, in which its target and its staging tables lie.
type destination struct {
	*Server
	load      connector.Load
	database  string
	exchanges bool // whether the database has EXCHANGE TABLES
	clustered bool // whether it makes each table on several servers, leaving the rows to the table's engine
	target    table

	snapshots int  // how many this call has taken
	inBundle  bool // whether this copy of it stages a bundle

	// What inspectColumns found of the target.
	existing []column
	model    drift.Table
	wide     widePaths
}

// inspect looks at the load's target as it is now.
func (s *Server) inspect(ctx context.Context, load connector.Load) (*destination, error) {
	database, name, err := connector.SplitTable(load.Write.Table)
	if err != nil {
		return nil, err
	}
	if s.settings == nil {
		if s, err = s.connect(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.restoreDefaults(loadSettings); err != nil {
		return nil, err
	}
	at := &destination{Server: s, load: load.WithoutChangeColumns(), target: table{name: name}}
	var engine string
	query := fmt.Sprintf("SELECT any(engine), %[1]s FROM system.databases WHERE name = %[1]s", databaseName(database))
	if err := s.queryRow(ctx, query, &engine, &at.database); err != nil {
		return nil, err
	}
	if engine == "" {
		return nil, fmt.Errorf("ClickHouse has no database %q that %q may see; "+
			"correct the name, or make it with CREATE DATABASE", at.database, s.user)
	}
	at.exchanges = slices.Contains([]string{"Atomic", "Overlay", "Replicated", "Shared"}, engine)
	if !at.exchanges && engine != "Ordinary" {
		return nil, fmt.Errorf("the database %q has the engine %s, in which Millrace cannot stage rows; "+
			"use an Atomic one", at.database, engine)
	}
	at.clustered = engine == "Replicated"
	if err := at.refreshTarget(ctx); err != nil {
		return nil, err
	}
	if !at.target.missing() && !at.target.plain() {
		s.essential = slices.Concat(s.essential, rowOrderSettings)
	}
	return at, nil
}

func databaseName(named string) string {
	if named == "" {
		return "currentDatabase()"
	}
	return literal(named)
}

// canExchange reports whether a new table can take the target's place.
// For a replicated table it would do so on one replica only.
func (s *destination) canExchange() bool {
	return s.exchanges && !strings.HasPrefix(s.target.engine, "Replicated")
}

// clonable reports whether a table made from the target's parts can take its place, and other clients' rows with it.
func (s *destination) clonable() bool { return s.exchanges && s.target.numbersBlocks() }

// table returns a table that should exist.
func (s *destination) table(ctx context.Context, name string) (table, error) {
	found, err := s.tables(ctx, "name = "+literal(name))
	if err != nil {
		return table{}, err
	}
	if len(found) == 0 {
		return table{}, errTableGone(name)
	}
	return found[0], nil
}

func (s *destination) refreshTarget(ctx context.Context) error {
	found, err := s.tables(ctx, "name = "+literal(s.target.name))
	s.target = table{name: s.target.name}
	if len(found) > 0 {
		s.target = found[0]
	}
	return err
}

func (s *destination) qualified(table string) string { return ident(s.database) + "." + ident(table) }

// isTable is the condition for the rows of a system table that are about the named table.
func (s *destination) isTable(table string) string {
	return "database = " + literal(s.database) + " AND table = " + literal(table)
}

// activeParts is a FROM clause for the table's current parts. It ends in a condition, so that AND may follow.
func (s *destination) activeParts(table string) string {
	return "system.parts WHERE active AND " + s.isTable(table)
}

func (s *destination) tables(ctx context.Context, condition string) (found []table, err error) {
	query := "SELECT name, toString(uuid), engine, engine_full, partition_key, sorting_key, create_table_query, " +
		"comment, toInt64(ifNull(total_rows, 0)), " +
		"arraySort(arrayMap((d, t) -> d || '.' || t, dependencies_database, dependencies_table)) " +
		"FROM system.tables WHERE database = " + literal(s.database) + " AND " + condition
	err = s.eachRow(ctx, query, func(rows driver.Rows) error {
		var t table
		err := rows.Scan(&t.name, &t.uuid, &t.engine, &t.clauses, &t.partitionKey, &t.sortingKey,
			&t.create, &t.comment, &t.rows, &t.views)
		t.cutPauses()
		found = append(found, t)
		return err
	})
	return found, err
}

type column struct {
	fit.Column
	kind    string // of its default
	comment string
}

func (c column) stored() bool { return c.kind != "ALIAS" && c.kind != "EPHEMERAL" }

// takesValues reports whether Millrace gives the column its values, and not the table.
func (c column) takesValues() bool { return c.stored() && (!c.Computed || c.isNullFlag()) }

func storedNames(columns []column) (names []string) {
	for _, c := range columns {
		if c.stored() {
			names = append(names, c.Name)
		}
	}
	return names
}

func (s *destination) columns(ctx context.Context, table string) (columns []column, err error) {
	query := "SELECT name, type, default_kind, comment FROM system.columns WHERE " + s.isTable(table) +
		" ORDER BY position"
	err = s.eachRow(ctx, query, func(rows driver.Rows) error {
		var c column
		var typeName string
		err := rows.Scan(&c.Name, &typeName, &c.kind, &c.comment)
		c.Type = asLabelled(s.parseType(typeName), c.comment)
		if c.isDeclared() && c.Type.Pattern == fit.UUIDPattern {
			c.Type.Pattern = lowerCaseUUID
		}
		c.HasDefault = c.kind != ""
		c.Computed = c.kind == "MATERIALIZED" || c.kind == "ALIAS"
		if c.kind == "EPHEMERAL" { // staging would not keep its values
			c.Type = fit.Type{Name: typeName + " " + c.kind}
		}
		columns = append(columns, c)
		return err
	})
	return columns, err
}

// storedColumns lists the columns that a copy of the table's rows names.
func (s *destination) storedColumns(ctx context.Context, table string) (list string, err error) {
	var names []string
	err = s.queryRow(ctx, "SELECT groupArray(name) FROM system.columns WHERE "+s.isTable(table)+
		" AND (default_kind IN ('', 'DEFAULT') OR startsWith(name, "+literal(nullFlagPrefix)+"))", &names)
	return identList(names), err
}

func (s *destination) count(ctx context.Context, table string) (rows int64, err error) {
	err = s.queryRow(ctx, "SELECT toInt64(count()) FROM "+s.qualified(table), &rows)
	return rows, err
}

// checkEngine refuses a target whose engine or keys do not suit the load.
func (s *destination) checkEngine() error {
	switch t := s.target; {
	case s.clustered && !t.replicated() && t.engine != "Distributed":
		return fmt.Errorf("the database %q is Replicated, so the rows of %s would be on one of its servers only; "+
			"create the table yourself, as a ReplicatedMergeTree", s.database, s.load.Write.Table)
	case t.missing() && s.changesRows():
		return connector.RowsChanged(s.load.Write)
	case t.missing():
		return nil
	case s.changesRows():
		return s.checkChangeable()
	case t.engine == "Buffer":
		return fmt.Errorf("%s is a Buffer, which loses its rows if the server stops; "+
			"write to the table behind it", s.load.Write.Table)
	case !t.stores() && !slices.Contains(relayEngines, t.engine):
		return fmt.Errorf("%s is a %s, which Millrace does not write; "+
			"name a table of the MergeTree family", s.load.Write.Table, t.engine)
	case s.load.Write.Mode == contracts.Overwrite && !t.mergeTree() && (!t.stores() || !s.exchanges):
		return fmt.Errorf("%s is a %s table, which cannot be replaced in one step; "+
			"append to it, or overwrite a MergeTree table", s.load.Write.Table, t.engine)
	}
	if err := s.checkKeyed(); err != nil {
		return err
	}
	return connector.CheckPartitions(s.load.Write, keyTerms(s.target.partitionKey))
}

// newTable is the definition of a missing target.
func (s *destination) newTable(n typeNeeds) (string, error) {
	columns := make([]string, len(s.load.Schema))
	for i, column := range s.load.Schema {
		typeName, err := n.Wide.typeName(fit.Path{column.Name}, column.Type)
		if err != nil {
			return "", err
		}
		typeName, narrowed := s.asDeclared(column, typeName, n)
		if slices.Contains(n.Repeating, column.Name) {
			typeName = "LowCardinality(" + typeName + ")"
		}
		comment := ""
		if i == 0 {
			comment = connector.CreatedComment
		}
		if narrowed {
			comment = strings.TrimLeft(comment+" "+declaredLabel, " ")
		}
		columns[i] = ident(column.Name) + " " + typeName + commentClause(withLabel(comment, column.Type, typeName))
	}
	for _, flag := range n.Flags {
		columns = append(columns, ident(flag.Name)+" "+flag.definition())
	}
	definition := "(" + strings.Join(columns, ", ") + ") ENGINE = MergeTree"
	order := s.load.Write.OrderBy
	if len(order) == 0 {
		order = s.load.Write.Key
	}
	if len(s.load.Write.PartitionBy) > 0 {
		key, err := s.newPartitionKey()
		if err != nil {
			return "", err
		}
		definition += " PARTITION BY " + key
	}
	return definition + " ORDER BY " + s.key(order) + " SETTINGS allow_nullable_key = 1", nil
}

// key spells the columns as the rows do, since a job need not match their case.
func (s *destination) key(columns []string) string {
	names := slices.Clone(columns)
	for i, name := range names {
		if at := s.load.Schema.Index(name); at >= 0 {
			names[i] = s.load.Schema[at].Name
		}
	}
	switch len(names) {
	case 0:
		return "tuple()"
	case 1:
		return ident(names[0])
	default:
		return "(" + identList(names) + ")"
	}
}
