package clickhouse

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// Prepare matches the load's columns with the target's. Later calls look at the target again, so it needs no state.
func (s *Server) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	if _, err := s.Ping(ctx); err != nil {
		return nil, err
	}
	at, err := s.inspect(ctx, load)
	if err != nil {
		return nil, err
	}
	return connector.State("{}"), at.prepare(ctx)
}

func (s *destination) prepare(ctx context.Context) error {
	if err := s.checkEngine(); err != nil {
		return err
	}
	if err := s.load.CheckTarget(s.target.missing()); err != nil {
		return err
	}
	if s.target.missing() {
		_, err := s.newTable(nil)
		return err
	}
	if err := s.inspectColumns(ctx); err != nil {
		return err
	}
	changes, err := s.changes(typeNeeds{})
	if err != nil {
		return err
	}
	columns := slices.Clone(s.existing)
	for _, c := range changes {
		if at := slices.IndexFunc(columns, func(old column) bool { return old.Name == c.Column }); at >= 0 {
			columns[at].Type = s.parseType(c.Type)
		} else {
			columns = append(columns, column{Column: fit.Column{Name: c.Column, Type: s.parseType(c.Type)}})
		}
	}
	_, err = s.match(s.target.name, columns)
	return err
}

func (s *destination) plan(ctx context.Context, table string) (*fit.Plan, error) {
	columns, err := s.columns(ctx, table)
	if err != nil {
		return nil, err
	}
	return s.match(table, columns)
}

func (s *destination) match(table string, columns []column) (*fit.Plan, error) {
	if len(columns) == 0 {
		return nil, errTableGone(table)
	}
	targets := make([]fit.Column, len(columns))
	for i, c := range columns {
		targets[i] = c.Column
	}
	plan, err := fit.Match(s.load.Schema, targets, fit.Options{Timezone: s.load.Timezone, EmptyForNull: true})
	return plan, s.model.Explain(s.load, err)
}
