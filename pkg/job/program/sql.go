package program

import (
	"strings"

	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// sql runs the statement of spark.sql, and gives the client a DataFrame of its answer. A query is only checked.
func (c *call) sql(input *pb.Relation) (*pb.ExecutePlanResponse, error) {
	text := input.GetSql()
	if with := input.GetWithRelations(); with != nil {
		text = with.GetRoot().GetSql()
	}
	c.Label = script.Label(text.GetQuery())
	filled, err := withArguments(text)
	if err != nil {
		return nil, err
	}
	parsed, err := c.script.Parse(c.ctx, c.Call, filled)
	if err != nil {
		return nil, err
	}
	var result *pb.Relation
	if query, isQuery := parsed.(*statement.Query); isQuery {
		result = c.bind(bound{relation: withText(input, query.Source.Text), scope: c.script.Scope()})
		_, err = c.describe(result)
	} else {
		result, err = c.statement(parsed, input.GetWithRelations().GetReferences())
	}
	return sqlResponse(result), err
}

func sqlResponse(result *pb.Relation) *pb.ExecutePlanResponse {
	return &pb.ExecutePlanResponse{ResponseType: &pb.ExecutePlanResponse_SqlCommandResult_{
		SqlCommandResult: &pb.ExecutePlanResponse_SqlCommandResult{Relation: result},
	}}
}

// withText returns the relation of spark.sql with another text, and no arguments.
func withText(input *pb.Relation, text string) *pb.Relation {
	query := &pb.Relation{Common: input.GetCommon(), RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}
	if input.GetWithRelations() == nil {
		return query
	}
	query.Common = input.GetWithRelations().GetRoot().GetCommon()
	with := &pb.WithRelations{Root: query, References: input.GetWithRelations().GetReferences()}
	return &pb.Relation{Common: input.GetCommon(), RelType: &pb.Relation_WithRelations{WithRelations: with}}
}

func (c *call) statement(parsed statement.Statement, references []*pb.Relation) (*pb.Relation, error) {
	frames := map[string]script.Frame{}
	for _, reference := range references {
		if named := reference.GetSubqueryAlias(); named != nil {
			frames[strings.ToLower(named.GetAlias())] = c.frame(named.GetInput())
		}
	}
	given, err := c.execute(parsed, frames)
	if err != nil {
		return nil, err
	}
	return c.bind(bound{relation: given.relation()}), nil
}

// execute runs a statement that is no query, and returns its answer.
func (c *call) execute(parsed statement.Statement, frames map[string]script.Frame) (answer, error) {
	c.answer = &answer{}
	do := func() error { return c.script.Execute(c.ctx, c.Call, parsed, frames) }
	if change, changesRows := parsed.(*statement.RowChange); changesRows {
		return c.changeRows(*change, do)
	}
	if effect, has := c.effectOf(parsed); has {
		err := c.change(effect, do)
		return *c.answer, err
	}
	before := c.moment()
	if err := c.planned(do); err != nil {
		return answer{}, err
	}
	c.periods.note(before, c.moment())
	c.noteCaching(parsed)
	clear(c.Session.values) // A name may stand for other files afterwards.
	return *c.answer, nil
}

// change plans and runs something that has an effect.
func (c *call) change(effect Effect, do func() error) error {
	return c.effect(effect, func() error { return c.planned(do) })
}

// effectOf reports whether a statement changes something outside the session.
func (c *call) effectOf(parsed statement.Statement) (_ Effect, has bool) {
	switch parsed := parsed.(type) {
	case *statement.Insert:
		var targets []string
		for _, into := range parsed.Into {
			targets = append(targets, into.Table.String())
		}
		return Effect{Verb: "INSERT", Target: strings.Join(targets, ", ")}, true
	case *statement.CreateDatabase:
		return Effect{Verb: "CREATE DATABASE", Target: parsed.Name.String()}, true
	case *statement.AlterDatabase:
		return Effect{Verb: "ALTER DATABASE", Target: parsed.Name.String()}, true
	case *statement.DropDatabase:
		return Effect{Verb: "DROP DATABASE", Target: parsed.Name.String()}, true
	case *statement.CreateTable:
		return Effect{Verb: "CREATE TABLE", Target: parsed.Name.String()}, true
	case *statement.CreateView:
		return Effect{Verb: "CREATE VIEW", Target: parsed.Name.String()}, !parsed.Temporary
	case *statement.Alter:
		return Effect{Verb: "ALTER", Target: parsed.Name.String()}, !c.script.IsTemporary(parsed.Name)
	case *statement.Drop:
		return Effect{Verb: "DROP", Target: parsed.Name.String()}, !c.script.IsTemporary(parsed.Name)
	case *statement.LoadData:
		return Effect{Verb: "LOAD DATA", Target: parsed.Table.String()}, true
	case *statement.Truncate:
		return Effect{Verb: "TRUNCATE TABLE", Target: parsed.Table.String()}, true
	case *statement.Repair:
		return Effect{Verb: "REPAIR TABLE", Target: parsed.Table.String()}, true
	case *statement.Optimize:
		return Effect{Verb: "OPTIMIZE", Target: parsed.Table.String()}, true
	case *statement.Vacuum:
		return Effect{Verb: "VACUUM", Target: parsed.Table.String()}, !parsed.DryRun
	case *statement.Restore:
		return Effect{Verb: "RESTORE", Target: parsed.Table.String()}, true
	case *statement.Call:
		isDryRun := strings.EqualFold(parsed.Arguments["dry_run"], "true")
		return Effect{Verb: "CALL " + string(parsed.Procedure), Target: parsed.Table.String()}, !isDryRun
	default:
		return Effect{}, false
	}
}
