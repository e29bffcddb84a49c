package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAnAPIIsAskedFromItsCursor(t *testing.T) {
	var records, asked atomic.Value
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Store(r.URL.Query().Get("since"))
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, "[%s]", records.Load())
	}))
	defer api.Close()
	d := newWorkdir(t)
	d.write("job.yaml", `name: api
steps:
  - {name: items, read: {http: {url: "`+api.URL+`"}, incremental: {cursor: at, look_back: 1h, param: since}}}
  - {name: priced, sql: "SELECT id, CAST(price * 2 AS DECIMAL(9, 1)) AS price, tag FROM items"}
  - {name: load, write: {from: priced, connection: warehouse, table: t, mode: append}}`)
	const second = `{"id": 2, "at": "2024-01-01T12:00:00+02:00", "price": 2}`
	for _, night := range []struct{ records, since string }{
		{`{"id": 1, "at": "2024-01-01T08:00:00Z", "price": 1, "tag": "x"}, ` + second, ""},
		{"", "2024-01-01T08:59:59Z"},
		// The API leaves out a record that it gave before, the tag is missing, and no price shows its type.
		{`{"id": 3, "at": "2024-01-01T09:30:00Z", "price": null}`, "2024-01-01T08:59:59Z"},
		// The price's type widens, and the second record comes again.
		{second + `, {"id": 4, "at": "2024-01-01T10:00:00Z", "price": 0.5}`, "2024-01-01T08:59:59Z"},
	} {
		records.Store(night.records)
		d.run("run", "job.yaml")
		if asked.Load() != night.since {
			t.Errorf("asked since %q, not %q", asked.Load(), night.since)
		}
	}
	if got := d.ask("SELECT string_agg(id || ':' || coalesce(price, 0), ' ' ORDER BY id) FROM t"); !strings.Contains(got, "1:2.0 2:4.0 3:0.0 4:1.0") {
		t.Errorf("the table holds %s", got)
	}
}

func TestRunsOfOneJobTakeTurnsAtItsCursor(t *testing.T) {
	d := newWorkdir(t).with("MILLRACE_LISTEN=127.0.0.1:0")
	d.write("a.csv", "n,s\n1,a\n2,b\n")
	d.write("job.yaml", `name: turns
steps:
  - {name: rows, read: {file: "*.csv", incremental: true}}
  - {name: load, write: {from: rows, connection: warehouse, table: t, mode: append}}`)
	d.start(t, "msg=ready", "serve")
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() {
			if output, status := d.try("run", "job.yaml"); status != 0 {
				t.Errorf("status %d: %s", status, output)
			}
		})
	}
	runs.Wait()
	if got := d.ask("SELECT 'rows: ' || count(*) FROM t"); !strings.Contains(got, "rows: 2") {
		t.Errorf("the table holds %s", got)
	}
}

func TestAnAPIWithoutLookBackGivesItsLateRecords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		first, late []string
		own, since  string
	}{
		{[]string{`"2024-01-05T10:00:00Z"`}, []string{`"2019-01-04T11:00:00Z"`}, "", "1970-01-01T00:00:00Z"},
		{[]string{"7", "8", "999999999"}, []string{"4", "9"}, "", "0"},
		{[]string{"7", "8"}, []string{"4"}, "?since=3", "3"},
	} {
		var values, asked atomic.Value
		api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			since := r.URL.Query().Get("since")
			asked.Store(since)
			var records []string
			for _, value := range values.Load().([]string) {
				if strings.Trim(value, `"`) > since {
					records = append(records, `{"at": `+value+`}`)
				}
			}
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
		}))
		t.Cleanup(api.Close)
		d := newWorkdir(t)
		d.write("job.yaml", `name: api
steps:
  - {name: items, read: {http: {url: "`+api.URL+c.own+`"}, incremental: {cursor: at, param: since}}}
  - {name: load, write: {from: items, connection: warehouse, table: t, mode: append}}`)
		for _, shown := range [][]string{c.first, append(c.first, c.late...)} {
			values.Store(shown)
			d.run("run", "job.yaml")
		}
		want := fmt.Sprintf("%d,%[1]d", len(c.first)+len(c.late))
		if got := d.ask(`SELECT count(*), count(DISTINCT "at") FROM t`); got != want || asked.Load() != c.since {
			t.Errorf("asked since %s, the table has %s rows, not %s", asked.Load(), got, want)
		}
	}
}
