package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	client "github.com/go-sql-driver/mysql"

	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// The server's error numbers.
const (
	tooManyConnections     = 1040
	databaseDenied         = 1044
	loginDenied            = 1045
	noDatabase             = 1046
	unknownDatabase        = 1049
	tableExists            = 1050
	shuttingDown           = 1053
	duplicateColumn        = 1060
	duplicateKey           = 1062
	unknownThread          = 1094
	tableDenied            = 1142
	columnDenied           = 1143
	unknownTable           = 1146
	tooManyUserConnections = 1203
	lockTimeout            = 1205
	deadlock               = 1213
	userLimitReached       = 1226
	unknownCollation       = 1273
	notPreparable          = 1295
	interrupted            = 1317
	incorrectValue         = 1366
	tableChanged           = 1412
	stillReferenced        = 1451
	danglingReference      = 1452
	noPartition            = 1526
	transactionOpen        = 1568
	passwordlessDenied     = 1698
	readOnlyTransaction    = 1792
	connectionKilled       = 1927
	checkViolated          = 3819
	checkFailedInMariaDB   = 4025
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

const (
	loadGrantAdvice  = "; grant the user that privilege"
	refusedRowAdvice = "; correct or leave out such rows in the query, or change the table to take them"
)

// loadRemedies take the place of those above in a writer's session.
var loadRemedies = map[uint16]string{
	tableDenied:  loadGrantAdvice,
	columnDenied: loadGrantAdvice,
	duplicateKey: "; remove the duplicates in the query, or upsert by that key. " +
		"The index may take texts for equal that differ in case, accents or trailing blanks: a _bin collation does not",
	unknownCollation:     "; loads need MySQL 8.0.17 or MariaDB 10.2, or a later release",
	incorrectValue:       "; correct the value in the query, or change the column's type or character set",
	stillReferenced:      "; remove the rows that point at these first",
	danglingReference:    "; load the rows that they point at first. Within one table, `mode: upsert` takes any order",
	noPartition:          refusedRowAdvice,
	checkViolated:        refusedRowAdvice,
	checkFailedInMariaDB: refusedRowAdvice + ". A constraint that is named after a JSON column asks for valid JSON",
}

// serverError is an error that the server itself gave.
type serverError struct {
	number  uint16
	message string
	remedy  string
}

// Is tells the sink which errors it can act on.
func (r serverError) Is(target error) bool {
	return target == sqlsink.ErrDuplicate && r.number == duplicateKey ||
		target == sqlsink.ErrReferenced && r.number == stillReferenced ||
		target == sqlsink.ErrLocked && r.number == lockTimeout ||
		target == sqlsink.ErrConflict && slices.Contains([]uint16{deadlock, tableChanged, unknownTable}, r.number)
}

func (r serverError) Error() string {
	return fmt.Sprintf("MySQL error %d: %s%s", r.number, r.message, r.remedy)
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
		return s.explainServerError(serverError{number: answer.Number, message: answer.Message})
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
	refused.remedy = remedies[refused.number]
	if s.loads {
		refused.remedy = cmp.Or(loadRemedies[refused.number], refused.remedy)
	}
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
