package httpapi

import (
	"net/http"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

const twoRecords = `{"id":7,"at":"2024-01-30"}` + "\n" + `{"id":8,"at":"2024-01-31"}` + "\n"

// shape is a reply around two records, which stand at the @ of its body. Its records are at r unless it says otherwise.
type shape struct {
	body, records, query, sent string
	status                     int
	headers                    []string
}

func beside(members string) shape { return shape{body: `{"r":@,` + members + `}`} }

func headed(headers ...string) shape { return shape{body: `{"r":@}`, headers: headers} }

// read serves the shape as the first page, and nothing else.
func (s shape) read(t *testing.T, paging *contracts.Paginate) outcome {
	list := "[" + strings.ReplaceAll(strings.TrimSpace(twoRecords), "\n", ",") + "]"
	first := canned{status: s.status, body: strings.Replace(s.body, ":@", ":"+list, 1), headers: s.headers}
	first.body = strings.Replace(first.body, ",@", ","+list, 1)
	read := contracts.HTTPRead{URL: serveInTurn(t, first, canned{status: http.StatusNotFound}) + "/things" + s.query, Records: "r", Paginate: paging}
	read.Body = contracts.HTTPBody(s.sent)
	if s.records != "" {
		read.Records = s.records
	}
	return fetch(read, "")
}

func TestAnythingThatCouldLeadOnStopsALonePage(t *testing.T) {
	for _, s := range []shape{
		// Flags.
		beside(`"done":false`), beside(`"isLast":false`), beside(`"IsTruncated":true`), beside(`"more_items_in_collection":true`),
		beside(`"exceededTransferLimit":true`), beside(`"end_of_stream":false`), beside(`"has_more":"true"`), beside(`"more":1`), beside(`"complete":0`),
		beside(`"vollstaendig":false`), beside(`"続き":true`), beside(`"additional_data":{"pagination":{"more":"Y"}}`), beside(`"status":"partial"`),
		beside(`"message":"Showing 2 of 90"`), beside(`"warnings":["The result was truncated"]`), beside(`"has_more":true,"total":2`),
		// Tokens.
		beside(`"nextPageToken":"a"`), beside(`"offset":"itr8/rec8"`), beside(`"_scroll_id":"DXF1"`), beside(`"bookmark":"g1A"`), beside(`"NextMarker":"k"`),
		beside(`"LastEvaluatedKey":{"id":{"S":"8"}}`), beside(`"search_after":[8,"x"]`), beside(`"continue":{"sroffset":10}`), beside(`"last_id":8`),
		beside(`"fortsetzung":"abc"`), beside(`"jeton":"eyJpZCI6OH0="`), beside(`"продолжение":"8"`), beside(`"hasta":"2024-01-31"`), beside(`"max_id":8`),
		beside(`"a":{"b":{"c":{"d":{"e":{"k":"x9"}}}}}`), beside(`"jobComplete":true,"pageToken":"a"`), beside(`"done":true,"cursor":"a"`),
		beside(`"incomplete_results":false,"k":"x9"`), beside(`"comments":{"has_more":false},"after":"a"`), beside(`"count":2,"weiter_ab":2`),
		beside(`"pagination":{"state":"a1"}`), beside(`"cursor":{"id":8}`), beside(`"c":"Mg"`), beside(`"bis":1706659200.5`), beside(`"all":false`),
		beside(`"prev":"/things?before=7"`), beside(`"total_calls":90`), beside(`"nextpagetoken":"a"`), beside(`"ab":"2024-02-01"`),
		// Links that are not certain, or that fail.
		beside(`"suite":"/things?p=2"`), beside(`"next":"https://elsewhere.invalid/things?p=2"`), beside(`"links":{"last":"/things?page=9"}`),
		beside(`"links":[{"rel":"self","href":"/things"},{"rel":"forward","href":"/things?p=2"}]`), beside(`"url":"/things?from=9"`),
		beside(`"done":false,"nextRecordsUrl":"/gone"`), beside(`"next":"things?p=2"`),
		// Counts and full pages.
		beside(`"total":250`), beside(`"count":3`), beside(`"@odata.count":9`), beside(`"numFound":"9"`), beside(`"treffer":40`), beside(`"remaining":5`),
		beside(`"page":1,"pages":4`), beside(`"pageCount":2`), beside(`"seite":1,"von":3`), beside(`"page":1,"per_page":2`), beside(`"offset":0,"limit":2`),
		beside(`"page":1`), beside(`"startAt":0,"maxResults":2`), beside(`"query":{"limit":2}`), beside(`"size":90`), beside(`"stats":{"total":9}`),
		{body: `{"hits":{"total":{"value":9,"relation":"eq"},"hits":@}}`, records: "hits.hits"},
		{body: `[{"page":1,"pages":3},@]`, records: "[1]"},
		{body: `{"data":{"repo":{"issues":{"nodes":@,"pageInfo":{"endCursor":"Y3"}}}}}`, records: "data.repo.issues.nodes"},
		{body: `{"r":@}`, query: "?per_page=2"},
		beside(`"total":2,"cursor":"a"`), beside(`"state":"c2Vla3M9MTAy"`), beside(`"from":"Zimmer"`), beside(`"status":"running"`),
		{body: `{"hits":{"total":{"value":2,"relation":"gte"},"hits":@}}`, records: "hits.hits"},
		// The request.
		{body: `{"r":@}`, query: "?sysparm_limit=2"}, {body: `{"r":@}`, query: "?page=1"}, {body: `{"r":@}`, query: "?page%5Bsize%5D=2"},
		{body: `{"r":@}`, sent: `{"query":"{things(first: 2){id}}"}`}, {body: `{"r":@}`, sent: `{"page":{"size":2}}`},
		// Headers.
		headed("Sforce-Locator", "MTAw"), headed("X-Jeton", "abc"), headed("X-Scroll-Id", "a"), headed("X-Last-Id", "8"), headed("X-Complete", "false"),
		headed("X-Pagination", `{"HasNext":true}`), headed("X-Hits", "9"), headed("Warning", `199 - "truncated"`), headed("X-Query-State", "c2Vla3M9MTAy"),
		headed("X-Next-Page", "2"), headed("X-Ms-Continuation", "a"), headed("Sforce-Cursor", "a"), headed("X-Has-More", "true"), headed("X-WP-TotalPages", "3"),
		headed("Content-Range", "items 0-1/9"), headed("Content-Range", "0-1/*"), headed("X-Pagination-Page-Count", "2"), headed("Total-Records", "9"),
		headed("X-Suite", "/things?p=2"), headed("Link", `</things?page=9>; rel="last"`), headed("X-Weiter", "abc"), headed("X-Page-Token", "a"),
		{body: `{"r":@}`, status: http.StatusPartialContent},
	} {
		t.Run(s.body+strings.Join(s.headers, " "), func(t *testing.T) {
			s.read(t, nil).fails(t, "`paginate")
			s.read(t, &contracts.Paginate{Type: contracts.NoPaging}).gives(t, twoRecords)
		})
	}
}

func TestAReplyThatPlainlyHoldsEverythingLoads(t *testing.T) {
	for _, s := range []shape{
		beside(`"status":"ok","code":200,"success":true,"message":"All is well","error":null`), beside(`"count":2`), beside(`"size":2`), beside(`"anzahl":2`),
		beside(`"request_id":"9f2c-11","took":35,"generated_at":"2024-01-31","api_version":"2.1","last_updated":1706659200`),
		beside(`"count":2,"next":null,"previous":null`), beside(`"totalSize":2,"done":true`), beside(`"has_more":false,"next_cursor":"a"`),
		beside(`"pageInfo":{"hasNextPage":false,"endCursor":"Y3"}`), beside(`"page":1,"per_page":2,"total":2`), beside(`"page":1,"total_pages":1,"limit":2`),
		beside(`"offset":0,"limit":100`), beside(`"page":1,"page_size":50`), beside(`"response_metadata":{"next_cursor":""}`), beside(`"last":true,"size":20`),
		beside(`"object":"list","url":"/things"`), beside(`"links":{"self":"/things?page=1","first":"/things?page=1","last":"/things?page=1"}`),
		beside(`"license":"https://example.invalid/terms","@odata.context":"https://example.invalid/$metadata#Things"`),
		beside(`"base":"EUR","stadt":"Berlin","latitude":52.52,"elevation":38,"stichtag":"2024-02-01"`), beside(`"rate_limit":{"remaining":59,"limit":60}`),
		beside(`"timed_out":false,"_shards":{"total":5,"successful":5}`), beside(`"columns":[{"name":"id","width":8}],"included":[{"id":99,"x":"y1"}]`),
		beside(`"IsTruncated":false`), beside(`"meta":{"response_time_ms":12,"next_update":"2024-02-01"}`), beside(`"total_count":2,"incomplete_results":false`),
		headed("X-RateLimit-Remaining", "59", "X-RateLimit-Limit", "60", "X-Request-Id", "a1", "Cf-Ray", "8a-FRA", "X-Csrf-Token", "a"),
		headed("X-Total-Count", "2", "X-Page", "1", "X-Next-Page", ""), headed("Content-Range", "0-1/2"), headed("X-Total-Time", "35"),
		headed("Link", `</docs>; rel="help", </things?page=1>; rel="last"`), headed("Access-Control-Expose-Headers", "X-Next-Page"),
		headed("X-Amz-Cf-Id", "c2Vla3M9MTAy", "X-Powered-By", "Express", "X-Frame-Options", "deny", "X-Cache-Hits", "9", "Etag", "c2Vla3M9MTAy", "Age", "9"),
		headed("X-Pagination", `{"HasNext":false}`), headed("X-Records", "2"), headed("Sforce-Limit-Info", "api-usage=1/5"),
		beside(`"total":2,"date":"01/02/2024"`),
		{body: `{"r":@}`, query: "?limit=100"}, {body: `{"r":@}`, query: "?page=1&per_page=50"}, {body: `{"r":@}`, query: "?store=2"},
	} {
		t.Run(s.body+strings.Join(s.headers, " "), func(t *testing.T) { s.read(t, nil).gives(t, twoRecords) })
	}
}

func TestACertainLinkIsFollowed(t *testing.T) {
	for _, first := range []canned{
		{body: `{"done":false,"nextRecordsUrl":"/q2","totalSize":2,"r":[1]}`},
		{body: `{"r":[1],"@odata.nextLink":"?skip=1"}`},
		{body: `{"r":[1],"_links":{"self":{"href":"/"},"next":{"href":"/q2"}}}`},
		{body: `{"r":[1],"link":[{"relation":"next","url":"/q2"}]}`},
		{body: `{"r":[1]}`, headers: []string{"Link", `<q2>; rel=next`}},
	} {
		read := func(second string) outcome {
			return fetch(contracts.HTTPRead{URL: serveInTurn(t, first, canned{body: second}), Records: "r"}, "")
		}
		read(`{"r":[2],"done":true}`).gives(t, "1\n2\n")
		read(`{"r":[2],"done":false}`).fails(t, "`paginate")
		read(`{"r":[2],"next":"a1"}`).fails(t, "`paginate")
		read(`{"r":[2],"cursor":"a1"}`).gives(t, "1\n2\n")
		read(`{"r":[1]}`).fails(t, "repeats page 1")
	}
	posted := contracts.HTTPRead{URL: serveBodies(t, `{"r":[1],"next":"/q2"}`, `{"r":[2]}`), Records: "r", Body: `{"a":1}`}
	fetch(posted, "").fails(t, "`paginate")
}

func TestAPaginateThatEndsEarlyFails(t *testing.T) {
	cursor := contracts.Paginate{Type: contracts.CursorPaging, Cursor: "c"}
	page := contracts.Paginate{Type: contracts.PagePaging, First: new(1)}
	for _, c := range []struct {
		paging contracts.Paginate
		bodies []string
	}{
		{cursor, []string{`{"r":[1],"c":"a"}`, `{"r":[2],"has_more":true}`}},
		{cursor, []string{`{"r":[1],"c":"a"}`, `{"r":[2],"c":null,"next_token":"b"}`}},
		{cursor, []string{`{"r":[1],"c":"a","total":9}`, `{"r":[2]}`}},
		{page, []string{`{"r":[1],"total":9}`, `{"r":[],"total":9}`}},
		{page, []string{`{"r":[1]}`, `{"r":[],"total_pages":5}`}},
		{page, []string{`{"r":[1]}`, `{"r":[],"more":true}`}},
		{contracts.Paginate{Type: contracts.PagePaging, First: new(1), HasMore: "done"}, []string{`{"r":[1],"done":false}`}},
		{contracts.Paginate{Type: contracts.CursorPaging, Cursor: "c", Total: "count"}, []string{`{"r":[1],"count":1,"has_more":true}`}},
	} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, c.bodies...), Records: "r", Paginate: &c.paging}, "").fails(t, "the API tells of more")
	}
	for _, c := range []struct {
		paging contracts.Paginate
		bodies []string
	}{
		{page, []string{`{"r":[1,2],"next_page":2}`, `{"r":[],"next_page":3}`}},
		{cursor, []string{`{"r":[1],"c":"a","total":2}`, `{"r":[2],"total":3,"sync_token":"z"}`}},
		{cursor, []string{`{"r":[1,2],"unknown":"a1"}`}},
		{contracts.Paginate{Type: contracts.OffsetPaging, First: new(7)}, []string{`{"r":[1,2],"total":9}`, `{"r":[],"total":9}`}},
		{contracts.Paginate{Type: contracts.PagePaging, First: new(1), HasMore: "r"}, []string{`{"r":[1,2],"total":9}`, `{"r":[],"total":9}`}},
	} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, c.bodies...), Records: "r", Paginate: &c.paging}, "").gives(t, "1\n2\n")
	}
}

