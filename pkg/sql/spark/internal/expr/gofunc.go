package expr

import (
	"database/sql"
	"database/sql/driver"
	"fmt"
	"slices"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
)

// GoFunction is Go code that DuckDB calls for each row. It is the last resort, being many times slower than SQL.
type GoFunction struct {
	// Name is its name in DuckDB, and starts with spark_.
	Name string
	// Params may hold Any. With Variadic, the last may repeat.
	Params   []Type
	Variadic bool
	Returns  Type
	// SeesNulls hands NULL arguments to Run as nil. Otherwise they give NULL.
	SeesNulls bool
	// Run is called from many threads. It returns nil for NULL, and a Failure to fail the query.
	Run func(args []driver.Value) (any, error)
}

var goFunctions = map[string]*GoFunction{}

// Define makes a Go function known to Install. Call it to initialise a package-level variable.
func Define(function GoFunction) *GoFunction {
	goFunctions[function.Name] = &function
	return &function
}

// Go calls a Go function.
func (c *Call) Go(function *GoFunction, args ...Expr) Expr {
	c.Traits.Fallible = true
	if !slices.Contains(c.Helpers, function.Name) {
		c.Helpers = append(c.Helpers, function.Name)
	}
	return Raw(function.Returns, function.Name+"("+Join(args, ", ")+")")
}

// GoInfallible calls a Go function that never fails, which leaves DuckDB's optimiser free to move the call.
func (c *Call) GoInfallible(function *GoFunction, args ...Expr) Expr {
	fallible := c.Traits.Fallible
	result := c.Go(function, args...)
	c.Traits.Fallible = fallible
	return result
}

// Install registers the named Go functions on a connection. Doing so again changes nothing.
func Install(conn *sql.Conn, names []string) error {
	for _, name := range names {
		function, defined := goFunctions[name]
		if !defined {
			return fmt.Errorf("this build has no function %s; run the same version of Millrace on every worker", name)
		}
		config, err := function.config()
		if err == nil {
			err = duckdb.RegisterScalarUDF(conn, name, scalarFunc{config, function.Run})
		}
		if err != nil {
			return fmt.Errorf("register %s: %w", name, err)
		}
	}
	return nil
}

type scalarFunc struct {
	config duckdb.ScalarFuncConfig
	run    duckdb.RowExecutorFn
}

func (f scalarFunc) Config() duckdb.ScalarFuncConfig { return f.config }

func (f scalarFunc) Executor() duckdb.ScalarFuncExecutor {
	return duckdb.ScalarFuncExecutor{RowExecutor: f.run}
}

func (f *GoFunction) config() (duckdb.ScalarFuncConfig, error) {
	config := duckdb.ScalarFuncConfig{SpecialNullHandling: f.SeesNulls}
	for i, param := range f.Params {
		info, err := typeInfo(param)
		if err != nil {
			return config, err
		}
		if f.Variadic && i == len(f.Params)-1 {
			config.VariadicTypeInfo = info
		} else {
			config.InputTypeInfos = append(config.InputTypeInfos, info)
		}
	}
	var err error
	config.ResultTypeInfo, err = typeInfo(f.Returns)
	return config, err
}

var driverTypes = map[contracts.Kind]duckdb.Type{
	Any.Kind: duckdb.TYPE_ANY, contracts.Boolean: duckdb.TYPE_BOOLEAN,
	contracts.TinyInt: duckdb.TYPE_TINYINT, contracts.SmallInt: duckdb.TYPE_SMALLINT,
	contracts.Int: duckdb.TYPE_INTEGER, contracts.BigInt: duckdb.TYPE_BIGINT,
	contracts.Float: duckdb.TYPE_FLOAT, contracts.Double: duckdb.TYPE_DOUBLE,
	contracts.String: duckdb.TYPE_VARCHAR, contracts.Variant: duckdb.TYPE_VARCHAR, contracts.Binary: duckdb.TYPE_BLOB,
	contracts.Date: duckdb.TYPE_DATE, contracts.Timestamp: duckdb.TYPE_TIMESTAMP_TZ,
	contracts.TimestampNTZ: duckdb.TYPE_TIMESTAMP, contracts.CalendarInterval: duckdb.TYPE_INTERVAL,
}

func typeInfo(t Type) (duckdb.TypeInfo, error) {
	if t.Kind != contracts.Array {
		return duckdb.NewTypeInfo(driverTypes[t.Kind])
	}
	elem, err := typeInfo(*t.Elem)
	if err != nil {
		return nil, err
	}
	return duckdb.NewListInfo(elem)
}
