package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// longWait is how long a user's statement may run. It is generous, because such a statement is never retried.
const longWait = 7 * 24 * time.Hour

// Exec runs the statements on a connection of their own, so that SET and temporary tables last to the end.
func (s *Server) Exec(ctx context.Context, text string, values map[string]contracts.Param, timezone string) error {
	statements, err := script.Parse(params.ClickHouse, text, values, placeholder)
	if err != nil {
		return err
	}
	if s, err = s.connectPromptly(ctx); err != nil {
		return err
	}
	session, err := s.session()
	if err != nil {
		return err
	}
	defer session.Close()
	if err := session.exec(ctx, s.sessionSetup(text, timezone)); err != nil {
		return err
	}
	session.baseline = nil // it is in the session, where the user's own SET can change it
	return script.Run(statements, func(st script.Statement) error {
		return session.run(ctx, statement{sql: st.SQL, arguments: arguments(st.Values)})
	})
}

var mayMutate = regexp.MustCompile(`(?i)\b(ALTER|UPDATE|DELETE|MATERIALIZE)\b`)

// sessionSetup is the SET statement that comes before a user's statements.
func (s *Server) sessionSetup(statements, timezone string) string {
	wanted := ch.Settings{"create_table_empty_primary_key_by_default": 1}
	if mayMutate.MatchString(statements) {
		wanted["mutations_sync"] = 2 // later steps are to see what a mutation did
	}
	if isNonUTC(timezone) {
		wanted["session_timezone"] = timezone
	}
	assignments := []string{"limit = 0"}
	for name, value := range s.permitted(wanted) {
		assignments = append(assignments, name+" = "+literal(fmt.Sprint(value)))
	}
	return "SET " + strings.Join(assignments, ", ")
}

// isNonUTC reports whether a job has a time zone other than the default, which leaves the server its own.
func isNonUTC(timezone string) bool { return timezone != "" && timezone != "UTC" }

// session opens a pool of one connection.
func (s *Server) session() (_ *Server, err error) {
	session := *s
	options := s.options
	options.MaxOpenConns = 1
	options.MaxIdleConns = 1
	options.ConnMaxLifetime = longWait
	options.ReadTimeout = longWait
	if s.protocol.http {
		options.Settings = ch.Settings{"session_id": uuid.NewString()}
		maps.Copy(options.Settings, s.options.Settings)
	}
	session.conn, err = openPool(options)
	return &session, err
}

func placeholder(number int, value contracts.Param) string {
	name := scalarTypeNames[value.Type.Kind]
	switch kind := value.Type.Kind; {
	case kind == contracts.Decimal:
		name = decimalName(value.Type)
	case kind == contracts.Date && (value.Text < "1900" || value.Text >= "2300"):
		name = farDate
	}
	return fmt.Sprintf("{millrace%d:%s}", number, name)
}

func arguments(values []contracts.Param) []any {
	named := make([]any, len(values))
	for i, value := range values {
		named[i] = ch.Named(fmt.Sprintf("millrace%d", i+1), value.Text)
	}
	return named
}
