package pipeline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

type previewed struct {
	contracts.Preview
	status int
}

func (u user) preview(job string) (shown previewed) {
	u.Helper()
	output, problems, status := u.try("run", "--preview", "--json", job)
	if err := json.Unmarshal([]byte(output), &shown.Preview); err != nil {
		u.Fatalf("status %d: %s", status, problems)
	}
	shown.status = status
	return shown
}

func (p previewed) step(name string) contracts.StepPreview {
	return p.Steps[slices.IndexFunc(p.Steps, func(step contracts.StepPreview) bool { return step.Name == name })]
}

// rows is a step's sample, or its error.
func (p previewed) rows(name string) string {
	if failure := p.step(name).Error; failure != nil {
		return fmt.Sprintf("%d:%d: %s", failure.Line, failure.Column, failure.Message)
	}
	return string(must(json.Marshal(p.step(name).Sample)))
}

func (p previewed) statuses() (all string) {
	for _, step := range p.Steps {
		all += fmt.Sprintf("%s %s %d, ", step.Name, step.Status, step.Rows)
	}
	return all + fmt.Sprint("exit ", p.status)
}

// orders has 300,000 rows, several blocks of a scan. Only the last has a code that is no number.
func orders(last string) string {
	var text strings.Builder
	text.WriteString("id,customer,code\n")
	for id := 1; id < 300_000; id++ {
		fmt.Fprintf(&text, "%d,%d,%d\n", id, id/2, id%7)
	}
	return text.String() + last + "\n"
}

func TestPreviewShowsRealRows(t *testing.T) {
	u := newUser(t)
	u.write("orders.csv", orders("300000,150000,A1"))
	u.write("customers.csv", "customer,name\n149999,Late\n")
	for sql, want := range map[string]string{
		"SELECT id, name FROM passed JOIN customers USING (customer)":                                     `[[299998,"Late"],[299999,"Late"]]`,
		"SELECT name, id FROM customers LEFT JOIN passed USING (customer) WHERE id IS NULL OR id % 2 = 0": `[["Late",299998]]`,
		"SELECT name FROM customers WHERE customer NOT IN (SELECT customer FROM passed)":                  `null`,
		"SELECT count(*) AS n, sum(id) AS total FROM passed":                                              `[[300000,45000150000]]`,
		"SELECT id FROM passed ORDER BY id DESC LIMIT 1":                                                  `[[300000]]`,
		"SELECT id FROM passed WHERE code = 'A1'":                                                         `[[300000]]`,
	} {
		u.write("job.yaml", fmt.Sprintf(`name: j
steps:
  - {name: orders, read: {file: orders.csv}}
  - {name: customers, read: {file: customers.csv}}
  - {name: passed, sql: SELECT * FROM orders}
  - {name: result, sql: %q}
`, sql))
		shown := u.preview("job.yaml")
		u.same(sql, shown.rows("result"), want)
		u.same("the type of code", shown.step("passed").Columns[2].Type.String(), "string")
	}
}

func TestPreviewStopsEarly(t *testing.T) {
	var pages atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := must(strconv.Atoi(r.URL.Query().Get("page")))
		pages.Add(1)
		records := make([]string, 50)
		for i := range records {
			records[i] = fmt.Sprintf(`{"id": %d, "key": %q}`, page*50+i, r.Header.Get("X-Key"))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
	}))
	defer api.Close()
	u := newUser(t)
	u = u.with("MILLRACE_CONNECTION_ENDLESS="+u.database.Native.String(), "MILLRACE_SECRET_KEY=planted-secret")
	u.write("orders.csv", orders("a,row,that,no,run,takes"))
	u.write("job.yaml", `name: j
steps:
  - {name: orders, read: {file: orders.csv}}
  - {name: doubled, sql: SELECT id * 2 AS id FROM orders WHERE code = 3}
  - {name: numbers, read: {connection: endless, query: SELECT toInt64(number) AS n FROM system.numbers}}
  - {name: rare, sql: SELECT n FROM numbers WHERE n % 1000 = 999}
  - name: api
    read: {http: {url: '`+api.URL+`', headers: {X-Key: '${secrets.key}'}, paginate: {type: page}}}
  - {name: few, sql: SELECT n FROM numbers LIMIT 3}
  - {name: kinds, sql: SELECT DISTINCT n % 20 AS kind FROM (SELECT n FROM numbers UNION ALL SELECT id FROM orders)}
  - {name: sound, check: {from: doubled, not_null: id}}
`)
	shown := u.preview("job.yaml")
	u.same("steps", shown.statuses(), "orders succeeded 10, doubled succeeded 10, numbers succeeded 10, rare succeeded 10, api succeeded 10, "+
		"few succeeded 3, kinds succeeded 10, sound succeeded 0, exit 0")
	u.same("the last rare row", string(shown.step("rare").Sample[9][0]), "9999")
	u.same("pages", fmt.Sprint(pages.Load()), "2")
	u.same("an echoed secret", string(shown.step("api").Sample[0][1]), `"[secret]"`)
	if read := shown.step("orders"); read.Total != nil || !strings.Contains(fmt.Sprint(read.Notes), "types are inferred from the first") {
		t.Errorf("a part of a file passes for the whole: %+v", read)
	}
}

