package clickhouse

import (
	"regexp"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// comparableTypes has, for each class, the types whose stored values compare as those that are read.
var comparableTypes = map[fit.Class]*regexp.Regexp{
	fit.Exact:    regexp.MustCompile(`\b(U?Int(8|16|32|64)|Decimal)\b`),
	fit.Bytes:    regexp.MustCompile(`\bString\b`),
	fit.Date:     regexp.MustCompile(`\bDate(32)?\b`),
	fit.Instant:  regexp.MustCompile(`\bDateTime(64)?\b`),
	fit.WallTime: regexp.MustCompile(`\bDateTime(64)?\b`),
}

// pushdownSource writes conditions on the columns. The server has no collations, and keeps wall times as in UTC.
func pushdownSource(columns []fit.Column) pushdown.Source {
	source := pushdown.Source{
		Dialect: params.ClickHouse, Quote: ident,
		Text: func(_ contracts.Column, text string) string { return literal(text) },
		Time: func(_ contracts.Column, moment time.Time) string {
			return "toDateTime64('" + moment.Format("2006-01-02 15:04:05.000000") + "', 6, 'UTC')"
		},
	}
	for _, column := range columns {
		if stored := comparableTypes[column.Type.Class]; stored != nil && stored.MatchString(column.Type.Name) {
			source.Columns = append(source.Columns, contracts.Column{Name: column.Name, Type: column.Type.Holder()})
		}
	}
	return source
}

// filtered returns a query that has at least the wanted rows of another.
func filtered(query string, columns []fit.Column, request connector.Request, wanted *contracts.Condition) string {
	where := pushdownSource(columns).Where(wanted)
	if where == "" || request.Limit > 0 { // A filter after the limit would make the source seem to have ended.
		return query
	}
	return "SELECT * FROM (" + query + ") WHERE " + where
}
