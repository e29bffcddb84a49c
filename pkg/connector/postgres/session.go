package postgres

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

type session struct {
	*server
	conn     *pgconn.PgConn
	timezone string
	// held says that the session has a snapshot for other tables too, and so must outlast a statement that is given up.
	held bool
}

func (s *session) Version(context.Context) (string, error) {
	release, _, _ := strings.Cut(s.conn.ParameterStatus("server_version"), " ")
	return "PostgreSQL " + release, nil
}

func (s *session) InTransaction(context.Context) (bool, error) { return s.conn.TxStatus() != 'I', nil }

// Close waits for the driver, which cancels an abandoned statement in the background.
func (s *session) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), rdbms.StopTimeout)
	defer cancel()
	_ = s.conn.Close(ctx) // the server ends the session either way
	select {
	case <-s.conn.CleanupDone():
	case <-ctx.Done():
	}
}

// exec runs statements that hold none of a user's SQL.
func (s *session) exec(ctx context.Context, statements ...string) error {
	return s.explain(ctx, s.conn.Exec(ctx, strings.Join(statements, "; ")).Close())
}

func (s *session) texts(ctx context.Context, query string, values ...string) ([][]string, error) {
	return rdbms.Texts(ctx, s, rdbms.Plain(query, values...))
}

// stream uses the extended protocol, in which the server takes one statement only.
func (s *session) stream(ctx context.Context, statement rdbms.SQL, formats []int16,
	start func([]pgconn.FieldDescription) error, row func([][]byte) error,
) error {
	running, abandon := context.WithCancel(ctx)
	defer abandon()
	rows := s.conn.ExecParams(running, statement.Text, arguments(statement), nil, nil, formats)
	more := rows.NextRow()
	if !more { // so that a failed statement starts no answer
		if _, err := rows.Close(); err != nil {
			return s.explain(ctx, err)
		}
	}
	err := start(rows.FieldDescriptions())
	for more && err == nil {
		if err = row(rows.Values()); err == nil {
			more = rows.NextRow()
		}
	}
	if err != nil {
		if !s.held {
			abandon() // first, or closing the rows would read them all
		}
		_, _ = rows.Close()
		return err
	}
	_, err = rows.Close()
	return s.explain(ctx, err)
}

func arguments(statement rdbms.SQL) [][]byte {
	values := make([][]byte, len(statement.Values))
	for i, value := range statement.Values {
		values[i] = []byte(value.Text)
	}
	return values
}

// ignoreFields is the start function of a stream whose columns are of no interest.
func ignoreFields([]pgconn.FieldDescription) error { return nil }

// clientCopy matches a COPY that would wait forever for rows from the client, or send rows that nothing receives.
var clientCopy = regexp.MustCompile(`(?is)^COPY\b.*\b(FROM|TO)\s+STD(IN|OUT)\b`)

func (s *session) Run(ctx context.Context, statement rdbms.SQL, answer connector.Answer) error {
	if clientCopy.MatchString(statement.Text) {
		return errors.New("COPY has no STDIN or STDOUT here; use INSERT or SELECT")
	}
	if answer == nil {
		return s.stream(ctx, statement, nil, ignoreFields, func([][]byte) error { return nil })
	}
	var schema contracts.Schema
	return s.stream(ctx, statement, nil, func(fields []pgconn.FieldDescription) error {
		for _, field := range fields {
			scalar, _ := scalarOf(field.DataTypeOID, field.TypeModifier)
			schema = append(schema, contracts.Column{Name: field.Name, Type: scalar})
		}
		return answer.Columns(schema)
	}, func(cells [][]byte) error {
		texts := make([]*string, len(cells))
		for i, cell := range cells {
			if cell != nil {
				texts[i] = new(respell(string(cell), schema[i].Type.Kind))
			}
		}
		return answer.Row(texts)
	})
}

var booleans = map[string]string{"t": "true", "f": "false"}

// respell spells a value as Millrace's other answers do.
func respell(text string, kind contracts.Kind) string {
	switch digits, isHex := strings.CutPrefix(text, `\x`); {
	case kind == contracts.Boolean:
		return booleans[text]
	case kind == contracts.Timestamp:
		return strings.TrimSuffix(text, "+00")
	case kind == contracts.Binary && isHex:
		return strings.ToUpper(digits)
	default:
		return text
	}
}
