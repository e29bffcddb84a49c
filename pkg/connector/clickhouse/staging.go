package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/pkg/connector"
)

const (
	stagingPrefix = "_millrace_"

	// noMergeSettings keeps a staging table's count exact: nothing is merged, expired or taken for a repeat.
	noMergeSettings = "max_bytes_to_merge_at_max_space_in_pool = 0, max_number_of_merges_with_ttl_in_pool = 0, " +
		"non_replicated_deduplication_window = 0"
)

// optionalSettings are those of a staging table that it can do without.
var optionalSettings = map[string]int{
	// Parts that cannot merge are no reason to hold back an insert.
	"parts_to_delay_insert": 10_000_000, "parts_to_throw_insert": 10_000_000, "max_parts_in_total": 10_000_000,
	// A wide part has several files for each column, which cost more than so few rows do.
	"min_rows_for_wide_part": 50_000,
}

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

// stagingName names a staging table of this load.
func (s *destination) stagingName(format string, arguments ...any) string {
	return stagingPrefix + s.load.ID + "__" + fmt.Sprintf(format, arguments...)
}

// stagingTables lists the load's staging tables whose names go on with start.
func (s *destination) stagingTables(ctx context.Context, start string) ([]table, error) {
	return s.tables(ctx, "startsWith(name, "+literal(s.stagingName("%s", start))+")")
}

// createForChunks makes a table that takes the load's rows as they come. Its comment keeps the needs.
func (s *destination) createForChunks(ctx context.Context, name string, n typeNeeds) error {
	if s.changesRows() {
		return s.createForChanges(ctx, name, n)
	}
	return s.createStaging(ctx, name, n)
}

// createStaging makes a local table whose parts the target can take as they are. Its comment keeps the needs.
func (s *destination) createStaging(ctx context.Context, name string, n typeNeeds) error {
	comment := n.comment()
	if s.target.missing() {
		definition, err := s.newTable(n)
		if err != nil {
			return err
		}
		return withStagingSettings(func(settings string) error {
			return s.create(ctx, name, definition+", "+settings+" COMMENT "+comment)
		})
	}
	changes, err := s.changes(n)
	if err != nil {
		return err
	}
	return s.createLike(ctx, name, s.target, changes, comment)
}

// createLike makes a staging table with another table's definition and the changes. The comment is a literal.
func (s *destination) createLike(ctx context.Context, name string, like table, changes []change, comment string) error {
	if like.hidesSecrets() && !like.replicated() {
		if err := s.createAltered(ctx, name, like, changeCommands(changes), " COMMENT "+comment); err != nil {
			return err
		}
		return withStagingSettings(func(settings string) error {
			return s.alterTable(ctx, name, []string{"MODIFY SETTING " + settings})
		})
	}
	columns := "AS " + s.qualified(like.name)
	if len(changes) > 0 {
		var err error
		if columns, err = like.changedColumns(changes); err != nil {
			return err
		}
	}
	return withStagingSettings(func(settings string) error {
		return s.create(ctx, name, columns+" ENGINE = "+like.stagingClauses(settings)+" COMMENT "+comment)
	})
}

// createAltered lets the server copy a table's whole definition, also what it hides from us, and alters the copy.
func (s *destination) createAltered(ctx context.Context, name string, like table, commands []string, end string) error {
	if err := s.create(ctx, name, "AS "+s.qualified(like.name)+end); err != nil {
		return err
	}
	return s.alterTable(ctx, name, commands)
}

func (s *destination) create(ctx context.Context, name, definition string) error {
	sql := "CREATE TABLE " + s.qualified(name) + " " + definition
	return s.run(ctx, statement{sql: sql, settings: s.typeSettings(nil)})
}

// withStagingSettings calls apply with a staging table's settings, and again without any optional one that the user's
// profile does not allow. Only the server's refusal tells of such a constraint without a further grant.
func withStagingSettings(apply func(settings string) error) error {
	wanted := slices.Sorted(maps.Keys(optionalSettings))
	for {
		settings := noMergeSettings
		for _, name := range wanted {
			settings += fmt.Sprintf(", %s = %d", name, optionalSettings[name])
		}
		err := apply(settings)
		refused := slices.Index(wanted, refusedSetting(err))
		if refused < 0 {
			return err
		}
		wanted = slices.Delete(wanted, refused, refused+1)
	}
}

// stagingClauses are the table's engine, keys and settings for a local copy that has the further settings.
func (t table) stagingClauses(settings string) string {
	if !t.mergeTree() {
		return "MergeTree ORDER BY () SETTINGS " + settings
	}
	clauses, own := t.splitSettings()
	_, keys := syntax.Cut(clauses)
	// A hidden disk cannot be copied. It is left only in a replicated table, whose appends need no common disk.
	own = slices.DeleteFunc(own, func(assignment string) bool { return strings.Contains(assignment, "'[HIDDEN]'") })
	// The last value of a setting counts.
	return fmt.Sprintf("%s(%s) %s SETTINGS %s",
		t.localEngine(), strings.Join(t.engineArguments(), ", "), keys, strings.Join(append(own, settings), ", "))
}

func (s *destination) rename(ctx context.Context, from, to string) error {
	return s.exec(ctx, "RENAME TABLE "+s.qualified(from)+" TO "+s.qualified(to))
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

func (s *destination) dropAll(ctx context.Context) error {
	tables, err := s.stagingTables(ctx, "")
	if err != nil {
		return err
	}
	// One of them may be the old target, with rows of other clients that are still to be carried over.
	if slices.ContainsFunc(tables, s.isBeingPublished) {
		if err := s.finishAbandoned(ctx, tables); err != nil {
			return err
		}
		if tables, err = s.stagingTables(ctx, ""); err != nil {
			return err
		}
	}
	for _, t := range tables {
		if err := s.drop(ctx, t.name); err != nil {
			return err
		}
	}
	return s.dropLeftPauses(ctx)
}

// Discard drops every staging table of the load.
func (s *Server) Discard(ctx context.Context, load connector.Load) error {
	at, err := s.inspect(ctx, load)
	if err == nil {
		err = at.dropAll(ctx)
	}
	if err != nil {
		return fmt.Errorf("drop the tables whose names start with %s%s__: %w", stagingPrefix, load.ID, err)
	}
	return nil
}
