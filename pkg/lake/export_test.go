package lake

import (
	"github.com/millrace-etl/millrace/pkg/sink"
	"github.com/millrace-etl/millrace/pkg/store"
)

// NewSinkOfSmallFiles lets a test see files being cut without writing gigabytes.
func NewSinkOfSmallFiles(holder store.Store, fileBytes int64) sink.Sink {
	return lakeSink{store: holder, fileBytes: fileBytes}
}
