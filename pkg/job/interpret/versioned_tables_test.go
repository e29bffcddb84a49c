package interpret_test

import (
	"os"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func versionedTranscript(t *testing.T, name, format string) string {
	text, err := os.ReadFile("testdata/versioned/" + name + ".txt")
	connectortest.Must(t, err)
	return strings.ReplaceAll(string(text), "${format}", format)
}

// These transcripts follow the manuals of Delta and Iceberg. No Spark has recorded them.
func TestStatementsOnVersionedTables(t *testing.T) {
	for _, format := range []string{"delta", "iceberg"} {
		for _, name := range []string{"both", format} {
			t.Run(format+"/"+name, func(t *testing.T) {
				t.Parallel()
				newShell(t).play(versionedTranscript(t, name, format))
			})
		}
	}
}
