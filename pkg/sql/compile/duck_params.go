package compile

import (
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// withDuckValue returns the SQL up to the end of a parameter's use, given that before and after it.
func withDuckValue(before string, param contracts.Param, after string) string {
	if !param.IsList() {
		return before + duckLiteral(param)
	}
	var values []string
	for _, item := range param.Items() {
		values = append(values, duckLiteral(item))
	}
	text, _ := params.PlaceList(params.DuckDB, before, values, after) // DuckDB takes a list anywhere.
	return text
}

func duckLiteral(param contracts.Param) string {
	return fmt.Sprintf("CAST(%s AS %s)", duck.Literal(param.Text), duck.TypeName(param.Type))
}