func TestARowOrAFileMayBeAFirstPage(t *testing.T) {
	for _, c := range []struct{ body, records string }{
		{`{"ids":[1,2],"next_cursor":"x"}`, ""}, {`{"data":{"items":[{"a":1}],"total":9}}`, ""},
		{`{"items":[{"a":1}],"has_more":true}`, "$"}, {`{"byId":{"7":{"a":1}},"cursor":"x"}`, "byId"},
	} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, c.body), Records: c.records}, "").fails(t, "`paginate")
	}
	for _, body := range []string{`{"id":1,"total":250,"tags":["a"]}`, `{"id":1,"done":false,"token":"a","tags":["a"]}`} {
		fetch(contracts.HTTPRead{URL: serveBodies(t, body)}, "").gives(t, body+"\n")
	}
	fetch(contracts.HTTPRead{URL: serveBodies(t, `[{"cursor":"a","node":{"id":1}}]`)}, "").fails(t, "in its last record")
	fetch(contracts.HTTPRead{URL: serveBodies(t, `{"id":1}`+"\n"+`{"next":"a"}`)}, "").fails(t, "in its last record")
	fetch(contracts.HTTPRead{URL: serveBodies(t, "["+strings.Repeat("1,", 99)+"1]") + "?limit=500"}, "").fails(t, "a full page")
	fetch(contracts.HTTPRead{URL: serveBodies(t, "a\n1\n2\n") + "?$limit=2"}, "csv").fails(t, "a full page")
	file := canned{body: "a\n1\n", headers: []string{"X-Next-Cursor", "a"}}
	fetch(contracts.HTTPRead{URL: serveInTurn(t, file)}, "csv").fails(t, "`paginate: {type: none}`")
}

func TestABusyAPIDoesNotPassTheCheckOfPageZero(t *testing.T) {
	read := func(after ...canned) outcome {
		address := serveInTurn(t, append([]canned{{body: `[2]`}, {body: `[]`}}, after...)...)
		return fetch(contracts.HTTPRead{URL: address, Paginate: &contracts.Paginate{Type: contracts.PagePaging}}, "")
	}
	busy := canned{status: http.StatusServiceUnavailable}
	read(busy).fails(t, "503")
	read(busy, busy, busy, busy, canned{body: `[1]`}).fails(t, "set `first: 0`")
	read(canned{status: http.StatusInternalServerError}).gives(t, "2\n")
}
