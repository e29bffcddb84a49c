package main

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestQueriesAndFilesThroughTheAPI(t *testing.T) {
	t.Parallel()
	s := startLoggedServer(t, newWorkdir(t))
	call := func(status int, method, path, body string, want ...string) response {
		t.Helper()
		got := s.expect(status, method, path, body, bearer(rootToken))
		for _, part := range want {
			if !strings.Contains(got.body, part) {
				t.Errorf("%s %s gave %.500s, which lacks %s", method, path, got.body, part)
			}
		}
		return got
	}
	const files, rows = "/sandboxes/In%20Box/files/", 150_000
	var numbers strings.Builder
	for n := range rows {
		fmt.Fprintf(&numbers, "%d,%d\n", n, n)
	}
	call(http.StatusOK, http.MethodPost, "/sandboxes", `{"name": "In Box"}`)
	call(http.StatusOK, http.MethodPut, files+"a.csv", "id,code\n"+numbers.String()+"-1,x\n")
	s.expect(http.StatusPreconditionFailed, http.MethodPut, files+"a.csv", "", bearer(rootToken), "If-None-Match: *")

	query := func(sql string, limit int64) string {
		source := "name: q\nsteps:\n  - {name: a, read: {sandbox: In Box/a.csv}}\n  - name: q\n    sql: " + sql
		return asJSON(contracts.DraftQuery{Source: source, Limit: limit})
	}
	// The type of `code` shows only in the file's last row.
	first := call(http.StatusOK, http.MethodPost, "/query", query("SELECT code, NULL AS n FROM a", 2), `"type":"string"`, `{"row":["1",null]}`)
	if lines := strings.Count(first.body, "\n"); lines != 3 {
		t.Errorf("a limit of 2 gave %d lines", lines)
	}
	var sorted strings.Builder
	for n := rows - 1; n >= -1; n-- {
		fmt.Fprintf(&sorted, "{\"row\":[\"%d\"]}\n", n)
	}
	if all := call(http.StatusOK, http.MethodPost, "/query", query("SELECT id FROM a ORDER BY id DESC", 0)); !strings.HasSuffix(all.body, sorted.String()) {
		t.Error("the rows are not all there, in order")
	}
	call(http.StatusOK, http.MethodPost, "/query", query("SELECT id FROM a WHERE id < -1", 2), `"columns"`)
	call(http.StatusUnprocessableEntity, http.MethodPost, "/query", query("SELECT nope FROM a", 2), "job.yaml:5:17", "nope")
	call(http.StatusUnprocessableEntity, http.MethodPost, "/query", query("SELECT CAST(code AS INT) FROM a", 0), "x")
	write := "SELECT 1 n\n  - {name: w, write: {from: q, connection: warehouse, table: t, mode: append}}"
	call(http.StatusUnprocessableEntity, http.MethodPost, "/query", query(write, 2), "takes only")
	own := call(http.StatusOK, http.MethodPost, "/connections/warehouse/query", `{"query": "FROM range(1000)", "limit": 2}`)
	if lines := strings.Count(own.body, "\n"); lines != 3 {
		t.Errorf("a limit of 2 gave %d lines", lines)
	}

	const latin = "name,city\nZo\xeb,K\xf6ln\n"
	call(http.StatusOK, http.MethodPut, files+"b.html", latin)
	call(http.StatusOK, http.MethodGet, files+"b.html/sample?option=encoding%3Dwindows-1252&option=delimiter%3D,", "", "Köln")
	call(http.StatusUnprocessableEntity, http.MethodGet, files+"b.html/sample?option=sandbox%3Dother", "", "unknown option")
	saved := call(http.StatusOK, http.MethodGet, files+"b.html", "", latin)
	if got := saved.header.Get("Content-Disposition"); got != "attachment; filename=b.html" {
		t.Errorf("the download is offered as %q", got)
	}
}
