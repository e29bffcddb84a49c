package pyspark_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestAProgramReadsAndChangesDeltaAndIcebergTables(t *testing.T) {
	t.Parallel()
	if output, problems, _ := inCopyOf(t, "versioned").run("tables.py"); output != "done\n" {
		t.Errorf("the program printed %q\n%s", output, problems)
	}
}

func TestARetryRepeatsNoMergeAndGivesItsCounts(t *testing.T) {
	t.Parallel()
	const counts = "Row(num_affected_rows=2)\nRow(num_affected_rows=1, num_updated_rows=1, num_deleted_rows=0, num_inserted_rows=0)\n"
	folder := inCopyOf(t, "versioned")
	output, problems, _ := folder.run("retried.py")
	run := regexp.MustCompile(`Run (\S+) of retried failed`).FindStringSubmatch(problems)
	if output != counts || run == nil {
		t.Fatalf("the first attempt printed %q\n%s", output, problems)
	}
	check(t, os.WriteFile(filepath.Join(folder.dir, "mended"), nil, 0o600))
	again, err := folder.command("runs", "retry", run[1]).Output()
	if err != nil || string(again) != counts+"[Row(id=1, n=120), Row(id=2, n=111)]\n" {
		t.Errorf("the retry printed %q, and gave %v", again, err)
	}
}
