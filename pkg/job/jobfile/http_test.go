package jobfile_test

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/secret"
)

func parseSteps(steps string, params map[string]string) (*jobfile.File, error) {
	source := "name: j\nparams: {p: text, n: 5, api: 'http://127.0.0.1/v1'}\nsteps:\n" + steps
	return jobfile.Parse("job.yaml", source, jobfile.Arguments{Params: params, RunDate: "2024-03-01"})
}

func httpStep(lines ...string) string {
	return "  - name: a\n    read:\n      http:\n        " + strings.Join(lines, "\n        ") + "\n"
}

func TestParametersStayTextInRequests(t *testing.T) {
	steps := httpStep("url: ${params.api}/x${params.p}/${run_date:yyyy/MM}?q=${params.p}", "query: {r: '${params.p}', s: [1, 02]}",
		"body:", "  bare: ${params.p}", "  in: ['<${params.p}>']", "  n: ${params.n}", "  rest: [1.10, 007, '1', true, ~, '${params.n}']")
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.OneOf(rapid.StringMatching(`[a/?#&=%" \\é]*`), rapid.Just("${secrets.key}")).Draw(t, "value")
		file, err := parseSteps(steps, map[string]string{"p": value})
		if err != nil {
			t.Fatal(err)
		}
		api := file.Job.Steps[0].Read.HTTP
		address, _ := url.Parse(api.URL)
		pathHolds := address.Path == "/v1/x"+value+"/2024/03" && strings.Count(address.EscapedPath(), "/") == 4
		if !pathHolds || address.Query().Encode() != (url.Values{"q": {value}}).Encode() {
			t.Fatalf("the URL is %s", api.URL)
		}
		var body struct {
			Bare    string
			In      []string
			N, Rest json.RawMessage
		}
		err = json.Unmarshal([]byte(api.Body), &body)
		if err != nil || body.Bare != value || body.In[0] != "<"+value+">" || string(body.N) != "5" || string(body.Rest) != `[1.10,"007","1",true,null,"5"]` {
			t.Fatalf("the body is %s", api.Body)
		}
		if api.Query["r"][0] != value || !slices.Equal(api.Query["s"], []string{"1", "02"}) || !secret.Plain(api.URL+string(api.Body)) {
			t.Fatalf("the query is %v", api.Query)
		}
	})
}

func TestTextBodiesEscapeByContentType(t *testing.T) {
	for _, c := range []struct{ kind, body, want string }{
		{"application/json", `{"a": "x${params.p}", "b": ${params.p}}`, `{"a": "x<\"&", "b": "<\"&"}`},
		{"application/x-www-form-urlencoded", `a=${params.p}`, `a=%3C%22%26`},
		{"text/xml", `<a>${params.p}</a>`, `<a>&lt;&#34;&amp;</a>`},
	} {
		file, err := parseSteps(httpStep("url: ${params.api}", "headers: {content-type: "+c.kind+"}", "body: '"+c.body+"'"), map[string]string{"p": `<"&`})
		if err != nil || file.Job.Steps[0].Read.HTTP.Body != contracts.HTTPBody(c.want) {
			t.Errorf("%s: got %v, %v", c.kind, file, err)
		}
	}
}

