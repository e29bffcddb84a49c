package pipeline_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

var (
	changeSeed       = flag.Uint64("changes.seed", 1, "the seed of the random statements that change rows")
	changeStatements = flag.Int("changes.statements", 6, "how many of them each target gets")
)

// changeable is a kind of table that takes MERGE.
type changeable struct {
	user
	kind, table, clauses string
}

func eachChangeable(t *testing.T, kinds []string, test func(c changeable, nth uint64)) {
	for nth, kind := range kinds {
		t.Run(kind, func(t *testing.T) {
			c := changeable{user: newUser(t), kind: kind, table: "default.t", clauses: "USING " + kind + " PARTITIONED BY (part)"}
			switch kind {
			case "warehouse":
				c.table = "warehouse.main.t"
				c.clauses = ""
			case "clickhouse":
				c.user = c.withWarehouse(c.database.Native)
				c.table = "warehouse." + strings.TrimPrefix(c.database.Native.Path, "/") + ".t"
				c.clauses = ""
			}
			test(c, uint64(nth))
		})
	}
}

func (c changeable) script(text string) (output, problems string, status int) {
	c.write("change.sql", text)
	return c.try("run", "change.sql", "--param", "t="+c.table)
}

func TestRandomStatementsChangeRowsAsAModelDoes(t *testing.T) {
	eachChangeable(t, []string{"delta", "iceberg", "warehouse", "clickhouse"}, func(c changeable, nth uint64) {
		m := &model{Rand: rand.New(rand.NewPCG(*changeSeed, nth))}
		var first string
		m.rows, first = m.newRows(16)
		script := "CREATE TABLE ${t} " + c.clauses + " AS " + first + ";\n"
		want := ""
		// A statement that fails ends its script, and the next script begins by showing that it has changed nothing.
		run := func(failure string) {
			got, problems, status := c.script(script)
			if got != want || (status != 0) != (failure != "") || !strings.Contains(problems, failure) {
				c.Fatalf("with -changes.seed %d:\n%s\ngot\n%s\nwant\n%s%s\n%s", *changeSeed, script, got, want, failure, problems)
			}
			script = ""
			want = ""
		}
		for range *changeStatements {
			statement := m.next()
			script += statement.sql + ";\n"
			if statement.failure != "" {
				run(statement.failure)
			} else if c.kind == "delta" {
				want += statement.counts()
			}
			script += selectModel + ";\n"
			want += fmt.Sprintln(m)
		}
		run("")
	})
}

func TestAMergeIntoALargeTableReadsOnlyTheRangesOfItsKeys(t *testing.T) {
	eachChangeable(t, []string{"delta", "iceberg"}, func(c changeable, _ uint64) {
		output, summary, _ := c.script(`CREATE TABLE ${t} ` + c.clauses + ` AS SELECT id, int(id DIV 50000) AS part, sha2(string(id), 256) AS v FROM range(200000);
			MERGE INTO ${t} t USING (SELECT id, 9 AS part, string(rand()) AS v FROM VALUES (7), (8), (200001), (NULL) AS keys (id)) s ON t.id = s.id
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
			SELECT count(*), count_if(part = 9), sum(id) FILTER (WHERE part = 9) FROM ${t}`)
		read := regexp.MustCompile(`\n  t_line2_3 +read +([\d,]+) rows`).FindStringSubmatch(summary)
		if !strings.HasSuffix(output, "200002\t4\t200016\n") || !strings.Contains(summary, "2 updated, 0 deleted, 2 inserted") ||
			read == nil || must(strconv.Atoi(strings.ReplaceAll(read[1], ",", ""))) > 50_000 {
			c.Errorf("got\n%s\n%s", output, summary)
		}
	})
}

func TestTheFirstScriptOfThePageOnMerge(t *testing.T) {
	page := string(must(os.ReadFile(filepath.Join(must(servers.Root()), "docs", "merge.md"))))
	shown := regexp.MustCompile("(?s)```sql\n(.*?)```\n\n```text\n(.*?)```").FindStringSubmatch(page)
	u := newUser(t)
	u.write("stock.sql", shown[1])
	u.same("the output", u.do("run", "stock.sql"), shown[2])
}

func TestTheCommandsOfTheDimensionExample(t *testing.T) {
	u := newUser(t)
	const page = "examples/dimension/README.md"
	_, shown, _ := strings.Cut(string(must(os.ReadFile(example("dimension", "README.md")))), "```csv\n")
	shown, _, _ = strings.Cut(shown, "```")
	printed := u.follow(page, must(servers.Root()))
	for _, want := range []string{"\n3\t0\t0\t3\n", "\n4\t2\t0\t2\n", "\n0\t0\t0\t0\n", "\n3\t1\t0\t2\n", "\n" + shown} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is missing from\n%s", want, printed)
		}
	}
	night := []string{"run", example("dimension", "job.yaml"), "--run-date"}
	u.do(append(night, "2026-03-02")...)
	if _, problems, _ := u.try(append(night, "2026-03-01")...); !strings.Contains(problems, "the history has gone past 2026-03-01") {
		t.Errorf("an older night gave\n%s", problems)
	}
}
