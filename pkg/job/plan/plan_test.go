package plan_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// sources gives each name the same columns, and a size in MiB.
func sources(sizes map[string]int64) map[string]contracts.Manifest {
	schema, _ := contracts.ParseSchema("k int, v string, day int")
	given := map[string]contracts.Manifest{}
	for name, size := range sizes {
		given[name] = contracts.Manifest{Schema: schema, Deferred: &contracts.Deferred{Bytes: size << 20, PartitionColumns: []string{"day"}}}
	}
	return given
}

func planOf(t *testing.T, sizes map[string]int64, steps ...string) plan.Plan {
	t.Helper()
	return planWith(t, parse(t, steps...), sources(sizes))
}

func parse(t *testing.T, steps ...string) *jobfile.File {
	t.Helper()
	file, err := jobfile.Parse("job.yaml", "name: j\nsteps:\n  - {"+strings.Join(steps, "}\n  - {")+"}", jobfile.Arguments{})
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func planWith(t *testing.T, file *jobfile.File, scanned map[string]contracts.Manifest) plan.Plan {
	t.Helper()
	resolved, err := plan.Resolve(t.Context(), file, scanned, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Plan()
}

func outline(planned plan.Plan) (lines []string) {
	for _, stage := range planned.Stages {
		lines = append(lines, fmt.Sprint(stage.Kind, stage.Steps, " after ", stage.After))
	}
	return lines
}

const (
	readA = "name: a, read: {connection: db, table: a}"
	readB = "name: b, read: {connection: db, table: b}"
)

func TestAReadWaitsForAnEarlierChangeToItsConnection(t *testing.T) {
	steps := []string{readA, "name: c, sql: SELECT k FROM a", "name: x, exec: {connection: DB, sql: x}", readB, "name: d, sql: SELECT k FROM c"}
	want := []string{
		"scan[0] after []", "extract[0] after [0]", "transform[1] after []", "exec[2] after [0 1 2]", "scan[3] after [3]",
		"extract[3] after [3 4]", "transform[4] after [3]",
	}
	first := planOf(t, map[string]int64{"a": 1}, steps...)
	second := planOf(t, map[string]int64{"a": 1, "b": 1}, steps...)
	if diff := cmp.Diff(want[:5], outline(first)) + cmp.Diff(want, outline(second)); diff != "" || first.Whole || !second.Whole {
		t.Errorf("whole: %v, %v\n%s", first.Whole, second.Whole, diff)
	}
}

func TestAStepUsedTwiceIsComputedOnce(t *testing.T) {
	planned := planOf(t, map[string]int64{"a": 1}, readA,
		"name: c, sql: SELECT k FROM a", "name: d, sql: SELECT k FROM c", "name: e, sql: SELECT k FROM d", "name: f, sql: SELECT k FROM d")
	if diff := cmp.Diff([]string{"transform[1 2] after []", "transform[3] after []", "transform[4] after []"}, outline(planned)[2:]); diff != "" {
		t.Error(diff)
	}
}

func TestJoinStrategies(t *testing.T) {
	for _, c := range []struct {
		a, b          int64
		sql, streamed string
	}{
		{900, 1, "SELECT a.k FROM a JOIN b USING (k)", "a"},
		{1, 900, "SELECT a.k FROM a JOIN b USING (k)", "b"},
		{900, 800, "SELECT a.k FROM a JOIN b USING (k)", ""},
		{900, 800, "SELECT /*+ BROADCAST(a) */ a.k FROM a JOIN b USING (k)", "b"},
		{900, 1, "SELECT a.k FROM a LEFT JOIN b USING (k)", "a"},
		{900, 1, "SELECT a.k FROM a RIGHT JOIN b USING (k)", ""},
		{1, 900, "SELECT /*+ BROADCAST(a) */ a.k FROM a ANTI JOIN b USING (k)", ""},
		{900, 1, "SELECT /*+ BROADCAST(b) */ a.k FROM a FULL JOIN b USING (k)", ""},
	} {
		planned := planOf(t, map[string]int64{"a": c.a, "b": c.b}, readA, readB, "name: c, sql: '"+c.sql+"'")
		if stage := planned.Stages[4]; stage.Streamed != c.streamed || (stage.Follows == nil) != (c.streamed == "") {
			t.Errorf("%+v: %s", c, stage.Queries[0].About)
		}
	}
}

func TestABroadcastJoinAfterAnAggregateRunsPerChunk(t *testing.T) {
	planned := planOf(t, map[string]int64{"a": 900, "b": 1}, readA, readB,
		"name: c, sql: SELECT max(k) AS k FROM a GROUP BY v", "name: d, sql: SELECT v FROM c JOIN b USING (k)")
	if last := planned.Stages[len(planned.Stages)-1]; last.Streamed != "c" || last.Follows == nil {
		t.Errorf("got %q", outline(planned))
	}
}

func TestAHintThatIsNotFollowedIsExplained(t *testing.T) {
	for sql, ending := range map[string]string{
		"SELECT /*+ BROADCAST(b) */ count(*) AS n FROM a JOIN b USING (k)": "a step of its own",
		"SELECT /*+ BROADCAST(a) */ a.k FROM a LEFT JOIN b USING (k)":      "only a can be taken in chunks",
		"SELECT /*+ BROADCAST(b) */ a.k FROM a LEFT JOIN b USING (k)":      "b (by its hint)",
	} {
		planned := planOf(t, map[string]int64{"a": 1, "b": 1}, readA, readB, "name: c, sql: '"+sql+"'")
		if about := planned.Stages[4].Queries[0].About; !strings.HasSuffix(about, ending) {
			t.Errorf("%s: %s", sql, about)
		}
	}
}

func TestOnlyWhatLaterStepsUseIsRead(t *testing.T) {
	needOf := func(steps ...string) connector.Need {
		return *planOf(t, map[string]int64{"a": 1}, append([]string{readA}, steps...)...).Stages[1].Need
	}
	const filtered = "name: c, sql: SELECT k FROM a WHERE day = 3 AND k > 0"
	need := needOf(filtered)
	if fmt.Sprint(need.Columns) != "[k day]" || !strings.Contains(need.Partitions, `"day"`) || strings.Contains(need.Partitions, `"k"`) {
		t.Errorf("got %+v", need)
	}
	if need := needOf("name: c, sql: SELECT count(*) AS n FROM a"); len(need.Columns) != 1 {
		t.Errorf("got %+v", need)
	}
	if need := needOf(filtered, "name: d, check: {from: a, min_rows: 1}"); len(need.Columns) != 3 || need.Partitions != "" {
		t.Errorf("got %+v", need)
	}
}

func TestALargeAggregateRunsPerChunkAndIsMerged(t *testing.T) {
	const total = "name: total, sql: 'SELECT v, sum(k) AS n FROM %s GROUP BY v'"
	for _, c := range []struct {
		size  int64
		steps []string
		want  string
	}{
		{1, []string{fmt.Sprintf(total, "a")}, "[transform[1] after [1]]"},
		{900, []string{fmt.Sprintf(total, "a"), "name: d, sql: SELECT n FROM total"}, "[transform[1] after [] transform[1 2] after [2]]"},
		{1, []string{"name: c, sql: SELECT * FROM a", fmt.Sprintf(total, "c")}, "[transform[1 2] after [] transform[2] after [2]]"},
	} {
		planned := planOf(t, map[string]int64{"a": c.size}, append([]string{readA}, c.steps...)...)
		if got := fmt.Sprint(outline(planned)[2:]); got != c.want || planned.Stages[2].Partial != (len(planned.Stages) == 4) {
			t.Errorf("%q: got %s", c.steps, got)
		}
	}
}

func TestADatabaseGetsTheConditionThatAllStepsShare(t *testing.T) {
	const low, high = "name: c, sql: SELECT v FROM a WHERE 3 > k AND length(v) = 1", "name: d, sql: SELECT v FROM a WHERE k > 4 + 5"
	for _, c := range []struct {
		steps []string
		want  string
	}{
		{[]string{readA, low}, `{"operator":"LT","column":"k","value":"3"}`},
		{[]string{readA, low, high}, `{"operator":"OR","parts":[{"operator":"LT","column":"k","value":"3"},{"operator":"GT","column":"k","value":"9"}]}`},
		{[]string{readA, low, "name: d, check: {from: a, min_rows: 1}"}, "null"},
		{[]string{readA, "name: c, sql: SELECT v FROM a WHERE k = 1 UNION ALL SELECT v FROM a"}, "null"},
		{[]string{readA, "name: c, sql: SELECT v FROM (SELECT * FROM a LIMIT 1) WHERE k = 1"}, "null"},
		{[]string{"name: a, read: {connection: db, table: a, incremental: {cursor: k}}", low,
			"name: w, write: {from: c, connection: db, table: t, mode: append}"}, "null"},
	} {
		text, _ := json.Marshal(planOf(t, map[string]int64{"a": 1}, c.steps...).Stages[1].Need.Rows)
		if got := strings.NewReplacer(`\u003c`, "LT", `\u003e`, "GT").Replace(string(text)); got != c.want {
			t.Errorf("%q: got %s", c.steps, got)
		}
	}
}

func TestAGatheredStepHasTheColumnsThatItUsesParsedPerChunk(t *testing.T) {
	file := parse(t, "name: a, read: {file: a.csv}", "name: c, sql: SELECT v FROM a ORDER BY day")
	for size, want := range map[int64]string{1 << 20: "k int, v string, day int", 100 << 20: "v string, day int"} {
		text := contracts.Manifest{Schema: sources(map[string]int64{"a": 0})["a"].Schema, Chunks: []contracts.Chunk{{Text: &contracts.TextRange{Length: size}}}}
		stages := planWith(t, file, map[string]contracts.Manifest{"a": text}).Stages
		input := stages[stages[len(stages)-1].Inputs["a"]]
		if input.Schema.DDL() != want || input.Partial != (input.Kind == contracts.Transform) {
			t.Errorf("%d bytes: got %+v", size, input)
		}
	}
}

func TestAGatheredStepThatUsesNoColumnHasOneParsed(t *testing.T) {
	file := parse(t, "name: a, read: {file: a.csv}", "name: c, sql: SELECT row_number() OVER (ORDER BY 1) AS n FROM a")
	text := contracts.Manifest{Schema: sources(map[string]int64{"a": 0})["a"].Schema, Chunks: []contracts.Chunk{{Text: &contracts.TextRange{Length: 100 << 20}}}}
	if parsing := planWith(t, file, map[string]contracts.Manifest{"a": text}).Stages[1]; !parsing.Partial || parsing.Schema.DDL() != "k int" {
		t.Errorf("got %+v", parsing)
	}
}
