package program

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/sparktable"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
)

// read describes what spark.read names, the first time that the session sees it.
func (c *call) read(planning script.Planning, relation *pb.Relation) (script.Source, error) {
	pinned := c.pinOf(relation)
	if pinned.source != nil {
		return *pinned.source, nil
	}
	source, err := c.dataSource(planning, relation.GetRead().GetDataSource())
	if err == nil {
		pinned.source = &source
	}
	return source, err
}

func (c *call) dataSource(planning script.Planning, given *pb.Read_DataSource) (script.Source, error) {
	if isJDBC(given.GetFormat()) {
		return c.readJDBC(planning, given)
	}
	read, err := fileReadOf(given)
	if err != nil {
		return script.Source{}, err
	}
	return planning.Files(read)
}

func fileReadOf(given *pb.Read_DataSource) (script.FileRead, error) {
	columns, err := columnsIn(given.GetSchema())
	return script.FileRead{
		Format: given.GetFormat(), Paths: given.GetPaths(), Options: given.GetOptions(), Columns: columns,
	}, err
}

// columnsIn reads a schema in DDL or in JSON. An empty text gives no columns.
func columnsIn(text string) (contracts.Schema, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	parsed, err := dataframe.ParseSchema(text)
	if err != nil {
		return nil, err
	}
	return fieldsOf(parsed)
}

func fieldsOf(schema *pb.DataType) (contracts.Schema, error) {
	row, err := dataframe.TypeOf(schema)
	if err == nil && len(row.Fields) == 0 {
		err = unsupported("a schema with no fields", "list the columns")
	}
	return row.Fields, err
}

// names resolves the name that spark.table is given as it was when the session first saw that call.
func (c *call) names(planning script.Planning, read *pb.Relation) spark.Resolver {
	return planning.WithOptions(read.GetRead().GetNamedTable().GetOptions(), c.pinOf(read).scope)
}

// readVersioned is spark.read in the format delta or iceberg.
func (c *call) readVersioned(planning script.Planning, relation *pb.Relation) (spark.Table, error) {
	read, err := fileReadOf(relation.GetRead().GetDataSource())
	if err != nil {
		return spark.Table{}, err
	}
	return planning.Versioned(read, c.pinOf(relation).scope)
}

// inputFiles lists the files that a DataFrame reads.
func (c *call) inputFiles(relation *pb.Relation) (files []string, _ error) {
	c.describing = true
	c.uncached = true
	var listings []contracts.Manifest
	err := c.script.Inspect(c.ctx, c.Call, func(planning script.Planning) (err error) {
		if _, err := c.planner(planning).Describe(relation); err != nil {
			return err
		}
		listings, err = planning.Listings()
		return err
	})
	for _, listing := range listings {
		locations, err := sparktable.PinnedFiles(listing)
		if err != nil {
			return nil, err
		}
		files = append(files, locations...)
	}
	slices.Sort(files)
	return slices.Compact(files), err
}
