// Package compile turns a step's SQL, in Spark's dialect or DuckDB's, into a checked query that DuckDB can run.
package compile

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// Error is a refusal at a place in the query's text.
type Error = spark.Error

// Settings are what all queries of a job share.
type Settings struct {
	Dialect  contracts.Dialect
	Params   map[string]contracts.Param
	Timezone string
	ANSI     bool
	Now      time.Time
	// Databases are the tables to whose systems a query's conditions can be sent.
	Databases []string
	// WithTraces asks for each query's Traces.
	WithTraces bool
	// ExpressionConditions is that of spark.Options.
	ExpressionConditions bool
	// ForDisplay says that the result is only printed. It may then have columns that no table can hold, such as
	// intervals, and the query gives those as text.
	ForDisplay bool
}

// SettingsOf returns the settings of a job whose defaults are filled in.
func SettingsOf(job contracts.Job, now time.Time) Settings {
	settings := Settings{Dialect: job.Dialect, Params: job.Params, Timezone: job.Timezone, ANSI: *job.ANSI, Now: now}
	for _, step := range job.Steps {
		settings.WithTraces = settings.WithTraces || step.FindsDeletes()
		// An incremental read moves its cursor past every new row, also those that the steps drop.
		if step.Read != nil && step.Read.FromDatabase() && !step.Incremental() {
			settings.Databases = append(settings.Databases, step.Name)
		}
	}
	return settings
}

func (s Settings) sparkParams() map[string]spark.Param {
	params := make(map[string]spark.Param, len(s.Params))
	for name, param := range s.Params {
		params[name] = spark.Param(param)
	}
	return params
}

// Compiled is a query that is ready to run over views named as its inputs.
type Compiled struct {
	Dialect contracts.Dialect `json:"dialect"`
	spark.Query
}

// Inputs finds the faults that need no schemas, and returns which of the tables the query reads.
func Inputs(ctx context.Context, text string, tables []string, settings Settings) ([]string, error) {
	if settings.Dialect == contracts.DuckDB {
		return duckInputs(ctx, text, tables, settings)
	}
	outline, err := spark.Check(text, settings.sparkParams())
	if err != nil {
		return nil, err
	}
	return resolve(outline, tables, settings)
}

// resolve matches the names that a query uses to the tables and parameters there are.
func resolve(outline spark.Outline, tables []string, settings Settings) ([]string, error) {
	for _, param := range outline.Params {
		if _, known := settings.Params[param.Name]; !known {
			return nil, unknown("UNBOUND_SQL_PARAMETER", "parameter", param, slices.Sorted(maps.Keys(settings.Params)))
		}
	}
	var inputs []string
	for _, used := range outline.Tables {
		at := slices.IndexFunc(tables, func(table string) bool { return strings.EqualFold(table, used.Name) })
		if at < 0 {
			return nil, unknown("TABLE_OR_VIEW_NOT_FOUND", "table", used, tables)
		}
		if !slices.Contains(inputs, tables[at]) {
			inputs = append(inputs, tables[at])
		}
	}
	return inputs, nil
}

func unknown(class, what string, name spark.Name, candidates []string) error {
	message := fmt.Sprintf("unknown %s %q%s", what, name.Name, suggest.Hint(name.Name, candidates))
	return &Error{Line: name.Line, Column: name.Column, Class: class, Message: message}
}

// Compile resolves a query against the tables' schemas. A refusal is an *Error.
func Compile(
	ctx context.Context, text string, tables map[string]contracts.Schema, settings Settings,
) (Compiled, error) {
	if settings.Dialect == contracts.DuckDB {
		translated, err := duckCompile(ctx, text, tables, settings)
		return Compiled{Dialect: contracts.DuckDB, Query: translated}, err
	}
	translated, err := spark.Translate(text, spark.Options{
		Tables: tables, Params: settings.sparkParams(), Timezone: settings.Timezone, ANSI: settings.ANSI,
		NowMicros: settings.Now.UnixMicro(), ForDisplay: settings.ForDisplay, Databases: settings.Databases,
		ExpressionConditions: settings.ExpressionConditions,
		WithTraces:           settings.WithTraces,
	})
	if err == nil && !settings.ForDisplay {
		err = CheckStorable(translated.Schema)
	}
	return Compiled{Dialect: contracts.Spark, Query: translated}, err
}

// CheckStorable refuses the result of a step if it has a type that exists only inside a query.
func CheckStorable(schema contracts.Schema) error {
	for _, column := range schema {
		if column.Type.Storable() {
			continue
		}
		name := contracts.QuoteName(column.Name)
		remedy := "cast it to STRING, or to a nested type with STRING in that place"
		switch column.Type.Kind {
		case contracts.Struct, contracts.Array, contracts.Map:
			remedy += ", and give each field of a struct a name of its own"
		case contracts.YearMonthInterval:
			remedy = fmt.Sprintf("write CAST(%s AS STRING), or %[1]s div INTERVAL 1 MONTH for its months", name)
		case contracts.DayTimeInterval:
			remedy = fmt.Sprintf("write CAST(%s AS STRING), or %[1]s div INTERVAL 1 MICROSECOND for its microseconds",
				name)
		case contracts.Variant:
			remedy = fmt.Sprintf("write to_json(%s) for its JSON", name)
		case contracts.CalendarInterval, contracts.CollatedString:
			remedy = fmt.Sprintf("write CAST(%s AS STRING)", name)
		}
		message := fmt.Sprintf("the column %q has the type %s, which no table can hold; %s",
			column.Name, column.Type, remedy)
		return &Error{Line: 1, Column: 1, Message: message}
	}
	return nil
}

// CheckNames refuses columns that later steps could not tell apart.
func CheckNames(schema contracts.Schema) error {
	seen := map[string]bool{"": true}
	for _, column := range schema {
		if seen[strings.ToLower(column.Name)] {
			return fmt.Errorf("the column name %q is empty or used twice; give each column a name of its own with AS",
				column.Name)
		}
		seen[strings.ToLower(column.Name)] = true
	}
	return nil
}

// Limited is the query with at most so many of its rows.
func (c Compiled) Limited(rows int64) Compiled {
	c.SQL = fmt.Sprintf("SELECT * FROM (%s\n) LIMIT %d", c.SQL, rows)
	return c
}

// Prepare gives a session the functions that the query calls.
func (c Compiled) Prepare(conn *sql.Conn) error {
	if c.Dialect == contracts.DuckDB {
		return nil
	}
	return c.Install(conn)
}

// Explain words an error from running the query in the user's terms.
func (c Compiled) Explain(err error) error {
	if err == nil {
		return nil
	}
	if c.Dialect == contracts.DuckDB {
		return duck.WithoutExcerpt(err)
	}
	return spark.RuntimeError(err)
}

// AllColumns is `SELECT * FROM table`, followed by any clauses in DuckDB's dialect.
func AllColumns(table string, schema contracts.Schema, clauses string) Compiled {
	return Compiled{Dialect: contracts.DuckDB, Query: spark.Query{
		SQL: "SELECT * FROM " + duck.Ident(table) + " " + clauses, Schema: schema, Inputs: []string{table},
	}}
}
