package clickhouse

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"go.opentelemetry.io/otel/propagation"

	"github.com/millrace-etl/millrace/pkg/platform/netguard"
)

const (
	// defaultSilence is how long the server may send nothing, unless the URL has a read_timeout.
	defaultSilence = time.Hour
	forever        = 10 * 365 * 24 * time.Hour
)

// openPool opens connections that fail only if the server sends nothing for the options' ReadTimeout.
func openPool(options ch.Options) (ch.Conn, error) {
	dialer := &net.Dialer{Timeout: options.DialTimeout, Control: netguard.Control}
	if options.Protocol == ch.HTTP {
		options.TransportFunc = func(base *http.Transport) (http.RoundTripper, error) {
			base.DialContext = dialer.DialContext
			return httpTransport{Transport: base, urlSettings: options.Settings}, nil
		}
		return ch.Open(&options)
	}
	// On the native protocol, the driver takes ReadTimeout as the limit for a whole statement.
	silence := options.ReadTimeout
	options.ReadTimeout = forever
	options.DialContext = func(ctx context.Context, address string) (net.Conn, error) {
		return dialNative(ctx, dialer, address, options.TLS, silence)
	}
	return ch.Open(&options)
}

func dialNative(
	ctx context.Context, dialer *net.Dialer, address string, secure *tls.Config, silence time.Duration,
) (net.Conn, error) {
	dialed, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	conn := &idleTimeoutConn{TCPConn: dialed.(*net.TCPConn), silence: silence}
	if secure == nil {
		return conn, nil
	}
	secure = secure.Clone()
	if secure.ServerName == "" {
		secure.ServerName, _, _ = net.SplitHostPort(address)
	}
	encrypted := tls.Client(conn, secure)
	if err := encrypted.HandshakeContext(ctx); err != nil {
		_ = conn.Close() // the handshake's error says more
		return nil, err
	}
	return encrypted, nil
}

// idleTimeoutConn fails a read that gets nothing for too long. It also keeps the deadline of the driver's handshake.
type idleTimeoutConn struct {
	*net.TCPConn
	silence  time.Duration
	deadline atomic.Pointer[time.Time]
}

func (c *idleTimeoutConn) SetDeadline(deadline time.Time) error {
	c.deadline.Store(&deadline)
	return c.TCPConn.SetDeadline(deadline)
}

func (c *idleTimeoutConn) Read(buffer []byte) (int, error) {
	limit := time.Now().Add(c.silence)
	if deadline := c.deadline.Load(); deadline != nil && !deadline.IsZero() && deadline.Before(limit) {
		limit = *deadline
	}
	if err := c.SetReadDeadline(limit); err != nil {
		return 0, err
	}
	return c.TCPConn.Read(buffer)
}

// httpTransport passes the trace on to the server, which the driver does only on the native protocol.
type httpTransport struct {
	*http.Transport
	urlSettings ch.Settings
}

func (t httpTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	propagation.TraceContext{}.Inject(request.Context(), propagation.HeaderCarrier(request.Header))
	// Only the driver's greeting has a deadline. The driver sends it as a setting, which the user may not be allowed.
	if _, isGreeting := request.Context().Deadline(); isGreeting {
		parameters := request.URL.Query()
		parameters.Del("max_execution_time")
		if value, inURL := t.urlSettings["max_execution_time"]; inURL {
			parameters.Set("max_execution_time", fmt.Sprint(value))
		}
		request.URL.RawQuery = parameters.Encode()
	}
	return t.Transport.RoundTrip(request)
}

// withoutDeadline ends when its context does, but hides the deadline, which the driver would send as a setting.
type withoutDeadline struct{ context.Context }

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }
