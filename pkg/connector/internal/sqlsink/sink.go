// Package sqlsink loads relational databases. What is particular to one is its Dialect, in a package such as postgres.
//
// A load shows by one transaction, which also writes the load's record into the StateTable. A repeat finds the record.
// The transaction must use up a permit that Seal wrote and Discard removes, so an attempt that wakes late does nothing.
//
// To stage rows and then move them would make the server write each twice, and the move alone takes it longer than a
// bulk copy. So for a table that exists, Stage only checks the values, and the transaction copies the chunks: straight
// into the target, or into a work table if they must be matched with stored rows. For a missing table all writers copy
// side by side into a staging table, which becomes the target.
package sqlsink

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Sink loads one database.
type Sink struct {
	dialect Dialect
	pool    pool
}

// New returns the sink of a database. It does not connect.
func New(dialect Dialect) *Sink { return &Sink{dialect: dialect} }

// Close ends the connections that wait for another call.
func (s *Sink) Close() error {
	s.pool.close()
	return nil
}

// Database is a Sink with the other abilities of its database.
type Database struct {
	*rdbms.DB
	*Sink
}

var _ connector.Database = Database{}

// Close closes the sink, which alone keeps connections.
func (d Database) Close() error { return d.Sink.Close() }

// state is the sink's connector.State.
type state struct {
	Target Table `json:"target"`
	// Staged says that the chunks are copied into a staging table.
	Staged bool `json:"staged,omitempty"`
	// Needs and Permit are known from Seal on.
	Needs  needs  `json:"needs"`
	Permit string `json:"permit,omitempty"`
}

// call is one call's work on a load.
type call struct {
	fitting
	session Session
}

// use does work on a connection. After a failure it closes that, which rolls back.
func (s *Sink) use(ctx context.Context, load connector.Load, work func(call) error) error {
	connection, err := s.pool.take(ctx, s.dialect, load.Timezone)
	if err != nil {
		return err
	}
	succeeded := false
	defer func() {
		if succeeded && connection.session.Reset(ctx) {
			s.pool.put(connection)
		} else {
			connection.session.Close()
		}
	}()
	err = work(call{s.fitting(load), connection.session})
	succeeded = err == nil
	return err
}

func (s *Sink) fitting(load connector.Load) fitting {
	return fitting{dialect: s.dialect, load: load.WithoutChangeColumns()}
}

