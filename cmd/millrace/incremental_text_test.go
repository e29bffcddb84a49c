package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestACursorOfNanosecondsLosesNoRecordOfItsSecond(t *testing.T) {
	seconds := []string{"00.123456789", "01", "01", "01.5", "02"}
	var shown atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		since, _ := time.Parse(time.RFC3339, r.URL.Query().Get("since"))
		var records []string
		for id, second := range seconds[:shown.Load()] {
			text := "2024-01-01T10:00:" + second + "Z"
			if at, _ := time.Parse(time.RFC3339, text); at.After(since) {
				records = append(records, fmt.Sprintf(`{"id": %d, "at": %q}`, id, text))
			}
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, "[%s]", strings.Join(records, ","))
	}))
	defer api.Close()
	d := newWorkdir(t)
	d.write("job.yaml", `name: api
steps:
  - {name: items, read: {http: {url: "`+api.URL+`"}, incremental: {cursor: at, param: since}}}
  - {name: load, write: {from: items, connection: warehouse, table: t, mode: append}}`)
	for _, count := range []int32{2, 5} {
		shown.Store(count)
		d.run("run", "job.yaml")
	}
	if got := d.ask("SELECT string_agg(id, ' ' ORDER BY id) FROM t"); !strings.Contains(got, "0 1 2 3 4") || strings.Contains(got, "0 0") {
		t.Errorf("the table holds %s", got)
	}
}
