// Package mysql reads and loads MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	client "github.com/go-sql-driver/mysql"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

const usualPort = "3306"

// largestPacket is the highest max_allowed_packet. A writer keeps to the server's own.
const largestPacket = 1 << 30

// settings undo what a server's defaults could do to a read. The zone is UTC because MySQL passes a
// TIMESTAMP through the session's wall time, where an hour of each autumn comes twice.
const settings = "SET time_zone = '+00:00', NAMES utf8mb4, autocommit = 1, sql_select_limit = 18446744073709551615, " +
	"group_concat_max_len = 1073741824, net_write_timeout = 86400, wait_timeout = 86400"

var tlsModes = []string{"preferred", "true", "skip-verify", "false"}

// IS NULL would also match the zero date of a NOT NULL column.
var syntax = rdbms.Syntax{Dialect: params.MySQL, Quote: "`", IsNull: "<=> NULL", Mark: mark}

var (
	_ rdbms.System  = (*server)(nil)
	_ rdbms.Session = (*session)(nil)
)

type server struct {
	rdbms.Endpoint
	user      string
	database  string // of the URL, or ""
	connector driver.Connector
	// loads says that the sessions are the sink's, whose errors have other remedies.
	loads bool
}

// Open takes mysql://user:password@host:3306/database?tls=MODE. It does not connect.
func Open(location *url.URL) (opened sqlsink.Database, _ error) {
	options, err := url.ParseQuery(location.RawQuery)
	mode := cmp.Or(options.Get("tls"), tlsModes[0])
	delete(options, "tls")
	if err != nil || len(options) > 0 || !slices.Contains(tlsModes, mode) {
		return opened, fmt.Errorf("the only option of a MySQL URL is tls, which is one of %s", strings.Join(tlsModes, ", "))
	}
	if location.Hostname() == "" {
		return opened, errors.New("the URL names no host; write mysql://user:password@host:3306/database")
	}
	config := client.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(location.Hostname(), cmp.Or(location.Port(), usualPort))
	config.User, config.DBName = location.User.Username(), strings.TrimPrefix(location.Path, "/")
	config.Passwd, _ = location.User.Password()
	config.TLSConfig = mode
	config.Logger = &client.NopLogger{}
	config.DialFunc = dial
	reading, err := newServer(config)
	if err != nil {
		return opened, err
	}
	config.ClientFoundRows = true
	config.MaxAllowedPacket = largestPacket
	loading, err := newServer(config)
	if err != nil {
		return opened, err
	}
	loading.loads = true
	return sqlsink.Database{DB: rdbms.New(reading), Sink: sqlsink.New(dialect{loading})}, nil
}

func newServer(config *client.Config) (*server, error) {
	connector, err := client.NewConnector(config)
	endpoint := rdbms.Endpoint{System: "MySQL", Address: config.Addr, UsualPort: usualPort}
	return &server{Endpoint: endpoint, user: config.User, database: config.DBName, connector: connector}, err
}

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return rdbms.WrapConn(ctx, conn), nil
}

func (*server) Syntax() rdbms.Syntax { return syntax }

func (s *server) Connect(ctx context.Context, _ string) (rdbms.Session, error) {
	return s.connect(ctx)
}

func (s *server) connect(ctx context.Context) (*session, error) {
	login, cancel := context.WithTimeout(ctx, rdbms.ConnectTimeout)
	defer cancel()
	opened, err := s.connector.Connect(login)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	c := &session{server: s, conn: opened.(conn)}
	if err := c.setUp(ctx); err != nil {
		c.Close()
		return nil, err
	}
	stall.AddProbe(ctx, c.activity)
	return c, nil
}

// setUp applies the settings, and learns which session of which server this is.
func (s *session) setUp(ctx context.Context) error {
	if err := s.exec(ctx, settings); err != nil {
		return err
	}
	who, err := s.texts(ctx, "SELECT CONNECTION_ID(), VERSION(), CONCAT_WS(' ', @@hostname, @@port, @@server_id)")
	if err != nil {
		return err
	}
	s.id, s.version, s.machine = who[0][0], who[0][1], who[0][2]
	return nil
}

func (s *session) isMariaDB() bool { return strings.Contains(s.version, "MariaDB") }

func mark(_ int, value contracts.Param) string {
	switch value.Type.Kind {
	case contracts.Decimal, contracts.Date:
		return "CAST(? AS " + value.Type.String() + ")"
	case contracts.Timestamp, contracts.TimestampNTZ:
		return "CAST(? AS DATETIME(6))"
	case contracts.Binary:
		return "UNHEX(?)"
	default:
		return "?"
	}
}
