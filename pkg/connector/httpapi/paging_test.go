package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// catalogue speaks every kind of paging, with pages of any size, and fails when told to.
type catalogue struct {
	sync.Mutex
	records  []string
	sizes    []int
	failures []int // a status for each request, 0 for none and 1 for a dropped connection
}

func (c *catalogue) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.Lock()
	defer c.Unlock()
	if len(c.failures) > 0 {
		status := c.failures[0]
		c.failures = c.failures[1:]
		if status == 1 {
			panic(http.ErrAbortHandler)
		} else if status != 0 {
			w.WriteHeader(status)
			return
		}
	}
	var body struct{ Variables struct{ After string } }
	_ = json.NewDecoder(r.Body).Decode(&body)
	from, _ := strconv.Atoi(cmp.Or(r.FormValue("offset"), strings.TrimPrefix(cmp.Or(r.FormValue("cursor"), body.Variables.After), "a+/= &")))
	page, _ := strconv.Atoi(r.FormValue("page"))
	end := func(from int) int { return min(len(c.records), from+c.sizes[from%len(c.sizes)]) }
	for ; page > 1; page-- {
		from = end(from)
	}
	to, links := end(from), `"cursor": null`
	if to < len(c.records) {
		links = fmt.Sprintf(`"cursor": "a+/= &%d", "@odata.nextLink": "?offset=%d"`, to, to)
		w.Header().Add("Link", `</?offset=0>; rel="first"; title="a, rel=next"`)
		w.Header().Add("Link", fmt.Sprintf(`<http://%s/?a=1,2&offset=%d>; rel="next last"`, r.Host, to))
	}
	w.Header().Set("X-Total", strconv.Itoa(len(c.records)))
	say(w, `{"data": {"items": [%s]}, "meta": {"total": %d, "more": %t, %s}}`, strings.Join(c.records[from:to], ",\n"), len(c.records), to < len(c.records), links)
}

func TestEveryKindOfPagingGetsEachRecordOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		api := &catalogue{
			sizes:    rapid.SliceOfN(rapid.IntRange(1, 9), 1, 4).Draw(t, "sizes"),
			failures: rapid.SliceOfN(rapid.SampledFrom([]int{0, 0, 1, 429, 500, 503}), 0, 4).Draw(t, "failures"),
		}
		want := ""
		for id := range rapid.IntRange(0, 30).Draw(t, "records") {
			api.records = append(api.records, fmt.Sprintf(`{"id": %d, "big": 12345678901234567890.10, "a": ["<é>"]}`, id))
			want += strings.ReplaceAll(api.records[id], " ", "") + "\n"
		}
		paging := rapid.SampledFrom([]contracts.Paginate{
			{Type: contracts.OffsetPaging, SizeParam: "limit", Size: 9}, {Type: contracts.PagePaging},
			{Type: contracts.CursorPaging, Cursor: "meta.cursor"}, {Type: contracts.CursorPaging, Cursor: "$.meta.cursor", In: "body", Param: "variables.after"},
			{Type: contracts.NextLinkPaging, Next: "meta.@odata.nextLink"}, {Type: contracts.LinkHeaderPaging},
		}).Draw(t, "paging")
		paging.Total = rapid.SampledFrom([]string{"", "meta.total", "header:X-Total"}).Draw(t, "total")
		paging.HasMore = rapid.SampledFrom([]string{"", "meta.more"}).Draw(t, "has_more")
		server := httptest.NewServer(api)
		defer server.Close()
		read := contracts.HTTPRead{URL: server.URL, Records: "data.items", Paginate: &paging}
		if paging.In == "body" {
			read.Body = `{"query":"q"}`
		}
		if got := fetch(read, ""); got.err != nil || got.lines != want {
			t.Fatalf("got %q, %v", got.lines, got.err)
		}
	})
}

