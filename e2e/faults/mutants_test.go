package faults_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

type edit struct{ file, from, to string }

// mutants are Millrace without one of its guards, each with the seeds that must then end in wrong rows.
var mutants = []struct {
	name  string
	seeds []int
	edits []edit
}{
	{"no fencing of publishers", []int{1}, []edit{{
		// A later attempt no longer takes the gathered table away from an earlier one.
		"pkg/connector/clickhouse/publish.go", "	from := p.source\n",
		"	from := p.source\n	if phase != done && from != p.gathered(p.Attempt, ready) {\n		return nil\n	}\n",
	}}},
	{"no fencing of results", []int{2}, []edit{{
		// A task's result is recorded whoever holds its claim.
		"pkg/run/records/records.go", "	revision, err := bucket.Update(ctx, key, compress(data), expected)\n",
		"	if record, is := any(value).(contracts.TaskRecord); is && record.Result != nil {\n		return bucket.Put(ctx, key, data)\n	}\n" +
			"	revision, err := bucket.Update(ctx, key, compress(data), expected)\n",
	}}},
	// No load meets both of these guards, so they share a build.
	{"no count check in ClickHouse, and no id in a commit", []int{3, 7, 8}, []edit{
		// The commit that creates a table keeps its id, so that the old rows are loaded.
		{"pkg/connector/lake/versioned/sink/plan.go", "tablelog.Change{Load: load, ", "tablelog.Change{Load: map[bool]string{true: load}[base == nil], "},
		{"pkg/connector/clickhouse/bundles.go", "t.rows == rest[0].Rows", `t.name != ""`},
		{"pkg/connector/clickhouse/seal.go", "rows != expected", "false"},
	}},
}

// TestMutants shows that the harness can fail, on the seeds that every test run plays.
func TestMutants(t *testing.T) {
	lanes := newLanes(t)
	defer lanes.Wait()
	for _, mutant := range mutants {
		lanes.run(mutant.name, func(t *testing.T) {
			binary := buildWith(t, writeOverlay(t, mutant.edits))
			plays := newLanes(t)
			defer plays.Wait()
			for _, seed := range mutant.seeds {
				plays.run(fmt.Sprint(seed), func(t *testing.T) { expectWrongRows(t, binary, seed) })
			}
		})
	}
}

func expectWrongRows(t *testing.T, binary string, seed int) {
	if seed > ciSeeds {
		t.Fatalf("seed %d is not among those of every test run", seed)
	}
	s := newSchedule(t, "", seed)
	s.binary = binary
	got, err := s.play(t)
	t.Logf("seed %d: %v", seed, err)
	if !errors.Is(err, errWrongRows) {
		t.Errorf("the harness did not notice: the run %s %s", got.outcome, got.failure)
	}
}

// writeOverlay returns a file for `go build -overlay`. The checkout stays as it is.
func writeOverlay(t *testing.T, edits []edit) string {
	dir, copies := t.TempDir(), map[string]string{}
	for _, e := range edits {
		original, edited := filepath.Join(must(servers.Root()), e.file), filepath.Join(dir, strings.ReplaceAll(e.file, "/", "_"))
		if copies[original] == "" {
			copies[original] = edited
			check(os.WriteFile(edited, must(os.ReadFile(original)), 0o600))
		}
		source := string(must(os.ReadFile(edited)))
		if !strings.Contains(source, e.from) {
			t.Fatalf("%s no longer has %q; make this mutant remove the guard where it is now", e.file, e.from)
		}
		check(os.WriteFile(edited, []byte(strings.ReplaceAll(source, e.from, e.to)), 0o600))
	}
	overlay := filepath.Join(dir, "overlay.json")
	check(os.WriteFile(overlay, must(json.Marshal(struct{ Replace map[string]string }{copies})), 0o600))
	return overlay
}

func buildWith(t *testing.T, overlay string) string {
	binary := filepath.Join(t.TempDir(), "millrace")
	build := exec.Command("go", "build", "-ldflags=-w", "-overlay", overlay, "-o", binary, "./cmd/millrace")
	build.Dir = must(servers.Root())
	build.Env = append(os.Environ(), servers.QuickBuilds)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}
