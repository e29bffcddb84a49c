package pipeline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/millrace-etl/millrace/e2e/servers"
)

func TestTheRecipeOfAReport(t *testing.T) {
	const page = "docs/reports.md"
	u := newUser(t)
	printed := u.follow(page, u.dir)
	shown := regexp.MustCompile("(?s)```text\n(.*?)```").FindSubmatch(must(os.ReadFile(filepath.Join(must(servers.Root()), page))))
	for _, want := range []string{string(shown[1]), "1 of 3 rows of orders break `condition: total > 0`", "South   -5.25"} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q did not show:\n%s", want, printed)
		}
	}
	if sent := string(must(os.ReadFile(filepath.Join(u.dir, "sent.txt")))); sent != "revenue has written revenue_2026-03-01.xlsx for 2026-03-01\n" {
		t.Errorf("the program wrote %q", sent)
	}
	book := must(excelize.OpenFile(filepath.Join(u.dir, "reports", "revenue_2026-03-01.xlsx")))
	defer book.Close()
	if rows := must(book.GetRows("Revenue")); len(rows) != 3 || !slices.Equal(rows[1], []string{"2026-03-01", "North", "1200.50"}) {
		t.Errorf("the workbook holds %q", rows)
	}
	if files := must(os.ReadDir(filepath.Join(u.dir, "reports"))); len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
}
