package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// MySQL shows neither where a row lies nor which version it is. So a row's id is the digest of its values, followed by
// its number among the rows that are equal to it, its twins. A table's Base sums up the digests of all its rows.

const (
	rowIDType = "varchar(64)"
	// onlyRow follows the digest in the id of a row that has no twin.
	onlyRow = "'1'"
)

// rowDigest takes the prefix of the columns, such as an alias and its dot.
func rowDigest(prefix string, columns []sqlsink.Column) string {
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = prefix + syntax.Name(column.Name)
	}
	return dialect{}.Digest(columns, values)
}

func numberedID(digest string) string {
	return "CONCAT(" + digest + ", ROW_NUMBER() OVER (PARTITION BY " + digest + "))"
}

// RowID implements rdbms.RowNamer.
func (s *session) RowID(ctx context.Context, source rdbms.Source) (string, error) {
	columns, err := s.sourceColumns(ctx, source)
	if err != nil {
		return "", err
	}
	key, err := s.PrimaryKey(ctx, source)
	if len(key) == 0 { // Such a table is read by one statement, in which the numbers cannot repeat.
		return numberedID(rowDigest("", columns)), err
	}
	return "CONCAT(" + rowDigest("", columns) + ", " + onlyRow + ")", err
}

// Base implements rdbms.RowNamer.
func (s *session) Base(ctx context.Context, source rdbms.Source) (string, error) {
	columns, err := s.sourceColumns(ctx, source)
	if err != nil {
		return "", err
	}
	return s.base(ctx, source.From.Text, columns)
}

func (s *session) base(ctx context.Context, table string, columns []sqlsink.Column) (string, error) {
	const sum = "SELECT CONCAT_WS(':', COUNT(*), SUM(CAST(CONV(LEFT(%s, 16), 16, 10) AS UNSIGNED))) FROM %s"
	rows, err := s.texts(ctx, fmt.Sprintf(sum, rowDigest("", columns), table))
	if err != nil {
		return "", err
	}
	return rows[0][0], nil
}

// NameRows reads the whole table, which locks it against other writers.
func (w *writer) NameRows(
	ctx context.Context, load connector.Load, target sqlsink.Table, work string, alter func() error,
) (string, error) {
	base, err := w.base(ctx, nameOf(target), target.Columns)
	if err != nil {
		return "", err
	}
	if base != load.Write.Changes.Base {
		return "", connector.RowsChanged(load.Write)
	}
	if err := alter(); err != nil {
		return "", err
	}
	key, err := w.primaryKey(ctx, target)
	if err == nil && len(key) == 0 {
		err = w.changeTwins(ctx, load, target, work)
	}
	id := "CONCAT(" + rowDigest(sqlsink.Stored+".", target.Columns) + ", " + onlyRow + ")"
	return sqlsink.Fresh + "." + contracts.RowIDColumn + " = " + id, err
}

// aside is a temporary table for rows that are taken out of the target, to be put back.
type aside struct {
	name, columns string
	target        sqlsink.Table
}

// setAside copies the rows of a query, which selects an id and then all columns of the target that are not generated.
func (w *writer) setAside(
	ctx context.Context, target sqlsink.Table, query func(columns string) string,
) (a aside, rows int64, err error) {
	columns := []sqlsink.Column{{Name: contracts.RowIDColumn, Base: rowIDType}}
	var names []string
	for _, column := range target.Columns {
		if !column.Generated {
			columns = append(columns, column)
			names = append(names, column.Name)
		}
	}
	a = aside{target: target, columns: nameList(names)}
	if a.name, err = w.CreateWork(ctx, target, "_millrace_aside", columns, []string{contracts.RowIDColumn}); err != nil {
		return a, 0, err
	}
	fill := w.dialect.Insert(a.name, contracts.RowIDColumn+", "+a.columns, query(a.columns))
	rows, err = w.Change(ctx, rdbms.Plain(fill))
	return a, rows, err
}

// takeOut is the statement that deletes the target's rows for which an id is among those set aside.
func (a aside) takeOut(id string) string {
	return dialect{}.Delete(nameOf(a.target), sqlsink.Stored,
		fmt.Sprintf("%s IN (SELECT %s FROM %s)", id, contracts.RowIDColumn, a.name))
}

