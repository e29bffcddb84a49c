package rdbms

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

const (
	// ConnectTimeout is how long a server may take to accept a login.
	ConnectTimeout = 15 * time.Second
	// StopTimeout is how long a server may take to accept that a statement is to stop.
	StopTimeout = 5 * time.Second
	// LockSeconds is how long starting a snapshot waits for a lock before it does without.
	LockSeconds = "1"
)

// Endpoint is where a server is expected.
type Endpoint struct {
	System, Address, UsualPort string
}

// Explain names the likely cause of an error that did not come from the server itself.
func (e Endpoint) Explain(err error) error {
	advice := fmt.Sprintf("check that %s runs there; its usual port is %s", e.System, e.UsualPort)
	timeout, isNetwork := errors.AsType[net.Error](err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("the TLS certificate of %s is not trusted; name its authority's file in SSL_CERT_FILE: %w",
			e.Address, err)
	case errors.As(err, new(*net.DNSError)):
		return retryable.Mark(fmt.Errorf("cannot find the host of %s; check its spelling", e.Address))
	case errors.Is(err, syscall.ECONNREFUSED):
		return retryable.Mark(fmt.Errorf("nothing listens at %s (connection refused); %s", e.Address, advice))
	case isNetwork && timeout.Timeout():
		return retryable.Mark(fmt.Errorf("%s did not answer in time; %s", e.Address, advice))
	default:
		return retryable.Mark(fmt.Errorf("lost the connection to %s (%w); if it never worked, %s", e.Address, err, advice))
	}
}

// RefusedLogin is the error for a wrong user or password.
func (e Endpoint) RefusedLogin(user string) error {
	return fmt.Errorf("%s at %s refused the user %q: the password is wrong or missing, or there is no such user",
		e.System, e.Address, user)
}

// WrapConn watches a connection for stalls, and reads it in large pieces. The drivers would make a system call for
// every few KiB.
func WrapConn(ctx context.Context, conn net.Conn) net.Conn {
	return bufferedConn{conn, bufio.NewReaderSize(stall.Conn(ctx, conn), 256<<10)}
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(into []byte) (int, error) { return c.reader.Read(into) }
