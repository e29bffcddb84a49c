package stall

import (
	"context"
	"io"
	"net"
)

// Conn does as Proceed whenever something arrives on a connection, which serves only the work of ctx, or its Relay.
func Conn(ctx context.Context, conn net.Conn) net.Conn { return watchedConn{conn, relayOf(ctx)} }

type watchedConn struct {
	net.Conn
	relay *Relay
}

func (c watchedConn) Read(into []byte) (int, error) {
	n, err := c.Conn.Read(into)
	if n > 0 {
		c.relay.current.Load().proceed()
	}
	return n, err
}

// Reader does as Alive whenever something is read.
func Reader(ctx context.Context, reader io.Reader) io.Reader {
	return watchedReader{reader, watchOf(ctx)}
}

type watchedReader struct {
	reader io.Reader
	watch  *watch
}

func (r watchedReader) Read(into []byte) (int, error) {
	n, err := r.reader.Read(into)
	if n > 0 {
		r.watch.alive()
	}
	return n, err
}
