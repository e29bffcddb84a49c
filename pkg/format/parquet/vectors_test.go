package parquet

import (
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// footerAfter writes a query's one column, and returns an aggregate over the footer's entries.
func footerAfter(t *testing.T, config Config, query, aggregate string) (answer string) {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	config.Schema = contracts.Schema{{Name: "s", Type: contracts.Of(contracts.String)}}
	config.Scratch = t.TempDir()
	session, err := duck.Open(t.Context(), duck.Config{Scratch: config.Scratch, Threads: 1})
	must(err)
	bridge, err := vector.Attach(session.Conn)
	must(err)
	defer bridge.Close()
	defer session.Close()
	config.Keep = func(path string, _ int64) error {
		return session.QueryRowContext(t.Context(), "SELECT ("+aggregate+")::VARCHAR FROM parquet_metadata("+duck.Files(path)+")").Scan(&answer)
	}
	writer := NewWriter(config)
	defer writer.Close()
	_, err = bridge.Copy(t.Context(), query, duck.Literal(filepath.Join(config.Scratch, "unused")), writer.AddVectors)
	must(err)
	must(writer.Cut())
	return answer
}

func TestLongRowsAmongShortOnesDoNotShareAPage(t *testing.T) {
	const query = "SELECT CASE WHEN range < 20 THEN repeat('x', 70000) || range ELSE '' END FROM range(2048)"
	if got := footerAfter(t, Config{GroupBytes: 1 << 16}, query, "list(row_group_num_rows ORDER BY row_group_id)[19:]"); got != "[1, 1, 2028]" {
		t.Errorf("the last groups have %s rows", got)
	}
}

func TestTheFooterHasEveryEncodingAndTheSizeBeforeCompression(t *testing.T) {
	const aggregate = "any_value((encodings, row_group_bytes = total_uncompressed_size, total_compressed_size < total_uncompressed_size))"
	got := footerAfter(t, Config{GroupBytes: 1 << 20, Compress: true}, "SELECT repeat('x', 100) FROM range(9)", aggregate)
	if want := "('RLE, PLAIN, RLE_DICTIONARY', true, true)"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
