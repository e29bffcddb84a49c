package program

import (
	"maps"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

var writeToModes = map[pb.WriteOperationV2_Mode]script.SaveMode{
	pb.WriteOperationV2_MODE_CREATE:               script.ErrorIfExists,
	pb.WriteOperationV2_MODE_REPLACE:              script.Replace,
	pb.WriteOperationV2_MODE_CREATE_OR_REPLACE:    script.CreateOrReplace,
	pb.WriteOperationV2_MODE_APPEND:               script.Append,
	pb.WriteOperationV2_MODE_OVERWRITE:            script.Overwrite,
	pb.WriteOperationV2_MODE_OVERWRITE_PARTITIONS: script.OverwritePartitions,
}

// writeTo is df.writeTo.
func (c *call) writeTo(write *pb.WriteOperationV2) error {
	name, err := dataframe.ParseName(write.GetTableName())
	if err != nil {
		return err
	}
	rows := write.GetInput()
	save := script.Save{
		Rows: c.frame(rows), Mode: writeToModes[write.GetMode()], Format: write.GetProvider(),
		Options: maps.Clone(write.GetOptions()), Properties: write.GetTableProperties(), OneFile: isOnePartition(rows),
		Replacing: c.replacingWhere(rows, write.GetOptions()),
	}
	switch {
	case save.Mode == "":
		return unsupported("this mode of writeTo", "use create, replace, append, overwrite or overwritePartitions")
	case len(write.GetClusteringColumns()) > 0:
		return unsupported("clusterBy", "leave it out")
	case save.Mode == script.Overwrite && write.GetOverwriteCondition() == nil:
		return invalid("overwrite needs a condition; give lit(True) for all rows")
	case save.Mode == script.Overwrite && save.Replacing == nil:
		save.Replacing = c.replacing(rows, write.GetOverwriteCondition())
	case save.Replacing != nil:
		return unsupported("the option replaceWhere of writeTo", "give the condition to overwrite")
	}
	for _, item := range write.GetPartitioningColumns() {
		transform, err := transformOf(item)
		if err != nil {
			return err
		}
		if transform.Function == contracts.Identity {
			save.PartitionBy = append(save.PartitionBy, transform.Column)
		}
		save.Partitioning = append(save.Partitioning, transform)
	}
	if len(save.PartitionBy) == len(save.Partitioning) {
		save.Partitioning = nil
	}
	return c.saving("writeTo", save, name.String(), func() error { return c.script.WriteTo(c.ctx, c.Call, name, save) })
}

// transformOf reads an item of partitionedBy: a column, or a function of one and perhaps of a size before it.
func transformOf(item *pb.Expression) (statement.Transform, error) {
	transform := statement.Transform{Function: contracts.Identity}
	if function := item.GetUnresolvedFunction(); function != nil {
		transform.Function = strings.ToLower(function.GetFunctionName())
		arguments := function.GetArguments()
		if len(arguments) == 2 {
			size := arguments[0].GetLiteral()
			transform.Size = int(size.GetInteger()) + int(size.GetLong())
			arguments = arguments[1:]
		}
		if len(arguments) == 1 {
			item = arguments[0]
		}
	}
	if item.GetUnresolvedAttribute() == nil {
		return transform, unsupported("this expression in partitionedBy",
			"give a column, or years, months, days, hours or bucket of one")
	}
	parts, err := dataframe.ParseColumnName(item.GetUnresolvedAttribute().GetUnparsedIdentifier())
	transform.Column = strings.Join(parts, ".")
	return transform, err
}