func TestPagesThatDoNotAddUpFailTheRead(t *testing.T) {
	offset, counted := contracts.Paginate{Type: contracts.OffsetPaging}, contracts.Paginate{Type: contracts.OffsetPaging, Total: "n"}
	cursor := contracts.Paginate{Type: contracts.CursorPaging, Cursor: "after"}
	for _, c := range []struct {
		want   string
		paging contracts.Paginate
		bodies []string
	}{
		{"repeats page 1", offset, []string{`{"r":[1,2]}`, `{"r":[3]}`, `{"r":[2,1]}`}},
		{"repeats page 1", cursor, []string{`{"r":[1],"after":"a"}`}},
		{"repeats a record", offset, []string{`{"r":[{"id":1},{"id":2}]}`, `{"r":[{"id":2},{"id":3}]}`}},
		{"repeats a record", offset, []string{`{"r":[{"_id":1},{"_id":2}]}`, `{"r":[{"_id":2},{"_id":3}]}`}},
		{"total of 2 but has records beyond", counted, []string{`{"n":2,"r":[1,2]}`, `{"n":2,"r":[3]}`}},
		{"total of 2 but has records beyond", counted, []string{`{"n":2,"r":[1,2]}`, `{"n":1,"r":[3]}`}},
		{"total of 3 but gave 2 records", counted, []string{`{"n":3,"r":[1,2]}`, `{"n":3,"r":[]}`}},
		{"total of 1 but gave 2 records", counted, []string{`{"n":1,"r":[1,2]}`}},
		{`no "n", which ` + "`total`", counted, []string{`{"r":[1]}`}},
		{"must name a count", counted, []string{`{"n":"many","r":[1]}`}},
		{`no "r", which ` + "`records`", offset, []string{`{"r":[1]}`, `{"status":"busy"}`}},
		{"must name a list", offset, []string{`{"r":{"a":1}}`}},
		{"reports an error: \"quota\"", offset, []string{`{"r":[1]}`, `{"r":[],"error":"quota"}`}},
		{"reports an error", cursor, []string{`{"r":[1],"errors":[{"message":"partial"}]}`}},
		{"not JSON (for CSV, Parquet or a workbook, set `format`): <html>", offset, []string{`{"r":[1]}`, `<html>`}},
		{"middle of its JSON", offset, []string{`{"r":[1,`}},
		{`did you mean "After_"`, cursor, []string{`{"r":[1],"After_":"a"}`}},
		{`"meta.next_cursor", so more pages follow`, cursor, []string{`{"r":[1],"meta":{"next_cursor":"a"}}`}},
		{`"totalResults" with 2, so more pages follow`, contracts.Paginate{}, []string{`{"r":[1],"totalResults":2}`}},
		{`"total" with 2, so more pages follow`, contracts.Paginate{}, []string{`{"r":[1],"total":2,"limit":1}`}},
		{`"meta.total_pages" with 2, so more pages follow`, contracts.Paginate{}, []string{`{"r":[1],"meta":{"total_pages":2}}`}},
		{`"paging.after", so more pages may follow`, cursor, []string{`{"r":[1],"paging":{"after":"a"}}`}},
		{"set `first: 0`", contracts.Paginate{Type: contracts.PagePaging}, []string{`{"r":[2]}`, `{"r":[]}`, `{"r":[1]}`}},
		{"no new cursor", contracts.Paginate{Type: contracts.CursorPaging, Cursor: "after", HasMore: "more"}, []string{`{"r":[1],"more":true}`}},
		{"limit of 2 pages", contracts.Paginate{Type: contracts.PagePaging, MaxPages: 2}, []string{`{"r":[1]}`, `{"r":[2]}`}},
		{"1000 empty pages", contracts.Paginate{Type: contracts.PagePaging, HasMore: "more"}, []string{`{"r":[],"more":true}`}},
		{"no http or https URL", contracts.Paginate{Type: contracts.NextLinkPaging, Next: "next"}, []string{`{"r":[1],"next":"file:///x"}`}},
	} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, c.bodies...), Records: "r", Paginate: &c.paging}, "").fails(t, c.want)
	}
}

func TestATotalInAHeaderTellsOfMorePages(t *testing.T) {
	address := serveInTurn(t, canned{body: `[1]`, headers: []string{"X-Total-Count", "2"}})
	fetch(contracts.HTTPRead{URL: address}, "").fails(t, "X-Total-Count with 2")
}

