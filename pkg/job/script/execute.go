package script

import (
	"cmp"
	"context"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// execution plans one statement. Nothing outside changes meanwhile, so it asks about each table once.
type execution struct {
	*Session
	ctx      context.Context
	settings settings
	start    statement.Position
	// label is the statement's first words.
	label string
	// connection is the catalog in which it looks names up, unless that is the session's own.
	connection string
	// tables go by the keys of their relations.
	tables    map[string]*contracts.CatalogTable
	described map[string]contracts.Manifest
	// explains says that the statement is only to be shown.
	explains bool
	// call is nil in a script.
	call *programCall
}

func (s *Session) newExecution(ctx context.Context, start statement.Position) *execution {
	return &execution{
		Session: s, ctx: ctx, settings: s.options.settings(s.state.Settings), start: start,
		tables: map[string]*contracts.CatalogTable{}, described: map[string]contracts.Manifest{},
	}
}

// execute runs a statement, or returns the next batch that it needs.
func (s *Session) execute(ctx context.Context, written statement.Source) (*plan.Batch, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	e := s.newExecution(ctx, written.Locate(0))
	parsed, err := e.parse(written)
	if err != nil {
		return nil, err
	}
	if err := checkSupported(parsed, e.settings, s.options); err != nil {
		return nil, err
	}
	return e.plan(parsed)
}

func (e *execution) parse(written statement.Source) (statement.Statement, error) {
	source, problem := fill(written, e.settings)
	if problem != nil {
		return nil, problem
	}
	e.label = Label(source.Text)
	return e.translator(nil).ParseStatement(source)
}

// Label is the first words of a statement.
func Label(text string) string {
	return excerpt.Sprintf("%.60s", strings.Join(strings.Fields(text[:min(len(text), 1000)]), " "))
}

func (e *execution) translator(resolve spark.Resolver) spark.Session {
	catalogName, database := e.current()
	return spark.Session{
		Settings: e.settings.ofQueries(), Catalog: cmp.Or(catalogName, sparkCatalog), Database: database,
		User:      e.options.User,
		NowMicros: e.options.Now.UnixMicro(), Variables: e.state.Variables, Resolve: resolve,
		AnyFunction: e.settings.get(engine) != "", Functions: e.functions(),
	}
}

func (e *execution) functions() spark.PythonFunctions {
	if e.options.Functions == nil {
		return nil
	}
	return e.options.Functions()
}

// plan takes the statements that may need a batch.
func (e *execution) plan(parsed statement.Statement) (*plan.Batch, error) {
	switch parsed := parsed.(type) {
	case *statement.Query:
		return e.query(parsed)
	case *statement.Insert:
		return e.insert(parsed)
	case *statement.RowChange:
		return e.rowChange(parsed)
	case *statement.CreateDatabase:
		return e.createDatabase(parsed)
	case *statement.AlterDatabase:
		return e.alterDatabase(parsed)
	case *statement.DropDatabase:
		return e.dropDatabase(parsed)
	case *statement.CreateTable:
		return e.createTable(parsed)
	case *statement.CreateView:
		return e.createView(parsed)
	case *statement.Alter:
		return e.alter(parsed)
	case *statement.Drop:
		return e.drop(parsed)
	case *statement.Truncate:
		return e.truncate(parsed)
	case *statement.Repair:
		return e.repair(parsed)
	case *statement.Optimize:
		return e.optimize(parsed)
	case *statement.Vacuum:
		return e.vacuum(parsed)
	case *statement.Restore:
		return e.restore(parsed)
	case *statement.Call:
		return e.callProcedure(parsed)
	case *statement.Cache:
		return e.cacheTable(parsed)
	case *statement.LoadData:
		return e.loadData(parsed)
	case *statement.Execute:
		return e.executeImmediate(parsed)
	case *statement.Explain:
		return nil, e.explain(parsed)
	case *statement.SetVariables:
		return e.setVariables(parsed)
	default:
		return nil, e.changeSession(parsed)
	}
}

// changeSession takes the statements that change only the session.
func (e *execution) changeSession(parsed statement.Statement) error {
	switch parsed := parsed.(type) {
	case *statement.Set, *statement.SetTimeZone, *statement.Reset, *statement.ShowSettings:
		return e.set(parsed)
	case *statement.Use:
		return e.use(parsed)
	case *statement.SetCatalog:
		return e.useCatalog(parsed.Name)
	case *statement.CreateFileView:
		return e.createFileView(parsed)
	case *statement.Declare:
		return e.declare(parsed)
	case *statement.DropVariable:
		return e.dropVariable(parsed)
	case *statement.Uncache:
		return e.uncache(parsed)
	case *statement.ClearCache:
		clear(e.state.Caches)
		return nil
	case *statement.Refresh:
		return e.refresh(parsed)
	case *statement.Analyze:
		return e.analyze(parsed)
	case *statement.Exit:
		e.state.Exited = true
		return nil
	default:
		answer, err := e.inspect(parsed)
		if err != nil {
			return err
		}
		return e.give(answer)
	}
}

// inspect takes the statements that only look.
func (e *execution) inspect(parsed statement.Statement) (answer, error) {
	switch parsed := parsed.(type) {
	case *statement.Show:
		return e.show(parsed)
	case *statement.ShowFunctions:
		return newAnswer("function"), nil // A script has none of its own.
	case *statement.ShowCurrentDatabase:
		catalogName, database := e.current()
		return newAnswer("catalog", "namespace").with(cmp.Or(catalogName, sparkCatalog), database), nil
	case *statement.ShowColumns:
		return e.showColumns(parsed)
	case *statement.ShowPartitions:
		return e.showPartitions(parsed)
	case *statement.ShowProperties:
		return e.showProperties(parsed)
	case *statement.ShowCreateTable:
		return e.showCreateTable(parsed)
	case *statement.DescribeTable:
		return e.describeTable(parsed)
	case *statement.DescribeHistory:
		return e.describeHistory(parsed)
	case *statement.DescribeDetail:
		return e.describeDetail(parsed)
	case *statement.DescribeDatabase:
		return e.describeDatabase(parsed)
	case *statement.DescribeQuery:
		return e.describeQuery(parsed)
	default:
		return answer{}, refuse("unsupported statement", "%s is not supported", e.label)
	}
}
