package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// Each statement in this file commits, apart from those about temporary tables.

const (
	// DYNAMIC is the row format in which an index takes indexBytes.
	storage = " ENGINE = InnoDB ROW_FORMAT = DYNAMIC"
	// hiddenKey is what MySQL itself adds to a table without a primary key, where it is set to.
	hiddenKey = "my_row_id BIGINT UNSIGNED AUTO_INCREMENT INVISIBLE PRIMARY KEY"
)

func nameOf(table sqlsink.Table) string { return syntax.Name(table.Schema, table.Name) }

func nameList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = syntax.Name(name)
	}
	return strings.Join(quoted, ", ")
}

func (w *writer) CreateState(ctx context.Context, target sqlsink.Table) error {
	if !target.HasSchema {
		create := "CREATE DATABASE IF NOT EXISTS " + syntax.Name(target.Schema) + " CHARACTER SET utf8mb4"
		if err := w.exec(ctx, create); err != nil {
			return err
		}
	}
	state := syntax.Name(target.Schema, sqlsink.StateTable)
	err := w.exec(ctx, "CREATE TABLE IF NOT EXISTS "+state+
		" (target VARCHAR(64), name VARCHAR(255), content LONGTEXT NOT NULL, PRIMARY KEY (target, name))"+storage+
		" COLLATE utf8mb4_bin")
	if numberOf(err) == tableDenied { // The server hides the table from a user who has no privilege on it.
		return fmt.Errorf("the user %q may not use the table in which Millrace records its loads; "+
			"grant it SELECT, INSERT, DELETE ON %s, and CREATE too if that does not exist yet", w.user, state)
	}
	return err
}

// Create keeps the database's collation if that is one of utf8mb4, so that the table's text joins with that of others.
func (w *writer) Create(ctx context.Context, table sqlsink.Table) error {
	collation, err := w.texts(ctx, "SELECT default_collation_name FROM information_schema.schemata "+
		"WHERE schema_name = ? AND default_character_set_name = 'utf8mb4'", table.Schema)
	if err != nil {
		return err
	}
	options := storage + " CHARACTER SET utf8mb4"
	if len(collation) > 0 {
		options += " COLLATE " + collation[0][0]
	}
	var columns []string
	for _, column := range table.Columns {
		columns = append(columns, definition(column))
	}
	return w.exec(ctx,
		"CREATE TABLE IF NOT EXISTS "+nameOf(table)+w.elements(columns)+options+" COMMENT "+literal(table.Comment))
}

// elements puts a table's columns and indexes in brackets, with a primary key if the server wants one.
func (w *writer) elements(elements []string) string {
	if w.needsKey {
		elements = append(elements, hiddenKey)
	}
	return " (" + strings.Join(elements, ", ") + ")"
}

// Adopt is one statement, which takes effect whole or not at all.
func (w *writer) Adopt(ctx context.Context, staging, target sqlsink.Table, write contracts.Write) error {
	var changes []string
	if len(write.Key) > 0 {
		generated, err := w.primaryKey(ctx, staging)
		if err != nil {
			return err
		}
		kind := "PRIMARY KEY"
		takesNull := slices.ContainsFunc(write.Key, func(name string) bool { return target.Column(name).Nullable })
		if takesNull || len(generated) > 0 {
			kind = "UNIQUE KEY"
		}
		changes = append(changes, "ADD "+kind+" ("+nameList(write.Key)+")")
	}
	if parts := indexParts(target, write.PartitionBy); parts != "" {
		changes = append(changes, "ADD KEY ("+parts+")")
	}
	changes = append(changes, "RENAME TO "+nameOf(target))
	err := w.exec(ctx, "ALTER TABLE "+nameOf(staging)+" "+strings.Join(changes, ", "))
	switch numberOf(err) {
	case tableExists:
		return fmt.Errorf("%w, as another client has just created it; run the job again", connector.ErrUnchanged)
	case 0, connectionKilled, interrupted, shuttingDown: // The statement may have taken effect.
		return err
	default:
		return fmt.Errorf("%w: %w", connector.ErrUnchanged, err)
	}
}

