// Package clickhouse reads and loads ClickHouse over its native and HTTP protocols.
//
// A load never inserts straight into its target. Stage puts each chunk into a staging table of its own. Seal attaches
// the chunks that count to one table, called the gathered table, and counts its rows. For an upsert, or to widen a
// column, Seal also copies in the target's rows that stay. Publish then moves the gathered rows into the target with
// a single statement.
package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"go.opentelemetry.io/otel/propagation"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	dialTimeout    = 10 * time.Second
	maxConnections = 64
)

var (
	_ connector.Database = (*Server)(nil)
	_ connector.Source   = (*Server)(nil)
	_ connector.Executor = (*Server)(nil)
)

// Server is a pool of connections to one ClickHouse server.
type Server struct {
	conn ch.Conn
	// killConn sends KILL QUERY. It is always the shared pool, because a session's one connection is busy with the
	// statement that is to be killed.
	killConn       ch.Conn
	options        ch.Options
	address        string
	user           string
	protocol       protocol
	connectTimeout time.Duration
}

type protocol struct{ http, tls bool }

var usualPorts = map[protocol]string{
	{}:                      "9000",
	{tls: true}:             "9440",
	{http: true}:            "8123",
	{http: true, tls: true}: "8443",
}

// Open takes a clickhouse://, clickhouse+http:// or clickhouse+https:// URL. It does not connect.
func Open(address *url.URL) (connector.Database, error) {
	if address.Hostname() == "" {
		return nil, errors.New("the URL names no host; write clickhouse://user:password@host:9000/database")
	}
	if strings.Contains(address.Host, ",") {
		return nil, errors.New("the URL names several hosts, but a write stages its rows on one server; name one")
	}
	dsn := *address
	dsn.Scheme = strings.TrimPrefix(dsn.Scheme, "clickhouse+")
	if dsn.Scheme == "https" {
		parameters := dsn.Query()
		parameters.Set("secure", "true")
		dsn.RawQuery = parameters.Encode()
	}
	options, err := ch.ParseDSN(dsn.String())
	if err != nil {
		return nil, fmt.Errorf("the URL has a wrong option: %w", err)
	}
	s := &Server{
		user:           cmp.Or(options.Auth.Username, "default"),
		protocol:       protocol{http: options.Protocol == ch.HTTP, tls: options.TLS != nil},
		connectTimeout: cmp.Or(options.DialTimeout, dialTimeout),
	}
	s.address = net.JoinHostPort(dsn.Hostname(), cmp.Or(dsn.Port(), usualPorts[s.protocol]))
	// Staged rows are on one server, so there is no other to fall back on.
	options.Addr = []string{s.address}
	options.Auth.Username = s.user
	options.DialTimeout = s.connectTimeout
	options.MaxOpenConns = cmp.Or(options.MaxOpenConns, maxConnections)
	// With TLS and no password, the driver would ask to log in by a certificate.
	options.HttpHeaders = map[string]string{"X-ClickHouse-SSL-Certificate-Auth": "off"}
	options.TransportFunc = func(base *http.Transport) (http.RoundTripper, error) {
		base.DialContext = (&net.Dialer{Timeout: s.connectTimeout, Control: netguard.Control}).DialContext
		return tracedTransport{base}, nil
	}
	s.options = *options
	s.conn, err = ch.Open(options)
	s.killConn = s.conn
	return s, err
}

// tracedTransport passes the trace on to the server, which the driver does only on the native protocol.
type tracedTransport struct{ *http.Transport }

func (t tracedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	propagation.TraceContext{}.Inject(request.Context(), propagation.HeaderCarrier(request.Header))
	return t.Transport.RoundTrip(request)
}

// Close ends the connections.
func (s *Server) Close() error { return s.conn.Close() }

// Ping connects and returns the server's version.
func (s *Server) Ping(ctx context.Context) (version string, err error) {
	// The driver would send a deadline as a setting, which a read-only user may not change.
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timedOut := retryable.Mark(fmt.Errorf("%s gave no answer in %s; check the host and any firewall, and %s",
		s.address, s.connectTimeout, portAdvice))
	timer := time.AfterFunc(s.connectTimeout, func() { cancel(timedOut) })
	defer timer.Stop()
	err = s.queryRow(ctx, "SELECT 'ClickHouse ' || version()", &version)
	return version, err
}
