package sparktable

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/hive"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
)

// target is a table or a directory that a load may be written to.
type target struct {
	found
	sink Sink
	// insert is empty unless a statement makes the load.
	insert contracts.TableInsert
	turn   int64 // after which the target was as it is described here
	zone   *time.Location
	// static has the spelled value for each partition column that the statement gives one, by the column's position.
	static map[int]*string

	added  []contracts.CatalogColumn
	format datafile.Format
	model  drift.Table // empty unless a job file writes to a table that exists
	fit    *fit.Plan
	notes  []string
	// loaded are the files of LOAD DATA, once Encode has copied them.
	loaded []foundFile
}

// survey looks at the load's target, and fails unless the load may be written there.
func (s Sink) survey(ctx context.Context, load connector.Load) (t *target, err error) {
	t = &target{sink: s}
	if load.Write.Insert != nil {
		t.insert = *load.Write.Insert
	}
	if t.found, err = s.find(ctx, load); err != nil {
		return nil, err
	}
	// A publish that ends after this changes the turn. One that ended since the lookup may have changed the table's
	// columns, which publishing checks.
	if t.turn, err = t.place.Base(ctx); err != nil {
		return nil, err
	}
	if t.conflict != nil {
		return nil, t.conflict
	}
	if t.zone, err = time.LoadLocation(load.Timezone); err != nil {
		return nil, err
	}
	if len(t.table.Columns) == 0 {
		if err := t.define(load); err != nil {
			return nil, err
		}
	}
	if err := t.checkWrite(load); err != nil {
		return nil, err
	}
	if err := t.checkPlace(ctx, load); err != nil {
		return nil, err
	}
	if err := t.spellStatic(); err != nil {
		return nil, err
	}
	if err := t.match(load); err != nil {
		return nil, err
	}
	return t, t.chooseFormat(load)
}

func (t *target) creates() bool { return t.missing && t.catalog != nil }

// after is the table with the columns that the load adds.
func (t *target) after() contracts.CatalogTable { return commit.WithColumns(t.table, t.added) }

// define gives a directory, or the table that a job file creates, the columns of the rows.
func (t *target) define(load connector.Load) error {
	partitionBy := load.Write.PartitionBy
	if files := load.Write.Files(); files != nil {
		partitionBy = files.PartitionBy
	}
	data, partitions, err := datafile.SplitColumns(load.Schema, partitionBy)
	for _, column := range slices.Concat(data, partitions) {
		t.table.Columns = append(t.table.Columns, contracts.CatalogColumn{Column: column})
	}
	t.table.PartitionBy = partitions.Names()
	return err
}

// CheckWrite finds what no table of a catalog can do of a write step, and the step's key that asks for it.
func CheckWrite(write contracts.Write) (key string, err error) {
	return hive.Format{}.CheckWrite(write)
}

func (t *target) checkWrite(load connector.Load) error {
	if err := checkUsable(t.table); err != nil {
		return err
	}
	write, own := load.Write, t.table.PartitionBy
	if write.Insert != nil {
		return nil
	}
	if _, err := CheckWrite(write); err != nil {
		return err
	}
	if len(write.PartitionBy) > 0 && !partition.SameNames(write.PartitionBy, own) {
		return fmt.Errorf("partition_by is [%s], but the table's own is [%s]; give the same columns in the same order",
			strings.Join(write.PartitionBy, ", "), strings.Join(own, ", "))
	}
	return datafile.CheckKeys(load, own)
}

func (t *target) spellStatic() error {
	t.static = map[int]*string{}
	columns := partitionColumns(t.table)
	for name, value := range t.insert.Static {
		at := columns.Index(name)
		if at < 0 {
			return fmt.Errorf("[NON_PARTITION_COLUMN] it is not partitioned by %q", name)
		}
		t.static[at] = t.spelled(at, value)
	}
	return nil
}

// spelled returns a partition's value as this package would write it, or as it is if it does not fit its column.
func (t *target) spelled(column int, value *string) *string {
	if value == nil || *value == "" {
		return nil
	}
	text, fits := partition.SpellAsSpark(*value, partitionColumns(t.table)[column].Type, t.zone)
	if !fits {
		return value
	}
	return catalog.ValueOf(text)
}

func (t *target) chooseFormat(load connector.Load) (err error) {
	settings := t.insert.Settings
	storage := effective(t.table.Storage, t.table, settings, load.Timezone)
	hasDefault := func(column contracts.CatalogColumn) bool { return column.ExistsDefault != "" }
	if storage.Format == contracts.JSONFiles && slices.ContainsFunc(t.table.Columns, hasDefault) {
		storage.Options["ignoreNullFields"] = "false" // Spark reads a missing field as the column's default.
	}
	t.format, err = datafile.SparkFormat(storage, dataColumns(t.after()), settings[codecSetting], load.Timezone)
	return err
}

// Place implements commit.Target.
func (t *target) Place() commit.Table { return t.place }

// Fingerprint implements commit.Target.
func (t *target) Fingerprint() string {
	after := t.after()
	whole := fmt.Appendf(nil, "%q %q %q", after.Schema().DDL(), after.PartitionBy, after.Storage)
	return fmt.Sprintf("%x", sha256.Sum256(whole))
}

// Encode implements commit.Target. No rows give one empty file, which shows the columns, unless they would lie in
// partitions or beside other files.
func (t *target) Encode(
	ctx context.Context, load connector.Load, parts []connector.Part, maxPartitions int64,
) ([]datafile.File, error) {
	if t.insert.Load != nil {
		return t.copyLoaded(ctx, load)
	}
	isFirst := t.missing || load.Write.Mode.Overwrites()
	if len(parts) == 0 && (len(t.table.PartitionBy) > 0 || !isFirst) {
		return nil, nil
	}
	load.Write.PartitionBy = t.table.PartitionBy
	encoder, err := datafile.NewEncoder(ctx, load, parts, t.format, t.sink.fileBytes(load))
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	if load.Write.Insert == nil {
		fetched, session, err := encoder.Fetched(ctx)
		if err != nil {
			return nil, err
		}
		if err := t.checkValues(ctx, session, load, fetched); err != nil {
			return nil, err
		}
	}
	written, err := encoder.Encode(ctx, t.layout(load, maxPartitions), t.fit)
	t.notes = encoder.Notes
	return written, err
}

func (t *target) layout(load connector.Load, maxPartitions int64) datafile.Layout {
	namer := partition.Namer{Columns: partitionColumns(t.table), Zone: t.zone, Table: t.place.Folder}
	return datafile.Layout{
		Columns: dataColumns(t.after()), Partitions: namer.Columns, Folder: namer.Folder, MaxPartitions: maxPartitions,
		EmptyIsNull: load.Write.Insert != nil,
	}
}
