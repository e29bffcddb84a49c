package clickhouse

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/readout"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// rowsPerSignOfLife keeps the reports to package stall out of the cost of a row.
const rowsPerSignOfLife = 64

// Describe returns the columns of a table or query, without running it.
func (s *Server) Describe(ctx context.Context, request connector.Request) (described contracts.Manifest, err error) {
	if s, err = s.connectPromptly(ctx); err != nil {
		return described, err
	}
	_, columns, err := s.describe(ctx, request)
	if err != nil {
		return described, err
	}
	if described.Schema, err = readout.Schema(columns); err != nil {
		return described, err
	}
	described.Deferred = &contracts.Deferred{Bytes: contracts.Unknown}
	if database, table, err := connector.SplitTable(request.Read.Table); err == nil {
		query := fmt.Sprintf("SELECT ifNull(max(toInt64(greatest(total_bytes_uncompressed, total_rows * %d))), %d) "+
			"FROM system.tables WHERE database = %s AND name = %s",
			readout.CellBytes*len(columns), contracts.Unknown, databaseName(database), literal(table))
		return described, s.queryRow(ctx, query, &described.Deferred.Bytes)
	}
	return described, nil
}

func (s *Server) describe(
	ctx context.Context, request connector.Request,
) (query script.Statement, columns []fit.Column, err error) {
	flags, err := s.nullFlagsOf(ctx, request.Read.Table)
	if err != nil {
		return query, nil, err
	}
	if query, err = readout.Query(request, selectWithFlags(flags), params.ClickHouse, ident, placeholder); err != nil {
		return query, nil, err
	}
	err = s.eachRow(withJobTimezone(ctx, request), "DESCRIBE ("+query.SQL+")", func(rows driver.Rows) error {
		cells, err := scanText(rows, rows.ColumnTypes())
		if err == nil {
			columns = append(columns, fit.Column{Name: *cells[0], Type: capabilities{}.parseType(*cells[1])})
		}
		return err
	}, arguments(query.Values)...)
	if err == nil {
		err = s.restoreTypes(ctx, request, query, columns)
	}
	return query, applyNullFlags(columns, flags), err
}

// withJobTimezone sets nothing that it need not, as a read-only user may change no setting.
func withJobTimezone(ctx context.Context, request connector.Request) context.Context {
	if request.Read.Query == "" || !isNonUTC(request.Timezone) {
		return ctx
	}
	return withSettings(ctx, ch.Settings{"session_timezone": request.Timezone})
}

// Extract reads the rows in one query. The server writes each as a line of JSON, which DuckDB turns into Parquet:
// the native protocol has no Parquet output, and the driver misreads some values.
func (s *Server) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (result connector.Result, err error) {
	if s, err = s.connect(ctx); err != nil {
		return result, err
	}
	query, columns, err := s.describe(ctx, request)
	if err != nil {
		return result, err
	}
	query.SQL = filtered(query.SQL, columns, request, need.Rows)
	if columns, result.Schema, err = readout.Needed(columns, described.Schema, need); err != nil {
		return result, err
	}
	lines, err := os.CreateTemp(request.Scratch, "rows-*.jsonl")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, lines.Close(), os.Remove(lines.Name())) }()
	pending := spool{request: request, manifest: &result.Manifest, file: lines, buffer: bufio.NewWriterSize(lines, 1<<20)}
	id := uuid.NewString()
	defer s.killIfCancelled(ctx, id)
	var line string
	// Only the native protocol reports the rows that the server has read before it sends any.
	onProgress := func(progress *ch.Progress) {
		if progress.Rows > 0 {
			stall.Alive(ctx)
		}
	}
	running := ch.Context(withJobTimezone(ctx, request), ch.WithQueryID(id), ch.WithProgress(onProgress))
	err = s.eachRow(running, "SELECT "+rowAsJSON(columns)+" FROM ("+query.SQL+")", func(rows driver.Rows) error {
		if err := rows.Scan(&line); err != nil {
			return err
		}
		if pending.rows%rowsPerSignOfLife == 0 {
			stall.Proceed(ctx)
		}
		return pending.add(ctx, line)
	}, arguments(query.Values)...)
	if refused, found := errors.AsType[serverError](err); found && refused.code == thrownCode {
		message, _, _ := strings.Cut(refused.message, ": while executing")
		return result, errors.New(message)
	}
	if err != nil {
		return result, err
	}
	err = pending.flush(ctx)
	return result, err
}

// spool gathers lines until they make a chunk.
type spool struct {
	request              connector.Request
	manifest             *contracts.Manifest
	file                 *os.File
	buffer               *bufio.Writer
	rows, bytes, longest int64
}

func (p *spool) add(ctx context.Context, line string) error {
	_, _ = p.buffer.WriteString(line) // the buffer keeps its error for Flush
	_ = p.buffer.WriteByte('\n')
	p.rows++
	p.bytes += int64(len(line))
	p.longest = max(p.longest, int64(len(line)))
	if p.bytes < readout.ChunkBytes(p.request) {
		return nil
	}
	return p.flush(ctx)
}

func (p *spool) flush(ctx context.Context) error {
	if err := p.buffer.Flush(); err != nil || p.rows == 0 {
		return err
	}
	session, err := fit.Open(ctx, "UTC")
	if err != nil {
		return err
	}
	defer session.Close()
	path := fmt.Sprintf("%s.%d.parquet", p.file.Name(), len(p.manifest.Chunks))
	chunk := contracts.Chunk{Loadable: true}
	if err := session.QueryRowContext(ctx, p.conversion(path)).Scan(&chunk.Rows); err != nil {
		return fmt.Errorf("convert ClickHouse's rows: %w", err)
	}
	if chunk.Rows != p.rows {
		return fmt.Errorf("%d of ClickHouse's rows were converted to %d", p.rows, chunk.Rows)
	}
	if chunk.Object, err = p.request.Keep(ctx, path); err != nil {
		return err
	}
	p.manifest.Chunks = append(p.manifest.Chunks, chunk)
	p.rows = 0
	p.bytes = 0
	_, err = p.file.Seek(0, 0)
	return errors.Join(err, p.file.Truncate(0))
}

func (p *spool) conversion(path string) string {
	var types, columns []string
	for i, column := range p.manifest.Schema {
		types = append(types, fmt.Sprintf("c%d: %s", i, duck.Literal(duck.TypeName(jsonType(column.Type)))))
		columns = append(columns, fromJSON(fmt.Sprint("c", i), column.Type, 0)+" AS "+duck.Ident(column.Name))
	}
	rows := fmt.Sprintf("SELECT %s FROM read_json(%s, format = 'newline_delimited', "+
		"hive_partitioning = false, maximum_object_size = %d, columns = {%s})",
		strings.Join(columns, ", "), duck.Files(p.file.Name()), p.longest+1, strings.Join(types, ", "))
	return duck.CopyToChunk(rows, path, duck.LZ4)
}
