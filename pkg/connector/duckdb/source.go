package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/readout"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// read describes a read's table or query, in a session that can reach the warehouse and the folder it passes to work.
func (w *Warehouse) read(
	ctx context.Context, request connector.Request, work func(*sql.Conn, script.Statement, []fit.Column, string) error,
) error {
	selected := "*"
	if request.Read.ForChange {
		selected += ", " + rowID + " AS " + contracts.RowIDColumn
	}
	query, err := readout.Query(request, selected, params.DuckDB, duck.Ident, placeholder)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp(request.Scratch, "warehouse-")
	if err != nil {
		return err
	}
	config := duck.Config{
		Scratch: dir, Threads: request.Parallelism, Memory: cmp.Or(request.Memory, 1<<30), Timezone: request.Timezone,
	}
	return w.use(ctx, reading, config, func(conn *sql.Conn) error {
		described, err := readColumns(ctx, conn, describing+query.SQL+")", arguments(query.Values)...)
		if err != nil {
			return err
		}
		columns := make([]fit.Column, len(described))
		for i, c := range described {
			columns[i] = fit.Column{Name: c.Name, Type: parseType(asSource(c.Type))}
			columns[i].Type.Name = c.Type
			columns[i].Type.Nullable = c.Nullable
		}
		return work(conn, query, columns, dir)
	})
}

// asSource reads 128-bit integers, which sum() returns, as decimals. They would otherwise become text, because they
// can have one more digit than a decimal.
func asSource(typeName string) string {
	if typeName == "HUGEINT" || typeName == "UHUGEINT" {
		return "DECIMAL(38,0)"
	}
	return typeName
}

// Describe returns the columns of a table or query, without running it.
func (w *Warehouse) Describe(ctx context.Context, request connector.Request) (described contracts.Manifest, err error) {
	described.Deferred = &contracts.Deferred{Bytes: contracts.Unknown}
	err = w.read(ctx, request, func(conn *sql.Conn, _ script.Statement, columns []fit.Column, _ string) (err error) {
		if described.Schema, err = readout.Schema(columns); err != nil || request.Read.Table == "" {
			return err
		}
		described.Deferred.Declared = readout.Declared(request.Read, columns)
		schema, name, err := connector.SplitTable(request.Read.Table)
		if err != nil {
			return err
		}
		if request.Read.ForChange {
			if err := describeForChange(ctx, conn, request.Read.Table, described.Deferred); err != nil {
				return err
			}
		}
		return conn.QueryRowContext(ctx, "SELECT coalesce(max(estimated_size) * ?, ?)::BIGINT FROM duckdb_tables() "+
			"WHERE schema_name = ? AND table_name = ?",
			readout.CellBytes*len(columns), contracts.Unknown, cmp.Or(schema, "main"), name).Scan(&described.Deferred.Bytes)
	})
	failure, failed := errors.AsType[*duckdb.Error](err)
	if failed && failure.Type == duckdb.ErrorTypeCatalog && request.Read.Table != "" {
		err = connector.MissingTable(err)
	}
	return described, err
}

// Extract runs the query to its end, spilling what memory cannot take, and cuts its rows into chunks.
func (w *Warehouse) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (result connector.Result, err error) {
	err = w.read(ctx, request, func(conn *sql.Conn, query script.Statement, columns []fit.Column, dir string) (err error) {
		wanted := "(" + query.SQL + ") WHERE " + whereWanted(columns, request, need.Rows)
		if columns, result.Schema, err = readout.Needed(columns, described.Schema, need); err != nil {
			return err
		}
		casts := make([]string, len(columns))
		for i, column := range columns {
			casts[i] = exactCast(column, result.Schema[i].Type)
		}
		var rows int64
		hold := duck.HoldResult("SELECT "+strings.Join(casts, ", ")+" FROM "+wanted, len(columns))
		if err := conn.QueryRowContext(ctx, hold, arguments(query.Values)...).Scan(&rows); err != nil {
			return err
		}
		step := max(1, readout.ChunkBytes(request)/int64(readout.CellBytes*len(columns)))
		for piece := range duck.ResultPieces(rows, step) {
			path := filepath.Join(dir, fmt.Sprintf("%d.parquet", len(result.Chunks)))
			save := duck.CopyToChunk(duck.Named(piece, result.Schema.Names()), path, duck.LZ4)
			var chunk contracts.Chunk
			if err := conn.QueryRowContext(ctx, save).Scan(&chunk.Rows); err != nil {
				return err
			}
			if chunk.Object, err = request.Keep(ctx, path); err != nil {
				return err
			}
			result.Chunks = append(result.Chunks, chunk)
		}
		return nil
	})
	return result, err
}

// exactCast casts a column, and fails where the cast would round.
func exactCast(column fit.Column, to contracts.Type) string {
	name := duck.Ident(column.Name)
	cast := "CAST(" + name + " AS " + duck.TypeName(to) + ")"
	if !strings.Contains(column.Type.Name, "TIMESTAMP_NS") {
		return cast
	}
	problem := fmt.Sprintf("column %q has a time finer than a microsecond; "+
		"read a query that casts it to TIMESTAMP or VARCHAR: ", column.Name)
	return fmt.Sprintf("CASE WHEN CAST(%[1]s AS %[2]s) IS DISTINCT FROM %[3]s THEN error(%[4]s || %[3]s::VARCHAR) "+
		"ELSE %[1]s END",
		cast, column.Type.Name, name, duck.Literal(problem))
}
