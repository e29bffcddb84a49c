package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// scan is the state of one Scan.
type scan struct {
	Request
	settings
	sources []*source
	columns columns
	notes   notes
	// Counts of the first pass.
	rows, malformed, scanned int64
	partial                  bool
}

// survey detects a file's format and, unless that is a typed one, makes the first pass over the file.
func (s *scan) survey(ctx context.Context, src *source) error {
	stream, err := s.openStored(ctx, src.File)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	if src.member == "" && !stream.Compressed && string(stream.Head(len(zipMagic))) == zipMagic {
		if src.member, err = s.unzip(ctx, &src.File); err != nil {
			return err
		}
		if src.member != "" {
			return s.survey(ctx, src)
		}
	}
	opened, err := s.detectFormat(src, stream)
	if err != nil || src.format.scanTyped != nil {
		return err
	}
	err = src.format.rows.survey(ctx, s, src, opened)
	s.scanned += src.storedSize
	return err
}

// unlessChanged returns a pass's error, or ErrChanged if the file changed during the pass, even one that succeeded.
func (s *scan) unlessChanged(ctx context.Context, src *source, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return cmp.Or(s.Objects.Check(ctx, src.Object), err)
}

func (s *scan) progress(src *source, ofFile int64) {
	if s.Progress != nil {
		s.Progress(s.scanned + min(ofFile, src.storedSize))
	}
}

func (s *scan) surveyBlocks(ctx context.Context, src *source, blocks *input.Blocks, progress func()) error {
	if src.reader == nil {
		s.notes.add("empty", "%s is empty", src.Name)
		return nil
	}
	var whole column.Survey
	nextBlock := func() (*input.Block, error) {
		progress()
		return blocks.Next(int(min(s.ChunkBytes, input.BlockBytes)), src.reader.Cut)
	}
	err := eachBlock(ctx, s.Parallelism, nextBlock, src.surveyBlock, func(place input.Place, survey *column.Survey) error {
		if (survey.Rows > 0 || survey.Bad > 0) && s.enough() {
			return errEnough
		}
		src.extend(place, survey, s.ChunkBytes)
		return s.tally(&whole, survey, place)
	})
	if errors.Is(err, errEnough) {
		whole.Tail = nil // the last row read is not the file's last
	} else if err != nil {
		return err
	}
	if err := s.checkTotals(ctx, src, &whole); err != nil {
		return err
	}
	if whole.EmptyRows > 0 {
		s.notes.add("empty rows", "%s: skipped %s of empty cells", src.Name, counted(whole.EmptyRows, "row"))
	}
	if whole.RepeatedHeaders > 0 {
		s.notes.add("headers", "%s: skipped %s of the header", src.Name, counted(whole.RepeatedHeaders, "repeat"))
	}
	return s.place(src, &whole.Columns)
}

func (src *source) surveyBlock(block *input.Block) (*column.Survey, error) {
	if err := block.CheckText(src.decoded); err != nil {
		return nil, err
	}
	survey, err := src.reader.Survey(block)
	if err != nil {
		return nil, err
	}
	var examples []*cell.Example
	for _, shape := range survey.Columns.Shapes {
		examples = append(examples, shape.Scalars.Examples()...)
	}
	slices.SortFunc(examples, func(a, b *cell.Example) int { return int(a.Line - b.Line) })
	for _, example := range examples {
		example.File, example.Line = src.Name, block.LineAt(int(example.Line))
	}
	return survey, nil
}

// tally adds a block's survey to that of its file.
func (s *scan) tally(whole, survey *column.Survey, place input.Place) error {
	s.rows += survey.Rows
	s.malformed += survey.Bad
	if s.allowed.percent == 0 && s.malformed > s.allowed.count {
		return s.tooMany(survey.FirstBad)
	}
	whole.Columns.Merge(&survey.Columns)
	whole.Rows += survey.Rows
	whole.EmptyRows += survey.EmptyRows
	whole.RepeatedHeaders += survey.RepeatedHeaders
	whole.Subtotal = cmp.Or(whole.Subtotal, survey.Subtotal)
	whole.Tail = append(whole.Tail, survey.Tail...)
	whole.Tail = whole.Tail[max(len(whole.Tail)-column.TailRows, 0):]
	if whole.Columns.Size() > input.MaxColumns {
		return &input.LineError{Line: place.Line, Err: input.ErrColumns}
	}
	return nil
}

// extend adds a block to the last span, or starts another.
func (src *source) extend(place input.Place, survey *column.Survey, chunkBytes int64) {
	if n := len(src.spans); n == 0 || src.spans[n-1].length >= chunkBytes {
		src.spans = append(src.spans, span{plain: true})
	}
	last := &src.spans[len(src.spans)-1]
	if n := len(last.blocks); n > 0 && last.blocks[n-1].End() != place.Offset {
		last.plain = false
	}
	last.blocks = append(last.blocks, place)
	last.length += int64(place.Length)
	last.rows += survey.Rows
	last.multiline = last.multiline || survey.Multiline
	last.plain = last.plain && survey.Plain
	last.longestRow = max(last.longestRow, survey.LongestRow)
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