func TestPreviewOfALakeAndAWarehouse(t *testing.T) {
	u := newUser(t)
	u.write("fill.yaml", `name: fill
steps:
  - {name: ids, sql: "SELECT id, id DIV 200 AS part FROM range(2000)"}
  - {name: files, write: {from: ids, connection: lake, path: ids, partition_by: part, mode: append}}
  - {name: table, write: {from: ids, connection: warehouse, table: ids, mode: append}}
`)
	u.do("run", "fill.yaml")
	u.write("job.yaml", `name: j
steps:
  - {name: files, read: {connection: lake, path: ids}}
  - {name: stored, read: {connection: warehouse, table: ids}}
  - {name: late, sql: "SELECT sum(id) AS total FROM files WHERE part = 9"}
  - {name: last, sql: "SELECT id FROM stored WHERE id = 1999"}
`)
	shown := u.preview("job.yaml")
	u.same("rows", shown.rows("late")+shown.rows("last"), "[[379900]][[1999]]")
	u.same("steps", shown.statuses(), "files succeeded 10, stored succeeded 10, late succeeded 1, last succeeded 1, exit 0")
	u.same("what was read of the lake", fmt.Sprint(shown.step("files").Notes, shown.step("files").Total), "[read 1 of 10 partitions] <nil>")
}

func TestPreviewLeavesTargetsAlone(t *testing.T) {
	u := newUser(t)
	u = u.withWarehouse(u.database.Native)
	for _, statement := range []string{
		"CREATE TABLE t (id Int8) ENGINE MergeTree ORDER BY id", "CREATE MATERIALIZED VIEW v ENGINE Memory AS SELECT id FROM t", "INSERT INTO t VALUES (9)",
	} {
		must(u.database.Query(t.Context(), statement))
	}
	u.write("ids.csv", "id\n1\n300\n")
	u.write("job.yaml", `name: j
steps:
  - {name: ids, read: {file: ids.csv}}
  - {name: small, sql: SELECT id FROM ids WHERE id < 100}
  - {name: drop, exec: {connection: warehouse, sql: DROP TABLE t}}
  - {name: fits, write: {from: small, connection: warehouse, table: t, mode: append}}
  - {name: fresh, write: {from: ids, connection: warehouse, table: fresh, mode: overwrite}}
  - {name: files, write: {from: ids, connection: lake, path: ids, mode: append}}
  - {name: misfit, write: {from: ids, connection: warehouse, table: t, mode: overwrite, stale_views: allow}}
  - {name: broken, sql: SELECT 1 / (id - 1) AS v FROM ids}
  - {name: after, sql: SELECT * FROM broken}
  - {name: absent, read: {file: absent.csv}}
`)
	shown := u.preview("job.yaml")
	u.same("steps", shown.statuses(), "ids succeeded 2, small succeeded 1, drop skipped 0, fits succeeded 1, fresh succeeded 2, files succeeded 2, "+
		"misfit failed 2, broken failed 0, after skipped 0, absent failed 0, exit 1")
	if !strings.Contains(shown.rows("misfit"), "300") || !strings.HasPrefix(shown.rows("broken"), "10:32: ") {
		t.Errorf("the errors are %s and %s", shown.rows("misfit"), shown.rows("broken"))
	}
	u.expect("SELECT (SELECT groupArray(id) FROM t), (SELECT groupArray(id) FROM v)", "[9]\t[9]")
	u.expect("SELECT arraySort(groupArray(name)) FROM system.tables WHERE database = currentDatabase() AND name NOT LIKE '.inner%'", "['t','v']")
	for _, folder := range []string{"lake", "store"} {
		if left := must(objectstore.NewFolder(filepath.Join(u.dir, ".millrace", folder)).List(t.Context(), "", objectstore.AnyDepth)); len(left) > 0 {
			t.Errorf("left in the %s: %v", folder, left)
		}
	}
	if runs := u.do("runs", "ls"); strings.Contains(runs, shown.ID) {
		t.Errorf("the preview is among the runs:\n%s", runs)
	}
}

