package program

import (
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// deltaHints mark the calls of the shim's DeltaTable, for which the protocol has no message. Each stands in the place
// of a merge's source, over a join of the target's DataFrame with the real source, if there is one.
var deltaHints = map[string]statement.RowChangeKind{
	"millrace.merge": statement.Merge, "millrace.update": statement.Update, "millrace.delete": statement.Delete,
}

// mergeInto is df.mergeInto. It answers as spark.sql does for a MERGE.
func (c *call) mergeInto(merge *pb.MergeIntoTableCommand) (*pb.ExecutePlanResponse, error) {
	name, err := dataframe.ParseName(merge.GetTargetTableName())
	if err != nil {
		return nil, err
	}
	change := dataframe.Change{
		Kind: statement.Merge, Source: merge.GetSourceTablePlan(), Condition: merge.GetMergeCondition(),
		Matched: merge.GetMatchActions(), NotMatched: merge.GetNotMatchedActions(),
		NotMatchedBySource: merge.GetNotMatchedBySourceActions(), EvolvesSchema: merge.GetWithSchemaEvolution(),
	}
	hint := change.Source.GetHint()
	if kind := deltaHints[hint.GetName()]; kind != "" {
		change.Kind = kind
		change.Target = hint.GetInput().GetJoin().GetLeft()
		change.Source = hint.GetInput().GetJoin().GetRight()
	}
	isMerge := change.Kind == statement.Merge
	if isMerge != (change.Source != nil) || isMerge && change.Condition == nil {
		return nil, invalid("only a merge has a source, and it needs both that and a condition")
	}
	parsed := statement.RowChange{Kind: change.Kind, Table: name}
	c.Label = script.Label(string(change.Kind) + " " + name.String())
	given, err := c.changeRows(parsed, func() error {
		return c.script.Change(c.ctx, c.Call, parsed, c.translating(change))
	})
	if err != nil {
		return nil, err
	}
	return sqlResponse(c.bind(bound{relation: given.relation()})), nil
}

func (c *call) translating(change dataframe.Change) script.TranslateChange {
	return func(planning script.Planning, target spark.Target) (spark.Changes, error) {
		return c.planner(planning).Change(change, target)
	}
}

// changeRows runs a statement that changes rows, and returns its counts. One that an earlier attempt has run has those
// that it had then.
func (c *call) changeRows(change statement.RowChange, do func() error) (answer, error) {
	c.answer = &answer{}
	if err := c.change(Effect{Verb: string(change.Kind), Target: change.Table.String()}, do); err != nil {
		return answer{}, err
	}
	if c.options.Journal == nil || journaledOf(c.ctx).skipped == nil {
		return *c.answer, nil
	}
	err := c.script.Recount(c.ctx, c.Call, change, *journaledOf(c.ctx).skipped)
	return *c.answer, err
}

// replacingWhere is replacing for the option replaceWhere. It is nil without that.
func (c *call) replacingWhere(rows *pb.Relation, options map[string]string) *script.Replacing {
	condition, isGiven := sparkfile.Option(options, "replaceWhere")
	if !isGiven {
		return nil
	}
	return c.replacing(rows, sqlExpression(condition))
}

// replacing is the part of a write that replaces the rows which meet a condition. It is nil if all rows do.
func (c *call) replacing(rows *pb.Relation, condition *pb.Expression) *script.Replacing {
	if condition.GetLiteral().GetBoolean() {
		return nil
	}
	call := func(name string, arguments ...*pb.Expression) *pb.Expression {
		function := &pb.Expression_UnresolvedFunction{FunctionName: name, Arguments: arguments}
		return &pb.Expression{ExprType: &pb.Expression_UnresolvedFunction_{UnresolvedFunction: function}}
	}
	mismatch := sqlExpression("raise_error('[DELTA_REPLACE_WHERE_MISMATCH] a new row does not meet the condition; " +
		"filter the new rows, or widen the condition')")
	checked := &pb.Filter{Input: rows, Condition: call("if", condition, sqlExpression("true"), mismatch)}
	return &script.Replacing{
		Checked: c.frame(&pb.Relation{RelType: &pb.Relation_Filter{Filter: checked}}),
		Translate: func(evolves bool) script.TranslateChange {
			return c.translating(dataframe.Change{
				Kind: statement.Replace, Source: rows, Condition: condition, EvolvesSchema: evolves,
			})
		},
	}
}

func sqlExpression(text string) *pb.Expression {
	written := &pb.Expression_ExpressionString{Expression: text}
	return &pb.Expression{ExprType: &pb.Expression_ExpressionString_{ExpressionString: written}}
}
