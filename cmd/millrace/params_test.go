package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// docJob returns the job of this name that a page of the docs shows.
func docJob(t *testing.T, page, name string) string {
	text, err := os.ReadFile("../../docs/" + page)
	found := regexp.MustCompile("(?s)```yaml\n(name: " + name + "\n.*?)```").FindSubmatch(text)
	if found == nil {
		t.Fatalf("%s shows no job %s: %v", page, name, err)
	}
	return string(found[1])
}

func TestTheRecipeForChildRequests(t *testing.T) {
	api := newCannedAPI(t, map[string]string{
		"/customers":          `[{"id": 1, "country": "NO"}, {"id": 2, "country": "PE"}, {"id": 3, "country": "FJ"}]`,
		"/customers/1/orders": `{"orders": [{"id": 10, "total": 5}, {"id": 11, "total": 2.5}], "next": null}`,
		"/customers/3/orders": `{"orders": [{"id": 12, "total": 1}], "next": null}`,
	})
	d := newWorkdir(t).with("MILLRACE_SECRET_SHOP_TOKEN=open-sesame")
	d.write("job.yaml", strings.ReplaceAll(docJob(t, "child-requests.md", "customer_orders"), "https://shop.example", api.url))
	d.run("run", "job.yaml")
	d.expectAnswer("SELECT id, total, parent_id, parent_country FROM orders ORDER BY id", "10,5.0,1,NO\n11,2.5,1,NO\n12,1.0,3,FJ")
}

func TestTheRecipeForMonthsAndLists(t *testing.T) {
	d := newWorkdir(t)
	d.write("job.yaml", docJob(t, "parameters.md", "monthly"))
	d.write("sales_2024-02.csv", "region,amount\nnorth,1\nsouth,2\neast,4\n")
	d.run("run", "job.yaml", "--run-date", "2024-03-31")
	d.run("run", "job.yaml", "--run-date", "2024-03-31", "--param", "regions=east,west")
	d.expectAnswer("SELECT month, region, amount FROM sales ORDER BY amount", "2024-02-01,north,1\n2024-02-01,south,2\n2024-02-01,east,4")
}

func TestListsAreValuesInBothDialects(t *testing.T) {
	for dialect, contains := range map[string]string{"spark": "array_contains", "duckdb": "list_contains"} {
		d := newWorkdir(t)
		d.write("rows.csv", "s,n\na,1\nx') OR ('1'='1,2\n\"b,c\",3\n,4\n")
		d.write("job.yaml", "dialect: "+dialect+strings.ReplaceAll(`
name: j
params: {texts: [a], numbers: [1, 2.5], none: [], emptied: [1]}
steps:
  - {name: rows, read: {file: rows.csv}}
  - name: tested
    sql: >
      SELECT n, s IN (:texts) AS a, n NOT IN ( :numbers ) AS b, s IN (:none) AS c, s NOT IN (:none) AS d, n IN (:emptied) AS e,
        CONTAINS(:texts, s) AS f, CONTAINS(:none, n) AS g, CONTAINS(:emptied, n) AS h FROM rows
  - {name: sound, check: {from: rows, condition: "n IN (:numbers) OR n > 1"}}
  - {name: load, write: {from: tested, connection: warehouse, table: t, mode: overwrite}}`, "CONTAINS", contains))
		d.run("run", "job.yaml", "--param", `texts=["x') OR ('1'='1", "b,c"]`, "--param", "emptied=")
		d.expectAnswer("FROM t ORDER BY n", "1,false,false,false,true,false,false,false,false\n2,true,true,false,true,false,true,false,false\n"+
			"3,true,true,false,true,false,true,false,false\n4,,true,false,true,false,,false,false")
	}
}

func TestListsInRequestsAndScripts(t *testing.T) {
	api := newCannedAPI(t, map[string]string{"/1,2": `[{"n": 1}]`})
	d := newWorkdir(t)
	d.write("load.sql", "SELECT concat_ws('|', from_json('${tags}', 'array<string>')) AS tags")
	d.write("job.yaml", strings.ReplaceAll(`name: j
params: {tags: ["a&b", "it's \"x\""], ids: [1, 2]}
steps:
  - name: rows
    read:
      http:
        url: API/${params.ids}
        query: {tag: "${params.tags}"}
        body:
          ids: ${params.ids}
  - {name: load, script: load.sql}`, "API", api.url))
	if output := d.run("run", "job.yaml"); !strings.Contains(output, `a&b|it's "x"`) {
		t.Errorf("the script printed %s", output)
	}
	if asked := api.takeRequests(); !slices.Equal(asked, []string{`/1,2?tag=a%26b&tag=it%27s%20%22x%22 {"ids":[1, 2]}`}) {
		t.Errorf("the requests are %q", asked)
	}
}