func (a aside) putBack() string {
	return dialect{}.Insert(nameOf(a.target), a.columns, "SELECT "+a.columns+" FROM "+a.name)
}

// checkNoCascade refuses to take rows out of a table whose foreign keys would pass that on.
func checkNoCascade(target sqlsink.Table) error {
	at := slices.IndexFunc(target.Referrers, func(r sqlsink.Referrer) bool { return r.Cascades })
	if at < 0 {
		return nil
	}
	return fmt.Errorf("%s has rows that repeat, and the foreign key %s would pass the removal of one on to %s; "+
		"remove the repeats first", target.Name, target.Referrers[at].Constraint, target.Referrers[at].Table)
}

// changeTwins changes the named rows that have twins, since no condition picks one of those. It takes them out with all
// their twins, and changes the copies. Finish puts those back, when no other row can be taken for them any more.
func (w *writer) changeTwins(ctx context.Context, load connector.Load, target sqlsink.Table, work string) error {
	digest := rowDigest(sqlsink.Stored+".", target.Columns)
	firstOfTwins := "CONCAT(" + digest + ", " + onlyRow + ")"
	twins, count, err := w.setAside(ctx, target, func(columns string) string {
		const find = "SELECT %[1]s, %[2]s FROM (SELECT %[3]s AS %[1]s, COUNT(*) OVER (PARTITION BY %[4]s) AS " +
			"_millrace_twins, %[2]s FROM %[5]s AS %[6]s WHERE %[4]s IN (SELECT LEFT(%[1]s, %[7]d) FROM %[8]s)) AS named " +
			"WHERE _millrace_twins > 1"
		return fmt.Sprintf(find,
			contracts.RowIDColumn, columns, numberedID(digest), digest, nameOf(target), sqlsink.Stored, digestDigits, work)
	})
	if err != nil || count == 0 {
		return err
	}
	if err := checkNoCascade(target); err != nil {
		return err
	}
	same := fmt.Sprintf("%s.%s = %s.%[2]s", sqlsink.Stored, contracts.RowIDColumn, sqlsink.Fresh)
	statements := []string{twins.takeOut(firstOfTwins)}
	var set []sqlsink.Assignment
	for _, name := range load.Schema.Names() {
		if load.Write.Changes.Sets(contracts.UpdateRow, name) {
			set = append(set, sqlsink.Assignment{Column: name, Value: sqlsink.Fresh + "." + syntax.Name(name)})
		}
	}
	if set != nil {
		isUpdated := same + " AND " + fit.HasAction(contracts.UpdateRow)
		statements = append(statements, w.dialect.Update(twins.name, work, set, isUpdated))
	}
	// A delete goes from the work table together with its copy, and then the updates follow.
	joined := fmt.Sprintf(" FROM %s AS %s JOIN %s AS %s ON %s", twins.name, sqlsink.Stored, work, sqlsink.Fresh, same)
	statements = append(statements,
		"DELETE "+sqlsink.Stored+", "+sqlsink.Fresh+joined+" WHERE "+fit.HasAction(contracts.DeleteRow),
		"DELETE "+sqlsink.Fresh+joined)
	w.unfinished = twins.putBack()
	return w.exec(ctx, statements...)
}

// DeleteRepeats takes out all rows of a key that repeats, since they may be twins, and puts one back.
func (w *writer) DeleteRepeats(ctx context.Context, target sqlsink.Table, key []string, condition string) error {
	if err := checkNoCascade(target); err != nil {
		return err
	}
	keyColumns := make([]sqlsink.Column, len(key))
	for i, name := range key {
		keyColumns[i] = target.Column(name)
	}
	keyDigest := rowDigest(sqlsink.Stored+".", keyColumns)
	kept, _, err := w.setAside(ctx, target, func(columns string) string {
		const find = "SELECT %[1]s, %[2]s FROM (SELECT %[3]s AS %[1]s, ROW_NUMBER() OVER (PARTITION BY %[3]s) AS " +
			"_millrace_number, %[2]s FROM %[4]s AS %[5]s WHERE %[6]s) AS numbered WHERE _millrace_number = 2"
		return fmt.Sprintf(find, contracts.RowIDColumn, columns, keyDigest, nameOf(target), sqlsink.Stored, condition)
	})
	if err != nil {
		return err
	}
	return w.exec(ctx, kept.takeOut(keyDigest), kept.putBack())
}
