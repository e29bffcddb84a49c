package program

import (
	"context"
	"errors"
	"strings"

	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
)

// Outcome is what a plan gives. A command may give nothing.
type Outcome struct {
	Rows     *Rows
	Response *pb.ExecutePlanResponse
	// Metrics, if set, are sent first.
	Metrics *pb.ExecutePlanResponse
}

// Execute runs a command, or plans a query. An error that Spark gives too, and a refusal, is a *spark.Error.
func (s *Session) Execute(ctx context.Context, plan *pb.Plan) (outcome Outcome, err error) {
	err = s.inTurn(ctx, "DataFrame", func(c *call) (err error) {
		if outcome.Metrics, err = c.observe(plan); err != nil {
			return err
		}
		switch {
		case plan.GetCommand() != nil:
			outcome.Response, err = c.command(plan.GetCommand())
		case plan.GetRoot() != nil:
			outcome.Rows, err = c.query(plan.GetRoot())
		default:
			err = unsupported(dataframe.Choice(plan, "op_type"), "send a relation or a command")
		}
		return err
	})
	return outcome, err
}

func (c *call) query(relation *pb.Relation) (*Rows, error) {
	if request := relation.GetCatalog(); request != nil {
		given, err := c.catalog(request)
		if err != nil {
			return nil, err
		}
		relation = given.relation()
	}
	if relation == noAnswer {
		return &Rows{}, nil
	}
	rows, err := c.rows(relation)
	if _, ran := errors.AsType[RunError](err); err != nil && !ran && c.isVoid(relation) {
		return &Rows{}, nil
	}
	return rows, err
}

// isVoid reports whether a DataFrame has neither columns nor rows, as the answer of a statement or an empty JSON file.
// No query can have such a result.
func (c *call) isVoid(relation *pb.Relation) bool {
	described, err := c.describe(relation)
	if err != nil || len(described.Schema) > 0 {
		return false
	}
	text := &pb.Expression{ExprType: &pb.Expression_Literal_{Literal: &pb.Expression_Literal{
		LiteralType: &pb.Expression_Literal_String_{},
	}}}
	marked := &pb.Project{Input: relation, Expressions: []*pb.Expression{text}}
	first := &pb.Limit{Input: &pb.Relation{RelType: &pb.Relation_Project{Project: marked}}, Limit: 1}
	rows, err := c.rows(&pb.Relation{RelType: &pb.Relation_Limit{Limit: first}})
	if err != nil {
		return false
	}
	found, err := c.texts(rows.batch)
	return err == nil && len(found) == 0
}

func (c *call) command(command *pb.Command) (*pb.ExecutePlanResponse, error) {
	switch command := command.GetCommandType().(type) {
	case *pb.Command_SqlCommand:
		return c.sql(command.SqlCommand.GetInput())
	case *pb.Command_CreateDataframeView:
		return nil, c.createView(command.CreateDataframeView)
	case *pb.Command_WriteOperation:
		return nil, c.write(command.WriteOperation)
	case *pb.Command_WriteOperationV2:
		return nil, c.writeTo(command.WriteOperationV2)
	case *pb.Command_MergeIntoTableCommand:
		return c.mergeInto(command.MergeIntoTableCommand)
	case *pb.Command_RegisterFunction:
		return nil, c.register(command.RegisterFunction)
	case *pb.Command_CheckpointCommand:
		return c.checkpoint(command.CheckpointCommand)
	case *pb.Command_RemoveCachedRemoteRelationCommand:
		return nil, nil // A view may read the rows still. They go with the session.
	}
	return nil, unsupported(dataframe.Choice(command, "command_type"), "run this part on Spark")
}

func (c *call) createView(view *pb.CreateDataFrameViewCommand) error {
	name, err := dataframe.ParseName(view.GetName())
	if err != nil {
		return invalid(excerpt.Sprintf("%.100q cannot name a view; put it in backticks", view.GetName()))
	}
	err = c.planned(func() error {
		return c.script.CreateView(c.ctx, c.Call, name, view.GetIsGlobal(), view.GetReplace(), c.frame(view.GetInput()))
	})
	if err == nil && !view.GetIsGlobal() {
		c.viewed[strings.ToLower(name.String())] = view.GetInput()
	}
	return err
}
