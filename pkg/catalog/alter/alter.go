// Package alter carries out a contracts.CatalogChange: the change of the catalog, and what follows for the files.
//
// Every change may be repeated, and goes on from wherever the attempt before it stopped. The catalog changes in one
// step, and names whole tables before and after it: files are copied before that step, and deleted after it.
//
// An attempt that was paused does no harm when it wakes. It lists files, then calls catalog.Confirm, and then touches
// only the files that it listed. Those are from before any later statement, whose files have other names.
package alter

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// Outcome is what is known of a change, even of one that failed.
type Outcome struct {
	// Notes tell the user of files that were kept, and the like.
	Notes []string
	// Begun says that this attempt may have changed something.
	Begun bool
}

// Apply makes a change. The id is the same for each attempt at it, and no other change has it. The context should have
// a guard (catalog.WithGuard).
func Apply(
	ctx context.Context, target catalog.Catalog, reach catalog.Reach, id string, change contracts.CatalogChange,
) (Outcome, error) {
	a := &attempt{catalog: target, reach: reach, id: id}
	err := a.applyBesideRivals(ctx, change)
	return a.outcome, err
}

// InMemory makes a change to an overlay, and changes no file. It checks locations and finds the folders for a repair
// unless reach is nil.
func InMemory(ctx context.Context, target *catalog.Memory, reach catalog.Reach, change contracts.CatalogChange) error {
	a := &attempt{catalog: target, reach: reach, id: rand.Text(), dry: true}
	return a.apply(ctx, change)
}

// attempt is one call of Apply or InMemory.
type attempt struct {
	catalog catalog.Catalog
	reach   catalog.Reach
	id      string
	// dry leaves the files alone.
	dry     bool
	outcome Outcome
}

func (a *attempt) apply(ctx context.Context, change contracts.CatalogChange) error {
	switch change.Kind {
	case contracts.CreateDatabase:
		return a.storeDatabase(ctx, *change.Database, a.catalog.CreateDatabase)
	case contracts.AlterDatabase:
		return a.storeDatabase(ctx, *change.Database, a.catalog.AlterDatabase)
	case contracts.DropDatabase:
		return a.dropDatabase(ctx, *change.Database)
	case contracts.CreateTable:
		return a.createTable(ctx, *change.After)
	case contracts.AlterTable:
		return a.alterTable(ctx, *change.Before, *change.After)
	case contracts.DropTable:
		return a.dropTable(ctx, *change.Before, change.Purge)
	}
	// The other changes are to partitions and files, so they need the table to lie where it did.
	table, err := catalog.Current(ctx, a.catalog, *change.Before)
	if err != nil {
		return err
	}
	if err := checkUnmoved(table, *change.Before); err != nil {
		return err
	}
	switch change.Kind {
	case contracts.TruncateTable:
		return a.truncate(ctx, table, change.Partitions)
	case contracts.AddPartitions:
		return a.addPartitions(ctx, table, change.Partitions)
	case contracts.DropPartitions:
		return a.dropPartitions(ctx, table, change.Partitions)
	case contracts.AlterPartition:
		return a.alterPartition(ctx, table, change.Partitions[0], change.Partitions[1])
	case contracts.RepairTable:
		return a.repair(ctx, table, change.RepairAdds, change.RepairDrops)
	default:
		return fmt.Errorf("this release cannot %s; upgrade Millrace", change.Kind)
	}
}

func checkUnmoved(stored, found contracts.CatalogTable) error {
	if stored.Kind != found.Kind || stored.Location != found.Location {
		return fmt.Errorf("%s: %w", found, catalog.ErrChanged)
	}
	return nil
}

// refusals are the errors of a catalog that has changed nothing.
var refusals = []error{
	catalog.ErrNoDatabase, catalog.ErrNoTable, catalog.ErrNoPartition, catalog.ErrExists, catalog.ErrNotEmpty,
	catalog.ErrChanged, catalog.ErrUnsettled,
}

// changed notes the result of a call that changes the catalog, and returns it.
func (a *attempt) changed(err error) error {
	if !slices.ContainsFunc(refusals, func(refusal error) bool { return errors.Is(err, refusal) }) {
		a.outcome.Begun = true
	}
	return err
}

func (a *attempt) note(format string, args ...any) {
	const mostNotes = 10
	note := fmt.Sprintf(format, args...)
	if len(a.outcome.Notes) < mostNotes && !slices.Contains(a.outcome.Notes, note) {
		a.outcome.Notes = append(a.outcome.Notes, note)
	}
}

// checkReach refuses locations that cannot be reached, before the catalog names them or their files are needed.
func (a *attempt) checkReach(locations ...string) error {
	if a.reach == nil {
		return nil
	}
	for _, location := range locations {
		if location == "" { // A catalog of Iceberg tables is yet to choose it.
			continue
		}
		if _, err := a.reach(location); err != nil {
			return err
		}
	}
	return nil
}
