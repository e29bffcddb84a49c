package scan_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// expectation is the model-written expected.json beside each file of testdata/saved.
type expectation struct {
	Why, Query string
	Columns    []struct{ Name, Type string }
	Rows       [][]any
	Error      []string
	OrError    []string `json:"or_error"`
}

var families = map[string]string{
	"string": "VARCHAR", "integer": `INT$|,0\)`, "number": "DECIMAL|DOUBLE", "boolean": "BOOLEAN", "date": "DATE",
	"timestamp": "TIMESTAMP", "array": `\[\]$`, "struct": "^STRUCT",
}

func decode[T any](text []byte) (value T) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	must(0, decoder.Decode(&value))
	return value
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/saved/*/input.*")) {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			t.Parallel()
			want := decode[expectation](must(os.ReadFile(filepath.Join(filepath.Dir(path), "expected.json"))))
			request := requestFor(t, options{}, path)
			request.ChunkBytes = 64 << 10
			table, err := scan.Scan(t.Context(), request)
			if err != nil || want.Error != nil {
				patterns := slices.Concat(want.Error, want.OrError)
				if len(patterns) == 0 || !regexp.MustCompile("(?i)"+patterns[0]).MatchString(fmt.Sprint(err)) {
					t.Fatalf("got the error %v. %s", err, want.Why)
				}
				return
			}
			request.Options = table.Report.Decided
			session := borrowSession("")
			defer session.giveBack()
			tables := []contracts.Manifest{table.Manifest, must(scan.Scan(t.Context(), request)).Manifest}
			for _, read := range slices.CompactFunc(tables, sameChunks) {
				must(session.ExecContext(t.Context(), "CREATE OR REPLACE VIEW t AS "+openRelation(t, request, read).SQL))
				want.compare(t, session.Session)
			}
		})
	}
}

func (want expectation) compare(t *testing.T, session *duck.Session) {
	query := cmp.Or(want.Query, "FROM t")
	schema := must(session.Describe(t.Context(), query))
	if len(schema) != len(want.Columns) {
		t.Fatalf("got %s. %s", schema.DDL(), want.Why)
	}
	var cells []string
	for i, c := range want.Columns {
		if schema[i].Name != c.Name || !regexp.MustCompile(families[c.Type]).MatchString(duck.TypeName(schema[i].Type)) {
			t.Fatalf("got %s. %s", schema.DDL(), want.Why)
		}
		cells = append(cells, duck.Ident(c.Name)+map[string]string{"timestamp": "::TIMESTAMP"}[c.Type])
	}
	var text string
	all := "SELECT coalesce(to_json(list(json_array(" + strings.Join(cells, ", ") + ")))::VARCHAR, '[]') FROM (" + query + ")"
	if err := session.QueryRowContext(t.Context(), all).Scan(&text); err != nil {
		t.Fatal(err)
	}
	if got := decode[[][]any]([]byte(text)); !slices.Equal(comparableRows(got), comparableRows(want.Rows)) {
		t.Fatalf("got %s. %s", text, want.Why)
	}
}

// comparableRows prints rows so that 2.5 equals 2.50.
func comparableRows(rows [][]any) (printed []string) {
	for _, row := range rows {
		for i, value := range row {
			if number, ok := value.(json.Number); ok {
				exact, _ := new(big.Rat).SetString(number.String())
				row[i] = []string{exact.String()}
			}
		}
		printed = append(printed, string(must(json.Marshal(row))))
	}
	return printed
}
