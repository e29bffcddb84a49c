package pipeline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

func TestTheRecipeForReloadingSomeDays(t *testing.T) {
	const page = "docs/replace-where.md"
	u := newUser(t)
	job := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(must(os.ReadFile(filepath.Join(must(servers.Root()), page))))
	u.write("daily.yaml", string(job[1]))
	u.follow(page, u.dir)
	u.expect("SELECT _partition_id, day, revenue FROM daily_revenue ORDER BY day", "202402\t2024-02-27\t10\n202402\t2024-02-28\t25\n202403\t2024-03-01\t40")
}
