package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/readout"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// Describe returns the columns of a table or query, without running it.
func (s *Server) Describe(ctx context.Context, request connector.Request) (described contracts.Manifest, err error) {
	if s, err = s.connectPromptly(ctx); err != nil {
		return described, err
	}
	_, columns, err := s.describe(ctx, request)
	if hasCode(err, proto.ErrUnknownTable) {
		return described, connector.MissingTable(err)
	}
	if err != nil {
		return described, err
	}
	if described.Schema, err = readout.Schema(columns); err != nil {
		return described, err
	}
	described.Deferred = &contracts.Deferred{Bytes: contracts.Unknown, Declared: readout.Declared(request.Read, columns)}
	if request.Read.ForChange {
		if err := s.describeForChange(ctx, request.Read, described.Deferred); err != nil {
			return described, err
		}
	}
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
	if request.Read.ForChange {
		query.SQL, err = s.selectForChange(ctx, request, selectWithFlags(flags))
	} else {
		query, err = readout.Query(request, selectWithFlags(flags), params.ClickHouse, ident, placeholder)
	}
	if err != nil {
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

// Extract reads the rows in one query.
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
	err = s.readRows(ctx, request, query, columns, &result.Manifest)
	return result, err
}

// readRows adds the columns of a query's rows to a manifest that has their schema.
func (s *Server) readRows(
	ctx context.Context, request connector.Request, query script.Statement, columns []fit.Column, into *contracts.Manifest,
) (err error) {
	reader, err := newRowReader(ctx, request, columns, into)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, reader.close()) }()
	id := uuid.NewString()
	defer s.killIfCancelled(ctx, id)
	// Only the native protocol reports the rows that the server has read before it sends any.
	onProgress := func(progress *ch.Progress) {
		if progress.Rows > 0 {
			stall.Alive(ctx)
		}
	}
	running := ch.Context(withJobTimezone(ctx, request), ch.WithQueryID(id), ch.WithProgress(onProgress))
	add := func(rows driver.Rows) error { return reader.add(ctx, rows) }
	err = s.eachRow(running, "SELECT "+reader.selectList()+" FROM ("+query.SQL+")", add, arguments(query.Values)...)
	if refused, found := errors.AsType[serverError](err); found && refused.code == thrownCode {
		message, _, _ := strings.Cut(refused.message, ": while executing")
		return errors.New(message)
	}
	if err != nil {
		return err
	}
	return reader.flush(ctx)
}

// rowReader makes chunks of a query's rows.
type rowReader interface {
	// selectList is the form in which it takes the columns.
	selectList() string
	// add is called at each row.
	add(context.Context, driver.Rows) error
	// flush ends the last chunk.
	flush(context.Context) error
	close() error
}

func newRowReader(
	ctx context.Context, request connector.Request, columns []fit.Column, into *contracts.Manifest,
) (rowReader, error) {
	if blocks := newBlockReader(ctx, request, columns, into); blocks != nil {
		return blocks, nil
	}
	return newSpool(request, columns, into)
}
