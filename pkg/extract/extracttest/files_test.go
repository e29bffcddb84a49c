package extracttest_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/extract"
	"github.com/millrace-etl/millrace/pkg/extract/extracttest"
	"github.com/millrace-etl/millrace/pkg/files"
	"github.com/millrace-etl/millrace/pkg/store"
)

func scanFile(ctx context.Context, request extract.Request) (contracts.Manifest, error) {
	object, err := store.LocalObject(ctx, request.Read.File)
	if err != nil {
		return contracts.Manifest{}, err
	}
	table, err := files.Scan(ctx, files.Request{
		Files: []files.File{{Name: request.Read.File, Object: object}}, Options: request.Read.FileOptions, Timezone: request.Timezone,
		ChunkBytes: request.ChunkBytes, Parallelism: request.Parallelism, Objects: request.Objects, Scratch: request.Scratch, Keep: request.Keep,
	})
	return table.Manifest, err
}

func asCSV(table extracttest.Table) []string {
	quoted := func(cells []string) string {
		written := make([]string, len(cells))
		for i, cell := range cells {
			if cell != extracttest.Null {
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
	for format, lines := range map[string]func(extracttest.Table) []string{"csv": asCSV, "jsonl": extracttest.Table.JSON} {
		t.Run(format, func(t *testing.T) {
			missing := func(t *testing.T) extracttest.Reader {
				return extracttest.Reader{Scan: scanFile, Read: contracts.Read{File: filepath.Join(t.TempDir(), "rows."+format)}}
			}
			extracttest.Run(t, extracttest.Setup{NoEmptyString: format == "csv", Missing: missing, Holding: func(t *testing.T, table extracttest.Table) extracttest.Reader {
				reader := missing(t)
				reader.Read.Schema = table.Schema.DDL()
				if err := os.WriteFile(reader.Read.File, []byte(strings.Join(lines(table), "\n")), 0o600); err != nil {
					t.Fatal(err)
				}
				return reader
			}})
		})
	}
}
