package scan

import (
	"context"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/delimited"
)

// checkTotals fails if delimited text has totals or notes that the job does not mention.
func (s *scan) checkTotals(ctx context.Context, src *source, whole *column.Survey) error {
	reader, isDelimited := src.reader.(*delimited.Reader)
	if !isDelimited {
		return nil
	}
	defer reader.DropSample()
	if src.exact || s.Options.SkipFooter != nil && reader.Footer == 0 {
		return nil
	}
	reader.SumLines = src.sumLines
	return reader.CheckTotals(whole, func(before int64) (*delimited.Sums, error) {
		return s.addUp(ctx, src, reader, before)
	})
}

// addUp reads the file again to sum its columns, up to an offset.
func (s *scan) addUp(
	ctx context.Context, src *source, reader *delimited.Reader, before int64,
) (*delimited.Sums, error) {
	blocks, err := s.reread(ctx, src, src.spans)
	if err != nil {
		return nil, err
	}
	defer blocks.close()
	var sums delimited.Sums
	for ctx.Err() == nil {
		block, err := blocks.next()
		if block == nil || err != nil {
			return &sums, err
		}
		reader.AddUp(block, before, &sums)
		block.Release()
	}
	return nil, context.Cause(ctx)
}