// Prepare matches the load's columns with the table's. For a missing table it makes the staging table.
func (s *Sink) Prepare(ctx context.Context, load connector.Load) (connector.State, error) {
	var prepared state
	err := s.use(ctx, load, func(c call) (err error) {
		if prepared.Target, err = c.describe(ctx); err != nil {
			return err
		}
		l, err := c.arrange(prepared.Target, needs{})
		if err != nil {
			return err
		}
		if err := c.load.CheckTarget(prepared.Target.Missing()); err != nil {
			return err
		}
		if err := c.session.CheckAccess(ctx, c.load, prepared.Target); err != nil {
			return err
		}
		// A schema is created only for a load that gets as far as Seal.
		prepared.Staged = prepared.Target.Missing() && prepared.Target.HasSchema
		if !prepared.Staged {
			return nil
		}
		return c.createStaging(ctx, l.table)
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(prepared)
}

// Stage checks the chunk's values, and copies it into the staging table if there is one.
func (s *Sink) Stage(ctx context.Context, load connector.Load, from connector.State, part connector.Part) error {
	var prepared state
	if err := json.Unmarshal(from, &prepared); err != nil {
		return err
	}
	parts := fetchingOnce(part)
	if _, err := s.fitting(load).check(ctx, prepared.Target, parts); err != nil || !prepared.Staged {
		return err
	}
	return s.use(ctx, load, func(c call) error { return c.stage(ctx, prepared.Target, parts[0]) })
}

// Seal checks the chunks again if they may have passed only by a widening, and permits the load to be published.
func (s *Sink) Seal(
	ctx context.Context, load connector.Load, from connector.State, parts []connector.Part,
) (connector.State, error) {
	var sealed state
	if err := json.Unmarshal(from, &sealed); err != nil {
		return nil, err
	}
	err := s.use(ctx, load, func(c call) (err error) {
		if err := c.refresh(ctx, &sealed, fetchingOnce(parts...), c.valuesDecide(sealed.Target)); err != nil {
			return err
		}
		sealed.Permit, err = c.writePermit(ctx, sealed.Target)
		return err
	})
	if err != nil {
		return nil, err
	}
	return json.Marshal(sealed)
}

// refresh looks at the target again. It checks the parts if they were checked against another table, or if told to.
func (c call) refresh(ctx context.Context, known *state, parts []connector.Part, mustCheck bool) error {
	target, err := c.describe(ctx)
	if err != nil {
		return err
	}
	if mustCheck || !target.same(known.Target) {
		if known.Needs, err = c.check(ctx, target, parts); err != nil {
			return err
		}
	}
	known.Target = target
	return c.load.CheckTarget(target.Missing())
}

// Discard removes the load's permits and its staging.
func (s *Sink) Discard(ctx context.Context, load connector.Load) error {
	return s.use(ctx, load, func(c call) error {
		schema, _, err := connector.SplitTable(load.Write.Table)
		if err != nil {
			return nil //nolint:nilerr // Prepare has refused the name, so nothing was made
		}
		target, err := c.locate(ctx)
		if err != nil && !retryable.Is(err) { // The name has been taken by a view, say.
			target, err = c.session.Describe(ctx, schema, ownPrefix)
		}
		if err != nil || !target.HasSchema {
			return err
		}
		if err := c.session.Displace(ctx, Claim{load.ID, WholeLoad}); err != nil {
			return err
		}
		if err := c.revoke(ctx, target); err != nil {
			return err
		}
		return c.dropStaging(ctx, target)
	})
}

// locate is describe without a look at the table's rows.
func (c call) locate(ctx context.Context) (Table, error) {
	schema, name, err := connector.SplitTable(c.load.Write.Table)
	if err != nil {
		return Table{}, err
	}
	if strings.HasPrefix(strings.ToLower(name), ownPrefix) {
		return Table{}, fmt.Errorf("names that start with %s are kept for Millrace's own tables; choose another", ownPrefix)
	}
	return c.session.Describe(ctx, schema, name)
}

func (c call) describe(ctx context.Context) (Table, error) {
	target, err := c.locate(ctx)
	if err != nil {
		return target, err
	}
	finder, finds := c.session.(ReferrerFinder)
	if finds && !target.Missing() && c.load.Write.Mode != contracts.Append {
		if target.Referrers, err = finder.Referrers(ctx, target); err != nil {
			return target, err
		}
	}
	model := c.model(target)
	model.Rigid = target.Rigid
	for _, name := range model.MaybeBlank(c.load) {
		filled, err := c.exists(ctx, "FROM "+c.sql(target)+" WHERE "+c.name(name)+" IS NOT NULL")
		if err != nil {
			return target, err
		}
		if !filled {
			target.Blank = append(target.Blank, name)
		}
	}
	return target, nil
}

func (f fitting) name(name string) string { return f.dialect.Syntax().Name(name) }

func (f fitting) sql(t Table) string { return f.dialect.Syntax().Name(t.Schema, t.Name) }

// list quotes the names, each after a prefix such as an alias and its dot.
func (f fitting) list(prefix string, names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = prefix + f.name(name)
	}
	return strings.Join(quoted, ", ")
}

func (c call) change(ctx context.Context, statement string) (int64, error) {
	return c.session.Change(ctx, rdbms.Plain(statement))
}

func (c call) exec(ctx context.Context, statement string) error {
	_, err := c.change(ctx, statement)
	return err
}

func (c call) texts(ctx context.Context, query string) ([][]string, error) {
	return rdbms.Texts(ctx, c.session, rdbms.Plain(query))
}

// exists and count take a query from its FROM on.
func (c call) exists(ctx context.Context, from string) (bool, error) {
	rows, err := c.texts(ctx, "SELECT 1 "+from+" LIMIT 1")
	return len(rows) > 0, err
}

func (c call) count(ctx context.Context, from string) (count int64, _ error) {
	rows, err := c.texts(ctx, "SELECT count(*) "+from)
	if err != nil {
		return 0, err
	}
	_, err = fmt.Sscan(rows[0][0], &count)
	return count, err
}
