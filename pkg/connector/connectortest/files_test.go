package connectortest_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func scanFile(ctx context.Context, request connector.Request) (contracts.Manifest, error) {
	object, err := objectstore.LocalObject(ctx, request.Read.File)
	if err != nil {
		return contracts.Manifest{}, err
	}
	table, err := scan.Scan(ctx, scan.Request{
		Files: []scan.File{{Name: request.Read.File, Object: object}}, Options: request.Read.FileOptions, Timezone: request.Timezone,
		ChunkBytes: request.ChunkBytes, Parallelism: request.Parallelism, Objects: request.Objects, Scratch: request.Scratch, Keep: request.Keep,
	})
	return table.Manifest, err
}

func asCSV(table connectortest.Table) []string {
	quoted := func(cells []string) string {
		written := make([]string, len(cells))
		for i, cell := range cells {
			if cell != connectortest.Null {
				written[i] = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
			}
		}
		return strings.Join(written, ",")
	}
	lines := []string{quoted(table.Schema.Names())}
	for _, row := range table.Rows {
		lines = append(lines, quoted(row))
	}
	return lines
}

func TestFiles(t *testing.T) {
	for format, lines := range map[string]func(connectortest.Table) []string{"csv": asCSV, "jsonl": connectortest.Table.JSON} {
		t.Run(format, func(t *testing.T) {
			missing := func(t *testing.T) connectortest.Reader {
				return connectortest.Reader{Scan: scanFile, Read: contracts.Read{File: filepath.Join(t.TempDir(), "rows."+format)}}
			}
			holding := func(t *testing.T, table connectortest.Table) connectortest.Reader {
				reader := missing(t)
				reader.Read.Schema = table.Schema.DDL()
				if err := os.WriteFile(reader.Read.File, []byte(strings.Join(lines(table), "\n")), 0o600); err != nil {
					t.Fatal(err)
				}
				return reader
			}
			connectortest.RunSource(t, connectortest.Setup{NoEmptyString: format == "csv", Missing: missing, Holding: holding})
		})
	}
}
