package program

import (
	"cmp"
	"database/sql"
	"fmt"
	"math/big"
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
)

// observe computes the metrics of each df.observe in a query or a write, by a query of their own. That comes before the
// write, which may change what it reads. The response is nil if there are none.
func (c *call) observe(plan *pb.Plan) (response *pb.ExecutePlanResponse, _ error) {
	command := plan.GetCommand()
	observed := map[string]*pb.Relation{}
	findObserved(cmp.Or(plan.GetRoot(), command.GetWriteOperation().GetInput(), command.GetWriteOperationV2().GetInput(),
		command.GetMergeIntoTableCommand().GetSourceTablePlan()), observed)
	for name, relation := range observed {
		metrics, err := c.metrics(relation.GetCollectMetrics())
		if err != nil {
			return nil, err
		}
		metrics.Name = name
		metrics.PlanId = relation.GetCommon().GetPlanId()
		response = &pb.ExecutePlanResponse{ObservedMetrics: append(response.GetObservedMetrics(), metrics)}
	}
	return response, nil
}

// findObserved adds the observations in a relation, by their names.
func findObserved(relation *pb.Relation, found map[string]*pb.Relation) {
	if metrics := relation.GetCollectMetrics(); metrics != nil {
		found[metrics.GetName()] = relation
	}
	message := relation.ProtoReflect()
	operator := message.WhichOneof(message.Descriptor().Oneofs().ByName("rel_type"))
	if operator == nil {
		return
	}
	message.Get(operator).Message().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		if field.Message() == message.Descriptor() && !field.IsList() {
			findObserved(value.Message().Interface().(*pb.Relation), found)
		}
		return true
	})
}

func (c *call) metrics(observation *pb.CollectMetrics) (*pb.ExecutePlanResponse_ObservedMetrics, error) {
	aggregate := &pb.Aggregate{
		Input: observation.GetInput(), GroupType: pb.Aggregate_GROUP_TYPE_GROUPBY,
		AggregateExpressions: observation.GetMetrics(),
	}
	result, err := c.rows(&pb.Relation{RelType: &pb.Relation_Aggregate{Aggregate: aggregate}})
	if err != nil {
		return nil, err
	}
	values := make([]any, len(result.Schema))
	targets := make([]any, len(values))
	for i := range values {
		targets[i] = &values[i]
	}
	err = result.Read(c.ctx, func(in *execute.Workspace, part compile.Compiled) error {
		return in.Rows(c.ctx, part, func(rows *sql.Rows) error {
			if !rows.Next() {
				return nil
			}
			return rows.Scan(targets...)
		})
	})
	if err != nil {
		return nil, err
	}
	metrics := &pb.ExecutePlanResponse_ObservedMetrics{Keys: result.Schema.Names()}
	for i, field := range dataframe.Schema(result.Query).GetStruct().GetFields() {
		literal := literalOf(values[i], result.Schema[i].Type)
		if values[i] == nil {
			literal.LiteralType = &pb.Expression_Literal_Null{Null: field.GetDataType()}
		}
		if literal.LiteralType == nil {
			return nil, unsupported("observing a value of the type "+result.Schema[i].Type.String(), "use agg")
		}
		metrics.Values = append(metrics.Values, literal)
	}
	return metrics, nil
}

// literalOf takes a value of DuckDB's driver. The literal is empty for a type that it does not know.
func literalOf(value any, t contracts.Type) *pb.Expression_Literal {
	const secondsPerDay = 24 * 60 * 60
	literal := &pb.Expression_Literal{}
	switch value := value.(type) {
	case bool:
		literal.LiteralType = &pb.Expression_Literal_Boolean{Boolean: value}
	case int32:
		literal.LiteralType = &pb.Expression_Literal_Integer{Integer: value}
	case int64:
		if t.Kind == contracts.BigInt {
			literal.LiteralType = &pb.Expression_Literal_Long{Long: value}
		}
	case float64:
		literal.LiteralType = &pb.Expression_Literal_Double{Double: value}
	case string:
		literal.LiteralType = &pb.Expression_Literal_String_{String_: value}
	case time.Time:
		switch t.Kind {
		case contracts.Date:
			literal.LiteralType = &pb.Expression_Literal_Date{Date: int32(value.Unix() / secondsPerDay)}
		case contracts.Timestamp:
			literal.LiteralType = &pb.Expression_Literal_Timestamp{Timestamp: value.UnixMicro()}
		default:
			literal.LiteralType = &pb.Expression_Literal_TimestampNtz{TimestampNtz: value.UnixMicro()}
		}
	case fmt.Stringer:
		if exact, isNumber := new(big.Rat).SetString(value.String()); isNumber && t.Kind == contracts.Decimal {
			decimal := &pb.Expression_Literal_Decimal{Value: exact.FloatString(int(t.Scale))}
			literal.LiteralType = &pb.Expression_Literal_Decimal_{Decimal: decimal}
		}
	}
	return literal
}
