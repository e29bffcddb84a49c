package sqlsink

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// input is the rows that a transaction sends. If the load has a key, no two have the same.
type input struct {
	files []string // with the columns of the chunks
	rows  int64
	// marked counts the rows that remove their key, and superseded the load's rows that gave way to others.
	marked, superseded int64
}

// gather fetches the chunks, so that the transaction never waits for one. Keys are compared in DuckDB, which is quicker
// than the server and holds no lock.
func (t *transaction) gather(ctx context.Context) (in input, err error) {
	in = input{files: make([]string, len(t.parts)), rows: connector.Rows(t.parts)}
	for i, part := range t.parts {
		if in.files[i], err = part.Fetch(ctx); err != nil {
			return in, err
		}
	}
	if len(t.load.Write.Key) == 0 || len(t.parts) == 0 {
		return in, nil
	}
	session, err := t.openDuckDB(ctx, in.files)
	if err != nil {
		return in, err
	}
	defer session.Close()
	repeated, err := t.repeatedKey(ctx, session, in.files)
	if repeated != "" && len(t.load.Write.LatestBy) > 0 {
		if in, err = t.winners(ctx, session, in); err != nil {
			return in, err
		}
		repeated, err = t.repeatedKey(ctx, session, in.files)
	}
	if repeated != "" {
		return in, connector.RepeatedKey(t.load.Write, repeated)
	}
	if err == nil && t.load.Marked != nil {
		query := "SELECT count(*) FROM " + fit.Scan(in.files...) + " WHERE " + fit.IsMarked
		err = session.QueryRowContext(ctx, query).Scan(&in.marked)
	}
	return in, err
}

func (t *transaction) openDuckDB(ctx context.Context, files []string) (*duck.Session, error) {
	// A writer that waits for its server gives up its slot, so it takes only a part of the job's memory. The rest spills.
	const usual = 512 << 20
	allowed := cmp.Or(int64(t.load.Resources.Memory), usual)
	memory := min(allowed, max(usual, allowed/4))
	return duck.Open(ctx, duck.Config{
		Scratch: t.load.Scratch, Inputs: files, Memory: memory, Timezone: t.load.Timezone,
		Threads: duck.Threads(t.load.Resources.CPU, memory, duck.LoadThread),
	})
}

// mappingOf returns the mapping for one of the load's columns, or a zero one.
func mappingOf(plan *fit.Plan, source string) fit.Mapping {
	at := slices.IndexFunc(plan.Columns, func(m fit.Mapping) bool { return strings.EqualFold(m.Source, source) })
	if at < 0 {
		return fit.Mapping{}
	}
	return plan.Columns[at]
}

// converted formats the value that the table gets for each of the columns, and joins the results with commas.
func (t *transaction) converted(sources []string, format string) string {
	var terms []string
	for _, source := range sources {
		terms = append(terms, fmt.Sprintf(format, mappingOf(t.plan, source).SQL))
	}
	return strings.Join(terms, ", ")
}

// repeatedKey returns as text a key that several rows have, or "".
func (t *transaction) repeatedKey(ctx context.Context, session *duck.Session, files []string) (key string, _ error) {
	const find = "SELECT '(' || concat_ws(', ', %s) || ')' FROM %s GROUP BY %s HAVING count(*) > 1 LIMIT 1"
	texts := t.converted(t.load.Write.Key, "coalesce(CAST(%s AS VARCHAR), 'NULL')")
	query := fmt.Sprintf(find, texts, fit.Scan(files...), t.converted(t.load.Write.Key, "%s"))
	if err := session.QueryRowContext(ctx, query).Scan(&key); !errors.Is(err, sql.ErrNoRows) {
		return key, err
	}
	return "", nil
}

// winners saves the distinct rows that are highest by latest_by among those of their key.
func (t *transaction) winners(ctx context.Context, session *duck.Session, all input) (input, error) {
	counting := fit.Unchanged(t.load.Schema)
	counting.Marked = t.load.Marked
	latest := fmt.Sprintf("%s QUALIFY rank() OVER (PARTITION BY %s ORDER BY %s) = 1", fit.Scan(all.files...),
		t.converted(t.load.Write.Key, "%s"), t.converted(t.load.Write.LatestBy, "%s DESC NULLS LAST"))
	var columns []string
	for _, m := range counting.WithMarks().Columns {
		columns = append(columns, m.SQL+" AS "+duck.Ident(m.Source))
	}
	won, err := t.save(ctx, session, "winners", "SELECT DISTINCT "+strings.Join(columns, ", ")+" FROM (FROM "+latest+")")
	won.superseded = all.rows - won.rows
	return won, err
}

func (t *transaction) save(ctx context.Context, session *duck.Session, name, query string) (saved input, _ error) {
	saved.files = []string{filepath.Join(t.load.Scratch, name+".parquet")}
	err := session.QueryRowContext(ctx, duck.CopyToChunk(query, saved.files[0], duck.LZ4)).Scan(&saved.rows)
	return saved, err
}
