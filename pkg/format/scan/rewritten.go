package scan

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// rewritten is a block's rows while they wait for their turn: in memory, but for those that were spilled.
type rewritten struct {
	column.Output
	spilled spool
	parts   []spilledPart
}

type spilledPart struct {
	column.Rows // without the data
	size        int
}

var rewrittenBlocks = sync.Pool{New: func() any { return new(rewritten) }}

func (s *scan) rewriteBlock(
	ctx context.Context, src *source, target column.Target, block *input.Block,
) (*rewritten, error) {
	r, _ := rewrittenBlocks.Get().(*rewritten)
	*r = rewritten{Output: column.Output{Target: target, Rows: column.Rows{Data: r.Data[:0]}}}
	r.Spill = func(rows column.Rows) error {
		r.parts = append(r.parts, spilledPart{column.Rows{Count: rows.Count, LongestRow: rows.LongestRow}, len(rows.Data)})
		if err := r.spilled.write(s.Scratch, rows.Data); err != nil && ctx.Err() == nil {
			return err
		}
		return ctx.Err()
	}
	err := src.reader.Rewrite(block, &r.Output)
	if err := cmp.Or(err, r.Err); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// each visits the rows in order.
func (r *rewritten) each(visit func(column.Rows) error) error {
	var buffer []byte
	var offset int64
	for _, part := range r.parts {
		buffer = slices.Grow(buffer[:0], part.size)[:part.size]
		if _, err := r.spilled.file.ReadAt(buffer, offset); err != nil {
			return err
		}
		part.Data = buffer
		offset += int64(part.size)
		if err := visit(part.Rows); err != nil {
			return err
		}
	}
	return visit(r.Rows)
}

func (r *rewritten) release() {
	r.spilled.discard()
	rewrittenBlocks.Put(r)
}
