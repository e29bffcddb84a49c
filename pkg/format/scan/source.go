package scan

import (
	"context"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

// source is one file, and what the survey found in it.
type source struct {
	File
	format  format
	reader  column.Reader
	decided contracts.FileOptions
	// sheet is the scratch file that holds a workbook's sheet as text.
	sheet string
	// inPlace says that positions in the text are positions in the stored file.
	inPlace bool
	decoded bool
	exact   bool                // as Request.Exact says
	text    contracts.TextRange // the dialect of its plain spans
	spans   []span
	names   []string // of its columns
	places  []int    // of its columns in the table, or -1
}

// span is a run of blocks that is about one chunk long.
type span struct {
	blocks     []input.Place
	length     int64
	rows       int64
	plain      bool
	multiline  bool
	longestRow int
}

// openStored reads a file's bytes, decompressed.
func (s *scan) openStored(ctx context.Context, file File) (*input.Stream, error) {
	stored, err := s.Objects.Open(ctx, file.Object, 0, file.Object.Size)
	if err != nil {
		return nil, err
	}
	return input.Open(stored)
}

func (s *scan) removeScratch() {
	for _, src := range s.sources {
		if src.sheet != "" {
			_ = os.Remove(src.sheet) // the caller removes the folder in the end
		}
	}
}
