package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Convert returns the Spark SQL for a column of a database, whose own name for its type is native.
type Convert func(column contracts.Column, native string) string

// Database returns a source for a table or a query of a database. Its rows are read anew for each query, and converted
// in a time zone, which is the job's if it is "".
func (p Planning) Database(read contracts.Read, zone string, convert Convert) (Source, error) {
	b := p.b
	zone = cmp.Or(zone, b.options.Timezone, "UTC")
	if problem := checkZone(zone); problem != nil {
		return Source{}, problem
	}
	described, err := b.world.Describe(b.ctx, read, b.settings.region())
	if err != nil {
		return Source{}, err
	}
	items := make([]string, len(described.Schema))
	for i, column := range described.Schema {
		native := described.Deferred.Natives[column.Name]
		items[i] = convert(column, native) + " AS " + contracts.QuoteName(column.Name)
	}
	stored := &temporaryView{
		Name: strings.ToLower(cmp.Or(read.Table, "query")), Columns: columnsOf(described.Schema), Described: &described,
		read: &read,
	}
	source := b.newSource(&temporaryView{
		Name: "jdbc", Settings: spark.Settings{ANSI: true, Timezone: zone}, Temporaries: []string{stored.key()},
		Query: new(statement.SourceAt(b.start, "SELECT "+strings.Join(items, ", ")+" FROM "+stored.key())),
	})
	source.named.views = map[string]*temporaryView{stored.key(): stored}
	return source, nil
}

// DatabaseTable is a table of another connection that a DataFrame is written to.
type DatabaseTable struct {
	Connection, Database, Name string
	// OrderBy and PartitionBy are the keys of a new table. Uncreatable, if set, is the error for a missing one.
	OrderBy, PartitionBy []string
	Uncreatable          error
	// Timezone is that of the table's times which have none, or "" for the job's.
	Timezone string
}

// SaveInDatabase writes a DataFrame as the format jdbc does. The columns are matched by name.
func (p *Program) SaveInDatabase(ctx context.Context, call Call, table DatabaseTable, save Save) error {
	return p.save(ctx, call, save, func(s saving) (*plan.Batch, error) { return s.inDatabase(table) })
}

func (s saving) inDatabase(table DatabaseTable) (*plan.Batch, error) {
	foreign := &foreignTable{connection: table.Connection, database: table.Database, name: table.Name}
	named := foreign.relation()
	write := foreign.write()
	described, err := s.describe(named)
	unknown := slices.IndexFunc(s.columns, func(column contracts.CatalogColumn) bool {
		return described.Schema.Index(column.Name) < 0
	})
	switch {
	case errors.Is(err, connector.ErrNoTable) && table.Uncreatable != nil:
		return nil, table.Uncreatable
	case errors.Is(err, connector.ErrNoTable):
		write.OrderBy = table.OrderBy
		write.PartitionBy = table.PartitionBy
		return s.newBuilder().fillForeign(named, s.selecting("*"), write, sequel{})
	case err != nil:
		return nil, err
	case s.Mode == ErrorIfExists:
		return nil, alreadyExists(foreign.table())
	case s.Mode == Ignore:
		return nil, nil
	case s.Mode == Overwrite && (len(described.Schema) != len(s.columns) || unknown >= 0):
		return nil, refuse("replace with other columns", "%s has the columns (%.300s), and an overwrite keeps them; "+
			"drop it first", foreign.table(), described.Schema.DDL())
	case s.Mode == Overwrite:
		write.Mode = contracts.Overwrite
	}
	if unknown >= 0 {
		return nil, noSuchColumn("COLUMN_NOT_DEFINED_IN_TABLE", s.columns[unknown].Name, columnsOf(described.Schema))
	}
	if err := checkDistinct(s.columns); err != nil {
		return nil, err
	}
	b := s.newBuilder()
	zone := cmp.Or(table.Timezone, b.options.Timezone, "UTC")
	if problem := checkZone(zone); problem != nil {
		return nil, problem
	}
	write.Insert.OmitsColumns = len(s.columns) < len(described.Schema)
	source := s.selecting(s.withWallTimes(described.Schema, zone)...)
	selection, err := b.translator().Select(source)
	if err != nil {
		return nil, err
	}
	if err := checkStorable(selection.Schema); err != nil {
		return nil, err
	}
	return b.write(table.Name, source, selection.Query, write, s.Mode == Overwrite, sequel{})
}

// withWallTimes selects the DataFrame's columns. An instant that goes into a column without a zone becomes the time in
// the given zone, in which Database reads it back. The write itself would take the session's.
func (s saving) withWallTimes(stored contracts.Schema, zone string) []string {
	const inZone = "convert_timezone('UTC', '%s', timestampadd(MICROSECOND, unix_micros(%s), " +
		"TIMESTAMP_NTZ '1970-01-01 00:00:00')) AS %[2]s"
	items := make([]string, len(s.columns))
	for i, column := range s.columns {
		items[i] = contracts.QuoteName(column.Name)
		into := stored[stored.Index(column.Name)]
		if column.Type.Kind == contracts.Timestamp && into.Type.Kind == contracts.TimestampNTZ {
			items[i] = fmt.Sprintf(inZone, zone, items[i])
		}
	}
	return items
}
