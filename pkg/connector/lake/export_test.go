package lake

import (
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// NewSinkOfSmallFiles lets a test see files being cut without writing gigabytes.
func NewSinkOfSmallFiles(holder objectstore.Store, fileBytes int64) connector.Sink {
	return lakeSink{store: holder, fileBytes: fileBytes}
}
