package mysql

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	client "github.com/go-sql-driver/mysql"
	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

const (
	// batchBytes is about how much is encoded before it is sent. It is also the size of an INSERT.
	batchBytes = 256 << 10
	// packetSlack is for what the protocol puts around a statement.
	packetSlack = 16
)

// transfer takes the rows that a plan makes of a chunk to a table.
type transfer struct {
	*writer
	encoder
	table, columns string
	query          string // DuckDB's, for the texts of the fields
}

func (w *writer) Copy(ctx context.Context, table string, plan *fit.Plan, file, _ string) (int64, error) {
	t := &transfer{writer: w, table: table, columns: nameList(plan.Targets())}
	t.encoder = encoder{forInsert: !w.loadsLocal, longest: w.packet}
	texts := make([]string, len(plan.Columns))
	for i, column := range plan.Columns {
		f := fieldOf(column)
		f.isJSON = column.Into.Name == "json" && !w.isMariaDB()
		t.fields = append(t.fields, f)
		texts[i] = f.text
	}
	t.query = "SELECT " + strings.Join(texts, ", ") + " FROM " + plan.From(file)
	if w.loadsLocal {
		return t.load(ctx)
	}
	return t.insert(ctx)
}

// eachRow passes on the encoded rows, each of which is valid for that call.
func (t *transfer) eachRow(ctx context.Context, use func(encoded []byte, row int) error) error {
	session, err := fit.Open(ctx, t.timezone)
	if err != nil {
		return err
	}
	defer session.Close()
	var encoded []byte
	return vector.Stream(ctx, session, t.query, func(vectors []vector.Vector, rows int) (err error) {
		t.setVectors(vectors, rows)
		for row := range rows {
			if encoded, err = t.appendRow(encoded[:0], row); err != nil {
				return err
			}
			if err := use(encoded, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// load sends the rows by LOAD DATA LOCAL. The driver opens no file for a server, and no server can guess the name under
// which another's rows are registered.
func (t *transfer) load(ctx context.Context) (int64, error) {
	name := rand.Text()
	reader, pipe := io.Pipe()
	client.RegisterReaderHandler(name, func() io.Reader { return reader })
	defer client.DeregisterReaderHandler(name)

	var encoding conc.WaitGroup
	var unsent error
	encoding.Go(func() {
		unsent = t.writeLines(ctx, pipe)
		_ = pipe.CloseWithError(unsent)
	})
	loaded, err := t.Change(ctx, rdbms.Plain(t.loadStatement(name)))
	_ = reader.Close()
	encoding.Wait()
	if unsent != nil && !errors.Is(unsent, io.ErrClosedPipe) {
		return 0, unsent
	}
	if err = cmp.Or(err, unsent); err != nil {
		return 0, err
	}
	return loaded, t.firstWarning(ctx)
}

func (t *transfer) writeLines(ctx context.Context, to io.Writer) error {
	lines := bufio.NewWriterSize(to, batchBytes)
	err := t.eachRow(ctx, func(encoded []byte, _ int) error {
		_, _ = lines.Write(encoded) // WriteByte returns the same error.
		return lines.WriteByte('\n')
	})
	if err != nil {
		return err
	}
	return lines.Flush()
}

// loadStatement reads into variables the fields that are not a column's own text.
func (t *transfer) loadStatement(reader string) string {
	var targets, assignments []string
	for i, f := range t.fields {
		target := syntax.Name(f.Target)
		variable := fmt.Sprint("@field", i)
		switch {
		case f.spelling == hexadecimal:
			assignments = append(assignments, target+" = UNHEX("+variable+")")
			target = variable
		case parseDeclaration(f.Into.Name).name == "bit":
			assignments = append(assignments, target+" = CAST("+variable+" AS UNSIGNED)")
			target = variable
		}
		targets = append(targets, target)
	}
	statement := fmt.Sprintf("LOAD DATA LOCAL INFILE 'Reader::%s' INTO TABLE %s %s (%s)",
		reader, t.table, lineFormat, strings.Join(targets, ", "))
	if assignments == nil {
		return statement
	}
	return statement + " SET " + strings.Join(assignments, ", ")
}

// firstWarning returns as an error what the last statement warned of. LOAD DATA LOCAL cannot stop its client, so it
// only warns where it skips a row or changes a value.
func (w *writer) firstWarning(ctx context.Context) error {
	count, err := w.diagnostics(ctx, "SHOW COUNT(*) WARNINGS")
	if err != nil || count[0] == "0" {
		return err
	}
	first, err := w.diagnostics(ctx, "SHOW WARNINGS LIMIT 1")
	if err != nil {
		return err
	}
	if first == nil {
		return errors.New("MySQL changed or skipped a row, and does not say why; raise its max_error_count above 0")
	}
	warning := serverError{message: first[2]}
	if _, err := fmt.Sscan(first[1], &warning.number); err != nil {
		return err
	}
	return w.explainServerError(warning)
}

// diagnostics returns the first row of a statement about the one before it, or nil. To prepare the statement, as texts
// does, would clear what it asks for.
func (w *writer) diagnostics(ctx context.Context, statement string) (row []string, _ error) {
	rows, err := w.conn.QueryContext(ctx, statement, nil)
	if err != nil {
		return nil, w.failed(ctx, err)
	}
	defer rows.Close()
	cells := make([]driver.Value, len(rows.Columns()))
	err = rows.Next(cells)
	if errors.Is(err, io.EOF) {
		return nil, nil
	}
	for _, cell := range cells {
		row = append(row, text(cell, rdbms.Column{}))
	}
	return row, w.failed(ctx, err)
}

// insert sends the rows in statements, for a server that has local_infile off.
func (t *transfer) insert(ctx context.Context) (inserted int64, _ error) {
	head := "INSERT INTO " + t.table + " (" + t.columns + ") VALUES "
	room := t.packet - packetSlack - len(head)
	var values []byte
	send := func() error {
		if len(values) == 0 {
			return nil
		}
		count, err := t.Change(ctx, rdbms.Plain(head+string(values[:len(values)-1])))
		inserted += count
		values = values[:0]
		return err
	}
	err := t.eachRow(ctx, func(encoded []byte, row int) error {
		size := len(encoded) + len("(),")
		if size > room {
			return t.rowTooLong(row)
		}
		if len(values)+size > min(room, batchBytes) {
			if err := send(); err != nil {
				return err
			}
		}
		values = append(append(append(values, '('), encoded...), "),"...)
		return nil
	})
	if err == nil {
		err = send()
	}
	return inserted, err
}
