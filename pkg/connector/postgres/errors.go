package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// The server's error codes.
const (
	wrongPassword       = "28P01"
	loginNotAllowed     = "28000"
	unknownDatabase     = "3D000"
	notPermitted        = "42501"
	untypedParameter    = "42P18"
	readOnlyTransaction = "25006"
	protocolViolation   = "08P01"
	lockTimeout         = "55P03"
	statementCancelled  = "57014"
	dataException       = "22" // a class of codes
	tooManyConnections  = "53300"
)

// retryableCodes are the prefixes of the codes for lost connections, conflicts with other transactions, and a server
// going down or up.
var retryableCodes = []string{"080", "40", "57P", tooManyConnections, lockTimeout}

var remedies = map[string]string{
	loginNotAllowed:     "; check the user's name, the URL's sslmode and the server's pg_hba.conf",
	unknownDatabase:     "; correct the database's name",
	notPermitted:        "; grant the user the privilege, or read only the columns it may see with `query`",
	untypedParameter:    "; give the parameter a type, as in :name::text",
	readOnlyTransaction: "; a query only reads, so put what writes in an exec step",
	statementCancelled: "; if the role's or the server's statement_timeout is the cause, " +
		"add statement_timeout=0 (or a longer time, such as 2h) to the options of the connection's URL",
	protocolViolation: "; a parameter is written :name, and only where a query or a change of rows takes a value",
}

// serverError is an error that the server itself gave.
type serverError struct {
	code, message, remedy string
	// kind is the error by which the sink knows it, or nil.
	kind error
}

func (r serverError) Unwrap() error { return r.kind }

func (r serverError) Error() string {
	return fmt.Sprintf("PostgreSQL error %s: %s%s", r.code, r.message, r.remedy)
}

func (s *server) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	answer, found := errors.AsType[*pgconn.PgError](err)
	requiresTLS := s.config.TLSConfig != nil && len(s.config.Fallbacks) == 0
	switch {
	// The driver has no type for this error, so it is known by its text.
	case !found && requiresTLS && strings.Contains(err.Error(), "refused TLS"):
		return fmt.Errorf("PostgreSQL at %s offers no TLS; turn it on there, or write sslmode=prefer in the URL", s.Address)
	case !found:
		return s.Explain(err)
	case answer.Code == wrongPassword:
		return s.RefusedLogin(s.config.User)
	}
	refused := serverError{code: answer.Code, message: answer.Message, remedy: remedies[answer.Code]}
	if answer.Hint != "" {
		refused.message += " (" + answer.Hint + ")"
	}
	if s.loads {
		refused = explainLoad(answer, refused)
	}
	if slices.ContainsFunc(retryableCodes, func(prefix string) bool { return strings.HasPrefix(answer.Code, prefix) }) {
		return retryable.Mark(refused)
	}
	return refused
}
