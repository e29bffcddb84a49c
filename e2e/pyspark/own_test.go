package pyspark_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWorkersAreReusedAndTheirFailuresAreClear(t *testing.T) {
	t.Parallel()
	output, problems, status := inCopyOf(t, "own").run("app/workers.py", "--py-files", "lib/pack")
	if status != 0 || output != "done\n" || !strings.Contains(problems, "printed by a function") {
		t.Errorf("status %d, and the output %q\n%s", status, output, problems)
	}
}

func TestARefusalNamesItsLineAndCannotBeSwallowed(t *testing.T) {
	t.Parallel()
	folder := inCopyOf(t, "own")
	output, problems, status := folder.run("app/refused.py")
	lines := strings.Split(output, "\n")
	for i, want := range []string{
		"refused.py:8: RDD.distinct is not supported; use the DataFrame",
		"refused.py:9: getNumPartitions",
		"refused.py:10: SparkContext.textFile is not supported",
		"refused.py:11: RDD.sum is not supported; make a DataFrame",
		"refused.py:12: _jvm.org.apache.hadoop is not supported; there is no JVM",
		"refused.py:13: _jdf is not supported",
		"refused.py:14: streaming is not supported",
		"refused.py:15: reading an RDD other than as JSON is not supported",
		"spark.sql.caseSensitive",
		"the program caught this, and may not go on",
	} {
		if i >= len(lines) || !strings.Contains(lines[i], want) {
			t.Fatalf("line %d should have %q:\n%s%s", i+1, want, output, problems)
		}
	}
	_, err := os.Stat(filepath.Join(folder.dir, "written"))
	if status != 1 || err == nil || !strings.Contains(problems, "refused.py:8: RDD.distinct") {
		t.Errorf("status %d, the folder gives %v\n%s", status, err, problems)
	}
}

func TestAProgramImportsLittleAndALongChainIsNotAnalysedAtEachStep(t *testing.T) {
	t.Parallel()
	if _, problems, status := inCopyOf(t, "own").run("app/lean.py"); status != 0 {
		t.Error(problems)
	}
}
