package scan

import (
	"bytes"
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// chunker is the second pass: it makes chunks of the surveyed spans, in order.
type chunker struct {
	*scan
	target   column.Target
	chunks   []contracts.Chunk
	rejected rejects
	// The chunk being rewritten, which may take rows of several files.
	pending     spool
	pendingRows int64
	longestRow  int
	multiline   bool
}

func (s *scan) finish(ctx context.Context) (table Table, err error) {
	c := &chunker{scan: s}
	defer c.pending.discard()
	defer c.rejected.discard()
	if c.target, err = s.plan(); err != nil {
		return table, err
	}
	if table.Schema, err = withFileColumn(c.target.Schema, s.Options); err != nil {
		return table, err
	}
	c.target.Strict = s.allowed == allowance{}
	s.noteWrappedRows(table.Schema)
	for _, src := range s.sources {
		if err := c.addFile(ctx, src); err != nil {
			return table, inFile(src.Name, err)
		}
	}
	if err := c.flush(ctx); err != nil {
		return table, err
	}
	table.Chunks = c.chunks
	table.Report = contracts.ReadReport{Rejected: c.rejected.count, Decided: s.decided(c.target), Notes: s.notes.list()}
	if c.rejected.count > 0 {
		var kept contracts.Object
		kept, err = c.rejected.keep(ctx, &s.Request)
		table.Report.Rejects = &kept
	}
	return table, err
}

// readsInPlace reports whether DuckDB can take the file's plain spans as they are stored. Small files among
// others are rewritten instead, so that they share chunks.
func (c *chunker) readsInPlace(src *source) bool {
	if !src.inPlace || c.Options.FileColumn != "" || len(src.places) != len(c.target.Plans) ||
		len(c.sources) > 1 && src.Object.Size < c.ChunkBytes/4 {
		return false
	}
	for i, place := range src.places {
		if place != i || !c.target.Plans[i].AsWritten {
			return false
		}
	}
	return true
}

func (c *chunker) addFile(ctx context.Context, src *source) error {
	inPlace := c.readsInPlace(src)
	for spans := src.spans; len(spans) > 0; {
		run := slices.IndexFunc(spans, func(s span) bool { return inPlace && s.plain })
		if run < 0 {
			run = len(spans)
		}
		if run > 0 {
			if err := c.unlessChanged(ctx, src, c.rewrite(ctx, src, spans[:run])); err != nil {
				return err
			}
			spans = spans[run:]
			continue
		}
		if err := c.flush(ctx); err != nil {
			return err
		}
		text := src.text
		text.Offset = spans[0].blocks[0].Offset
		text.Length = spans[0].length
		text.LongestRow = spans[0].longestRow
		text.Multiline = spans[0].multiline
		text.AfterHeader = text.AfterHeader && len(spans) == len(src.spans)
		c.chunks = append(c.chunks, contracts.Chunk{Object: src.Object, Rows: spans[0].rows, Text: &text})
		spans = spans[1:]
	}
	return nil
}

func (c *chunker) rewrite(ctx context.Context, src *source, spans []span) error {
	blocks, err := c.reread(ctx, src, spans)
	if err != nil {
		return err
	}
	defer blocks.close()
	target := c.target
	target.Names = src.names
	target.Places = src.places
	target.Suffix = []byte{'\n'}
	if c.Options.FileColumn != "" {
		target.Suffix = append(column.AppendQuoted([]byte{','}, []byte(src.Name)), '\n')
	}
	rewriteBlock := func(block *input.Block) (*rewritten, error) {
		return c.rewriteBlock(ctx, src, target, block)
	}
	return eachBlock(ctx, c.Parallelism, blocks.next, rewriteBlock, func(_ input.Place, block *rewritten) error {
		defer block.release()
		if err := c.reject(&c.rejected, src, block.Rejects); err != nil {
			return err
		}
		return block.each(func(rows column.Rows) error { return c.collect(ctx, rows) })
	})
}

func (c *chunker) collect(ctx context.Context, rows column.Rows) error {
	c.pendingRows += rows.Count
	c.longestRow = max(c.longestRow, rows.LongestRow)
	c.multiline = c.multiline || input.CountLines(rows.Data) != rows.Count || bytes.IndexByte(rows.Data, '\r') >= 0
	if err := c.pending.write(c.Scratch, rows.Data); err != nil || c.pending.size < c.ChunkBytes {
		return err
	}
	return c.flush(ctx)
}

func (c *chunker) flush(ctx context.Context) error {
	if c.pendingRows == 0 {
		return nil
	}
	text := contracts.TextRange{Length: c.pending.size, Rewritten: true, LongestRow: c.longestRow, Multiline: c.multiline}
	object, err := c.pending.keep(ctx, &c.Request)
	c.chunks = append(c.chunks, contracts.Chunk{Object: object, Rows: c.pendingRows, Text: &text})
	c.pendingRows = 0
	c.longestRow = 0
	c.multiline = false
	return err
}
