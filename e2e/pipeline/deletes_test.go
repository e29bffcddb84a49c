package pipeline_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

var (
	deletesSeed   = flag.Uint64("deletes-seed", 1, "the seed of the nights with deletes")
	deletesNights = flag.Int("deletes-nights", 4, "how many nights with deletes each database plays")
)

// The ids lie where a double cannot hold every integer. Two names differ only by case, which MySQL's collation ignores.
const (
	firstID     = 1 << 58
	idCount     = 3000
	deletesJobs = `name: deletes
timezone: Asia/Kolkata
steps:
  - {name: by_id, read: {connection: source, table: d, incremental: {cursor: changed, deletes: true}}}
  - {name: by_name, read: {connection: source, query: "SELECT id, name, changed FROM d", incremental: {cursor: changed, deletes: true, look_back: 1h}}}
  - {name: passing, sql: "SELECT 'eu' AS shop, CAST(id AS STRING) AS code, n FROM by_id WHERE n % 5 <> 0"}
  - {name: ids, write: {from: by_id, connection: warehouse, table: ids, mode: upsert, key: id, latest_by: changed}}
  - {name: codes, write: {from: passing, connection: warehouse, table: codes, mode: upsert, key: [shop, code]}}
  - {name: names, write: {from: by_name, connection: warehouse, table: names, mode: upsert, key: name}}`
)

// deletable is a row of the source. Its cursor is so many hours into 2024, or NULL for 0.
type deletable struct{ n, hour int }

func nameOf(id int) string { return fmt.Sprint([]string{"key", "KEY"}[id%2], id/2) }

func (r deletable) values(id int) string {
	changed := "NULL"
	if r.hour > 0 {
		changed = fmt.Sprintf("'2024-%02d-%02d %02d:00:00'", 1+r.hour/24/28, 1+r.hour/24%28, r.hour%24)
	}
	return fmt.Sprintf("(%d, '%s', %d, %s)", firstID+id*100, nameOf(id), r.n, changed)
}

// deletesModel is the source's rows, and those that it has lost.
type deletesModel struct {
	*rand.Rand
	rows, lost map[int]deletable
}

// night changes a few rows, and returns the statements that do the same to the table.
func (m deletesModel) night(hour int) string {
	var ids, values []string
	for _, id := range m.Perm(idCount)[:12] {
		row, present := m.rows[id]
		if lost := slices.Sorted(maps.Keys(m.lost)); len(lost) > 0 && len(ids) == 0 {
			id = lost[m.IntN(len(lost))]
			present = false
		}
		if slices.Contains(ids, fmt.Sprint(firstID+id*100)) {
			continue
		}
		ids = append(ids, fmt.Sprint(firstID+id*100))
		switch {
		case !present: // It comes back as it was, below the cursor.
			row = m.lost[id]
			delete(m.lost, id)
		case m.IntN(2) == 0:
			m.lost[id] = row
			delete(m.rows, id)
			continue
		default:
			row = deletable{n: row.n + 1 + m.IntN(3), hour: []int{row.hour, hour}[m.IntN(2)]}
		}
		m.rows[id] = row
		values = append(values, row.values(id))
	}
	statements := "DELETE FROM d WHERE id IN (" + strings.Join(ids, ", ") + ")"
	if len(values) > 0 {
		statements += "; INSERT INTO d VALUES " + strings.Join(values, ", ")
	}
	return statements
}

// sums is the count and the sum of a number of each row that passes, for each target.
func (m deletesModel) sums() string {
	var all, allSum, passing, passingSum, nameSum int
	for id, row := range m.rows {
		all++
		allSum += id * (row.n + 1)
		nameSum += id
		if row.n%5 != 0 {
			passing++
			passingSum += id * (row.n + 1)
		}
	}
	return fmt.Sprintf("%d\t%d\n%d\t%d\n%d\t%d", all, allSum, passing, passingSum, all, nameSum)
}

// playDeletes compares ClickHouse with a model after each of some random nights. On the second `deletes` is off, and
// each has a new data directory.
func playDeletes(u user, create string, execute func(statements string)) {
	u = u.withWarehouse(u.database.Native)
	m := deletesModel{rand.New(rand.NewPCG(*deletesSeed, 0)), map[int]deletable{}, map[int]deletable{}}
	var values []string
	for id := range idCount {
		m.rows[id] = deletable{n: id, hour: m.IntN(500)}
		values = append(values, m.rows[id].values(id))
	}
	execute(create + "; INSERT INTO d VALUES " + strings.Join(values, ", "))
	run := func(job string) contracts.Summary {
		u.write("deletes.yaml", job)
		return u.with("MILLRACE_DATA_DIR=" + u.TempDir()).run("deletes.yaml")
	}
	for night := range *deletesNights {
		execute(m.night(500 + night))
		if night%7 == 1 {
			run(strings.ReplaceAll(deletesJobs, ", deletes: true", ""))
			continue
		}
		summary := run(deletesJobs)
		u.expect(fmt.Sprintf(`SELECT rows, total FROM (
			SELECT 1 AS at, count() AS rows, toInt64(sum(intDiv(id - %d, 100) * (n + 1))) AS total FROM ids UNION ALL
			SELECT 2, count(), toInt64(sum(intDiv(toInt64(code) - %[1]d, 100) * (n + 1))) FROM codes UNION ALL
			SELECT 3, count(), toInt64(sum(intDiv(id - %[1]d, 100))) FROM names) ORDER BY at`, firstID), m.sums())
		notes := strings.Join(summary.Steps[0].Notes, "\n")
		if fewRows := regexp.MustCompile(`\d of \d{1,3} rows were new`); night%7 > 2 && !fewRows.MatchString(notes) {
			u.Errorf("night %d should fetch few rows, and says: %s", night, notes)
		}
	}
}

// playRowVersions changes what PostgreSQL's rows read as, and leaves the rows themselves alone.
func playRowVersions(u user, execute func(statements string)) {
	u = u.withWarehouse(u.database.Native)
	page := must(os.ReadFile(filepath.Join(must(servers.Root()), "docs/deletes.md")))
	u.write("recipe.yaml", string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(page)[1]))
	night := func(statements, says, want string) {
		u.Helper()
		execute(cmp.Or(statements, "SELECT 1"))
		if notes := strings.Join(u.run("recipe.yaml").Steps[0].Notes, "\n"); !strings.Contains(notes, says) {
			u.Errorf("after %q the read should say %q, and says: %s", statements, says, notes)
		}
		u.expect("SELECT count(), max(tier), sum(credit) FROM customers", want)
	}
	night(`CREATE TYPE tier AS ENUM ('gold');
		CREATE TABLE customers (id uuid PRIMARY KEY, tier tier, credit int, updated_at timestamptz);
		INSERT INTO customers SELECT md5(i::text)::uuid, 'gold', 1, '2024-01-01' FROM generate_series(1, 5) i`, "from the start", "5\tgold\t5")
	night("", "no new rows", "5\tgold\t5")
	night("DELETE FROM customers WHERE id = md5('1')::uuid", "keys that left the source: 1", "4\tgold\t4")
	night("ALTER TYPE tier RENAME VALUE 'gold' TO 'silver'", "4 of 4", "4\tsilver\t4")
	night("ALTER TABLE customers DROP credit, ADD credit int DEFAULT 2", "4 of 4", "4\tsilver\t8")
}
