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
	"net/url"
	"strings"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	dialTimeout    = 10 * time.Second
	maxConnections = 64
	cachedProfiles = 64
)

var (
	_ connector.Database = (*Server)(nil)
	_ connector.Warner   = (*Server)(nil)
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
	// profile is empty in the Server that Open returns, and filled in those that withProfile makes of it.
	profile
	profiles *lru.Cache[string, *Server] // by load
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
	options.ReadTimeout = cmp.Or(options.ReadTimeout, defaultSilence)
	s.options = *options
	if s.profiles, err = lru.New[string, *Server](cachedProfiles); err != nil {
		return nil, err
	}
	s.conn, err = openPool(s.options)
	s.killConn = s.conn
	return s, err
}

// Close ends the connections.
func (s *Server) Close() error { return s.conn.Close() }

// Ping connects and returns the server's version. It fails if Millrace cannot work with that version or that user.
func (s *Server) Ping(ctx context.Context) (string, error) {
	known, err := s.connectPromptly(ctx)
	if err != nil {
		return "", err
	}
	return "ClickHouse " + known.fullVersion, nil
}

// connectPromptly is connect with a time limit, for the first call of a step, which may go to a wrong address.
func (s *Server) connectPromptly(ctx context.Context) (*Server, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timedOut := retryable.Mark(fmt.Errorf("%s gave no answer in %s; check the host and any firewall, and %s",
		s.address, s.connectTimeout, portAdvice))
	timer := time.AfterFunc(s.connectTimeout, func() { cancel(timedOut) })
	defer timer.Stop()
	return s.connect(ctx)
}
