package pipeline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

func TestLoadingPostgreSQL(t *testing.T) {
	t.Parallel()
	shop := must(servers.StartPostgreSQL())
	t.Cleanup(shop.Stop)
	u := newUser(t).with("MILLRACE_CONNECTION_SHOP=" + shop.URL.String())
	holds := func(table, want string) {
		t.Helper()
		u.same(table, must(shop.Value(t.Context(), "SELECT string_agg(t::text, ' ' ORDER BY t::text) FROM "+table+" t")), want)
	}
	const tables = "(SELECT tablename FROM pg_tables WHERE schemaname IN ('public', 'mart'))"

	page := string(must(os.ReadFile(filepath.Join(must(servers.Root()), "docs", "loading-databases.md"))))
	u.write("job.yaml", regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(page)[1])
	u.write("prices.csv", "sku,price\nbolt,0.25\nnut,0.10\n")
	u.do("run", "--preview", "job.yaml")
	u.same("the tables after a preview", must(shop.Value(t.Context(), "SELECT count(*) FROM "+tables+" t")), "0")
	u.run("job.yaml")
	u.write("prices.csv", "sku,price\nnut,0.15\nscrew,0.30\n")
	u.run("job.yaml")
	holds("prices", "(bolt,0.25) (nut,0.15) (screw,0.30)")

	// An incremental read keeps its cursor in the target, which is in a schema that the first run creates.
	u.write("nightly.yaml", `name: nightly
steps:
  - {name: orders, read: {connection: shop, table: orders, incremental: {cursor: version, deletes: true}}}
  - {name: load, write: {from: orders, connection: shop, table: mart.orders, mode: upsert, key: [id]}}
`)
	for _, night := range []struct{ changes, want string }{
		{"CREATE TABLE orders (id int PRIMARY KEY, version int NOT NULL); INSERT INTO orders VALUES (1, 1), (2, 2), (3, 3)", "(1,1) (2,2) (3,3)"},
		{"DELETE FROM orders WHERE id = 1; UPDATE orders SET version = 4 WHERE id = 2", "(2,4) (3,3)"},
	} {
		if err := shop.Exec(t.Context(), night.changes); err != nil {
			t.Fatal(err)
		}
		u.run("nightly.yaml")
		holds("mart.orders", night.want)
	}
	if output := u.do("run", "nightly.yaml"); !strings.Contains(output, " 0 rows") {
		t.Errorf("a quiet night read rows:\n%s", output)
	}
	holds(tables, "(_millrace_state) (_millrace_state) (orders) (orders) (prices)")
}
