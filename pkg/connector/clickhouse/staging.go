package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/pkg/connector"
)

const (
	stagingPrefix = "_millrace_"

	// noMergeSettings keeps a staging table's count exact: nothing is merged, expired or taken for a repeat.
	// Parts that cannot merge are no reason to hold back an insert.
	noMergeSettings = "max_bytes_to_merge_at_max_space_in_pool = 0, max_number_of_merges_with_ttl_in_pool = 0, " +
		"non_replicated_deduplication_window = 0, " +
		"parts_to_delay_insert = 10000000, parts_to_throw_insert = 10000000, max_parts_in_total = 10000000"
)

// typeSettings adds to the settings those that admit the types a target can have, and keep each column one column.
func (t capabilities) typeSettings(settings ch.Settings) ch.Settings {
	all := ch.Settings{
		"flatten_nested": 0, "allow_suspicious_low_cardinality_types": 1, "allow_suspicious_fixed_string_types": 1,
	}
	if t.nullTuples {
		all[nullTupleSetting] = 1
	}
	maps.Copy(all, settings)
	return all
}

// stagingNotes are what checking found in the rows of a staging table. They are kept as its comment.
type stagingNotes struct {
	typeNeeds
	Emptied int64 `json:"emptied,omitempty"`
}

func (n stagingNotes) literal() (string, error) {
	text, err := json.Marshal(n)
	return literal(string(text)), err
}

// stagingName names a staging table of this load.
func (s *destination) stagingName(format string, arguments ...any) string {
	return stagingPrefix + s.load.ID + "__" + fmt.Sprintf(format, arguments...)
}

// stagingTables lists the load's staging tables whose names go on with start.
func (s *destination) stagingTables(ctx context.Context, start string) ([]table, error) {
	return s.tables(ctx, "startsWith(name, "+literal(s.stagingName("%s", start))+")")
}

// createStaging makes a local table whose parts the target can take as they are.
func (s *destination) createStaging(ctx context.Context, name string, n stagingNotes) error {
	definition, err := s.stagingDefinition(n.typeNeeds)
	if err != nil {
		return err
	}
	comment, err := n.literal()
	if err != nil {
		return err
	}
	create := "CREATE TABLE " + s.qualified(name) + " " + definition + " COMMENT " + comment
	return s.run(ctx, statement{sql: create, settings: s.typeSettings(nil)})
}

func (s *destination) stagingDefinition(n typeNeeds) (string, error) {
	if s.target.missing() {
		definition, err := s.newTable(n.Wide)
		return definition + ", " + noMergeSettings, err
	}
	changes, err := s.changes(n)
	if err != nil {
		return "", err
	}
	columns, err := s.columnsLikeTarget(changes)
	return columns + " ENGINE = " + s.target.stagingClauses(), err
}

func (t table) stagingClauses() string {
	if !t.mergeTree() {
		return "MergeTree ORDER BY () SETTINGS " + noMergeSettings
	}
	call, keys := syntax.Cut(t.clauses)
	_, arguments := syntax.Split(call)
	if t.replicated() && len(arguments) >= 2 {
		arguments = arguments[2:] // its place in Keeper, which a copy must not share
	}
	// The server ends every MergeTree's clauses with SETTINGS, and the last value of a setting counts.
	return t.localEngine() + "(" + strings.Join(arguments, ", ") + ") " + keys + ", " + noMergeSettings
}

func (s *destination) drop(ctx context.Context, name string) error {
	// After an overwrite this is the old table, which may be larger than the server lets a DROP remove by default.
	anySize := ch.Settings{"max_table_size_to_drop": 0}
	return s.run(ctx, statement{sql: "DROP TABLE IF EXISTS " + s.qualified(name), settings: anySize})
}

func (s *destination) alterTable(ctx context.Context, name string, commands []string) error {
	return inAlters(s.qualified(name), commands, func(sql string, settings ch.Settings) error {
		return s.run(ctx, statement{sql: sql, settings: settings})
	})
}

// dropAll drops the staging tables whose names go on with start, except the one whose UUID is spared.
func (s *destination) dropAll(ctx context.Context, start, spared string) error {
	tables, err := s.stagingTables(ctx, start)
	for _, t := range tables {
		if err == nil && t.uuid != spared {
			err = s.drop(ctx, t.name)
		}
	}
	return err
}

// Discard drops every staging table of the load.
func (s *Server) Discard(ctx context.Context, load connector.Load) error {
	at, err := s.inspect(ctx, load)
	if err == nil {
		err = at.dropAll(ctx, "", "")
	}
	if err != nil {
		return fmt.Errorf("drop the tables whose names start with %s%s__: %w", stagingPrefix, load.ID, err)
	}
	return nil
}
