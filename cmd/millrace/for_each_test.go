package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// cannedAPI answers each path from a table, and 404 for any other. It notes what it is asked.
type cannedAPI struct {
	url     string
	mutex   sync.Mutex
	replies map[string]string
	asked   []string
}

func newCannedAPI(t *testing.T, replies map[string]string) *cannedAPI {
	api := &cannedAPI{replies: replies}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		api.mutex.Lock()
		defer api.mutex.Unlock()
		api.asked = append(api.asked, strings.TrimSpace(r.RequestURI+" "+string(body)))
		reply, known := api.replies[r.URL.Path]
		if !known {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	api.url = server.URL
	return api
}

func (a *cannedAPI) set(path, reply string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.replies[path] = reply
}

// takeRequests returns the requests since the last call, sorted.
func (a *cannedAPI) takeRequests() []string {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	asked := slices.Sorted(slices.Values(a.asked))
	a.asked = nil
	return asked
}

func (a *cannedAPI) job(d workdir, steps string) {
	d.write("job.yaml", "name: j\nsteps:"+strings.ReplaceAll(steps, "API", a.url))
}

func (d workdir) expectFailure(text string, args ...string) {
	d.Helper()
	if output, status := d.try(args...); status == 0 || !strings.Contains(output, text) {
		d.Fatalf("status %d, and no %q in\n%s", status, text, output)
	}
}

func TestChildrenKeepTheirParentsColumnsInTheirOwnTypes(t *testing.T) {
	api := newCannedAPI(t, map[string]string{
		"/c/007": `{"customer_id": "007", "orders": [{"id": 1, "total": 5}, {"id": "bad"}, {"id": 2, "total": 0.5}]}`,
		"/c/a/b": `{"orders": []}`,
		"/c/z":   `{"orders": [{"id": 3, "total": null}]}`,
		"/o/1":   "sku,n\npen,1\nink,2\n", "/o/2": "sku,n\n", "/o/3": "sku,n\ncap,2.5\n",
	})
	d := newWorkdir(t)
	api.job(d, `
  - name: customers
    sql: >
      SELECT code, 12345678901234567890.10 AS credit, TIMESTAMP '2024-01-31 10:00:00.5' AS at, array(1.50, 2) AS rates,
        '2024-01-01' AS text FROM VALUES ('007'), ('a/b'), ('gone'), ('z') AS t(code)
  - name: orders
    read:
      http:
        for_each: Customers
        url: API/c/${row.CODE}
        query: {rate: "${row.rates}"}
        body:
          credit: ${row.credit}
          at: ${row.at}
        records: orders
        keep: [code, credit, rates, text]
        not_found: skip
      schema: id INT, total DECIMAL(5, 1)
      max_rejects: 1
  - {name: lines, read: {format: csv, http: {for_each: orders, url: "API/o/${row.id}", keep: [id, parent_code]}}}
  - {name: a, write: {from: orders, connection: warehouse, table: orders, mode: append}}
  - {name: b, write: {from: lines, connection: warehouse, table: lines, mode: append}}`)
	if output := d.run("run", "job.yaml"); !strings.Contains(output, "4 records in 3 pages, for 4 rows of Customers; 1 of those not found") {
		t.Errorf("the summary is %s", output)
	}
	want := `/c/a%2Fb?rate=1.50&rate=2.00 {"credit":12345678901234567890.10,"at":"2024-01-31T10:00:00.500000Z"}`
	if asked := api.takeRequests(); len(asked) != 7 || asked[1] != want {
		t.Errorf("the requests are %q", asked)
	}
	d.expectAnswer("SELECT id, total, parent_code, parent_credit, parent_rates[1], typeof(parent_text) FROM orders",
		"1,5.0,007,12345678901234567890.10,1.50,VARCHAR\n2,0.5,007,12345678901234567890.10,1.50,VARCHAR\n3,,z,12345678901234567890.10,1.50,VARCHAR")
	d.expectAnswer("FROM lines", "pen,1.0,1,007\nink,2.0,1,007\ncap,2.5,3,z")
}

func TestChildrenOfManyParentsKeepTheirOrder(t *testing.T) {
	const parents = 4200 // more than are held at once
	replies := map[string]string{}
	for i := range parents {
		replies[fmt.Sprint("/", i)] = "[" + strings.TrimSuffix(strings.Repeat(fmt.Sprintf(`{"of": %d},`, i), i%3), ",") + "]"
	}
	replies["/4199"] = `[{"of": 4199, "late": 0.5}]`
	d := newWorkdir(t)
	newCannedAPI(t, replies).job(d, fmt.Sprintf(`
  - {name: ids, sql: "SELECT explode(sequence(0, %d)) AS id"}
  - {name: items, read: {http: {for_each: ids, url: "API/${row.id}", keep: [id]}}}
  - {name: load, write: {from: items, connection: warehouse, table: t, mode: append}}`, parents-1))
	d.run("run", "job.yaml")
	d.expectAnswer(`SELECT count(*), bool_and("of" = parent_id), sum(late), list("of" ORDER BY rowid) = list("of" ORDER BY "of") FROM t`, "4199,true,0.5,true")
}

func TestMistakesAroundForEach(t *testing.T) {
	api := newCannedAPI(t, map[string]string{"/1": `[{"n": 1, "parent_id": 9}]`})
	d := newWorkdir(t)
	const parent = "\n  - {name: ids, sql: 'SELECT 1 AS id, 2 AS other, CAST(NULL AS INT) AS none'}\n  - {name: items, read: {http: {for_each: ids, "
	for _, c := range []struct{ command, keys, message string }{
		{"validate", `url: "API/${row.idd}"`, `"ids" has no column "idd"; did you mean "id"?`},
		{"validate", `url: "API/${row.id}", keep: [othr]`, `"ids" has no column "othr"; did you mean "other"?`},
		{"run", `url: "API/${row.other}"`, "row 1 of ids (other = 2): page 1 of " + api.url + ": the server answered 404 Not Found; to take"},
		{"run", `url: "API/${row.none}"`, "row 1 of ids (none = null): ${row.none}: it is NULL"},
		{"run", `url: "API/${row.id}", keep: [id]`, `the records have a column "parent_id" of their own`},
	} {
		api.job(d, parent+c.keys+"}}}")
		d.expectFailure(c.message, c.command, "job.yaml")
	}
}

func TestNoParentsMakeATableOfNoRows(t *testing.T) {
	d := newWorkdir(t)
	const steps = `
  - {name: ids, sql: "SELECT 1 AS id WHERE false"}
  - {name: items, read: {http: {for_each: ids, url: "API/${row.id}", keep: [id]}%s}}
  - {name: load, write: {from: items, connection: warehouse, table: t, mode: append}}`
	api := newCannedAPI(t, nil)
	api.job(d, fmt.Sprintf(steps, ""))
	d.expectFailure(`"ids" has no rows, so there are no columns to find`, "run", "job.yaml")
	api.job(d, fmt.Sprintf(steps, ", schema: n INT"))
	d.run("run", "job.yaml")
	d.expectAnswer("SELECT count(n), count(parent_id) FROM t", "0,0")
}

func TestChildrenOfAnIncrementalRead(t *testing.T) {
	api := newCannedAPI(t, map[string]string{"/": `[{"id": 1}]`, "/1": `[{"code": "a", "note": "x"}]`, "/2": `[]`, "/3": `[{"code": 5}]`})
	d := newWorkdir(t)
	const steps = `
  - {name: orders, read: {http: {url: "API/"}, incremental: {cursor: id}}}
  - {name: lines, read: {http: {for_each: orders, url: "API/${row.id}", keep: [id]}%s}}
  - {name: named, sql: "SELECT parent_id, code, note FROM lines"}
  - {name: load, write: {from: named, connection: warehouse, table: t, mode: %s}}`
	api.job(d, fmt.Sprintf(steps, "", "append"))
	d.run("run", "job.yaml")
	d.run("run", "job.yaml") // No parent is new.
	api.set("/", `[{"id": 1}, {"id": 2}]`)
	d.run("run", "job.yaml") // The new parent has no records.
	api.set("/", `[{"id": 1}, {"id": 2}, {"id": 3}, {"id": 4}]`)
	d.expectFailure("of orders (id = 4)", "run", "job.yaml")
	api.set("/4", "[]")
	api.takeRequests()
	d.run("run", "job.yaml") // The failure has not moved the cursor.
	if asked := api.takeRequests(); !slices.Equal(asked, []string{"/", "/3", "/4"}) {
		t.Errorf("the requests are %q", asked)
	}
	d.expectAnswer("FROM t ORDER BY 1", "1,a,x\n3,5,")
	api.job(d, fmt.Sprintf(steps, "", "overwrite"))
	d.expectFailure("would leave only the new rows", "validate", "job.yaml")
	api.job(d, fmt.Sprintf(steps, ", incremental: {cursor: code}", "append"))
	d.expectFailure("appending needs `key`", "validate", "job.yaml")
}

func TestAnIncrementalChildLoadsTheOldRecordsOfANewParent(t *testing.T) {
	api := newCannedAPI(t, map[string]string{"/": `[{"id": 1}]`, "/1": `[{"n": 50}]`, "/2": `[{"n": 3}, {"n": 50}]`})
	d := newWorkdir(t)
	api.job(d, `
  - {name: shops, read: {http: {url: "API/"}}}
  - {name: sales, read: {http: {for_each: shops, url: "API/${row.id}", keep: [id]}, incremental: {cursor: n, param: since, look_back: 0}}}
  - {name: load, write: {from: sales, connection: warehouse, table: t, mode: append}}`)
	d.run("run", "job.yaml")
	api.set("/", `[{"id": 1}, {"id": 2}]`)
	d.run("run", "job.yaml")
	d.expectAnswer("SELECT parent_id, n FROM t ORDER BY ALL", "1,50\n2,3\n2,50")
	if asked := api.takeRequests(); !slices.Contains(asked, "/2?since=0") {
		t.Errorf("the requests are %q", asked)
	}
}

func TestChildrenLeaveWithTheirParent(t *testing.T) {
	api := newCannedAPI(t, map[string]string{"/": `[{"id": 1}, {"id": 2}]`, "/1": `[{"n": 1}, {"n": 2}]`, "/2": `[{"n": 1}]`})
	d := newWorkdir(t)
	const steps = `
  - {name: shops, read: {http: {url: "API/"}%s}}
  - {name: sales, read: {http: {for_each: shops, url: "API/${row.id}", keep: [id]}, incremental: {cursor: n, deletes: true}}}
  - {name: load, write: {from: sales, connection: warehouse, table: t, mode: upsert, key: [parent_id, n]}}`
	api.job(d, fmt.Sprintf(steps, ""))
	d.run("run", "job.yaml")
	api.set("/", `[{"id": 1}]`)
	d.run("run", "job.yaml")
	d.expectAnswer("SELECT parent_id, n FROM t ORDER BY ALL", "1,1\n1,2")
	api.job(d, fmt.Sprintf(steps, ", incremental: {cursor: id}"))
	d.expectFailure("`deletes` needs all records", "validate", "job.yaml")
}

func TestARetryReadsTheChildrenOfTheParentsThatWereLoaded(t *testing.T) {
	api := newCannedAPI(t, map[string]string{"/": `[{"id": 1}]`, "/2": `[{"n": 2}]`})
	d := newWorkdir(t)
	api.job(d, `
  - {name: shops, read: {http: {url: "API/"}}}
  - {name: first, write: {from: shops, connection: warehouse, table: shops, mode: append}}
  - {name: sales, read: {http: {for_each: shops, url: "API/${row.id}", keep: [id]}}}
  - {name: second, write: {from: sales, connection: warehouse, table: sales, mode: append}}`)
	output, _ := d.command("run", "job.yaml", "--json").Output()
	api.set("/", `[{"id": 2}]`)
	api.set("/1", `[{"n": 1}]`)
	d.run("runs", "retry", d.summary(string(output)).ID)
	d.expectAnswer("SELECT n, parent_id, id FROM sales, shops", "1,1,1")
}

func TestAPreviewReadsTheChildrenOfAFewParents(t *testing.T) {
	replies := map[string]string{}
	for i := range 50 {
		replies[fmt.Sprint("/", i)] = fmt.Sprintf(`[{"n": %d}]`, i+1)
	}
	api := newCannedAPI(t, replies)
	d := newWorkdir(t)
	api.job(d, `
  - {name: ids, sql: "SELECT explode(sequence(0, 48)) AS id"}
  - {name: items, read: {http: {for_each: ids, url: "API/${row.id}", keep: [id]}}}
  - {name: some, sql: "SELECT n FROM items WHERE parent_id > 2"}
  - {name: parts, read: {http: {for_each: some, url: "API/${row.n}"}}}
  - {name: total, sql: "SELECT sum(n) * 1000 AS total FROM parts"}
  - {name: enough, check: {from: some, min_rows: 20}}`)
	output := d.run("run", "job.yaml", "--preview")
	if !strings.Contains(output, "11000") || !strings.Contains(output, "a preview reads items only in part, for up to 5 rows of ids") {
		t.Errorf("the preview is %s", output)
	}
	if asked := slices.Compact(api.takeRequests()); len(asked) != 6 {
		t.Errorf("the requests are %q", asked)
	}
}
