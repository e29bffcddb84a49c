package postgres

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// The codes of the errors that a load may meet.
const (
	notNullViolation    = "23502"
	foreignKeyViolation = "23503"
	uniqueViolation     = "23505"
	checkViolation      = "23514"
	exclusionViolation  = "23P01"
	untranslatable      = "22P05"
	notSupported        = "0A000"
	cannotSerialize     = "40001"
	deadlock            = "40P01"
	unknownTable        = "42P01"
	duplicateSchema     = "42P06"
	duplicateTable      = "42P07"
	duplicateObject     = "42710"
	faultyStatement     = "42" // a class of codes
)

var loadKinds = map[string]error{
	uniqueViolation: sqlsink.ErrDuplicate, lockTimeout: sqlsink.ErrLocked,
	cannotSerialize: sqlsink.ErrConflict, deadlock: sqlsink.ErrConflict, unknownTable: sqlsink.ErrConflict,
	duplicateSchema: sqlsink.ErrConflict, duplicateTable: sqlsink.ErrConflict, duplicateObject: sqlsink.ErrConflict,
}

const refusedRowAdvice = "; correct or leave out such rows in the query, or change the table to take them"

var loadRemedies = map[string]string{
	notPermitted:        "; grant the user that privilege. Only the table's owner may add or widen a column",
	readOnlyTransaction: "; connect to the primary server, as a user whose transactions may write",
	notNullViolation:    "; give the column a value in the query, or a DEFAULT in the table",
	foreignKeyViolation: "; load a table after those that it refers to, and remove no row that another refers to",
	uniqueViolation: "; remove the duplicates in the query, or replace stored rows with `mode: upsert` and that `key`. " +
		"For a value to pass from one stored row to another, declare the constraint DEFERRABLE",
	exclusionViolation: refusedRowAdvice,
	checkViolation:     refusedRowAdvice,
	untranslatable:     "; replace the character in the query, or load a database whose encoding is UTF8",
	lockTimeout: "; another session holds a lock on the table or its rows, which pg_stat_activity describes. " +
		"To wait longer, add lock_timeout=10min to the options of the connection's URL",
}

// explainLoad adds the server's details, which name the row, the column and the value that it refuses.
func explainLoad(answer *pgconn.PgError, refused serverError) serverError {
	place, _, _ := strings.Cut(answer.Where, "\n")
	if at := strings.LastIndex(answer.Where, "COPY "); at >= 0 { // Its line is one of a chunk, which means nothing.
		_, column, hasColumn := strings.Cut(answer.Where[at:], ", column ")
		place = ""
		if hasColumn {
			place = "column " + column
		}
	}
	for _, detail := range []string{answer.Detail, place} {
		if detail != "" {
			refused.message += fmt.Sprintf(" (%.300s)", excerpt.Text(detail))
		}
	}
	refused.remedy = cmp.Or(loadRemedies[answer.Code], refused.remedy)
	refused.kind = loadKinds[answer.Code]
	switch {
	case answer.Code == uniqueViolation && answer.SchemaName == "pg_catalog": // Two sessions create the same thing.
		refused.kind = sqlsink.ErrConflict
		refused.remedy = ""
	case strings.HasPrefix(answer.Code, faultyStatement) && answer.InternalQuery != "": // It is a trigger's own.
		refused.kind = nil
	case answer.Code == notSupported && strings.HasPrefix(answer.Routine, "Remember"):
		refused.remedy = "; drop what depends on the column, change its type, and create that again"
	case refused.remedy == "" && strings.HasPrefix(answer.Code, dataException):
		refused.remedy = "; correct the value in the query, or change the column's type"
	}
	return refused
}