func TestARecordSentAgainOutsideTheReadIsKnownByItsID(t *testing.T) {
	address := serveBodies(t, `[{"id":1,"at":1}]`, `[]`, `[{"id":1,"at":2}]`)
	fetch(contracts.HTTPRead{URL: address, Paginate: &contracts.Paginate{Type: contracts.PagePaging}}, "").gives(t, `{"id":1,"at":1}`+"\n")
}

func TestAChangedTotalStartsTheReadAgain(t *testing.T) {
	address := serveBodies(t, `{"n":3,"r":[1,2]}`, `{"n":4,"r":[2,3]}`)
	got := fetch(contracts.HTTPRead{URL: address, Records: "r", Paginate: &contracts.Paginate{Type: contracts.OffsetPaging, Total: "n"}}, "")
	got.fails(t, "changed from 3 to 4")
	if !retryable.Is(got.err) {
		t.Error("the error is final")
	}
}

func TestUnusualEndsAreEnds(t *testing.T) {
	cursor, counted := contracts.Paginate{Type: contracts.CursorPaging, Cursor: "c"}, contracts.Paginate{Type: contracts.PagePaging, Total: "n"}
	for _, c := range []struct {
		paging contracts.Paginate
		bodies []string
	}{
		{cursor, []string{`{"r":[1],"c":"a"}`, `{"r":[],"c":"b"}`, `{"r":[2],"c":""}`}},
		{cursor, []string{`{"r":[1],"c":"a"}`, `{"r":[2],"c":"a"}`, `{"r":[],"c":"a"}`}},
		{cursor, []string{`{"r":[1,2],"c":7}`, `{}`}},
		{contracts.Paginate{Type: contracts.CursorPaging, Cursor: "r[-1]"}, []string{`{"r":[1]}`, `{"r":[2]}`, `{"r":null}`}},
		{contracts.Paginate{Type: contracts.PagePaging, Total: "n"}, []string{`{"r":[1],"n":"2"}`, `{"r":[2]}`, `fault`}},
		{counted, []string{`{"r":[1],"n":2}`, `{"r":[2],"n":2}`}},
		{counted, []string{`{"r":[1],"n":2}`, `{"r":[2],"n":2}`, `{"r":[1],"n":2}`}},
		{counted, []string{`{"r":[1,2],"n":2}`, `{"r":[3],"n":3}`}},
		{counted, []string{`{"r":[1,2],"n":2}`, `{"error":"out of range"}`}},
		{contracts.Paginate{Type: contracts.PagePaging, First: new(1)}, []string{`{"r":[1,2]}`, `{"r":[]}`, `{"r":[0]}`}},
		{contracts.Paginate{Type: contracts.NoPaging}, []string{`{"r":[1,2],"total":250,"cursor":"a"}`}},
		{contracts.Paginate{Type: contracts.NoPaging}, []string{`{"r":[1,2],"has_more":true}`}},
	} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, c.bodies...), Records: "r", Paginate: &c.paging}, "").gives(t, "1\n2\n")
	}
}

func TestCountingStartsWhereTheJobSays(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		say(w, `{"r":[%s],"more":false}`, cmp.Or(r.FormValue("page"), string(body)))
	})
	paging := contracts.Paginate{Type: contracts.PagePaging, HasMore: "more"}
	fetch(contracts.HTTPRead{URL: address, Records: "r", Paginate: &paging}, "").fails(t, "page 0 has records")
	fetch(contracts.HTTPRead{URL: address + "?page=1", Records: "r", Paginate: &paging}, "").gives(t, "1\n")
	fetch(contracts.HTTPRead{URL: address + "?page=0", Records: "r", Paginate: &paging}, "").gives(t, "0\n")
	paging.In = "body"
	fetch(contracts.HTTPRead{URL: address, Body: `{"page": 0}`, Records: "r", Paginate: &paging}, "").gives(t, "{\"page\":0}\n")
}

