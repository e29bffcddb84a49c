package mysql

import (
	"context"
	"errors"
	"fmt"

	client "github.com/go-sql-driver/mysql"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// The server's error numbers.
const (
	tooManyConnections     = 1040
	databaseDenied         = 1044
	loginDenied            = 1045
	noDatabase             = 1046
	unknownDatabase        = 1049
	shuttingDown           = 1053
	duplicateColumn        = 1060
	tableDenied            = 1142
	columnDenied           = 1143
	unknownTable           = 1146
	tooManyUserConnections = 1203
	lockTimeout            = 1205
	deadlock               = 1213
	userLimitReached       = 1226
	notPreparable          = 1295
	interrupted            = 1317
	tableChanged           = 1412
	transactionOpen        = 1568
	passwordlessDenied     = 1698
	readOnlyTransaction    = 1792
	connectionKilled       = 1927
)

const grantAdvice = "; grant the user the privilege, or read only the columns it may see with `query`"

var remedies = map[uint16]string{
	databaseDenied:      "; check the database's name and the user's privileges",
	noDatabase:          "; end the URL with /DATABASE, or write DATABASE.TABLE",
	unknownDatabase:     "; correct the database's name",
	duplicateColumn:     "; give each column a name of its own",
	tableDenied:         grantAdvice,
	columnDenied:        grantAdvice,
	readOnlyTransaction: "; a query only reads, so put what writes in an exec step",
}

// serverError is an error that the server itself gave.
type serverError struct {
	number  uint16
	message string
}

func (r serverError) Error() string {
	return fmt.Sprintf("MySQL error %d: %s%s", r.number, r.message, remedies[r.number])
}

// numberOf is the server's number for the error, or 0.
func numberOf(err error) uint16 {
	refused, _ := errors.AsType[serverError](err)
	return refused.number
}

func (s *server) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if answer, found := errors.AsType[*client.MySQLError](err); found {
		return s.explainServerError(serverError{answer.Number, answer.Message})
	}
	switch {
	case errors.Is(err, client.ErrNoTLS):
		return fmt.Errorf("MySQL at %s offers no TLS; turn it on there, or write tls=preferred in the URL", s.Address)
	case errors.Is(err, client.ErrUnknownPlugin), errors.Is(err, client.ErrCleartextPassword),
		errors.Is(err, client.ErrOldPassword):
		return fmt.Errorf("the user %q logs in by a method that Millrace lacks; "+
			"give it caching_sha2_password, mysql_native_password or ed25519", s.user)
	default:
		return s.Explain(err)
	}
}

func (s *server) explainServerError(refused serverError) error {
	switch refused.number {
	case loginDenied, passwordlessDenied:
		return s.RefusedLogin(s.user)
	case tooManyConnections, tooManyUserConnections, userLimitReached, shuttingDown, lockTimeout, deadlock, interrupted,
		tableChanged, connectionKilled:
		return retryable.Mark(refused)
	default:
		return refused
	}
}
