package reader

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// parentsAtOnce is how many parents' values are held in memory.
const parentsAtOnce = 4096

// rows gives the values that the requests refer to, for each parent in order.
func (r *childRead) rows(ctx context.Context, workspace *execute.Workspace) iter.Seq2[httpapi.Row, error] {
	names := httpapi.RowColumns(r.api)
	schema, list := r.columns(names)
	return func(yield func(httpapi.Row, error) bool) {
		count, err := workspace.Keep(ctx, "asked", compile.Plain("SELECT "+list+" FROM parents", schema))
		if err == nil {
			err = workspace.ConfirmRows(ctx, "parents", r.parents)
		}
		for from := int64(0); err == nil && from < count; from += parentsAtOnce {
			some := rowCollector{names: names}
			query := fmt.Sprintf("FROM asked WHERE rowid >= %d AND rowid < %d ORDER BY rowid", from, from+parentsAtOnce)
			if err = workspace.Print(ctx, compile.Plain(query, schema), &some); err != nil {
				break
			}
			for _, row := range some.rows {
				if !yield(row, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// rowCollector is the render.Printer that makes rows for requests.
type rowCollector struct {
	names  []string
	schema contracts.Schema
	rows   []httpapi.Row
}

func (c *rowCollector) Columns(schema contracts.Schema) error {
	c.schema = schema
	return nil
}

func (c *rowCollector) Row(cells []render.Cell) (err error) {
	row := make(httpapi.Row, len(cells))
	for i, cell := range cells {
		if row[c.names[i]], err = forRequest(cell, c.schema[i].Type); err != nil {
			return err
		}
	}
	c.rows = append(c.rows, row)
	return nil
}

func (*rowCollector) Close() error { return nil }

// forRequest spells a cell as APIs expect it: a decimal as a number, and a timestamp as RFC 3339 has it.
func forRequest(cell render.Cell, of contracts.Type) (json.RawMessage, error) {
	if bytes.Equal(cell, render.Null) {
		return cell, nil
	}
	switch of.Kind {
	case contracts.Decimal:
		return json.RawMessage(render.Plain(cell)), nil
	case contracts.TimestampNTZ:
		return render.TextCell(strings.Replace(render.Plain(cell), " ", "T", 1)), nil
	case contracts.Timestamp:
		return render.TextCell(strings.Replace(render.Plain(cell), " ", "T", 1) + "Z"), nil
	case contracts.Array:
		return itemsForRequest(cell, *of.Elem)
	case contracts.Map, contracts.Struct:
		return membersForRequest(cell, of)
	default:
		return cell, nil
	}
}

func itemsForRequest(cell render.Cell, of contracts.Type) (json.RawMessage, error) {
	var items []json.RawMessage
	err := json.Unmarshal(cell, &items)
	for i := 0; err == nil && i < len(items); i++ {
		items[i], err = forRequest(items[i], of)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(items)
}

func membersForRequest(cell render.Cell, of contracts.Type) (_ json.RawMessage, err error) {
	var members map[string]json.RawMessage
	if err := json.Unmarshal(cell, &members); err != nil {
		return nil, err
	}
	for name, member := range members {
		memberType := of.Elem
		if of.Kind == contracts.Struct {
			memberType = &of.Fields[of.Fields.Index(name)].Type
		}
		if members[name], err = forRequest(member, *memberType); err != nil {
			return nil, err
		}
	}
	return json.Marshal(members)
}
