package analyser

import (
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/functions"
)

// Spark computes constants while it optimises a query, so one that fails does so even if there are no rows. That holds
// for those in a filter and in a column of the result, unless a conditional guards them. Where it is not certain that
// Spark computes a constant, it is left to the rows.

// folding has what decides which constants a query computes before it reads a row.
type folding struct {
	// constants has those of each column, by its id. It is nil in a job's step, whose later steps may drop the column.
	constants map[string]*expr.Constants
	// hasSource is false while the query has just its one row, which meets every constant anyway.
	hasSource bool
	// mayBeEmptied is set by VALUES and LIMIT 0. Spark drops what it knows to be empty before it computes constants.
	mayBeEmptied bool
}

func (f *folding) noteConstants(id string, value expr.Expr) {
	constants := value.FoldedConstants()
	if constants != nil && f.constants != nil {
		f.constants[id] = constants
	}
}

// constantsOfCall returns those that the arguments of a function pass on to its value.
func constantsOfCall(row *functions.Function, args []expr.Expr, value expr.Expr) (constants *expr.Constants) {
	if value.Foldable && slices.Contains([]string{"+", "-", "*"}, row.Name) {
		value.Fallible = true // It may overflow, though it is not marked so that a filter on it can move.
		return value.FoldedConstants()
	}
	if row.MaySkipArguments(args) {
		return nil
	}
	for _, arg := range args {
		constants = constants.With(arg.FoldedConstants())
	}
	return constants
}

// foldingClause is a WHERE that holds for every row, and that fails with the first of a result's constants that does.
// DuckDB computes the name of a field when it binds a query, and then optimises the clause away.
func (f *folding) foldingClause(rows relation) string {
	if f.constants == nil || !f.hasSource || f.mayBeEmptied {
		return ""
	}
	constants := rows.constants
	for _, column := range rows.visible() {
		constants = constants.With(f.constants[column.id])
	}
	if constants == nil {
		return ""
	}
	return " WHERE struct_extract({'a': true}, CASE WHEN row(" + strings.Join(constants.SQL(), ", ") +
		") IS NULL THEN 'a' ELSE 'a' END)"
}
