package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// createdProperty marks a table that a job file has created.
const createdProperty = "millrace.created"

// target is a table as one call finds it.
type target struct {
	journal
	// load has only the table's columns in its Schema. The chunks of ChangeRows have two more.
	load connector.Load
	// insert is empty unless a statement makes the load.
	insert    contracts.TableInsert
	fileBytes int64
	zone      *time.Location
	// base is nil for a table that does not exist.
	base tablelog.Snapshot

	// definition is the table's once the load is committed, and redefines says that it is not the base's.
	definition tablelog.Definition
	redefines  bool
	// rewritesAll says that the stored files do not suit the definition.
	rewritesAll bool
	model       drift.Table // empty unless the load follows the table's columns
	changes     []drift.Change
	fit         *fit.Plan
}

// changesByRow reports whether a write must look at its rows to know which to store.
func changesByRow(write contracts.Write) bool {
	return len(write.Key) > 0 || write.Mode == contracts.ChangeRows
}

// survey looks at the load's table, and fails unless the load may be written there.
func (s Sink) survey(ctx context.Context, j journal, load connector.Load) (*target, error) {
	base, err := baseOf(ctx, j.table, load.Write)
	if err != nil {
		return nil, err
	}
	t, err := s.targetOn(j, load, base)
	if err != nil {
		return nil, err
	}
	return t, t.define(ctx)
}

// baseOf returns the snapshot that a write is planned on: the one that its statement has read, or else the newest.
func baseOf(ctx context.Context, log tablelog.Log, write contracts.Write) (tablelog.Snapshot, error) {
	if write.Mode != contracts.ChangeRows {
		return newest(ctx, log)
	}
	base, err := log.Open(ctx, tablelog.At{Pin: write.Changes.Base})
	if isLasting(ctx, err) {
		return nil, fmt.Errorf("%w (%w)", connector.RowsChanged(write), err)
	}
	return base, err
}

func (s Sink) targetOn(j journal, load connector.Load, base tablelog.Snapshot) (*target, error) {
	if base == nil && j.Since != "" { // A new table would share its folder with one that may live on under another name.
		return nil, errors.New("it has been dropped or renamed since the load began; run the load again")
	}
	zone, err := time.LoadLocation(load.Timezone)
	t := &target{journal: j, load: load.WithoutChangeColumns(), fileBytes: s.fileBytes(load), zone: zone, base: base}
	t.insert = *cmp.Or(load.Write.Insert, &contracts.TableInsert{})
	return t, err
}

func (t *target) isStatement() bool {
	return t.load.Write.Insert != nil || t.load.Write.Mode == contracts.ChangeRows
}

// define finds what the table is to become, as far as the load's types tell.
func (t *target) define(ctx context.Context) error {
	overwritesAll := t.load.Write.Mode == contracts.Overwrite && len(t.insert.Static) == 0
	var err error
	switch {
	case t.base == nil && t.insert.Target != nil:
		err = catalog.ErrChanged
	case t.base != nil && t.insert.Create != nil && t.insert.Replaces == nil:
		err = fmt.Errorf("[TABLE_OR_VIEW_ALREADY_EXISTS] %w", catalog.ErrExists)
	case t.base == nil || t.insert.Create != nil || t.insert.OverwriteSchema && overwritesAll:
		err = t.defineAnew(ctx)
	default:
		err = t.follow(ctx)
	}
	if err != nil {
		return err
	}
	if err := t.checkOperation(t.operation(plan{})); err != nil {
		return err
	}
	if err := t.checkPartitions(); err != nil {
		return err
	}
	_, err = t.match(nil)
	return err
}

// defineAnew gives the table the columns of the statement that creates it, or else those of the rows.
func (t *target) defineAnew(ctx context.Context) (err error) {
	if t.base == nil && t.insert.Replaces == nil {
		if err := t.checkFolder(ctx); err != nil {
			return err
		}
	}
	wanted, err := t.wanted()
	if err != nil {
		return err
	}
	wanted.Location = t.table.Location
	t.redefines = true
	t.definition, err = t.table.Plan(t.base, wanted)
	return err
}

func (t *target) wanted() (wanted tablelog.Definition, err error) {
	switch {
	case t.insert.Create != nil:
		return tablelog.DefinitionOf(*t.insert.Create), nil
	case t.base != nil:
		wanted = t.base.Definition()
		wanted.Fields = nil
	case !t.isStatement():
		wanted.Properties = map[string]string{createdProperty: "true"}
	}
	for _, column := range t.load.Schema {
		wanted.Fields = append(wanted.Fields, tablelog.NewField(column.Name, column.Type.ReplaceVoid(contracts.String)))
	}
	wanted.Partitions, err = partitionsOf(t.partitionBy(), t.load.Schema)
	return wanted, err
}

func (t *target) partitionBy() []string {
	if files := t.load.Write.Files(); files != nil && len(files.PartitionBy) > 0 {
		return files.PartitionBy
	}
	return t.load.Write.PartitionBy
}

// checkPartitions compares the write's keys with the table's.
func (t *target) checkPartitions() error {
	own := t.definition.Partitions
	given, err := partitionsOf(t.partitionBy(), t.definition.Schema())
	if err != nil {
		return err
	}
	if len(given) > 0 && !slices.EqualFunc(given, own, samePartitionField) {
		return fmt.Errorf("partition_by is [%s], but the table's own is [%s]; give the same in the same order",
			strings.Join(t.partitionBy(), ", "), strings.Join(spellPartitions(own), ", "))
	}
	if err := t.checkZone(); err != nil {
		return err
	}
	if len(t.storedFields()) == 0 {
		return errors.New("partition_by names every column, which leaves none for the files; partition by fewer")
	}
	if _, err := t.staticValues(); err != nil {
		return err
	}
	var needed []string
	for _, field := range own {
		if !t.isStatement() && t.load.Write.Mode != contracts.Upsert && t.definition.Schema().Index(field.Column) >= 0 {
			needed = append(needed, field.Column)
		}
	}
	return datafile.CheckKeys(t.load, needed)
}

// field returns a column of the definition.
func (t *target) field(name string) tablelog.Field {
	return t.definition.Fields[t.definition.Schema().Index(name)]
}

// columns returns some of the definition's.
func (t *target) columns(names ...string) contracts.Schema {
	columns := make(contracts.Schema, len(names))
	for i, name := range names {
		field := t.field(name)
		columns[i] = contracts.Column{Name: field.Name, Type: field.Type}
	}
	return columns
}