func TestDraftsOnSeparateServices(t *testing.T) {
	u, nats := newUser(t), must(servers.StartNATS())
	t.Cleanup(nats.Stop)
	bucket, listen := must(minIO.NewBucket(t.Context())), fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	shared := u.with("MILLRACE_NATS_URL="+nats.URL, "MILLRACE_STORE_URL="+bucket)
	shared.with("MILLRACE_LISTEN="+listen, "MILLRACE_TOKEN=sesame").serve("api")
	shared.withWarehouse(u.database.Native).serve("reader")
	shared.serve("transform")
	shared.withWarehouse(u.database.Native).serve("writer")
	client := u.with("MILLRACE_SERVER=http://"+listen, "MILLRACE_TOKEN=sesame")
	u.same("hiring", client.preview(example("hiring", "job.yaml")).statuses(), "inputDF succeeded 10, cleaned succeeded 10, load succeeded 10, exit 0")
	if left := must(must(objectstore.Open(must(url.Parse(bucket)))).List(t.Context(), "", objectstore.AnyDepth)); len(left) > 0 {
		t.Errorf("left in the store: %v", left)
	}
	u.write("job.yaml", "{name: j, steps: [{name: a, read: {command: [env]}}]}")
	client.fails("does not run programs", "run", "--preview", "job.yaml")

	call := func(method, path string, draft contracts.Draft, reply any) int {
		request := must(
			http.NewRequestWithContext(t.Context(), method, "http://"+listen+contracts.APIPrefix+path, strings.NewReader(string(must(json.Marshal(draft))))))
		request.Header.Set("Authorization", "Bearer sesame")
		request.Header.Set("Content-Type", "application/json")
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
			t.Fatal(err)
		}
		return response.StatusCode
	}
	own := contracts.Object{Local: true, Key: filepath.Join(u.dir, "job.yaml"), Size: must(os.Stat(filepath.Join(u.dir, "job.yaml"))).Size()}
	foreign := contracts.Draft{
		Source: "{name: j, steps: [{name: a, read: {file: a.csv}}]}",
		Files:  map[string][]contracts.NamedObject{"a": {{Name: "a.csv", Object: own}}},
	}
	u.same("a worker's file", fmt.Sprint(call(http.MethodPost, "/preview", foreign, &struct{}{})), "422")

	client.do("job", "apply", example("hiring", "job.yaml"))
	var ofStored previewed
	call(http.MethodPost, "/preview", contracts.Draft{Job: "hiring", Source: "{name: j, steps: [{name: new, read: {file: hiring.csv}}]}"}, &ofStored.Preview)
	u.same("new text with a stored job's file", ofStored.statuses(), "new succeeded 10, exit 0")

	u.write("pay ${1}.csv", "id;pay\n1;2,5\n")
	client.do("sandbox", "create", "hr")
	client.do("sandbox", "upload", "hr", "pay ${1}.csv")
	var sample contracts.StepPreview
	call(http.MethodGet, "/sandboxes/hr/files/"+url.PathEscape("pay ${1}.csv")+"/sample", contracts.Draft{}, &sample)
	u.same("the sample", fmt.Sprintf("%s %s %s", sample.Columns.Names(), sample.Sample[0][0], sample.Decided.Delimiter), "[id pay] 1 ;")
	u.same("no such file", fmt.Sprint(call(http.MethodGet, "/sandboxes/hr/files/none/sample", contracts.Draft{}, &struct{}{})), "404")

	outline := func(source string) (text string) {
		var found contracts.Validation
		call(http.MethodPost, "/validate", contracts.Draft{Source: source}, &found)
		for _, step := range found.Steps {
			text += fmt.Sprintf("%s%v%v ", step.Name, step.Inputs, step.Columns.Names())
		}
		for _, problem := range found.Problems {
			text += fmt.Sprintf("%s@%d:%d:%t ", problem.Step, problem.Line, problem.Column, problem.Warning)
		}
		return text + fmt.Sprint(found.Valid)
	}
	u.same("a fault of YAML", outline("name: j\nsteps:\n  - name: a\n    raed: {}\n"), "a@4:5:false false")
	u.eventually(func() error { // the columns come once a reader has told them
		const want = "pay[][id pay] one[][n] both[pay one][id n] typo[pay][] load[][] gone[][] typo@6:30:false load@7:32:false gone@8:24:true false"
		if got := outline(`name: j
steps:
  - {name: pay, read: {sandbox: 'hr/pay*'}}
  - {name: one, read: {connection: warehouse, query: SELECT 1 AS n}}
  - {name: both, sql: 'SELECT id, n FROM pay, one'}
  - {name: typo, sql: SELECT pya FROM pay}
  - {name: load, write: {from: nothing, connection: warehouse, table: t, mode: append}}
  - {name: gone, read: {sandbox: hr/none.csv}}
`); got != want {
			return fmt.Errorf("\n got %s\nwant %s", got, want)
		}
		return nil
	})
}
