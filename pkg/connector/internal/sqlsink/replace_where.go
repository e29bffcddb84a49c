package sqlsink

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// judge finds the stored rows that meet the `where` of a replace_where write.
type judge struct {
	*transaction
	source  rdbms.Source
	columns []rdbms.Column // as a read gives them
	ids     workTable      // of the values that meet it; made when there is one
}

// whereScope returns the condition on Stored that the row meets the load's `where`.
func (t *transaction) whereScope(ctx context.Context) (_ string, err error) {
	if err := replace.CheckAsStored(ctx, t.load, t.plan, t.parts); err != nil {
		return "", err
	}
	j := &judge{transaction: t}
	j.source = rdbms.Source{From: rdbms.Plain(t.sql(t.table)), Table: []string{t.table.Schema, t.table.Name}}
	if j.columns, err = t.session.Columns(ctx, j.source); err != nil {
		return "", err
	}
	j.columns = slices.DeleteFunc(j.columns, func(c rdbms.Column) bool { return c.Expression == "" })
	if err := j.size(ctx); err != nil {
		return "", err
	}
	conditions := t.dialect.Conditions(j.columns)
	conditions.Quote = t.stored
	found, err := replace.Find(ctx, t.load, replace.Table{
		Columns: rdbms.SchemaOf(j.columns), SQL: conditions, Distinct: j.distinct, Note: j.note,
	})
	if err != nil || j.ids.sql == "" {
		return found.Where, err
	}
	isNoted := j.ids.has(t.fresh(replace.IDColumn) + " = " + j.idOf(found.ByID))
	return "(" + found.Where + " AND " + isNoted + ")", t.session.Analyze(ctx, j.ids.sql)
}

// size gives types to the decimals that declare no digits, if `where` names them.
func (j *judge) size(ctx context.Context) error {
	sizer, sizes := j.session.(rdbms.Sizer)
	if !sizes || !slices.ContainsFunc(j.columns, func(c rdbms.Column) bool { return c.Unsized }) {
		return nil
	}
	filter, err := replace.For(ctx, j.load, rdbms.SchemaOf(j.columns))
	if err != nil {
		return err
	}
	for i, column := range j.columns {
		j.columns[i].Unsized = column.Unsized && filter.Columns.Index(column.Name) >= 0
	}
	return sizer.Size(ctx, j.source, j.columns, 0)
}

func (j *judge) idOf(columns contracts.Schema) string {
	values := make([]string, len(columns))
	typed := make([]Column, len(columns))
	for i, column := range columns {
		values[i] = j.stored(column.Name)
		typed[i] = j.table.Column(column.Name)
	}
	return j.dialect.Digest(typed, values)
}

func (j *judge) distinct(ctx context.Context, wanted contracts.Schema, where string) (files []string, _ error) {
	const groupBytes = 4 << 20
	id := rdbms.Column{Expression: j.idOf(wanted)}
	id.Column = contracts.Column{Name: replace.IDColumn, Type: contracts.Of(contracts.String)}
	columns := []rdbms.Column{id}
	expressions := []string{id.Expression}
	for _, name := range wanted.Names() {
		column := j.columns[rdbms.SchemaOf(j.columns).Index(name)]
		columns = append(columns, column)
		expressions = append(expressions, column.Expression)
	}
	writer := parquet.NewWriter(parquet.Config{
		Schema: rdbms.SchemaOf(columns), Scratch: j.load.Scratch, GroupBytes: groupBytes,
		Keep: func(path string, _ int64) error {
			files = append(files, path)
			return nil
		},
	})
	defer writer.Close()
	query := j.dialect.SelectDistinct(expressions) + " FROM " + j.sql(j.table) + " AS " + Stored + " WHERE " + where
	if err := j.session.Read(ctx, rdbms.Plain(query), columns, writer); err != nil {
		return nil, err
	}
	err := writer.Cut()
	return files, err
}

func (j *judge) note(ctx context.Context, ids []string) (err error) {
	if j.ids.sql == "" {
		columns := []Column{{Name: replace.IDColumn, Base: "varchar(64)"}}
		name := j.table.beside("judged", j.load.ID).Name
		if j.ids.sql, err = j.session.CreateWork(ctx, j.table, name, columns, []string{replace.IDColumn}); err != nil {
			return err
		}
	}
	return j.exec(ctx, "INSERT INTO "+j.ids.sql+" ("+replace.IDColumn+") VALUES ('"+strings.Join(ids, "'), ('")+"')")
}
