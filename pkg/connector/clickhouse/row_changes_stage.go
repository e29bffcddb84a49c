package clickhouse

import (
	"context"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// The rows of a ChangeRows write are staged in the target's types, with their ids and actions. Each has values only for
// the columns that its action sets, so those tables have none of the target's keys, defaults and constraints.

func (s *destination) changesRows() bool { return s.load.Write.Mode == contracts.ChangeRows }

func (s *destination) hasDefault(name string) bool {
	return slices.ContainsFunc(s.existing, func(c column) bool { return c.Name == name && c.HasDefault })
}

func (s *destination) createForChanges(ctx context.Context, name string, n typeNeeds) error {
	changes, err := s.changes(n)
	if err != nil {
		return err
	}
	columns := []string{contracts.RowIDColumn + " Nullable(String)", contracts.ActionColumn + " Int8 DEFAULT 0"}
	for _, c := range s.existing {
		typeName := c.Type.Name
		if at := slices.IndexFunc(changes, func(widened change) bool { return widened.Column == c.Name }); at >= 0 {
			typeName = changes[at].Type
		}
		if c.isNullFlag() {
			typeName = nullFlag{Depth: strings.Count(typeName, "Array(")}.definition()
		}
		if c.takesValues() {
			columns = append(columns, ident(c.Name)+" "+typeName+commentClause(c.comment))
		}
	}
	for _, c := range changes {
		if !c.widens() {
			columns = append(columns, c.newColumn())
		}
	}
	return withStagingSettings(func(settings string) error {
		clauses := table{}.stagingClauses(settings)
		return s.create(ctx, name, "("+strings.Join(columns, ", ")+") ENGINE = "+clauses+" COMMENT "+n.comment())
	})
}

// insertChanges stages the rows of each action with the columns that it sets.
func (s *destination) insertChanges(ctx context.Context, parts []connector.Part, table string, plan *fit.Plan) error {
	own := fit.Unchanged(contracts.Schema{
		{Name: contracts.RowIDColumn, Type: contracts.Of(contracts.String)},
		{Name: contracts.ActionColumn, Type: contracts.Of(contracts.TinyInt)},
	})
	for _, action := range []contracts.RowAction{contracts.InsertRow, contracts.UpdateRow, contracts.DeleteRow} {
		rows := plan.For(action)
		rows.Columns = append(rows.Columns, own.Columns...)
		if err := s.insertConverted(ctx, parts, table, rows); err != nil {
			return err
		}
	}
	return nil
}