func (w *writer) Alter(ctx context.Context, target sqlsink.Table, changes []sqlsink.Change) error {
	shown, err := w.texts(ctx, "SHOW CREATE TABLE "+nameOf(target))
	if err != nil {
		return err
	}
	key, err := w.primaryKey(ctx, target)
	if err != nil {
		return err
	}
	clauses := make([]string, len(changes))
	for i, change := range changes {
		if clauses[i], err = alteration(change, shown[0][1]); err != nil {
			return err
		}
	}
	nullsKey := func(c sqlsink.Change) bool { return c.To.Nullable && slices.Contains(key, c.To.Name) }
	if slices.ContainsFunc(changes, nullsKey) {
		clauses = append(clauses, "DROP PRIMARY KEY", "ADD UNIQUE KEY ("+nameList(key)+")")
	}
	return w.exec(ctx, "ALTER TABLE "+nameOf(target)+" "+strings.Join(clauses, ", "))
}

// alteration is the clause for one change. MODIFY drops all that it does not repeat, such as a default, so it takes
// those parts from the table's own CREATE TABLE.
func alteration(change sqlsink.Change, create string) (string, error) {
	from := change.From
	to := change.To
	switch {
	case from.Name == "":
		return "ADD COLUMN " + definition(to), nil
	case change.Blank:
		return "MODIFY COLUMN " + definition(to), nil
	}
	stored := from.Type
	for _, noted := range notedTypes {
		stored = strings.Replace(stored, noted.name, noted.stored, 1)
	}
	_, rest, found := strings.Cut(create, "\n  "+syntax.Name(from.Name)+" "+stored)
	if !found {
		return "", fmt.Errorf("SHOW CREATE TABLE lacks the column %q as %s; change it by hand", from.Name, stored)
	}
	rest, _, _ = strings.Cut(rest, "\n")
	rest = strings.TrimSuffix(rest, ",")
	if to.Nullable && !from.Nullable {
		rest = strings.Replace(rest, " NOT NULL", " NULL", 1)
	}
	if comment := commentOf(to); comment != from.Comment { // The last COMMENT counts.
		rest += " COMMENT " + literal(comment)
	}
	return "MODIFY COLUMN " + syntax.Name(to.Name) + " " + to.Type + rest, nil
}

// matchMark is a column of each work table.
const matchMark = "_millrace_matched"

// MarkMatches implements sqlsink.MatchMarker. A join can go by the work table's index where the target has none.
func (w *writer) MarkMatches(ctx context.Context, table, work, condition string) (string, error) {
	const mark = sqlsink.Fresh + "." + matchMark
	return mark + " IS NULL", w.exec(ctx, fmt.Sprintf("UPDATE %s AS %s, %s AS %s SET %s = true WHERE %s",
		table, sqlsink.Stored, work, sqlsink.Fresh, mark, condition))
}

// CreateWork makes a temporary table. No statement may name one twice.
func (w *writer) CreateWork(
	ctx context.Context, target sqlsink.Table, name string, columns []sqlsink.Column, key []string,
) (string, error) {
	w.hasWork = true
	work := sqlsink.Table{Schema: target.Schema, Name: name}
	elements := []string{matchMark + " BOOLEAN NULL"}
	for _, column := range columns {
		column.Type = column.Base
		work.Columns = append(work.Columns, column)
		elements = append(elements, syntax.Name(column.Name)+" "+typeOf(column)+" NULL")
	}
	if parts := indexParts(work, key); parts != "" {
		elements = append(elements, "KEY ("+parts+")")
	}
	err := w.exec(ctx, "DROP TEMPORARY TABLE IF EXISTS "+nameOf(work),
		"CREATE TEMPORARY TABLE "+nameOf(work)+w.elements(elements)+storage+" CHARACTER SET utf8mb4")
	if numberOf(err) == databaseDenied {
		err = fmt.Errorf("the user %q may not make the temporary table that this mode needs; "+
			"grant it CREATE TEMPORARY TABLES on %s.*", w.user, syntax.Name(target.Schema))
	}
	return nameOf(work), err
}
