package parquet_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

func readLeaves(t *testing.T, file *parquet.File, group int, nodes []*parquet.Node) {
	var values parquet.Values
	for _, node := range nodes {
		if len(node.Children) > 0 {
			readLeaves(t, file, group, node.Children)
			continue
		}
		if err := file.Read(group, node, &values); err != nil {
			if !errors.Is(err, parquet.ErrUnreadable) {
				t.Fatal(err)
			}
			continue
		}
		listed := len(values.Indexes)
		if listed == 0 && values.Count > 0 {
			listed = len(values.Numbers) + len(values.Entries)
		}
		if listed != values.Count {
			t.Fatalf("%q lists %d of its %d values", node.Name, listed, values.Count)
		}
		for _, entry := range values.Entries {
			if entry.Start > entry.End || int(entry.End) > len(values.Text) {
				t.Fatalf("%q has an entry outside its text", node.Name)
			}
		}
	}
}

func FuzzReadingAFileGivesWholeColumnsOrRefuses(f *testing.F) {
	const rows = "SELECT i, i / 3 AS d, i % 2 = 0 AS b, i::DECIMAL(30, 2) AS wide, md5(i::VARCHAR) AS s, " +
		"[{t: nullif(i % 3, 0)::VARCHAR}] AS l FROM range(40) AS t(i)"
	path := filepath.Join(f.TempDir(), "rows.parquet")
	for _, options := range []string{"COMPRESSION uncompressed", "COMPRESSION uncompressed, PARQUET_VERSION v2", "COMPRESSION snappy"} {
		_, err := connectortest.AskDuckDB(f.Context(), "", "COPY ("+rows+") TO '"+path+"' ("+options+")")
		connectortest.Must(f, err)
		seed, err := os.ReadFile(path)
		connectortest.Must(f, err)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		connectortest.Must(t, os.WriteFile(path, content, 0o600))
		file, err := parquet.OpenFile(path)
		if errors.Is(err, parquet.ErrUnreadable) {
			return
		}
		connectortest.Must(t, err)
		defer file.Close()
		for group := range file.Groups {
			readLeaves(t, file, group, file.Columns)
		}
	})
}
