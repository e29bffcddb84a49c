package objectstore

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"time"
)

const defaultReadTimeout = time.Minute

// limitSilence makes a request fail once no byte has passed for the URL's read_timeout. The transport's own limit
// covers only the wait for a reply's header.
func limitSilence(transport *http.Transport, options url.Values) error {
	limit := defaultReadTimeout
	if text := options.Get("read_timeout"); text != "" {
		var err error
		if limit, err = time.ParseDuration(text); err != nil || limit <= 0 {
			return errors.New("the URL's read_timeout must be a time such as 30s or 5m")
		}
	}
	transport.ResponseHeaderTimeout = limit
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return silenceLimitedConn{Conn: conn, limit: limit}, nil
	}
	return nil
}

// silenceLimitedConn renews both deadlines at each call, because a read waits for the reply all through an upload.
type silenceLimitedConn struct {
	net.Conn
	limit time.Duration
}

func (c silenceLimitedConn) Read(buffer []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(buffer)
}

func (c silenceLimitedConn) Write(buffer []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.limit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(buffer)
}
