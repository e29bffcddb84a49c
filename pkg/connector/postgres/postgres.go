// Package postgres reads and loads PostgreSQL.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/url"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// IS NULL would also match a row value whose fields are NULL.
var syntax = rdbms.Syntax{Dialect: params.PostgreSQL, Quote: `"`, IsNull: "IS NOT DISTINCT FROM NULL", Mark: mark}

var (
	_ rdbms.System  = (*server)(nil)
	_ rdbms.Session = (*session)(nil)
)

type server struct {
	rdbms.Endpoint
	config *pgconn.Config
	// loads says that the sessions are the sink's, whose errors have other remedies.
	loads bool
}

// Open takes a URL as psql does, such as postgres://user:password@host:5432/database?sslmode=verify-full.
// It does not connect.
func Open(location *url.URL) (sqlsink.Database, error) {
	config, err := pgconn.ParseConfig(location.String())
	if err != nil { // its text repeats the URL
		return sqlsink.Database{}, errors.New("the URL has an option that psql would not take; " +
			"check its port, its sslmode and the files that it names")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, rdbms.ConnectTimeout)
	// These are the settings that a pooler such as PgBouncer passes on.
	settings := config.RuntimeParams
	settings["client_encoding"] = "UTF8"
	settings["DateStyle"] = "ISO"
	settings["standard_conforming_strings"] = "on"
	settings["application_name"] = cmp.Or(settings["application_name"], "millrace")
	delete(settings, "timezone")
	if settings["options"] == "" {
		delete(settings, "options")
	}
	address := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	s := &server{Endpoint: rdbms.Endpoint{System: "PostgreSQL", Address: address, UsualPort: "5432"}, config: config}
	return sqlsink.Database{DB: rdbms.New(s), Sink: sqlsink.New(dialect{s})}, nil
}

func (*server) Syntax() rdbms.Syntax { return syntax }

func (s *server) Connect(ctx context.Context, timezone string) (rdbms.Session, error) {
	return s.connect(ctx, timezone)
}

func (s *server) connect(ctx context.Context, timezone string) (*session, error) {
	config := s.config.Copy()
	config.RuntimeParams["TimeZone"] = cmp.Or(timezone, "UTC")
	config.DialFunc = func(dialling context.Context, network, address string) (net.Conn, error) {
		conn, err := s.config.DialFunc(dialling, network, address)
		if err != nil {
			return nil, err
		}
		return rdbms.WrapConn(dialling, conn), nil
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	process := conn.PID()
	stall.AddProbe(ctx, func(ctx context.Context) stall.Activity { return s.activity(ctx, process) })
	return &session{server: s, conn: conn, timezone: timezone}, nil
}

var paramTypes = map[contracts.Kind]string{
	contracts.Boolean: "boolean", contracts.TinyInt: "smallint", contracts.SmallInt: "smallint", contracts.Int: "integer",
	contracts.BigInt: "bigint", contracts.Float: "real", contracts.Double: "float8", contracts.Date: "date",
	contracts.Timestamp: "timestamptz", contracts.TimestampNTZ: "timestamp",
}

// mark leaves a string without a type, so that like a quoted literal it takes that of its place.
func mark(number int, value contracts.Param) string {
	placeholder, name := "$"+strconv.Itoa(number), paramTypes[value.Type.Kind]
	if value.Type.Kind == contracts.Decimal {
		name = value.Type.String()
	}
	if name == "" {
		return " " + placeholder // apart from a keyword before it
	}
	return "(" + placeholder + "::" + name + ")"
}