func TestReferencesAreFilledEverywhereButInSQL(t *testing.T) {
	file, err := parseSteps(`
  - {name: a, read: {connection: db, query: "SELECT :p"}}
  - {name: b, check: {from: a, not_null: ["${params.p}"], condition: "x = '${params.p}'"}}
  - {name: c, exec: {connection: "${params.p}", sql: "SELECT :n"}}
  - {name: d, read: {command: [run, "${secrets.k}"], env: {A: "${params.n}"}}}
`, nil)
	if err != nil {
		t.Fatal(err)
	}
	s := file.Job.Steps
	got := []string{s[0].Read.Query, s[1].Check.NotNull[0], s[1].Check.Condition, s[2].Exec.Connection, s[2].Exec.SQL, s[3].Read.Command[1], s[3].Read.Env["A"]}
	want := []string{"SELECT :p", "text", "x = '${params.p}'", "text", "SELECT :n", secret.Reference("k"), "5"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnEscapeCoversOnlyItsOwnBrace(t *testing.T) {
	file, err := parseSteps(httpStep("url: ${params.api}", "headers: {A: '$${$${ ${params.p} $${x}'}"), nil)
	if err != nil || file.Job.Steps[0].Read.HTTP.Headers["A"] != "${${ text ${x}" {
		t.Errorf("got %v, %v", file, err)
	}
}

func TestFaultsInSourcesHaveAPlaceAndNoCredential(t *testing.T) {
	const home = "url: http://127.0.0.1/?key=hunter2"
	for _, c := range []struct{ steps, param, want string }{
		{httpStep("url: ftp://me:hunter2@127.0.0.1"), "", "7:14: step \"a\": expected a URL"},
		{httpStep("url: http://${params.p}.localhost/"), "other/?", "7:14: ${params.p}: this value stands in the URL's host"},
		{httpStep("url: http://127.0.0.1/a/${params.p}"), "..", "would lead out of the URL's path"},
		{httpStep(home, "query: {q: '${params.p}'}"), secret.Reference("key"), "noncharacter"},
		{httpStep(home, "query: {q: '${params.p}${params.p}'}"), "\x90key\xef\xb7", "not UTF-8"},
		{httpStep(home, `query: {q: "\uFDD0key\uFDD0"}`), "", "noncharacter"},
		{httpStep(home, "query: {'${params.p}': 1}"), "", "not in keys"},
		{httpStep(home, "headers: {A: 'hunter2${params.p}'}"), "\r\nB: c", "8:22: step \"a\": the header A holds a line break"},
		{httpStep(home, "auth:", "  type: bearer", "  tokn: hunter2"), "", `10:11: unknown key "tokn" in ` + "`auth`" + `; did you mean "token"?`},
		{httpStep(home, "auth: {type: bearer, token: 'a${hunter2'}"), "", "write $${"},
		{httpStep(home, "auth: {type: bearer, token: hunter2"), "", "not valid YAML"},
		{httpStep(home, "auth: {type: baerer, token: hunter2}"), "", `did you mean "bearer"?`},
		{httpStep(home, "auth: {type: basic, token: hunter2}"), "", "`type: basic` takes no `token`"},
		{httpStep(home, "auth: {type: oauth2, client_secret: hunter2}"), "", "needs `token_url`"},
		{httpStep(home, "paginate: {type: cursor}"), "", "needs `cursor`\n"},
		{httpStep(home, "paginate: {type: page, size: 5}"), "", "go together"},
		{httpStep(home, "paginate: {type: page, in: body}"), "", "needs a `body`"},
		{httpStep(home, "method: DELETE"), "", "GET or POST"},
		{httpStep(home, "rate: 0/s"), "", "`rate` takes"},
		{httpStep(home, "timeout: 5"), "", "`timeout` takes"},
		{httpStep(home, `body: '{"password": hunter2}'`), "", "not valid JSON"},
		{httpStep(home, "body: &b {a: *b}"), "", "nests at most"},
		{httpStep(home, "records: ${secrets.k}"), "", "a secret cannot stand here"},
		{"  - {name: a, read: {file: '${secrets.k}.csv'}}", "", "a secret cannot stand here"},
		{"  - {name: a, read: {command: ['${secrets.k}']}}", "", "a secret cannot stand here"},
		{"  - {name: a, read: {command: fetch --key hunter2}}", "", "no shell splits it"},
		{"  - {name: a, read: {command: []}}", "", "starts with a program"},
		{"  - {name: a, read: {command: [x], env: {A=B: hunter2}}}", "", "a variable's name"},
	} {
		_, err := parseSteps(c.steps, map[string]string{"p": c.param})
		if !jobfile.IsInvalid(err) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", c.steps, err, c.want)
		}
	}
}
