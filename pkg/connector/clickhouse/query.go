package clickhouse

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// formatClause would change what the driver receives over HTTP.
var formatClause = regexp.MustCompile(`(?i)\sFORMAT\s+(TSV|TabSeparated|CSV|JSON|Pretty|Vertical|Values|Markdown)\w*$`)

// Query runs one statement. The server turns a SELECT's values into text, as the driver would
// misread some, such as times after the year 2262.
func (s *Server) Query(ctx context.Context, query string, answer connector.Answer) error {
	s, err := s.withProfile(ctx)
	if err != nil {
		return err
	}
	query = formatClause.ReplaceAllString(strings.TrimRight(query, "; \t\r\n"), "")
	id := uuid.NewString()
	defer s.killIfCancelled(ctx, id)
	var schema contracts.Schema
	var texts []string
	err = s.stream(ctx, "DESCRIBE (\n"+query+"\n)", nil, func(cells []*string) error {
		parsed := capabilities{}.parseType(*cells[1])
		column := contracts.Column{Name: *cells[0], Type: parsed.Spark()}
		if parsed.Nested() {
			column.Type = parsed.Holder()
		}
		schema = append(schema, column)
		texts = append(texts, asText(column.Name, parsed))
		return nil
	})
	running := ch.Context(ctx, ch.WithQueryID(id))
	if hasCode(err, proto.ErrSyntaxError) { // not a SELECT, or one whose error should have its own positions
		return s.stream(running, query, answer.Columns, answer.Row)
	}
	if err != nil {
		return err
	}
	announce := func(contracts.Schema) error { return answer.Columns(schema) }
	asTexts := "SELECT " + strings.Join(texts, ", ") + " FROM (\n" + query + "\n)"
	return s.stream(running, asTexts, announce, func(cells []*string) error {
		return answer.Row(connector.Respell(schema, cells))
	})
}

func asText(name string, t fit.Type) string {
	if t.Nested() {
		return "toJSONString(" + ident(name) + ")"
	}
	if t.Class == fit.Instant {
		return "toString(" + ident(name) + ", 'UTC')"
	}
	return "toString(" + ident(name) + ")"
}

// stream passes on the rows of a user's statement. It makes no span, as the text may hold a secret.
func (s *Server) stream(
	ctx context.Context, query string, columns func(contracts.Schema) error, row func([]*string) error,
) error {
	if columns == nil {
		columns = func(contracts.Schema) error { return nil }
	}
	rows, err := s.conn.Query(s.forDriver(ctx, query, nil), query)
	if err == io.EOF { //nolint:errorlint // bare, it is the driver's word for no result; wrapped, a lost connection
		return columns(nil)
	}
	if err != nil {
		return s.explain(ctx, err)
	}
	defer rows.Close()
	var schema contracts.Schema
	for _, column := range rows.ColumnTypes() {
		parsed := capabilities{}.parseType(column.DatabaseTypeName())
		schema = append(schema, contracts.Column{Name: column.Name(), Type: parsed.Spark()})
	}
	if err := columns(schema); err != nil {
		return err
	}
	for types := rows.ColumnTypes(); rows.Next(); {
		cells, err := scanText(rows, types)
		if err == nil {
			err = row(cells)
		}
		if err != nil {
			return err
		}
	}
	return s.explain(ctx, rows.Err())
}

func scanText(rows driver.Rows, types []driver.ColumnType) ([]*string, error) {
	values := make([]any, len(types))
	cells := make([]*string, len(types))
	for i, column := range types {
		values[i] = reflect.New(column.ScanType()).Interface()
	}
	if err := rows.Scan(values...); err != nil {
		return nil, fmt.Errorf("read the answer: %w", err)
	}
	for i := range values {
		if value := reflect.Indirect(reflect.ValueOf(values[i]).Elem()); value.IsValid() {
			cells[i] = new(fmt.Sprint(value.Interface()))
		}
	}
	return cells, nil
}