func TestShapesOfOneReply(t *testing.T) {
	for _, c := range []struct{ body, records, format, want string }{
		{"\uFEFF[{\"a\": 1}]", "", "", "{\"a\":1}\n"},
		{"{\"a\":1}\n{\"a\":2}\n", "", "", "{\"a\":1}\n{\"a\":2}\n"},
		{`{"a":[{"b":1}]}`, "", "jsonl", "{\"a\":[{\"b\":1}]}\n"},
		{`{"a":[{"b":1}]}`, "$", "", "{\"a\":[{\"b\":1}]}\n"},
		{`{"a":1,"next":"x"}`, "", "", "{\"a\":1,\"next\":\"x\"}\n"},
		{`[{"a":"\"],:\\"},null,[[]],""]`, "", "jsonl", "{\"a\":\"\\\"],:\\\\\"}\nnull\n[[]]\n\"\"\n"}, // the format that a summary offers to paste
		{`{"n":null,"\u0072":[1]}`, "r", "jsonl", "1\n"},
		{"a,b\n1,2", "", "csv", "a,b\n1,2"},
	} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, c.body), Records: c.records}, c.format).gives(t, c.want)
	}
	fetch(contracts.HTTPRead{URL: serveBodies(t, `{"items":[{"a":1}]}`)}, "").fails(t, "set `records: items`")
}

func TestRequestsCarryTextAsText(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		say(w, `[%s]`, Quote(r.Method+" "+r.URL.RawQuery+" "+string(body)))
	})
	read := contracts.HTTPRead{URL: address + "?z=a b,c", Query: map[string][]string{"q&": {`who:"V G"&x=1`, "+"}}}
	fetch(read, "").gives(t, `"GET z=a%20b,c&q%26=who%3A%22V%20G%22%26x%3D1&q%26=%2B "`+"\n")
	read = contracts.HTTPRead{URL: address, Body: `{"a":["&",1.10]}`, Headers: map[string]string{"content-type": "application/x-www-form-urlencoded"}}
	fetch(read, "").gives(t, `"POST  a=%26&a=1.10"`+"\n")
}

func FuzzReply(f *testing.F) {
	f.Add(`{"data":[{"id":1},null],"a.b":{"next":"x"}}`, "data[-1].id", `<a>; rel="next", <b>`)
	f.Add(`[[],{"errors":[1]}] 1`, "", `<`)
	f.Fuzz(func(t *testing.T, body, locator, link string) {
		got := &reply{body: []byte(body), header: http.Header{"Link": {link}}}
		if got.parse("", true) != nil {
			return
		}
		api, _ := newClient(Request{Read: contracts.HTTPRead{URL: "http://127.0.0.1"}, Secrets: secret.FromEnvironment(nil)})
		for _, read := range []contracts.HTTPRead{
			{Records: locator}, {Paginate: &contracts.Paginate{Type: contracts.NextLinkPaging, Next: locator}},
			{Records: "data", Paginate: &contracts.Paginate{Type: contracts.CursorPaging, Cursor: locator, Total: locator}},
		} {
			lines, _, _ := newPager(read, api.first, api.secrets).readPage(got)
			for _, line := range lines {
				if !json.Valid(line.bytes()) || strings.Contains(string(line.bytes()), "\n") {
					t.Fatalf("%q is no line of JSON", line.bytes())
				}
			}
		}
	})
}

func BenchmarkFetch(b *testing.B) {
	var page strings.Builder
	for id := range 50_000 {
		fmt.Fprintf(&page, `,{"id": %d, "tags": ["a", "b"], "place": {"x": 1.5, "text": "%s"}}`, id, strings.Repeat("lorem ipsum ", 8))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { say(w, `{"items": [%s]}`, page.String()[1:]) }))
	defer server.Close()
	read := contracts.HTTPRead{URL: server.URL, Records: "items", Query: map[string][]string{"key": {keyReference}}}
	b.SetBytes(int64(page.Len()))
	for b.Loop() {
		if got := fetch(read, ""); got.err != nil {
			b.Fatal(got.err)
		}
	}
}
