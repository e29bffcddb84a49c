package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// Prepare matches the load's columns with the target's. Later calls look at the target again, and need no state.
func (s *Server) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	known, err := s.connectPromptly(ctx)
	if err != nil {
		return nil, err
	}
	known.shareWith(load.ID)
	at, err := known.inspect(ctx, load)
	if err != nil {
		return nil, err
	}
	if err := at.prepare(ctx); err != nil {
		return nil, err
	}
	changes, err := at.changes(typeNeeds{})
	if at.target.missing() || len(changes) > 0 || err != nil {
		return connector.State("{}"), nil
	}
	return connector.State(idleState), nil
}

const idleState = `{"idle":true}`

// Idle implements connector.Idler.
func (*Server) Idle(prepared connector.State) bool { return string(prepared) == idleState }

func (s *destination) prepare(ctx context.Context) error {
	if err := s.checkTarget(ctx); err != nil {
		return err
	}
	if err := s.load.CheckTarget(s.target.missing()); err != nil {
		return err
	}
	if s.target.missing() {
		if _, err := s.newTable(typeNeeds{}); err != nil {
			return err
		}
		return s.checkNames(nil)
	}
	if err := s.inspectColumns(ctx); err != nil {
		return err
	}
	if err := s.checkPartitionZones(); err != nil {
		return err
	}
	changes, err := s.changes(typeNeeds{})
	if err != nil {
		return err
	}
	if err := s.checkNames(changes); err != nil {
		return err
	}
	columns := slices.Clone(s.existing)
	for _, c := range changes {
		if at := slices.IndexFunc(columns, func(old column) bool { return old.Name == c.Column }); at >= 0 {
			columns[at].Type = s.parseType(c.Type)
		} else {
			added := fit.Column{Name: c.Column, Type: s.parseType(c.Type), Computed: c.addsFlag()}
			columns = append(columns, column{Column: added})
		}
	}
	_, err = s.match(s.target.name, columns)
	return err
}

// checkTarget refuses a target that cannot take the load.
func (s *destination) checkTarget(ctx context.Context) error {
	if err := s.checkEngine(); err != nil || s.target.missing() || s.load.Write.Mode == contracts.Append {
		return err
	}
	if s.replacesWhere() {
		if err := s.checkReplaceable(ctx); err != nil {
			return err
		}
	}
	write := s.load.Write
	if len(s.target.views) > 0 && write.StaleViews != contracts.AllowStaleViews {
		what := string(write.Mode)
		remedy := "add `stale_views: allow`"
		if s.changesRows() {
			what = write.Changes.Statement
			remedy = "change the table and its views in an exec step"
		}
		return fmt.Errorf("%s feeds the materialized views %s, which only an append keeps right: after this %s they "+
			"would have the old rows and not the new; make them refreshable views, or %s",
			write.Table, strings.Join(s.target.views, ", "), what, remedy)
	}
	if s.target.replicated() && s.target.hidesSecrets() {
		return fmt.Errorf("%s has replicas and a disk = disk(…) that the server hides, so no staging table can share "+
			"its disk; name a storage_policy instead", write.Table)
	}
	if !s.exchanges {
		return s.checkReplaceLasts()
	}
	return s.checkOneShard(ctx)
}

// checkOneShard refuses to replace partitions in a Replicated database with shards. It would send that statement to
// each shard, where the staging table is empty.
func (s *destination) checkOneShard(ctx context.Context) error {
	if !s.clustered {
		return nil
	}
	var shards int64
	query := "SELECT toInt64(uniqExact(shard_num)) FROM system.clusters WHERE cluster = " + literal(s.database)
	if err := s.queryRow(ctx, query, &shards); err != nil || shards <= 1 {
		return err
	}
	return fmt.Errorf("the database %q is Replicated with %d shards, so replacing a partition of %s on one would "+
		"empty it on the others; append to it, or keep the table in an Atomic database",
		s.database, shards, s.load.Write.Table)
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
	hasFlag := func(name string) bool {
		return slices.ContainsFunc(columns, func(c column) bool { return c.Name == name && c.isNullFlag() })
	}
	targets := make([]fit.Column, len(columns))
	for i, c := range columns {
		targets[i] = c.Column
		targets[i].Type = withNullFlags(fit.Path{c.Name}, c.Type, hasFlag)
		// A collection is empty if the rows lack it. A table of row changes leaves the defaults to the target.
		targets[i].HasDefault = c.HasDefault || isCollection(c.Type) || s.changesRows() && s.hasDefault(c.Name)
	}
	options := fit.Options{
		Timezone: s.load.Timezone, Changes: s.load.Write.Changes, Marked: s.load.Marked, Mirrors: s.load.Write.Mirrors,
	}
	plan, err := fit.Match(s.load.Schema, targets, options)
	if err != nil {
		return nil, s.model.Explain(s.load, err)
	}
	var flags []fit.Mapping
	for _, m := range plan.Columns {
		for _, flag := range flagMappings(fit.Path{m.Target}, m.SQL, m.Into) {
			flag.Source = m.Source
			flags = append(flags, flag)
		}
	}
	plan.Columns = append(plan.Columns, flags...)
	return plan, nil
}
