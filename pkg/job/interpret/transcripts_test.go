package interpret_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

var givenFile = regexp.MustCompile(`(?m)^< ([^"]+) (".*")$`)

// asSparkDoes is the remedy of a statement by which Spark would lose or garble rows.
const asSparkDoes = "SET millrace.exact=false"

// Each transcript has statements after "> ", each followed by what Spark printed or by ERROR and its class.
// e2e/spark/record_statements.py fills those in. Unlike the transcripts of package script, these have rows and files.
func TestWarehouseScriptsPrintWhatSparkPrints(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no recordings")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			recorded, err := os.ReadFile(path)
			connectortest.Must(t, err)
			s := newShell(t)
			for _, given := range givenFile.FindAllStringSubmatch(string(recorded), -1) {
				var text string
				connectortest.Must(t, json.Unmarshal([]byte(given[2]), &text))
				s.put(given[1], text)
			}
			s.play(string(recorded))
		})
	}
}

// play runs the statements of a transcript, and compares what they print.
func (s *shell) play(transcript string) {
	for _, entry := range strings.Split("\n"+transcript, "\n> ")[1:] {
		statement, want, _ := strings.Cut(entry, "\n")
		got := s.add(statement + ";\n")
		if strings.Contains(got.Failure, asSparkDoes) {
			got = s.add(asSparkDoes + ";\n" + statement + ";\nRESET millrace.exact;\n")
		}
		want = strings.TrimSpace(strings.ReplaceAll(want, "${dir}", s.dir))
		class, fails := strings.CutPrefix(want, "ERROR")
		isRight := strings.TrimSpace(got.Output) == want && got.Failure == ""
		if fails {
			isRight = got.Failure != "" && strings.Contains(got.Failure, strings.TrimSpace(class))
		}
		if !isRight {
			s.t.Errorf("%s\ngot:\n%s%s\nwant:\n%s", statement, got.Output, got.Failure, want)
		}
	}
}
