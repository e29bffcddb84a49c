package plan

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// resolveCheck makes a query of each rule, which finds the rows that break it.
func (s *Steps) resolveCheck(ctx context.Context, i int, check contracts.Check) error {
	from := s.named(check.From)
	known := s.use(i, from)
	if check.Condition != "" {
		if err := s.resolveCondition(ctx, i, from, known); err != nil {
			return err
		}
	}
	if !known {
		return nil
	}
	if err := s.checkColumns(i, "check.not_null", from, check.NotNull); err != nil {
		return err
	}
	if err := s.checkColumns(i, "check.unique", from, check.Unique); err != nil {
		return err
	}
	for _, column := range check.NotNull {
		s.addRule(i, "not_null: "+column, s.rowsOf(from, "WHERE "+s.columnList(from, column)+" IS NULL"))
	}
	if len(check.Unique) > 0 {
		repeated := fmt.Sprintf("SEMI JOIN (SELECT %s FROM %s GROUP BY ALL HAVING count(*) > 1) "+
			"AS \"repeated keys\" USING (%[1]s) ORDER BY %[1]s",
			s.columnList(from, check.Unique...), duck.Ident(from))
		s.addRule(i, "unique: "+strings.Join(check.Unique, ", "), s.rowsOf(from, repeated))
	}
	return nil
}

func (s *Steps) resolveCondition(ctx context.Context, i int, from string, known bool) error {
	condition := s.file.Job.Steps[i].Check.Condition
	before := "SELECT * FROM " + s.quoted(from) + " WHERE NOT coalesce(("
	compiled, err := s.compileAround(ctx, before, condition, "), false)", from, known)
	if err == nil && known {
		s.addRule(i, "condition: "+strings.TrimSpace(condition), compiled)
	}
	return s.file.QueryError(i, err)
}

// quoted is a step's name in the job's dialect.
func (s *Steps) quoted(name string) string {
	if s.settings.Dialect == contracts.DuckDB {
		return duck.Ident(name)
	}
	return "`" + name + "`"
}

// compileAround compiles a query of one step that has a user's expression between two pieces of one line each. A
// refusal has its place in the expression. Unless the step's columns are known, it only looks for faults.
func (s *Steps) compileAround(
	ctx context.Context, before, expression, after, from string, known bool,
) (compiled compile.Compiled, err error) {
	text := before + "\n" + expression + "\n" + after
	_, err = compile.Inputs(ctx, text, []string{from}, s.settings)
	if err == nil && known {
		compiled, err = compile.Compile(ctx, text, map[string]contracts.Schema{from: s.Schemas[from]}, s.settings)
	}
	if refusal := new(compile.Error); errors.As(err, &refusal) {
		refusal.Line--
	}
	return compiled, err
}

func (s *Steps) addRule(step int, about string, offenders compile.Compiled) {
	s.rules[step] = append(s.rules[step], Query{Step: s.file.Job.Steps[step].Name, About: about, Compiled: offenders})
}

func (s *Steps) columnList(from string, names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = duck.Ident(s.Schemas[from][s.Schemas[from].Index(name)].Name)
	}
	return strings.Join(quoted, ", ")
}

func (s *Steps) rowsOf(from, clauses string) compile.Compiled {
	return compile.AllColumns(from, s.Schemas[from], clauses)
}
