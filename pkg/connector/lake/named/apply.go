package named

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/connector/lake/delta"
	"github.com/millrace-etl/millrace/pkg/connector/lake/iceberg"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// mostRaces is how often a statement is planned again after another writer has committed first.
const mostRaces = 20

// ChangesLog reports whether a change is for Apply. Dropping or renaming a versioned table changes only its catalog.
func ChangesLog(change contracts.CatalogChange) bool {
	table := change.Table()
	if table == nil || !table.Versioned() {
		return false
	}
	switch change.Kind {
	case contracts.CreateTable, contracts.ReplaceTable, contracts.TruncateTable:
		return true
	case contracts.AlterTable:
		return change.After.Name == change.Before.Name
	default:
		return false
	}
}

// Apply makes a change as one commit that carries the id, and is otherwise like alter.Apply.
func Apply(ctx context.Context, world commit.World, id string, change contracts.CatalogChange) (alter.Outcome, error) {
	s := &statement{CatalogChange: change, world: world, id: id}
	err := s.try(ctx)
	for races := 1; errors.Is(err, tablelog.ErrLostRace) && races < mostRaces; races++ {
		err = s.try(ctx)
	}
	if errors.Is(err, tablelog.ErrLostRace) {
		err = retryable.Mark(err)
	}
	if change.IfNotExists && errors.Is(err, catalog.ErrExists) {
		return alter.Outcome{Notes: []string{"another run has just created " + change.Subject()}}, nil
	}
	return s.outcome, err
}

// Check finds what a table's format would refuse of a change, and changes nothing. It passes over a change to a table
// that exists unless that is stored as the change expects it.
func Check(ctx context.Context, world commit.World, change contracts.CatalogChange, isStored bool) error {
	s := &statement{CatalogChange: change}
	switch {
	case change.Adopts:
		return nil
	case change.Kind == contracts.CreateTable:
		wanted := tablelog.DefinitionOf(*change.After)
		wanted.Location = cmp.Or(wanted.Location, "file:///")
		log := iceberg.New(uncommitted{}, wanted.Location, nil)
		if change.After.Storage.Format == contracts.DeltaTable {
			log = delta.New(wanted.Location, catalog.Place{}, nil)
		}
		_, err := log.Plan(nil, wanted)
		return err
	case change.Kind == contracts.AlterTable && isStored:
		table, err := Open(world, *change.Before)
		if err != nil {
			return err
		}
		base, err := table.Version(ctx, tablelog.At{})
		if err == nil {
			_, err = s.redefine(table, base)
		}
		return err
	default:
		return nil
	}
}

// statement is one attempt at a change.
type statement struct {
	contracts.CatalogChange
	world   commit.World
	id      string
	outcome alter.Outcome
}

func (s *statement) try(ctx context.Context) error {
	if s.Adopts {
		return s.adopt(ctx)
	}
	table, err := s.open(ctx)
	if err != nil {
		return err
	}
	base, err := table.Open(ctx, tablelog.At{})
	if errors.Is(err, tablelog.ErrNoTable) {
		return s.create(ctx, table)
	}
	if err != nil {
		return err
	}
	// An earlier attempt that commits after this look makes this one lose its race.
	if done, err := table.Find(ctx, s.id, ""); done != nil || err != nil {
		return err
	}
	change, err := s.plan(ctx, table, base)
	if err != nil {
		return err
	}
	return s.commit(ctx, table, base, change)
}

func (s *statement) open(ctx context.Context) (versioned.Table, error) {
	if s.Kind == contracts.CreateTable || s.Kind == contracts.ReplaceTable {
		return openOrNew(ctx, s.world, *s.After, s.id)
	}
	return OpenCurrent(ctx, s.world, *s.Before)
}

// OpenCurrent is Open for a table that its catalog must still have.
func OpenCurrent(ctx context.Context, world commit.World, table contracts.CatalogTable) (versioned.Table, error) {
	if table.Name != "" {
		in, err := world.Catalog(table.Connection())
		if err != nil {
			return versioned.Table{}, err
		}
		if _, err := catalog.Current(ctx, in, table); err != nil {
			return versioned.Table{}, err
		}
	}
	return Open(world, table)
}

func (s *statement) adopt(ctx context.Context) error {
	in, err := s.world.Catalog(s.Connection)
	if err != nil {
		return err
	}
	table := *s.After
	table.ID = s.id
	s.outcome.Begun = true
	return register(ctx, in, table)
}

func (s *statement) create(ctx context.Context, table versioned.Table) error {
	if s.Kind != contracts.CreateTable && s.Kind != contracts.ReplaceTable {
		return fmt.Errorf("%s: %w", s.Before, catalog.ErrNoTable)
	}
	if err := sink.CheckFolder(ctx, table); err != nil {
		return fmt.Errorf("[LOCATION_ALREADY_EXISTS] %s cannot lie in %s: %w", s.After, table.Location, err)
	}
	change, err := s.define(table, nil)
	if err != nil {
		return err
	}
	return s.commit(ctx, table, nil, change)
}

// define is the change that gives a table all that the statement says of it.
func (s *statement) define(table versioned.Table, base tablelog.Snapshot) (tablelog.Change, error) {
	wanted := tablelog.DefinitionOf(*s.After)
	wanted.Location = table.Location
	planned, err := table.Plan(base, wanted)
	return tablelog.Change{Operation: tablelog.Define, Definition: &planned}, err
}

// plan returns the commit that makes the change to a table that exists.
func (s *statement) plan(
	ctx context.Context, table versioned.Table, base tablelog.Snapshot,
) (change tablelog.Change, err error) {
	switch s.Kind {
	case contracts.CreateTable:
		return change, alreadyExists(*s.After)
	case contracts.AlterTable:
		return s.redefine(table, base)
	case contracts.ReplaceTable:
		if change, err = s.define(table, base); err != nil {
			return change, err
		}
	}
	change.Operation = tablelog.Overwrite
	change.Remove, err = base.Files(ctx, nil)
	return change, err
}

// redefine makes the statement's edits to the newest definition, and so keeps what others have changed meanwhile.
func (s *statement) redefine(table versioned.Table, base tablelog.Snapshot) (tablelog.Change, error) {
	wanted, err := edited(base.Definition(), s.Columns)
	if err != nil {
		return tablelog.Change{}, err
	}
	properties := map[string]string{}
	maps.Copy(properties, wanted.Properties)
	set, unset := catalog.Difference(s.Before.Properties, s.After.Properties)
	maps.Copy(properties, set)
	for _, key := range unset {
		delete(properties, key)
	}
	wanted.Properties = properties
	if s.Before.Comment != s.After.Comment {
		wanted.Comment = s.After.Comment
	}
	planned, err := table.Plan(base, wanted)
	return tablelog.Change{Operation: tablelog.Define, Definition: &planned}, err
}

func (s *statement) commit(
	ctx context.Context, table versioned.Table, base tablelog.Snapshot, change tablelog.Change,
) error {
	if base != nil {
		if err := base.CheckWrite(change.Operation); err != nil {
			return err
		}
	}
	if err := catalog.Confirm(ctx); err != nil {
		return err
	}
	change.Load = s.id
	_, err := table.Commit(ctx, base, change)
	s.outcome.Begun = s.outcome.Begun || !errors.Is(err, tablelog.ErrLostRace)
	return err
}
