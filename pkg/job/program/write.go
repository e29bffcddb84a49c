package program

import (
	"maps"
	"strings"

	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
)

var saveModes = map[pb.WriteOperation_SaveMode]script.SaveMode{
	pb.WriteOperation_SAVE_MODE_UNSPECIFIED:     script.ErrorIfExists,
	pb.WriteOperation_SAVE_MODE_ERROR_IF_EXISTS: script.ErrorIfExists,
	pb.WriteOperation_SAVE_MODE_IGNORE:          script.Ignore,
	pb.WriteOperation_SAVE_MODE_APPEND:          script.Append,
	pb.WriteOperation_SAVE_MODE_OVERWRITE:       script.Overwrite,
}

// write is df.write.
func (c *call) write(write *pb.WriteOperation) error {
	save := script.Save{
		Rows: c.frame(write.GetInput()), Mode: saveModes[write.GetMode()], Format: write.GetSource(),
		Options: map[string]string{}, PartitionBy: write.GetPartitioningColumns(), OneFile: isOnePartition(write.GetInput()),
	}
	maps.Copy(save.Options, write.GetOptions())
	save.Replacing = c.replacingWhere(write.GetInput(), save.Options)
	switch {
	case save.Mode == "":
		return unsupported("this save mode", "use append, overwrite, ignore or error")
	case write.GetBucketBy() != nil:
		return unsupported("bucketBy", "leave it out, or use partitionBy")
	case len(write.GetSortColumnNames()) > 0:
		return failure("SORT_BY_WITHOUT_BUCKETING", "sortBy is for buckets; use sortWithinPartitions")
	case len(write.GetClusteringColumns()) > 0:
		return unsupported("clusterBy", "leave it out")
	case write.GetTable() != nil:
		return c.writeTable(write.GetTable(), save)
	case isJDBC(save.Format):
		return c.writeJDBC(save)
	case strings.EqualFold(save.Format, "noop"):
		return c.discard(write.GetInput())
	}
	where, _ := sparkfile.Option(save.Options, "path")
	if _, hasPath := write.GetSaveType().(*pb.WriteOperation_Path); hasPath {
		if where != "" {
			return invalid("the folder is given twice, once as the option path; give it once")
		}
		where = write.GetPath()
		save.Options["path"] = where
	}
	return c.saving("save", save, where, func() error { return c.script.SaveFiles(c.ctx, c.Call, save) })
}

func (c *call) writeTable(table *pb.WriteOperation_SaveTable, save script.Save) error {
	name, err := dataframe.ParseName(table.GetTableName())
	if err != nil {
		return err
	}
	if table.GetSaveMethod() == pb.WriteOperation_SaveTable_TABLE_SAVE_METHOD_INSERT_INTO {
		return c.saving("insertInto", save, name.String(), func() error {
			return c.script.InsertInto(c.ctx, c.Call, name, save)
		})
	}
	return c.saving("saveAsTable", save, name.String(), func() error {
		return c.script.SaveTable(c.ctx, c.Call, name, save)
	})
}

// saving runs a write, under the name of the method that asked for it.
func (c *call) saving(method string, save script.Save, target string, do func() error) error {
	if save.Mode != script.ErrorIfExists {
		method += " (" + string(save.Mode) + ")"
	}
	c.Label = script.Label(method + " " + target)
	return c.change(Effect{Verb: method, Target: target}, do)
}

// isOnePartition reports whether coalesce(1) or repartition(1) has left a DataFrame in one partition, and so Spark
// writes it as one file. It looks through the operators that keep the partitions.
func isOnePartition(relation *pb.Relation) bool {
	for relation != nil {
		switch r := relation.GetRelType().(type) {
		case *pb.Relation_Repartition:
			return r.Repartition.GetNumPartitions() == 1
		case *pb.Relation_RepartitionByExpression:
			return r.RepartitionByExpression.GetNumPartitions() == 1
		case *pb.Relation_Project:
			relation = r.Project.GetInput()
		case *pb.Relation_WithColumns:
			relation = r.WithColumns.GetInput()
		case *pb.Relation_WithColumnsRenamed:
			relation = r.WithColumnsRenamed.GetInput()
		case *pb.Relation_Drop:
			relation = r.Drop.GetInput()
		case *pb.Relation_Filter:
			relation = r.Filter.GetInput()
		case *pb.Relation_Sort:
			relation = r.Sort.GetInput()
		default:
			return false
		}
	}
	return false
}

// discard computes a DataFrame and keeps nothing, as the format noop does.
func (c *call) discard(relation *pb.Relation) error {
	return c.planned(func() error {
		_, err := c.script.Checkpoint(c.ctx, c.Call, c.rowsOf(relation), nil)
		return err
	})
}
