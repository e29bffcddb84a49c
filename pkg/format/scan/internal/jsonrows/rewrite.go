package jsonrows

import (
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

const absent = -1

var (
	errSameColumn = errors.New("two keys that differ only in case stand for this column; remove `schema` to read both")
	// Each struct is written with all its fields, so a short row may grow long.
	errSparse = fmt.Errorf("with NULL for the keys that its objects lack, a row is longer than the limit of %d MiB; "+
		"read the column as STRING or MAP with `schema`", maxRewritten>>20)
)

const maxRewritten = 4 * input.MaxRowBytes

type rewriter struct {
	*records
	out    *column.Output
	keys   column.Fields
	slots  []int32 // the node of each column, then those of the fields of the structs being written
	nested []byte
	failed int32 // the value that did not fit
}

// Rewrite writes the block's records in the table's types.
func (r *Reader) Rewrite(block *input.Block, out *column.Output) error {
	w := rewriter{records: r.records(block), out: out}
	for _, name := range out.Names {
		w.keys.Add(name, nil)
	}
	for !out.Stopped() && w.next() {
		if w.fault != nil {
			out.Rejects = append(out.Rejects, w.malformed())
			continue
		}
		at, err := w.row()
		switch {
		case errors.Is(err, errSparse):
			return &input.LineError{Line: block.LineAt(w.start), Err: fmt.Errorf("column %q: %w", out.Schema[at].Name, err)}
		case err != nil:
			reject := w.reject(err)
			reject.Column = out.Schema[at].Name
			reject.Value = column.Excerpt(w.content(w.failed))
			out.Rejects = append(out.Rejects, reject)
		}
	}
	return w.fatal
}

// reserve adds empty slots and returns the first.
func (w *rewriter) reserve(count int) int {
	for range count {
		w.slots = append(w.slots, absent)
	}
	return len(w.slots) - count
}

func (w *rewriter) fillColumns() {
	w.slots = w.slots[:0]
	w.reserve(len(w.out.Plans))
	if w.reader.bare {
		if place := w.out.Places[0]; place >= 0 {
			w.slots[place] = 0
		}
		return
	}
	at := -1
	for k := int32(1); k < w.nodes[0].next; k = w.nodes[k+1].next {
		at = w.keys.Find(w.content(k), at+1)
		if at >= 0 && w.out.Places[at] >= 0 {
			w.slots[w.out.Places[at]] = k + 1
		}
	}
}

func (w *rewriter) row() (failedAt int, err error) {
	w.fillColumns()
	data := w.out.Data
	for i, plan := range w.out.Plans {
		n := w.slots[i]
		switch {
		case w.isMissing(n, plan):
			data = append(data, column.Null...)
		case plan.IsText():
			data = column.AppendQuoted(data, w.content(n))
		case plan.Elem != nil || plan.Fields != nil:
			w.nested, err = w.appendJSON(w.nested[:0], n, plan)
			data = column.AppendQuoted(data, w.nested)
		default:
			data, err = w.appendScalar(data, n, plan)
		}
		if err != nil {
			return i, err
		}
		data = append(data, ',')
	}
	start := len(w.out.Data)
	w.out.Data = data
	w.out.EndRow(start)
	return 0, nil
}

// isMissing reports whether a value is NULL. An empty string counts as NULL for any type but text.
func (w *rewriter) isMissing(n int32, plan *column.Plan) bool {
	return n == absent || w.isNull(n) || !plan.IsText() && string(w.raw(n)) == `""`
}

func (w *rewriter) misfit(n int32, plan *column.Plan) error {
	w.failed = n
	return plan.MismatchError()
}

func (w *rewriter) appendScalar(out []byte, n int32, plan *column.Plan) ([]byte, error) {
	text := cell.Trim(w.content(n))
	if w.nodes[n].kind >= array || len(text) == 0 {
		return out, w.misfit(n, plan)
	}
	w.failed = n
	return plan.Append(out, text, w.origin(n))
}

// appendJSON writes every single value as a string, from which DuckDB casts it exactly.
func (w *rewriter) appendJSON(out []byte, n int32, plan *column.Plan) (_ []byte, err error) {
	kind := plan.Type.Kind
	switch {
	case len(out) > maxRewritten:
		return out, errSparse
	case w.isMissing(n, plan):
		return append(out, "null"...), nil
	case kind == contracts.String:
		return appendString(out, w.content(n)), nil
	case kind == contracts.Array && w.nodes[n].kind == array:
		out = append(out, '[')
		for item := n + 1; item < w.nodes[n].next && err == nil; item = w.nodes[item].next {
			out, err = w.appendJSON(separated(out), item, plan.Elem)
		}
		return append(out, ']'), err
	case kind == contracts.Map && w.nodes[n].kind == object:
		return w.appendMap(out, n, plan)
	case kind == contracts.Struct && w.nodes[n].kind == object:
		return w.appendStruct(out, n, plan)
	default:
		out, err = w.appendScalar(append(out, '"'), n, plan)
		if kind == contracts.Timestamp {
			out = append(out, "+00"...)
		}
		return append(out, '"'), err
	}
}

func separated(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func (w *rewriter) appendMap(out []byte, n int32, plan *column.Plan) (_ []byte, err error) {
	out = append(out, '{')
	for k := n + 1; k < w.nodes[n].next && err == nil; k = w.nodes[k+1].next {
		out = separated(out)
		switch {
		case plan.Key.IsText():
			out = appendString(out, w.content(k))
		case w.isMissing(k, plan.Key):
			return out, w.misfit(k, plan.Key)
		default:
			if out, err = w.appendJSON(out, k, plan.Key); err != nil {
				return out, err
			}
		}
		out, err = w.appendJSON(append(out, ':'), k+1, plan.Elem)
	}
	return append(out, '}'), err
}

func (w *rewriter) appendStruct(out []byte, n int32, plan *column.Plan) (_ []byte, err error) {
	first := w.reserve(len(plan.Fields))
	for k := n + 1; k < w.nodes[n].next; k = w.nodes[k+1].next {
		at := plan.Field(w.content(k))
		if at < 0 {
			continue
		}
		if w.slots[first+at] != absent {
			w.failed = k
			return out, errSameColumn
		}
		w.slots[first+at] = k + 1
	}
	out = append(out, '{')
	for i, field := range plan.Fields {
		out = append(appendString(separated(out), []byte(plan.Type.Fields[i].Name)), ':')
		if out, err = w.appendJSON(out, w.slots[first+i], field); err != nil {
			return out, err
		}
	}
	w.slots = w.slots[:first]
	return append(out, '}'), nil
}

func appendString(out, text []byte) []byte {
	out = append(out, '"')
	for _, c := range text {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
