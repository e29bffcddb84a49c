package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-etl/millrace/pkg/platform/telemetry"
)

const (
	killLimit = 10 * time.Second
	// maxStatement is the most that the server reads as one statement of the native protocol.
	maxStatement = 1 << 30
	// longQuery is somewhat under the server's default limit on a statement's text.
	longQuery = 200_000
)

var escaper = strings.NewReplacer(`\`, `\\`, "'", `\'`, "`", "\\`", "\x00", `\0`)

func ident(name string) string   { return "`" + escaper.Replace(name) + "`" }
func literal(text string) string { return "'" + escaper.Replace(text) + "'" }

func identList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = ident(name)
	}
	return strings.Join(quoted, ", ")
}

// statement is SQL that returns no rows.
type statement struct {
	sql       string
	arguments []any
	settings  ch.Settings
	// withData is the SQL of an INSERT, a line break and its data. Both protocols take any format so.
	withData string
	// id names a statement that must run to its end. Any other is killed when its context ends.
	id string
}

type settingsKey struct{}

// withSettings returns a context whose queries ask for the settings.
func withSettings(ctx context.Context, settings ch.Settings) context.Context {
	return context.WithValue(ctx, settingsKey{}, settings)
}

// forDriver returns the context with which the driver runs the SQL: it has the permitted settings, and no deadline.
func (s *Server) forDriver(ctx context.Context, sql string, wanted ch.Settings) context.Context {
	ofContext, _ := ctx.Value(settingsKey{}).(ch.Settings)
	var room ch.Settings
	if len(sql) > longQuery {
		room = ch.Settings{"max_query_size": 2 * len(sql)}
	}
	return ch.Context(withoutDeadline{ctx}, ch.WithSettings(s.permitted(ofContext, wanted, room)))
}

func (s *Server) exec(ctx context.Context, sql string) error { return s.run(ctx, statement{sql: sql}) }

func (s *Server) run(ctx context.Context, st statement) (err error) {
	ctx, span := s.span(ctx, st.sql)
	defer func() { telemetry.End(span, err) }()
	body := cmp.Or(st.withData, st.sql)
	settings := ch.Settings{}
	maps.Copy(settings, st.settings)
	if s.protocol.http {
		settings["wait_end_of_query"] = 1 // the driver would miss an error that follows the status line
	}
	id := st.id
	if id == "" {
		id = uuid.NewString()
	}
	err = s.conn.Exec(ch.Context(s.forDriver(ctx, st.sql, settings), ch.WithQueryID(id)), body, st.arguments...)
	if err != nil && st.id == "" {
		s.killIfCancelled(ctx, id)
	}
	return s.explain(ctx, err)
}

// killIfCancelled waits for the end of a statement whose caller has left.
// Otherwise the statement could create a table after the load is discarded.
func (s *Server) killIfCancelled(ctx context.Context, id string) {
	if ctx.Err() == nil {
		return
	}
	// Not derived from ctx, which carries the statement's own id.
	ctx, cancel := context.WithTimeout(context.Background(), killLimit)
	defer cancel()
	// A failure leaves the statement to end by itself.
	kill := "KILL QUERY WHERE query_id = " + literal(id) + " SYNC FORMAT Null"
	_ = s.killConn.Exec(s.forDriver(ctx, kill, nil), kill)
}

// eachRow calls read for every row of a query.
func (s *Server) eachRow(ctx context.Context, sql string, read func(driver.Rows) error, arguments ...any) (err error) {
	ctx, span := s.span(ctx, sql)
	defer func() { telemetry.End(span, err) }()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.conn.Query(s.forDriver(ctx, sql, nil), sql, arguments...)
	if err != nil {
		return s.explain(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := read(rows); err != nil {
			cancel() // or closing would read all the rows that are left
			return err
		}
	}
	return s.explain(ctx, rows.Err())
}

// queryRow reads a query that has exactly one row.
func (s *Server) queryRow(ctx context.Context, sql string, into ...any) error {
	found := false
	err := s.eachRow(ctx, sql, func(rows driver.Rows) error {
		found = true
		return rows.Scan(into...)
	})
	if err == nil && !found {
		return s.explain(ctx, errors.New("the answer was cut short"))
	}
	return err
}

// queryTexts reads a query that has one column, of strings.
func (s *Server) queryTexts(ctx context.Context, sql string, arguments ...any) (texts []string, err error) {
	err = s.eachRow(ctx, sql, func(rows driver.Rows) error {
		var text string
		err := rows.Scan(&text)
		texts = append(texts, text)
		return err
	}, arguments...)
	return texts, err
}

func (s *Server) span(ctx context.Context, sql string) (context.Context, trace.Span) {
	verb := strings.ToUpper(strings.Fields(sql)[0])
	ctx, span := trace.SpanFromContext(ctx).TracerProvider().Tracer("millrace").Start(ctx, "clickhouse "+verb,
		trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(
			attribute.String("db.system.name", "clickhouse"),
			attribute.String("db.operation.name", verb),
			attribute.String("server.address", s.address),
			attribute.String("db.query.text", fmt.Sprintf("%.300s", withoutLiterals(sql))),
		))
	return ch.Context(ctx, ch.WithSpan(span.SpanContext())), span
}

// withoutLiterals cuts SQL at its first string, which may come from a table's definition and hold a secret.
func withoutLiterals(sql string) string {
	if start, _, cut := strings.Cut(sql, "'"); cut {
		return start + "…"
	}
	return sql
}
