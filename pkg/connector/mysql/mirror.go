package mysql

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

const listingQuery = `SELECT table_schema, table_name, '', data_length, IF(BINARY table_schema = DATABASE(), 1, 0),
	IF(table_type IN ('BASE TABLE', 'SYSTEM VERSIONED'), 0, 1) FROM information_schema.tables WHERE %[1]s
UNION ALL SELECT table_schema, table_name, column_name, 0,
	IF(data_type REGEXP '^((tiny|small|medium|big)?int|decimal|date|datetime|timestamp|year)$', 0, 1), 0
FROM information_schema.columns WHERE %[1]s
UNION ALL SELECT table_schema, table_name, column_name, seq_in_index, 0, 0 FROM information_schema.statistics
WHERE %[1]s AND index_name = 'PRIMARY'`

func (*server) ListingQuery(allSchemas bool) string {
	if allSchemas {
		return fmt.Sprintf(listingQuery, "table_schema NOT IN ('mysql', 'information_schema', 'performance_schema', 'sys')")
	}
	return fmt.Sprintf(listingQuery, "table_schema = DATABASE()")
}

// leastAlignedBytes is the size of all tables from which a second connection is worth locking them for a moment.
const leastAlignedBytes = 16 << 20

// Hold aligns the snapshots of several sessions as Share does. Where that fails, one session reads all the tables.
func (s *server) Hold(
	ctx context.Context, tables []rdbms.Source, count int, connect rdbms.Connect,
) (held []rdbms.HeldSession, obstacle rdbms.Obstacle, err error) {
	opened, err := connect(ctx)
	if err != nil {
		return nil, "", err
	}
	first := opened.(*session)
	survey, err := first.surveyAll(ctx, tables)
	var others []rdbms.Session
	if err == nil && count > 1 && survey.Bytes >= leastAlignedBytes {
		others, err = first.shareWith(ctx, survey, count-1, connect)
	}
	if errors.As(err, &obstacle) || err == nil && len(others) == 0 {
		err = first.exec(ctx, repeatableRead, startSnapshot)
	}
	if err != nil {
		first.Close()
		return nil, "", err
	}
	for _, opened := range append(others, first) {
		opened.(*session).held = true
		held = append(held, opened.(*session))
	}
	return held, obstacle, nil
}

// surveyAll adds up the tables that have snapshots.
func (s *session) surveyAll(ctx context.Context, tables []rdbms.Source) (all rdbms.Survey, err error) {
	for _, table := range tables {
		survey, engine, err := s.surveyTable(ctx, table)
		if err != nil {
			return all, err
		}
		if engine == "InnoDB" || engine == "" { // To lock a view locks its tables.
			all.Bytes += max(survey.Bytes, 0)
			all.Tables = append(all.Tables, survey.Tables...)
		}
	}
	return all, nil
}

// Enter has nothing to check, as the server itself refuses to read a table that was rebuilt since the snapshot.
func (*session) Enter(context.Context, rdbms.Source) error { return nil }

// Leave checks that the session is still there. A failed statement leaves its transaction as it was.
func (s *session) Leave(ctx context.Context) error {
	open, err := s.InTransaction(ctx)
	if err == nil && !open {
		return errors.New("the server has ended the transaction")
	}
	return err
}
