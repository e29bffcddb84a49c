package chaintest_test

import (
	"cmp"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe/chaintest"
	"github.com/millrace-etl/millrace/pkg/sql/spark/sparktest"
)

var others = flag.String("recordings", "", "a file of recordings to replay in place of the generated ones that are kept")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) []chaintest.Recording {
	t.Helper()
	recordings, err := chaintest.Read(path)
	must(t, err)
	return recordings
}

// replay wants Spark's answer to every program, except that a tagged one must get the verdict of its tag.
func replay(t *testing.T, recordings []chaintest.Recording) {
	t.Helper()
	runner, err := sparktest.NewRunner(".", nil, t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, runner.Close()) })
	counts := map[sparktest.Verdict]int{}
	for _, recording := range recordings {
		t.Run(recording.ID, func(t *testing.T) {
			verdict, detail := chaintest.Judge(t.Context(), runner, recording)
			counts[verdict]++
			if want := cmp.Or(recording.Known.Verdict, sparktest.Right); verdict != want {
				t.Errorf("%s, and not %s: %s\n%s\n%s", verdict, want, detail, recording.Question, strings.Join(recording.Program, "\n"))
			}
		})
	}
	t.Logf("verdicts: %v", counts)
}

func TestNamedChains(t *testing.T) {
	written, err := os.ReadFile("testdata/named.txt")
	must(t, err)
	recordings := read(t, "testdata/named.jsonl")
	programs := strings.Split(strings.TrimSpace(string(written)), "\n\n")
	if len(programs) != len(recordings) {
		t.Fatalf("there are %d programs and %d recordings; record them again", len(programs), len(recordings))
	}
	for i, program := range programs {
		if _, lines, _ := strings.Cut(program, "\n"); lines != strings.Join(recordings[i].Program, "\n") {
			t.Errorf("%s has changed since it was recorded", recordings[i].ID)
		}
	}
	replay(t, recordings)
}

func TestGeneratedChains(t *testing.T) {
	if *others != "" {
		replay(t, read(t, *others))
		return
	}
	recordings := read(t, "testdata/generated.jsonl.zst")
	if len(recordings) != 2000 {
		t.Fatalf("there are %d recordings", len(recordings))
	}
	replay(t, recordings)
}
