package clickhouse

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const portAdvice = "match the URL to the port's protocol: " +
	"usually 9000 for clickhouse://, 8123 for clickhouse+http://, " +
	"and with TLS 9440 for clickhouse://…?secure=true, 8443 for clickhouse+https://"

// Error codes for which the driver has no names.
const (
	constraintViolation proto.Error = 452
	accessDenied        proto.Error = 497
)

var (
	retryableCodes = []proto.Error{
		proto.ErrTooManySimultaneousQueries, proto.ErrSocketTimeout, proto.ErrNetworkError, proto.ErrAborted,
		proto.ErrQueryWithSameIDIsAlreadyRunning, proto.ErrMemoryLimitExceeded, proto.ErrTableIsReadOnly,
		proto.ErrUnknownStatusOfInsert, proto.ErrQueryWasCancelled, proto.ErrKeeperException,
	}
	// limitCodes are what a query gets when it reaches a limit of the user's profile.
	limitCodes = []proto.Error{
		proto.ErrTooManyRows, proto.ErrTooManyBytes, proto.ErrTooManyRowsOrBytes, proto.ErrSetSizeLimitExceeded,
	}
	loginCodes = []proto.Error{
		proto.ErrAuthenticationFailed, proto.ErrUnknownUser, proto.ErrWrongPassword, proto.ErrRequiredPassword,
	}
)

// serverError is an error that the server itself gave.
type serverError struct {
	code    proto.Error
	message string
}

func (r serverError) Error() string { return fmt.Sprintf("ClickHouse error %d: %s", r.code, r.message) }

func hasCode(err error, code proto.Error) bool {
	refused, found := errors.AsType[serverError](err)
	return found && refused.code == code
}

// explain names the likely cause of a driver's error, and marks it if another attempt may succeed.
func (s *Server) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	exception, found := errors.AsType[*ch.Exception](err)
	if !found {
		return s.explainTransport(err)
	}
	refused := serverError{code: proto.Error(exception.Code), message: strings.TrimSpace(exception.Message)}
	switch {
	case slices.Contains(loginCodes, refused.code):
		return fmt.Errorf("ClickHouse at %s refused the user %q: "+
			"the password is wrong or missing, or there is no such user", s.address, s.user)
	case refused.code == proto.ErrUnknownDatabase:
		return fmt.Errorf("%w; correct the name, or make it with CREATE DATABASE", refused)
	case refused.code == accessDenied:
		return fmt.Errorf("%w; `millrace connection test` lists the grants that writes need", refused)
	case slices.Contains(limitCodes, refused.code):
		return fmt.Errorf("%w; raise that limit in the profile of the ClickHouse user %q, or lift it with an option "+
			"of the connection's URL, such as max_rows_to_read=0 or max_result_rows=0", refused, s.user)
	case slices.Contains(retryableCodes, refused.code):
		return retryable.Mark(refused)
	default:
		return refused
	}
}

func (s *Server) explainTransport(err error) error {
	if failure, found := errors.AsType[*url.Error](err); found {
		err = failure.Err // without the URL, which holds the credentials
	}
	if reply, found := errors.AsType[*ch.HTTPError](err); found {
		return s.explainReply(reply)
	}
	// The driver has no types for a greeting in another protocol. 72 is the H of HTTP.
	text := err.Error()
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("the TLS certificate of %s is not trusted; name its authority's file in SSL_CERT_FILE, "+
			"or the name on it in the URL's tls_server_name: %w", s.address, err)
	case errors.As(err, new(tls.RecordHeaderError)) || errors.Is(err, http.ErrSchemeMismatch):
		return fmt.Errorf("%s does not speak TLS; %s", s.address, portAdvice)
	case strings.Contains(text, "unexpected packet [72]"):
		return fmt.Errorf("%s is an HTTP port, but clickhouse:// is the native protocol; "+
			"write clickhouse+http://, or use the native port, usually %s", s.address, usualPorts[s.protocol])
	case strings.Contains(text, "[handshake] unexpected packet") || strings.Contains(text, "malformed HTTP"):
		return fmt.Errorf("%s answered in another protocol; %s", s.address, portAdvice)
	case errors.As(err, new(*net.DNSError)):
		return retryable.Mark(fmt.Errorf("cannot find the host of %s; check its spelling: %w", s.address, err))
	case errors.Is(err, syscall.ECONNREFUSED):
		return retryable.Mark(fmt.Errorf("nothing listens at %s (connection refused); check that ClickHouse runs, and %s",
			s.address, portAdvice))
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.As(err, new(net.Error)):
		return retryable.Mark(fmt.Errorf("lost the connection to %s (%w); if it never worked, %s",
			s.address, err, portAdvice))
	default:
		return retryable.Mark(fmt.Errorf("ClickHouse at %s: %w", s.address, err))
	}
}

// explainReply is for an HTTP error that holds no exception. Its body is left out, as a proxy may echo the request.
func (s *Server) explainReply(reply *ch.HTTPError) error {
	status := fmt.Sprintf("%s answered HTTP %d %s", s.address, reply.StatusCode, http.StatusText(reply.StatusCode))
	switch code := reply.StatusCode; {
	case strings.Contains(reply.Error(), "is for clickhouse-client"):
		return fmt.Errorf("%s is the native protocol's port, not HTTP's; "+
			"write clickhouse://, or use the HTTP port, usually %s", s.address, usualPorts[s.protocol])
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%s; check the user %q and the password", status, s.user)
	case code == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%s; raise the proxy's limit, or lower resources.chunk_size", status)
	case code >= http.StatusInternalServerError || code == http.StatusTooManyRequests:
		return retryable.Mark(errors.New(status))
	default:
		return fmt.Errorf("%s; %s", status, portAdvice)
	}
}
