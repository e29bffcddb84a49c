package connectortest

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// NewRequest returns a request whose chunks stay in scratch.
func NewRequest(read contracts.Read, scratch string) connector.Request {
	return connector.Request{
		Read: read, Timezone: "UTC", Parallelism: 3, Memory: 512 << 20, Scratch: scratch,
		Objects: objectstore.Objects{AllowLocal: true}, Keep: objectstore.LocalObject, Progress: func(float64) {},
	}
}

// Read describes a source and extracts the columns, or all if none is named. The description passes
// through JSON, as it does between processes.
func Read(
	ctx context.Context, source connector.Source, request connector.Request, columns ...string,
) (result connector.Result, err error) {
	ctx = InRun(ctx)
	described, err := source.Describe(ctx, request)
	if err != nil {
		return result, err
	}
	if described.Deferred == nil || len(described.Chunks) > 0 {
		return result, fmt.Errorf("a description has a Deferred and no chunks, unlike %+v", described)
	}
	var received contracts.Manifest
	sent, err := json.Marshal(described)
	if err == nil {
		err = json.Unmarshal(sent, &received)
	}
	if err != nil {
		return result, err
	}
	needed := slices.DeleteFunc(slices.Clone(received.Schema), func(c contracts.Column) bool {
		return columns != nil && !slices.Contains(columns, c.Name)
	})
	result, err = source.Extract(ctx, request, received, connector.Need{Columns: needed.Names()})
	if err == nil && result.Schema.DDL() != needed.DDL() {
		err = fmt.Errorf("extracted %s, but described %s", result.Schema.DDL(), needed.DDL())
	}
	return result, err
}

// Rows opens chunks as a later step does, and prints the columns of `as` in its types, with Null for NULL.
func Rows(
	ctx context.Context, request connector.Request, manifest contracts.Manifest, as contracts.Schema,
) ([][]string, error) {
	relation, err := scan.Open(ctx, request.Objects, manifest.Schema, manifest.Chunks, request.Scratch)
	if err != nil {
		return nil, err
	}
	session, err := duck.Open(InRun(ctx), duck.Config{Scratch: request.Scratch, Inputs: relation.Paths, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	cells := make([]string, len(as))
	for i, column := range as {
		cells[i] = fmt.Sprintf("coalesce(%s::%s::VARCHAR, '%s')", duck.Ident(column.Name), duck.TypeName(column.Type), Null)
	}
	rows, err := session.QueryContext(ctx, "SELECT "+strings.Join(cells, ", ")+" FROM ("+relation.SQL+")")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	printed, err := printRows(rows, len(as))
	if err == nil && int64(len(printed)) != manifest.Rows() {
		err = fmt.Errorf("the chunks hold %d rows but claim %d", len(printed), manifest.Rows())
	}
	return printed, err
}

func printRows(rows *sql.Rows, width int) (printed [][]string, err error) {
	for rows.Next() {
		row, targets := make([]string, width), make([]any, width)
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		printed = append(printed, row)
	}
	return printed, rows.Err()
}
