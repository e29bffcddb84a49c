package spark

import (
	"cmp"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/analyser"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

type (
	// Settings are those of Spark's that change what a query means. Settings.Set takes them by Spark's keys.
	Settings = expr.Settings
	// Resolver says what the name of a table stands for. It is not asked about a query's own CTEs.
	Resolver = analyser.Resolver
	// Table is what a Resolver gives: an input of the query, or a view.
	Table = analyser.Table
	// View is a query that is translated wherever its name is used.
	View = analyser.View
	// Variable is a session variable of DECLARE.
	Variable = analyser.Variable
	// TableUse is a table's name in a query, with the bytes of the query's text that spell it.
	TableUse = analyser.TableUse
)

// FileNames says what a query can learn of the files of a Table.
type FileNames = analyser.FileNames

// The kinds of FileNames.
const (
	NoFileNames       = analyser.NoFileNames
	OnlyInputFileName = analyser.OnlyInputFileName
	FileMetadata      = analyser.FileMetadata
)

// Session is what the statements of a script are translated in. A refusal from its methods is an *Error.
type Session struct {
	Settings Settings
	// Catalog, Database and User are what current_catalog(), current_database() and current_user() give.
	Catalog, Database, User string
	// NowMicros is current_timestamp().
	NowMicros int64
	Variables map[string]Variable // by lower-case name
	Resolve   Resolver
	Functions PythonFunctions
	// AnyFunction lets a statement be parsed whose functions are unknown, since another engine is to run its queries.
	AnyFunction bool
}

func (s Session) env() *expr.Env {
	settings := s.Settings
	settings.Timezone = cmp.Or(settings.Timezone, "UTC")
	return &expr.Env{Settings: settings, NowMicros: s.NowMicros, Identity: expr.Identity{
		Catalog: cmp.Or(s.Catalog, "spark_catalog"), Database: cmp.Or(s.Database, contracts.DefaultDatabase),
		User: s.User, SessionTimezone: settings.Timezone,
	}}
}

// inSession runs work on a text of the script.
func inSession[T any](s Session, source statement.Source, work func(analyser.Script) T) (T, *expr.Env, error) {
	env := s.env()
	var result T
	err := analyse(env, source, func() {
		script := analyser.NewScript(env, s.Resolve, s.Variables)
		script.Register(s.Functions)
		if s.AnyFunction {
			script.AllowAnyFunction()
		}
		result = work(script)
	})
	return result, env, err
}

func (s Session) query(source statement.Source, work func(analyser.Script) analyser.Result) (Query, error) {
	result, env, err := inSession(s, source, work)
	return queryOf(result, env), err
}

// ParseStatement reads one statement, whose ${…} have been replaced. It finds the faults that need no tables.
func (s Session) ParseStatement(source statement.Source) (statement.Statement, error) {
	parsed, _, err := inSession(s, source, analyser.Script.Statement)
	return parsed, err
}

// CheckStatement is ParseStatement for a time when the values of session variables are not known yet. An IDENTIFIER
// that needs one gives some name.
func (s Session) CheckStatement(source statement.Source) (statement.Statement, error) {
	parsed, _, err := inSession(s, source, analyser.Script.StatementWithoutVariables)
	return parsed, err
}

// Tables lists each use of a table's name in a query, without the query's own CTEs, in the order of the text.
func (s Session) Tables(query statement.Source) ([]TableUse, error) {
	uses, _, err := inSession(s, query, analyser.Script.Tables)
	return uses, err
}

// Selection is a translated query, with what a table or a view that is made of it needs.
type Selection struct {
	Query
	// Columns are those of Schema, with the Declared type, the Comment and the Default of each that is a table's column
	// as it is. A type that no table can hold, such as an interval, is in Declared, and its Type is string.
	Columns []contracts.CatalogColumn
	// Unnamed is the first column whose name Spark made up, or "". A stored view may have none.
	Unnamed string
	// Variable is the first session variable that it reads, or "". A stored view may read none.
	Variable string
	// WholeInput says that it gives all the rows and columns of its one input, as they are.
	WholeInput bool
}

// Select translates a query. Its inputs are the steps that Resolve gave, and Conditions has each of them.
func (s Session) Select(query statement.Source) (Selection, error) {
	selected, env, err := inSession(s, query, analyser.Script.Select)
	return Selection{
		Query: queryOf(selected.Result, env), Columns: selected.Columns, Unnamed: selected.Unnamed,
		Variable: selected.Variable, WholeInput: selected.WholeInput,
	}, err
}

// Display translates a query as Options.ForDisplay does. Its columns may have any type, and the same name.
func (s Session) Display(query statement.Source) (Query, error) {
	return s.query(query, analyser.Script.Display)
}

// Print translates a query into one with a single string column, which has each row as spark-sql prints it.
func (s Session) Print(query statement.Source) (Query, error) {
	return s.query(query, analyser.Script.Print)
}

// Frame translates a DataFrame. It is the way in for the package dataframe, which builds the rows.
func (s Session) Frame(build func(analyser.Frames) *analyser.Frame, form analyser.Form) (Query, error) {
	return s.query(statement.Source{}, func(script analyser.Script) analyser.Result { return script.Frame(build, form) })
}

// Insert translates the query of an INSERT into one whose rows have exactly a table's columns. It fills in the static
// partition values and the defaults, and casts and checks each value by the store assignment policy.
func (s Session) Insert(into statement.Insertion, columns []contracts.CatalogColumn) (Query, error) {
	return s.query(into.Query, func(script analyser.Script) analyser.Result { return script.Insert(into, columns) })
}

// SetVariables translates the query of SET VAR into one with a string column for each variable, which has its new
// Variable.Value.
func (s Session) SetVariables(query statement.Source, variables []Variable) (Query, error) {
	return s.query(query, func(script analyser.Script) analyser.Result { return script.SetVariables(variables) })
}

// Declare computes the variable that a DECLARE makes.
func (s Session) Declare(declare *statement.Declare) (Variable, error) {
	source := statement.SourceAt(declare.Position, "NULL")
	if declare.Default != nil {
		source = *declare.Default
	}
	variable, _, err := inSession(s, source, func(script analyser.Script) Variable {
		return script.Declare(declare.Type)
	})
	return variable, err
}

// Immediate computes the statement that an EXECUTE IMMEDIATE runs, with the arguments in the place of its markers.
func (s Session) Immediate(execute *statement.Execute) (statement.Source, error) {
	text, _, err := inSession(s, execute.Text, analyser.Script.ImmediateText)
	source := statement.SourceAt(execute.Position, text)
	if err != nil || execute.Using == nil {
		return source, err
	}
	arguments := slices.Clone(execute.Using)
	for i, argument := range arguments {
		if arguments[i].Value.Text, _, err = inSession(s, argument.Value, analyser.Script.ImmediateArgument); err != nil {
			return source, err
		}
	}
	filled, _, err := inSession(s, source, func(analyser.Script) string { return syntax.FillMarkers(text, arguments) })
	return statement.SourceAt(execute.Position, filled), err
}

// PartitionValue casts a static partition value to its column's type, and spells the result as Spark does. It is nil
// for the default partition, which has NULL and the empty string.
func (s Session) PartitionValue(
	at statement.Position, value statement.PartitionValue, column contracts.CatalogColumn,
) (*string, error) {
	text, _, err := inSession(s, statement.SourceAt(at, "PARTITION"), func(script analyser.Script) *string {
		return script.PartitionValue(value, column)
	})
	return text, err
}

// ExistsDefault checks a column's Default, and returns the Spark SQL of the value that it has now.
func (s Session) ExistsDefault(at statement.Position, column contracts.CatalogColumn) (string, error) {
	text, _, err := inSession(s, statement.SourceAt(at, "DEFAULT"), func(script analyser.Script) string {
		return script.ExistsDefault(column)
	})
	return text, err
}
