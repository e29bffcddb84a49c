package pipeline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(name: (\\w+)\n.*?)```")

// followRecipe saves each whole job of a page under its name, and runs the page's commands.
func (u user) followRecipe(page string) {
	for _, job := range yamlBlock.FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(must(servers.Root()), page)))), -1) {
		u.write(job[2]+".yaml", job[1])
	}
	u.follow(page, u.dir)
}

func TestTheRecipeForAHistory(t *testing.T) {
	u := newUser(t)
	u.followRecipe("docs/history.md")
	u.expect("SELECT id, city, toDayOfMonth(valid_from), toDayOfMonth(valid_to) FROM customers ORDER BY id, valid_from",
		"1\tOslo\t1\t2\n1\tBergen\t2\t3\n1\tOslo\t3\t\\N\n2\tRome\t1\t3\n2\tMilan\t3\t\\N")
}

func TestTheRecipeForRowsThatDelete(t *testing.T) {
	u := newUser(t)
	u.followRecipe("docs/upsert.md")
	u.expect("SELECT id, total FROM orders ORDER BY id", "2\t25\n3\t30")
}
