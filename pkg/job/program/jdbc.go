package program

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/program/jdbc"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

func isJDBC(format string) bool { return strings.EqualFold(format, "jdbc") }

// refusal makes an error one that a program cannot catch and go on.
func refusal(err error) error { return &spark.Error{Message: err.Error()} }

func (c *call) readJDBC(planning script.Planning, given *pb.Read_DataSource) (source script.Source, _ error) {
	database, err := jdbc.Parse(given.GetOptions())
	if err != nil {
		return source, refusal(err)
	}
	if given.GetSchema() != "" {
		return source, invalid("a jdbc read takes no schema; use the option customSchema")
	}
	custom, err := columnsIn(database.CustomSchema())
	if err != nil {
		return source, err
	}
	read, err := database.Read(given.GetPredicates())
	if err != nil {
		return source, refusal(err)
	}
	if read.Connection, err = c.options.World.Connections.ConnectionFor(database.URL); err != nil {
		return source, refusal(err)
	}
	return planning.Database(read, database.Timezone(), func(column contracts.Column, native string) string {
		value := database.Converted(column, native)
		if at := custom.Index(column.Name); at >= 0 {
			return "CAST(" + value + " AS " + custom[at].Type.DDL() + ")"
		}
		return value
	})
}

func (c *call) writeJDBC(save script.Save) error {
	database, err := jdbc.Parse(save.Options)
	if err != nil {
		return refusal(err)
	}
	target, err := database.Target()
	if err != nil {
		return refusal(err)
	}
	table := script.DatabaseTable{
		Database: target.Database, Name: target.Table, OrderBy: target.OrderBy, PartitionBy: target.PartitionBy,
		Timezone: database.Timezone(),
	}
	if target.Uncreatable != nil {
		table.Uncreatable = refusal(target.Uncreatable)
	}
	if table.Connection, err = c.options.World.Connections.ConnectionFor(database.URL); err != nil {
		return refusal(err)
	}
	return c.saving("jdbc", save, strings.TrimPrefix(target.Database+"."+target.Table, "."), func() error {
		return c.script.SaveInDatabase(c.ctx, c.Call, table, save)
	})
}
