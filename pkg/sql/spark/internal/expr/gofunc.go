package expr

import (
	"crypto/sha256"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

// GoFunction is Go code that DuckDB calls. Its name starts with spark_. It returns a Failure to fail the query.
type GoFunction = udf.Function

var goFunctions = map[string]*GoFunction{}

// Define makes a Go function known to Install. Call it to initialise a package-level variable.
func Define(function GoFunction) *GoFunction {
	goFunctions[function.Name] = &function
	return &function
}

// GoFunctionNames lists all that are defined, in order.
func GoFunctionNames() []string { return slices.Sorted(maps.Keys(goFunctions)) }

// Go calls a Go function.
func (c *Call) Go(function *GoFunction, args ...Expr) Expr {
	c.Traits.Fallible = true
	return c.GoInfallible(function, args...)
}

// GoInfallible calls a Go function that never fails, which leaves DuckDB's optimiser free to move the call.
func (c *Call) GoInfallible(function *GoFunction, args ...Expr) Expr {
	return c.GoReturning(function.Returns, function, args...)
}

// GoReturning is GoInfallible with a type for the result. A function that is defined with no Returns serves any type,
// and becomes one function of DuckDB's for each.
func (c *Call) GoReturning(t Type, function *GoFunction, args ...Expr) Expr {
	helper := function.Name
	if function.Returns.Kind == "" {
		helper += " " + t.DDL()
	}
	if !slices.Contains(c.Helpers, helper) {
		c.Helpers = append(c.Helpers, helper)
	}
	return Raw(t, HelperName(helper)+"("+Join(args, ", ")+")")
}

// HelperName is what the SQL calls an entry of Env.Helpers, which is a function's name and perhaps a type.
func HelperName(helper string) string {
	name, returns, typed := strings.Cut(helper, " ")
	if !typed {
		return name
	}
	return fmt.Sprintf("%s_%.8x", name, sha256.Sum256([]byte(returns)))
}

// Install registers the Go functions of Env.Helpers on a connection. Doing so again changes nothing.
func Install(conn *sql.Conn, helpers []string) error {
	for _, helper := range helpers {
		name, returns, typed := strings.Cut(helper, " ")
		if goFunctions[name] == nil {
			return fmt.Errorf("this build has no function %s; run the same version of Millrace on every worker", name)
		}
		function := *goFunctions[name]
		function.Name = HelperName(helper)
		var err error
		if typed {
			function.Returns, err = contracts.ParseType(returns)
		}
		if err == nil {
			err = function.Register(conn)
		}
		if err != nil {
			return fmt.Errorf("register %s: %w", name, err)
		}
	}
	return nil
}
