package postgres

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// listingQuery also has the tables that the user may not read, so that a missing grant fails a copy and is not passed
// over. Only tables with a primary key have rows for their columns.
const listingQuery = `WITH listed AS (
	SELECT c.oid, nspname::text, relname::text, relpages, relkind, relispartition,
		pg_catalog.pg_table_is_visible(c.oid) AS visible
	FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
	WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^pg_' AND nspname <> 'information_schema')
SELECT nspname, relname, '', relpages::bigint * 8192, visible::int, (relkind NOT IN ('r', 'p') OR relispartition)::int
FROM listed WHERE visible OR %[1]t
UNION ALL
SELECT nspname, relname, attname::text, coalesce(array_position(conkey, attnum), 0),
	(typcategory NOT IN ('N', 'D') OR typoutput::text IN ('float4out', 'float8out', 'time_out', 'timetz_out'))::int, 0
FROM listed JOIN pg_catalog.pg_constraint ON conrelid = listed.oid AND contype = 'p'
JOIN pg_catalog.pg_attribute ON attrelid = listed.oid AND attnum > 0 AND NOT attisdropped
JOIN pg_catalog.pg_type t ON t.oid = atttypid WHERE visible OR %[1]t`

func (*server) ListingQuery(allSchemas bool) string { return fmt.Sprintf(listingQuery, allSchemas) }

const (
	beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	// Going back to the savepoint frees a table's locks and clears an error, and keeps the snapshot.
	savepoint       = "SAVEPOINT held"
	backToSavepoint = "ROLLBACK TO held"
)

// Hold locks no table, so that a long copy holds up no change of a table that it is not reading. Enter finds the
// changes that a snapshot does not survive.
func (s *server) Hold(
	ctx context.Context, _ []rdbms.Source, count int, connect rdbms.Connect,
) (held []rdbms.HeldSession, obstacle rdbms.Obstacle, err error) {
	var exported [][]string
	first, err := holdSession(ctx, connect, func(first *session) (err error) {
		if err := first.exec(ctx, beginSnapshot); err != nil {
			return err
		}
		exported, err = first.texts(ctx, "SELECT pg_catalog.pg_export_snapshot()")
		return err
	})
	if err != nil {
		return nil, "", err
	}
	for held = append(held, first); len(held) < count; {
		other, err := holdSession(ctx, connect, func(other *session) error {
			return other.exec(ctx, beginSnapshot, importSnapshot(exported[0][0]))
		})
		if err != nil {
			return held, rdbms.Obstacle("no further one could be opened: " + err.Error()), nil
		}
		held = append(held, other)
	}
	return held, "", nil
}

// holdSession opens a session whose transaction begin starts.
func holdSession(ctx context.Context, connect rdbms.Connect, begin func(*session) error) (*session, error) {
	opened, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	s := opened.(*session)
	s.held = true
	if err = begin(s); err == nil {
		err = s.exec(ctx, settings, savepoint)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// rewrittenQuery finds the relations that the session has locked, and whose files are not those of its snapshot. After
// a TRUNCATE or an ALTER that rewrites it, a table looks empty to an older snapshot. A new index does no harm.
const rewrittenQuery = `SELECT relation::regclass::text FROM pg_catalog.pg_locks
LEFT JOIN LATERAL (SELECT relfilenode, relkind FROM pg_catalog.pg_class WHERE oid = relation OFFSET 0) AS was ON true
WHERE pid = pg_catalog.pg_backend_pid() AND locktype = 'relation' AND CASE
	WHEN relkind IS NULL THEN pg_catalog.pg_get_indexdef(relation) IS NULL
	ELSE relkind IN ('r', 'm') AND relfilenode <> 0 AND relfilenode <> pg_catalog.pg_relation_filenode(relation) END`

func (s *session) Enter(ctx context.Context, source rdbms.Source) error {
	if err := s.lock(ctx, source); err != nil {
		return err
	}
	rewritten, err := s.texts(ctx, rewrittenQuery)
	if err != nil || len(rewritten) == 0 {
		return err
	}
	return retryable.Mark(fmt.Errorf("%s was truncated, rewritten or replaced after the snapshot was taken; "+
		"copy it at a time when nothing does that", rewritten[0][0]))
}

func (s *session) Leave(ctx context.Context) error { return s.exec(ctx, backToSavepoint) }
