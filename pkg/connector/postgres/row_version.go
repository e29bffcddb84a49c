package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

// rowVersionQuery has no rows unless the user may read the system columns of a plain or partitioned table. Otherwise
// it has for each column its name, a number that changes with its definition, and whether its text can change while
// its rows do not, as when an enum's label is renamed.
const rowVersionQuery = `SELECT attname::text, pg_catalog.hashtext(concat_ws(' ', attrelid, attnum, a.xmin)),
	atttypid >= 16384 OR typname ~ '^_?reg' OR attgenerated = 'v'
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute a ON attrelid = c.oid
JOIN pg_catalog.pg_type t ON t.oid = atttypid
WHERE c.oid = pg_catalog.to_regclass($1) AND attnum > 0 AND (relkind = 'p' OR relkind = 'r' AND NOT relhassubclass)
	AND pg_catalog.has_table_privilege(c.oid, 'SELECT')`

var _ rdbms.RowVersioner = (*session)(nil)

// RowVersion hashes the transaction that wrote a row, and the row's place. The cursor tells apart the rows of a server
// that was restored, and has given the same numbers to other transactions.
func (s *session) RowVersion(
	ctx context.Context, source rdbms.Source, survey rdbms.Survey, columns []string, cursor string,
) (string, error) {
	if !survey.Paged {
		return "", nil
	}
	described, err := s.texts(ctx, rowVersionQuery, source.From.Text)
	if err != nil || len(described) == 0 {
		return "", err
	}
	values := []string{"xmin", "ctid", syntax.Name(cursor)}
	var seed int64
	for _, column := range described {
		if !slices.Contains(columns, column[0]) {
			continue
		}
		seed += integer(column[1])
		if column[2] == "true" {
			values = append(values, syntax.Name(column[0])+`::text COLLATE "C"`)
		}
	}
	slices.Sort(values)
	return fmt.Sprintf("pg_catalog.hash_record_extended(ROW(%s), %d)", strings.Join(values, ", "), seed), nil
}
