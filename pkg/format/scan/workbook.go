package scan

import (
	"context"
	"errors"
	"os"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/workbook"
)

// surveyWorkbook reads a sheet as delimited text, whose lines are the sheet's rows.
func (s *scan) surveyWorkbook(ctx context.Context, src *source) error {
	sheet, err := s.extractSheet(ctx, src)
	if err != nil {
		return err
	}
	src.decided.Format, src.decided.Sheet = formatXLSX, sheet.Name
	if len(sheet.Others) > 0 && s.Options.Sheet == "" {
		s.notes.add("sheet", "%s: read the sheet %q; `sheet` chooses another, such as %q", src.Name, sheet.Name, sheet.Others[0])
	}
	text, err := s.openText(ctx, src)
	if err != nil {
		return err
	}
	defer func() { _ = text.Close() }()
	blocks := input.NewBlocks(text)
	if err := s.readDelimited(src, blocks, max(sheet.Width, 1)); err != nil {
		return err
	}
	return s.surveyBlocks(ctx, src, blocks, func() {})
}

func (s *scan) extractSheet(ctx context.Context, src *source) (sheet workbook.Sheet, err error) {
	scratch, err := os.MkdirTemp(s.Scratch, "workbook-")
	if err != nil {
		return sheet, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	path, err := s.Objects.Fetch(ctx, src.Object, scratch)
	if err != nil {
		return sheet, err
	}
	text, err := os.CreateTemp(s.Scratch, "sheet-")
	if err != nil {
		return sheet, err
	}
	src.sheet = text.Name()
	sheet, err = workbook.Write(ctx, text, path, s.Options.Sheet)
	return sheet, errors.Join(err, text.Close())
}
