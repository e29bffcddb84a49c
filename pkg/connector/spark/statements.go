package spark

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

var (
	_ connector.Querier  = (*Cluster)(nil)
	_ connector.Executor = (*Cluster)(nil)
)

// Exec implements connector.Executor.
func (c *Cluster) Exec(ctx context.Context, script string, values map[string]contracts.Param, timezone string) error {
	statements, err := params.Split(params.Spark, script)
	if err != nil {
		return err
	}
	for _, statement := range statements { // before any takes effect
		if _, _, err := statement.Bind(values, func(int, contracts.Param) string { return "" }); err != nil {
			return err
		}
	}
	return c.inSession(ctx, map[string]string{"spark.sql.session.timeZone": timezone}, func(s *session) error {
		for i, statement := range statements {
			result, err := s.run(ctx, statement, values)
			if err == nil && result.GetSql() != nil { // a query still runs, since it may raise an error
				err = s.execute(ctx, planOf(result), nil)
			}
			if err != nil {
				// Not wrapping the error drops its retryable mark, because the statement may have taken effect.
				return fmt.Errorf("statement %d of %d, at line %d: %s", i+1, len(statements), statement.Line, err.Error())
			}
		}
		return nil
	})
}

// run returns the Relation of a statement's rows. A command has then taken effect, and a query is yet to run.
func (s *session) run(
	ctx context.Context, statement params.Statement, params map[string]contracts.Param,
) (result *pb.Relation, err error) {
	if statement, params, err = statement.WithoutLists(params); err != nil {
		return nil, err
	}
	relation, err := sqlOf(statement.Text, statement.Names(), params)
	if err != nil {
		return nil, err
	}
	command := &pb.Command{CommandType: &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: relation}}}
	err = s.execute(ctx, commandPlan(command), func(reply *pb.ExecutePlanResponse) error {
		if given := reply.GetSqlCommandResult().GetRelation(); given != nil {
			result = given
		}
		return nil
	})
	return result, err
}

// Query runs one statement of any kind. Spark spells the values, so its replies hold only strings.
func (c *Cluster) Query(ctx context.Context, query string, answer connector.Answer) error {
	statement, err := params.One(params.Spark, query)
	if err != nil {
		return err
	}
	settings := map[string]string{
		"spark.sql.session.timeZone":                  "UTC",
		"spark.sql.execution.arrow.useLargeVarTypes":  "false",
		"spark.sql.execution.arrow.compression.codec": "none",
	}
	return c.inSession(ctx, settings, func(s *session) error {
		result, err := s.run(ctx, statement, nil)
		if err != nil {
			return err
		}
		schema, err := s.schemaOf(ctx, result)
		if err != nil {
			return err
		}
		spelled := project(result, schema, spell)
		for i, column := range schema {
			if !column.Type.Storable() {
				schema[i].Type = contracts.Of(contracts.String)
			}
		}
		if err := answer.Columns(schema); err != nil || len(schema) == 0 {
			return err
		}
		return s.execute(ctx, planOf(spelled), func(reply *pb.ExecutePlanResponse) error {
			if reply.GetArrowBatch() == nil {
				return nil
			}
			return eachRow(reply.GetArrowBatch().GetData(), len(schema), answer.Row)
		})
	})
}

func spell(at string, column contracts.Column) string {
	form := "CAST(%s AS STRING)"
	switch kind := column.Type.Kind; {
	case !column.Type.Storable():
	case kind == contracts.Binary:
		form = "hex(%s)"
	case kind == contracts.Timestamp, kind == contracts.TimestampNTZ:
		form = "replace(date_format(%s, 'yyyy-MM-dd HH:mm:ss.SSSSSS'), '.000000')"
	case kind == contracts.Array, kind == contracts.Map, kind == contracts.Struct:
		form = "to_json(%s, map('ignoreNullFields', 'false', 'timestampFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS', " +
			"'timestampNTZFormat', 'yyyy-MM-dd HH:mm:ss.SSSSSS'))"
	}
	return fmt.Sprintf(form, at) + " AS " + at
}
