package dataframe

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/analyser"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// Change is a call that changes some of a table's rows.
type Change struct {
	Kind statement.RowChangeKind
	// Target, if set, is the DataFrame by which the program knows the table, under any aliases.
	Target *pb.Relation
	// Source is nil in an UPDATE and a DELETE. The columns of a Replace are matched by name.
	Source *pb.Relation
	// Condition may be nil in an UPDATE and a DELETE.
	Condition *pb.Expression
	// Each of these is a MergeAction. An UPDATE and a DELETE have one, in Matched.
	Matched, NotMatched, NotMatchedBySource []*pb.Expression

	EvolvesSchema bool
}

// Change translates a call into the query for the rows that change.
func (p Planner) Change(change Change, target spark.Target) (spark.Changes, error) {
	return p.Session.FrameChange(target, func(frames analyser.Frames, stored *analyser.Frame) *syntax.Change {
		l := &lowering{Planner: p, Frames: frames, plan: newPlan(), size: &size{}}
		return l.change(change, stored)
	})
}

func (l *lowering) change(change Change, stored *analyser.Frame) *syntax.Change {
	node := &syntax.Change{
		Kind: change.Kind, Alias: change.Target.GetSubqueryAlias().GetAlias(),
		ByName: change.Kind == statement.Replace, EvolvesSchema: change.EvolvesSchema,
	}
	var names []*pb.Relation
	for named := change.Target; named != nil; named = named.GetSubqueryAlias().GetInput() {
		names = append(names, named)
	}
	for _, named := range slices.Backward(names) {
		l.note(named, stored)
	}
	s := l.over(stored)
	if change.Source != nil {
		source := l.frame(change.Source)
		node.Source = source
		if change.Kind == statement.Merge {
			s = l.over(stored, source)
		}
	}
	if change.Condition != nil {
		node.Condition = s.expr(change.Condition)
	}
	node.Clauses = slices.Concat(
		s.clauses(syntax.Matched, change.Matched),
		s.clauses(syntax.NotMatched, change.NotMatched),
		s.clauses(syntax.NotMatchedBySource, change.NotMatchedBySource),
	)
	if change.Kind != statement.Merge && change.Kind != statement.Replace && len(node.Clauses) != 1 {
		refuse("%s takes one action", change.Kind)
	}
	return node
}

// mergeActions has what each type of action does, and whether it does that to all columns.
var mergeActions = map[pb.MergeAction_ActionType]syntax.Clause{
	pb.MergeAction_ACTION_TYPE_DELETE:      {Action: contracts.DeleteRow},
	pb.MergeAction_ACTION_TYPE_INSERT:      {Action: contracts.InsertRow},
	pb.MergeAction_ACTION_TYPE_INSERT_STAR: {Action: contracts.InsertRow, All: true},
	pb.MergeAction_ACTION_TYPE_UPDATE:      {Action: contracts.UpdateRow},
	pb.MergeAction_ACTION_TYPE_UPDATE_STAR: {Action: contracts.UpdateRow, All: true},
}

func (s scope) clauses(when syntax.Match, actions []*pb.Expression) []syntax.Clause {
	return each(actions, func(e *pb.Expression) syntax.Clause {
		action := e.GetMergeAction()
		clause, known := mergeActions[action.GetActionType()]
		inserts := clause.Action == contracts.InsertRow
		if !known || inserts != (when == syntax.NotMatched) || clause.All && when == syntax.NotMatchedBySource {
			refuse("WHEN %s cannot take the action %s", when, action.GetActionType())
		}
		clause.When = when
		if action.GetCondition() != nil {
			clause.Condition = s.expr(action.GetCondition())
		}
		clause.Assignments = each(action.GetAssignments(), s.assignment)
		return clause
	})
}

func (s scope) assignment(assignment *pb.MergeAction_Assignment) syntax.Assignment {
	column, isName := s.expr(assignment.GetKey()).(*syntax.Name)
	if !isName {
		refuse("[PARSE_SYNTAX_ERROR] only a column or a field can be given a value; put an unusual name in backticks")
	}
	return syntax.Assignment{Column: column, Value: unaliased(s.expr(assignment.GetValue()))}
}
