package duckdb

import (
	"cmp"
	"regexp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// comparableType matches the types whose stored values compare as those that are read.
var comparableType = regexp.MustCompile(`^(TINYINT|SMALLINT|INTEGER|BIGINT|VARCHAR|DATE|TIMESTAMP( WITH TIME ZONE)?)$`)

// whereWanted is a condition that keeps at least the wanted rows of a read.
func whereWanted(columns []fit.Column, request connector.Request, wanted *contracts.Condition) string {
	if request.Limit > 0 { // A filter after the limit would make the source seem to have ended.
		return "true"
	}
	source := pushdown.Source{Dialect: params.DuckDB, Quote: duck.Ident}
	for _, column := range columns {
		if comparableType.MatchString(column.Type.Name) {
			source.Columns = append(source.Columns, contracts.Column{Name: column.Name, Type: column.Type.Holder()})
		}
	}
	return cmp.Or(source.Where(wanted), "true")
}
