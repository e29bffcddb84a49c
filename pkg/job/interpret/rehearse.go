package interpret

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/job/script"
)

// Finding is a problem that a rehearsal has met.
type Finding struct {
	*script.Problem
	// Unchecked says that only a run can tell, as the statement needs what an earlier one would make.
	Unchecked bool
}

// errNotYet is the error for columns or rows that cannot be known before an earlier statement has run.
var errNotYet = errors.New("it needs what an earlier statement would make, which only a run can tell")

// rehearsal goes through a script on a catalog that takes changes in memory. It is the World of its session.
type rehearsal struct {
	World
	// overlay is that of the connection catalog, and overlays has each that is open by its connection's key.
	overlay  *catalog.Memory
	overlays map[string]*catalog.Memory
	// logs has the versioned tables that the script would define, by logKey.
	logs map[string]contracts.CatalogTable
	// redefined has the tables that the real catalog does not have as the script does.
	redefined map[contracts.TableName]bool
	// made has the columns of other connections' tables and of folders that the script would write, by targetOf.
	made map[string]contracts.Schema
	// dropped has the tables of other connections that the script would drop, by targetOf.
	dropped map[string]bool
	// unknownPartitions has the tables whose partitions would depend on rows that the script writes.
	unknownPartitions map[contracts.TableName]bool
	// results are the rows of batches, by the keys of their made-up manifests.
	results map[string]contracts.Manifest
	// blind is set once a statement could not be followed, so that later ones may lack its tables.
	blind bool
}

// visitor is given each batch. It returns the rows of the batch's result, or nil if it has not computed them.
type visitor func(context.Context, plan.Batch) (*contracts.Manifest, error)

// Rehearse plans every statement of the script, changing nothing, and gives each batch to visit.
func (s Script) Rehearse(ctx context.Context, world World, visit func(plan.Batch)) ([]Finding, error) {
	return s.rehearse(ctx, newRehearsal(world), func(_ context.Context, batch plan.Batch) (*contracts.Manifest, error) {
		visit(batch)
		return nil, nil
	})
}

func newRehearsal(world World) *rehearsal {
	r := &rehearsal{
		World: world, redefined: map[contracts.TableName]bool{}, made: map[string]contracts.Schema{},
		dropped: map[string]bool{}, results: map[string]contracts.Manifest{},
		unknownPartitions: map[contracts.TableName]bool{},
		overlays:          map[string]*catalog.Memory{}, logs: map[string]contracts.CatalogTable{},
	}
	r.Out = io.Discard
	r.Manifest = func(_ context.Context, object contracts.Object) (contracts.Manifest, error) {
		return r.results[object.Key], nil
	}
	return r
}

func (s Script) rehearse(ctx context.Context, r *rehearsal, visit visitor) (findings []Finding, err error) {
	s.Tabular = true // A query's step then has the query's own columns.
	session, err := script.Open(s.options(), nil, r.catalog, r)
	for err == nil {
		var batch *plan.Batch
		if batch, err = session.Next(ctx, s.Text()); batch == nil && err == nil {
			break
		}
		if err == nil {
			err = r.take(ctx, session, *batch, visit)
		}
		if problem, isProblem := errors.AsType[*script.Problem](err); isProblem {
			findings = append(findings, r.finding(problem))
			session.Skip()
			err = nil
		}
	}
	return findings, err
}

func (r *rehearsal) finding(problem *script.Problem) Finding {
	followsBlind := r.blind && (IsMissing(problem) || problem.Class == "UNRESOLVED_COLUMN.WITH_SUGGESTION")
	r.blind = true
	if r.unknownPartitions[problem.PartitionOf] {
		problem.Message = fmt.Sprintf("only a run can tell which partitions %s has by then", problem.PartitionOf)
		return Finding{Problem: problem, Unchecked: true}
	}
	return Finding{Problem: problem, Unchecked: followsBlind || errors.Is(problem, errNotYet)}
}

// IsMissing reports whether a problem is only that a database, a table or a path does not exist.
func IsMissing(problem *script.Problem) bool {
	switch problem.Class {
	case "TABLE_OR_VIEW_NOT_FOUND", "SCHEMA_NOT_FOUND", "PATH_NOT_FOUND":
		return true
	default:
		return false
	}
}

func (r *rehearsal) catalog() (_ catalog.Catalog, err error) {
	r.overlay, err = r.overlayOf(contracts.CatalogConnection)
	return r.overlay, err
}

// OtherCatalog implements script.World.
func (r *rehearsal) OtherCatalog(connection string) (catalog.Catalog, error) {
	if stored, err := r.World.OtherCatalog(connection); stored == nil {
		return nil, err
	}
	return r.overlayOf(connection)
}

func (r *rehearsal) overlayOf(connection string) (*catalog.Memory, error) {
	key := contracts.ConnectionKey(connection)
	if r.overlays[key] == nil {
		stored, err := r.Connections.Catalog(connection)
		if err != nil {
			return nil, err
		}
		r.overlays[key] = catalog.Overlay(stored)
	}
	return r.overlays[key], nil
}

// take does in memory what a batch would do, and tells the session that it is done.
func (r *rehearsal) take(ctx context.Context, session *script.Session, batch plan.Batch, visit visitor) error {
	last := batch.Steps[len(batch.Steps)-1]
	rows, err := visit(ctx, batch)
	if err == nil && last.Engine != "" {
		err = errNotYet
	}
	if err == nil {
		err = r.noteEffect(ctx, batch, last, rows)
	}
	switch {
	case err != nil && ctx.Err() == nil:
		return &script.Problem{Line: batch.Line, Column: 1, Message: err.Error(), Cause: "fails when it runs", Err: err}
	case err != nil:
		return err
	case batch.Result == "":
		session.Finish(nil)
		return nil
	case rows == nil:
		rows = &contracts.Manifest{Schema: batch.Queries[batch.Result].Schema}
	}
	key := strconv.Itoa(len(r.results))
	r.results[key] = *rows
	session.Finish(new(plan.OutputOf(*rows, contracts.Object{Key: key})))
	return nil
}

