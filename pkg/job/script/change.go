package script

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file plans MERGE, UPDATE, DELETE and REPLACE WHERE: a read that gives each stored row an id, a query for the
// rows that change, and a write of those.

// TranslateChange translates a statement for its target. It may be called several times.
type TranslateChange func(Planning, spark.Target) (spark.Changes, error)

// Change runs a statement that was built of DataFrames, as by mergeInto. The statement's Text is not used.
func (p *Program) Change(ctx context.Context, call Call, change statement.RowChange, translate TranslateChange) error {
	change.Text = statement.Source{Text: call.Label}
	_, err := p.drive(ctx, call, func(e *execution) (*plan.Batch, error) { return e.changeRows(&change, translate) })
	return err
}

func (e *execution) rowChange(change *statement.RowChange) (*plan.Batch, error) {
	return e.changeRows(change, func(p Planning, target spark.Target) (spark.Changes, error) {
		return p.Translator().Change(change.Text, target)
	})
}

// changing plans one statement that changes rows.
type changing struct {
	*builder
	*statement.RowChange
	to     destination
	target spark.Target
	// stored describes the target's read.
	stored contracts.Manifest
}

func (e *execution) changeRows(change *statement.RowChange, translate TranslateChange) (*plan.Batch, error) {
	c := &changing{builder: e.newBuilder(), RowChange: change}
	if err := c.findTarget(); err != nil {
		return nil, err
	}
	changes, err := translate(Planning{c.builder}, c.target)
	if err != nil {
		return nil, err
	}
	if batch, err := c.findKeys(changes); batch != nil || err != nil {
		return batch, err
	}
	step := c.target.Step
	changes.Conditions[step] = contracts.AllOf(changes.Conditions[step], c.keyCondition(changes.Keys))
	write := c.to.write
	write.Mode = contracts.ChangeRows
	write.OnSchemaChange = contracts.FailOnChange
	if changes.Evolves {
		write.OnSchemaChange = contracts.Evolve
	}
	write.Changes = &contracts.RowChanges{
		Statement: string(change.Kind), Base: c.stored.Deferred.Base, Updated: changes.Updated, Inserted: changes.Inserted,
	}
	if change.Kind == statement.Replace {
		write.Changes.Statement = "WRITE"
	}
	if !c.readsTargetByOtherName() {
		write.Changes.Depends = changes.Conditions[step]
	}
	var then sequel
	if c.to.isDelta() && change.Kind != statement.Replace {
		then.Counts = change.Kind
	}
	return c.write(c.subject(), change.Text, changes.Query, write, false, then)
}

func (c *changing) subject() string { return c.to.qualifier[len(c.to.qualifier)-1] }

// findTarget describes the target's read. Wherever else the statement names the table, it gets the same rows.
func (c *changing) findTarget() error {
	named, err := c.relation(c.Table)
	if err != nil {
		return err
	}
	name, err := c.nameBehind(named)
	if err != nil {
		return err
	}
	if c.to, err = c.destination(statement.Insertion{Table: name}, c.command()); err != nil {
		return err
	}
	if c.to.foreign == nil && !c.to.isVersioned() {
		return c.unchangeable()
	}
	read := c.readOf(c.to.relation)
	read.ForChange = true
	if c.stored, err = c.world.Describe(c.ctx, read, c.settings.region()); err != nil {
		return fmt.Errorf("read %s: %w", c.to.relation, err)
	}
	own := len(c.stored.Schema) - 1
	if c.stored.Deferred == nil || c.stored.Schema.Index(contracts.RowIDColumn) != own {
		return c.unchangeable()
	}
	columns := columnsOf(c.stored.Schema[:own])
	if table := c.to.table; table != nil {
		if !slices.EqualFunc(c.stored.Schema[:own], table.Schema(), sameColumn) {
			return fmt.Errorf("the columns of %s have just been changed by another program; run again", table)
		}
		columns = table.Columns
	}
	withIDs := &temporaryView{read: &read, Described: &c.stored}
	step := c.inputStep(input{relation: relation{key: c.to.key, qualifier: c.to.qualifier, temporary: withIDs}})
	c.target = spark.Target{
		Table: spark.Table{Qualifier: named.qualifier, Columns: columns, Step: step},
		RowID: c.stored.Schema[own].Type, Defaulted: c.stored.Deferred.Defaulted,
		Delta: c.to.isDelta(), EvolvesSchema: c.to.isDelta() && c.settings.enabled(autoMerge),
		KeptSource: c.keptSource(),
	}
	return nil
}

// nameBehind is the name of the table to change. As in Delta, a temporary view of a whole table stands for the table.
func (c *changing) nameBehind(named relation) (statement.Name, error) {
	if named.temporary == nil || named.fileSet() != nil {
		return c.Table, nil
	}
	b := c.newBuilder()
	view, err := b.resolve(named)
	if err != nil {
		return c.Table, err
	}
	source := b.selectAll(view)
	selection, err := b.translator().Select(source)
	if err != nil || !selection.WholeInput {
		return c.Table, err
	}
	behind := b.inputs[selection.Inputs[0]].relation
	if !behind.isVersioned() || behind.asOf != (contracts.AsOf{}) {
		return c.Table, nil
	}
	return statement.Name{Position: c.Table.Position, Parts: behind.qualifier}, nil
}

func (c *changing) command() string {
	if c.Kind == statement.Replace {
		return "REPLACE WHERE"
	}
	return string(c.Kind)
}

func (c *changing) unchangeable() *Problem {
	return invalid("UNSUPPORTED_FEATURE.TABLE_OPERATION", "%s does not support %s, which takes a table of Delta, "+
		"Iceberg or a database; make it one with CREATE TABLE … USING delta AS, or compute all its new "+
		"rows and write them with INSERT OVERWRITE", c.to.relation, c.command()).at(c.Table.Position)
}

// readsTargetByOtherName reports whether the statement reads its target by its path too, or the other way round. Its
// conditions then do not tell which rows it depends on.
func (c *changing) readsTargetByOtherName() bool {
	for _, in := range c.inputs {
		if c.to.table != nil && in.reads(c.to.table.Location, nil) {
			return true
		}
	}
	return false
}

// counts is the answer that Delta gives to a statement.
func counts(kind statement.RowChangeKind, written contracts.WriteOutcome) answer {
	deleted := written.Removed - written.Updated
	inserted := written.Added - written.Updated
	numbers := []int64{written.Updated + deleted + inserted}
	given := newAnswer("num_affected_rows")
	if kind == statement.Merge {
		numbers = append(numbers, written.Updated, deleted, inserted)
		given = newAnswer("num_affected_rows", "num_updated_rows", "num_deleted_rows", "num_inserted_rows")
	}
	var cells []string
	for i, number := range numbers {
		given.schema[i].Type = contracts.Of(contracts.BigInt)
		cells = append(cells, strconv.FormatInt(number, 10))
	}
	return given.with(cells...)
}
