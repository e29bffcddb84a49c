package compile

import (
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

func makesRows(call node) bool {
	return functionName(call) == "unnest" || functionName(call) == "unlist"
}

// duckTrace traces a query in DuckDB's dialect that makes at most one row of each row, by running it on that row alone.
func duckTrace(query spark.Query, input contracts.Schema) spark.Trace {
	values := make([]string, len(input))
	for i, column := range input {
		values[i] = spark.TracedColumn(column.Name) + " AS " + duck.Ident(column.Name)
	}
	result := fmt.Sprintf("(WITH %s AS (SELECT %s) %s)",
		duck.Ident(query.Inputs[0]), strings.Join(values, ", "), query.SQL)
	trace := spark.Trace{Input: query.Inputs[0], Tests: []string{"EXISTS " + result}}
	for i := range query.Schema {
		trace.Columns = append(trace.Columns, fmt.Sprintf("(SELECT #%d FROM %s)", i+1, result))
	}
	return trace
}