func (r *rehearsal) noteEffect(
	ctx context.Context, batch plan.Batch, step contracts.Step, rows *contracts.Manifest,
) error {
	switch change := step.Alter; {
	case step.Write != nil:
		return r.noteWrite(ctx, batch, step, rows)
	case change == nil || change.Upkeep != nil:
		return nil
	case !change.InDatabase():
		return r.noteChange(ctx, *change)
	default: // In another connection, a script can only drop tables.
		target := targetOf(change.Connection, step.Target())
		r.dropped[target] = true
		delete(r.made, target)
		_, err := r.Connections.Destination(step)
		return err
	}
}

func (r *rehearsal) noteWrite(
	ctx context.Context, batch plan.Batch, step contracts.Step, rows *contracts.Manifest,
) error {
	if _, err := r.Connections.Destination(step); err != nil {
		return err
	}
	write := step.Write
	if write.Mode == contracts.ChangeRows {
		r.noteEvolution(batch, step)
		return nil
	}
	insert := cmp.Or(write.Insert, &contracts.TableInsert{})
	if insert.Create == nil {
		r.made[targetOf(write.Connection, step.Target())] = batch.Queries[write.From].Schema
	} else {
		create := contracts.CatalogChange{Kind: contracts.CreateTable, Connection: write.Connection, After: insert.Create}
		if err := r.noteChange(ctx, create); err != nil {
			return err
		}
	}
	table := cmp.Or(insert.Create, insert.Target)
	if table == nil || table.Versioned() || !contracts.IsCatalogConnection(write.Connection) {
		return nil
	}
	return r.notePartitions(ctx, table.TableName, insert.Static, rows, batch.Timezone)
}

func (r *rehearsal) noteChange(ctx context.Context, change contracts.CatalogChange) error {
	if table := change.Table(); table != nil && table.Versioned() {
		if err := r.noteVersioned(ctx, change); err != nil || named.ChangesLog(change) {
			return err
		}
	} else {
		if change.After != nil {
			r.redefined[change.After.TableName] = true
		}
		r.followUnknownPartitions(change)
	}
	in, err := r.overlayOf(change.Connection)
	if err != nil {
		return err
	}
	return alter.InMemory(ctx, in, r.Connections.Reacher(), change)
}

// targetOf names a table of a connection, or a folder, in one way.
func targetOf(connection, name string) string {
	if connection == "" {
		return strings.TrimSuffix(name, "/")
	}
	return contracts.ConnectionKey(connection) + "/" + strings.ToLower(name)
}

func sourceOf(read contracts.Read) string {
	if read.Files != nil {
		return targetOf("", read.Files.Locations[0])
	}
	return targetOf(read.Connection, read.Table)
}

// Answer implements script.World. A rehearsal shows nothing of what the catalog answers.
func (*rehearsal) Answer(contracts.Schema, [][]*string) error { return nil }

// Describe implements script.World for the tables as earlier statements would leave them.
func (r *rehearsal) Describe(ctx context.Context, read contracts.Read, timezone string) (contracts.Manifest, error) {
	unsized := func(schema contracts.Schema, partitions []string) contracts.Manifest {
		deferred := &contracts.Deferred{Bytes: contracts.Unknown, PartitionColumns: partitions}
		if read.ForChange {
			rowID := contracts.Column{Name: contracts.RowIDColumn, Type: contracts.Of(contracts.BigInt)}
			schema = append(slices.Clone(schema), rowID)
		}
		return contracts.Manifest{Schema: schema, Deferred: deferred}
	}
	if table, found := r.rehearsedLog(ctx, read); found {
		described := unsized(table.Schema(), nil)
		described.Deferred.Format = table.Storage.Format
		return described, nil
	}
	name, err := named.ParseName(read.Table)
	if err == nil && contracts.IsCatalogConnection(read.Connection) && r.redefined[name] {
		table, err := r.overlay.Table(ctx, name)
		return unsized(table.Schema(), table.PartitionBy), err
	}
	made, isMade := r.made[sourceOf(read)]
	if files := read.Files; files != nil && r.writesNear(files.Locations[0]) {
		switch {
		case len(files.Columns) > 0:
			return unsized(files.Columns, nil), nil
		case isMade && files.Storage.Format == contracts.ParquetFiles:
			return unsized(made, nil), nil
		default:
			return contracts.Manifest{}, fmt.Errorf("%s: %w", files.Locations[0], errNotYet)
		}
	}
	switch isDropped := r.dropped[sourceOf(read)]; {
	case isDropped && isMade:
		return unsized(made, nil), nil
	case isDropped:
		return contracts.Manifest{}, connector.ErrNoTable
	}
	described, err := r.World.Describe(ctx, read, timezone)
	if err != nil && isMade {
		return unsized(made, nil), nil
	}
	return described, err
}

// writesNear reports whether an earlier statement would write a folder that holds a location, or lies inside it.
func (r *rehearsal) writesNear(location string) bool {
	for target := range r.made {
		if strings.HasPrefix(location+"/", target+"/") || strings.HasPrefix(target+"/", location+"/") {
			return true
		}
	}
	return false
}
