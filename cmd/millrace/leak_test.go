package main

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	plantedSecret   = "Zq7plantedSecret"
	plantedURL      = "Zq7plantedInAURL"
	plantedPassword = "Zq7plantedPassword"
)

// haystack gathers all that could show a secret, by where it came from.
type haystack struct {
	mutex sync.Mutex
	texts map[string]string
}

func (h *haystack) add(where, text string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.texts[where] += text
}

func (h *haystack) of(where string) string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.texts[where]
}

func (h *haystack) addFiles(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		h.add(path, string(data))
		return nil
	})
}

// spellings are the secret as it is, in hexadecimal, and at each offset in base64.
func spellings(secret string) []string {
	forms := []string{secret, hex.EncodeToString([]byte(secret))}
	for shift := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(secret[shift:shift+12])))
	}
	return forms
}

// leakyJobs each get the secret to where it could show: in an API's refusal, in a row that an error quotes,
// and in a connection that fails.
func leakyJobs(api string) map[string]string {
	read := `{name: a, read: {http: {url: '` + api + `/%s', query: {key: '${secrets.key}'}, auth: {type: bearer, token: '${secrets.key}'}}}}`
	return map[string]string{
		"refused": "name: refused\nsteps: [" + fmt.Sprintf(read, "refuse") + "]",
		"quoted": "name: quoted\nsteps: [" + fmt.Sprintf(read, "echo") + ", {name: b, sql: 'SELECT CAST(said AS INT) n FROM a'}," +
			" {name: w, write: {from: b, connection: warehouse, table: t, mode: append}}]",
		"login": "name: login\nsteps: [{name: a, read: {connection: db, table: t}}]",
	}
}

func TestAPlantedSecretShowsNowhere(t *testing.T) {
	t.Parallel()
	hay := &haystack{texts: map[string]string{}}
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch user, password, _ := r.BasicAuth(); r.URL.Path {
		case "/v1/traces":
			if unzipped, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
				body, _ = io.ReadAll(unzipped)
			}
			hay.add("traces", string(body))
		case "/echo":
			fmt.Fprintf(w, `[{"said": %q}]`, r.Header.Get("Authorization"))
		case "/refuse":
			http.Error(w, r.RequestURI+r.Header.Get("Authorization"), http.StatusBadRequest)
		default:
			hay.add("received", user+password)
			http.Error(w, "Code: 516. DB::Exception: Authentication failed", http.StatusForbidden)
		}
	}))
	defer outside.Close()
	s := startLoggedServer(t, newWorkdir(t).with("OTEL_EXPORTER_OTLP_ENDPOINT="+outside.URL))
	token := s.addUser(contracts.Admin, plantedPassword)
	session := s.send("POST", "/login", asJSON(contracts.Login{Name: "admin", Password: plantedPassword})).cookie()
	s.expect(http.StatusUnauthorized, "POST", "/login", asJSON(contracts.Login{Name: plantedPassword, Password: plantedPassword}))

	d := s.client(token)
	location := strings.Replace(outside.URL, "http://", "clickhouse+http://u:"+plantedURL+"@", 1)
	d.write("few.csv", numbers(3))
	for _, args := range []string{"secret set key " + plantedSecret, "connection add db " + location, "sandbox create hr", "sandbox upload hr few.csv"} {
		hay.add(args[:10], d.run(strings.Fields(args)...))
	}
	jobs := leakyJobs(outside.URL)
	for name, source := range jobs {
		d.write("job.yaml", source)
		want := map[bool]string{true: "password", false: "[secret]"}[name == "login"]
		hay.add("run "+name, s.check(d, exitFailed, want, "run", "job.yaml"))
		s.expect(http.StatusOK, "PUT", "/jobs/"+name, asJSON(map[string]string{"source": source}), bearer(token))
	}
	walker := walker{loggedServer: s, hay: hay, header: bearer(token), sources: jobs, location: location}
	walker.walk(func(method string) bool { return method != "GET" && method != "DELETE" })
	s.await("the runs have ended", func() bool { return !strings.Contains(d.run("runs", "ls"), string(contracts.Running)) })
	walker.walk(func(method string) bool { return method == "GET" })
	hay.add("metrics", s.send("GET", "/metrics", "", bearer(token)).body)
	walker.header = bearer(rootToken)
	stored := filepath.Join(s.home.dir, ".millrace")
	hay.addFiles(filepath.Join(stored, "nats"))
	hay.addFiles(filepath.Join(stored, "store", "keyring"))
	walker.walk(func(method string) bool { return method == "DELETE" })
	s.stop()
	hay.addFiles(s.home.dir) // with the server's two outputs

	if !strings.Contains(hay.of("traces"), "[secret]") || !strings.Contains(hay.of("received"), plantedURL) ||
		hay.of(filepath.Join(stored, "store/keyring/secrets/key")) == "" {
		t.Error("the secrets did not take the ways that are searched")
	}
	delete(hay.texts, "received")
	for where, text := range hay.texts {
		for _, secret := range []string{plantedSecret, plantedURL, plantedPassword, rootToken, token[len(token)-26:], session[len(session)-26:]} {
			if slices.ContainsFunc(spellings(secret), func(form string) bool { return strings.Contains(text, form) }) {
				t.Errorf("%s shows in %s", secret, where)
			}
		}
	}
	t.Logf("searched %d replies and files", len(hay.texts))
}

func TestASecretThatRowsRepeatIsMaskedHoweverShort(t *testing.T) {
	t.Parallel()
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "n\n"+strings.Repeat("1\n", 5)+r.Header.Get("Key")+"\n")
	}))
	defer echo.Close()
	for _, value := range []string{"hunter2", plantedSecret} {
		d := newWorkdir(t).with("MILLRACE_SECRET_KEY=" + value)
		read := "{http: {url: '" + echo.URL + "', headers: {Key: '${secrets.key}'}}, format: csv, header: true"
		d.write("job.yaml", "{name: echo, steps: [{name: a, read: "+read+", schema: n int, max_rejects: 1}}, {name: b, read: "+read+"}},"+
			" {name: c, sql: 'SELECT CAST(n AS INT) n FROM b'}, {name: w, write: {from: c, connection: lake, path: t, mode: append}}]}")
		d.try("run", "job.yaml")
		id := d.awaitRuns(t, 1, "--status", "failed")[0].ID
		for _, args := range [][]string{{"runs", "show", id}, {"runs", "logs", id}, {"runs", "rejects", id}, {"run", "job.yaml", "--preview"}} {
			if output, _ := d.try(args...); strings.Contains(output, value) || !strings.Contains(output, "[secret]") {
				t.Errorf("%s: %s", args, output)
			}
		}
	}
}

func TestNoPieceOfASecretShowsWhereAValueIsCut(t *testing.T) {
	t.Parallel()
	hay := &haystack{texts: map[string]string{}}
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/rows" {
			body, _ := io.ReadAll(r.Body)
			hay.add(r.URL.Path, string(body))
			return
		}
		// Values are cut at 200 characters, so each piece of up to 11 is left once. The first value is there twice.
		fmt.Fprintln(w, "v")
		for _, shown := range []int{9, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11} {
			fmt.Fprintln(w, strings.Repeat("~", 200-shown)+r.Header.Get("Key"))
		}
	}))
	defer outside.Close()
	d := newWorkdir(t).with("MILLRACE_SECRET_KEY="+plantedSecret, "OTEL_EXPORTER_OTLP_ENDPOINT="+outside.URL,
		"OTEL_EXPORTER_OTLP_COMPRESSION=none", "MILLRACE_WEBHOOK_URL="+outside.URL+"/hook")
	read := "{http: {url: '" + outside.URL + "/rows', headers: {Key: '${secrets.key}'}}, format: csv, header: true"
	d.write("job.yaml", "{name: cut, steps: [{name: a, read: "+read+", schema: v int, max_rejects: 12}}, {name: b, read: "+read+"}},"+
		" {name: w, write: {from: b, connection: warehouse, table: t, mode: upsert, key: v}}]}")
	terminal, _ := d.try("run", "job.yaml")
	id := d.awaitRuns(t, 1, "--status", "failed")[0].ID
	for where, text := range map[string]string{
		"the terminal": terminal, "the logs": d.run("runs", "logs", id), "the rejected rows": d.run("runs", "rejects", id),
		"the trace": hay.of("/v1/traces"), "the webhook": hay.of("/hook"),
	} {
		if !strings.Contains(text, "~~~[secret]") || strings.Contains(text, "~~~Z") {
			t.Errorf("%s has: %.2000q", where, text)
		}
	}
}

// walker calls every documented route on the things that exist, so that a new route is searched unasked.
type walker struct {
	loggedServer
	hay              *haystack
	header, location string
	sources          map[string]string
}

func (w walker) walk(wanted func(method string) bool) {
	for _, route := range slices.Backward(w.routes()) { // a thing's parts before the thing, for DELETE
		if !wanted(route.method) {
			continue
		}
		for _, path := range w.fill(route.path) {
			for _, body := range w.bodies(route) {
				got := w.send(route.method, path, body, w.header)
				w.hay.add(route.method+" "+path, fmt.Sprint(got.header, got.body))
			}
		}
	}
}

// fill gives a path's first parameter each value that the listing before it has, and so on.
func (w walker) fill(path string) (paths []string) {
	at := pathParameter.FindStringIndex(path)
	if at == nil {
		return []string{path}
	}
	var page struct{ Items []map[string]json.RawMessage }
	if listed := []byte(w.send("GET", path[:at[0]-1], "", w.header).body); json.Unmarshal(listed, &page.Items) != nil {
		_ = json.Unmarshal(listed, &page)
	}
	values := []string{"1"}
	for _, item := range page.Items {
		for _, key := range []string{path[at[0]+1 : at[1]-1], "id", "name"} {
			if item[key] != nil {
				values = append(values, strings.Trim(string(item[key]), `"`))
				break
			}
		}
	}
	for _, value := range values {
		paths = append(paths, w.fill(path[:at[0]]+value+path[at[1]:])...)
	}
	return paths
}

// bodies are a bare one, those that use the secrets, and malformed ones that a reply could quote.
func (w walker) bodies(route apiRoute) []string {
	bodies := []string{"{}"}
	if len(route.fields) > 0 {
		bodies = append(bodies, `{"password": "`+plantedPassword, `{"stray": "`+plantedPassword+`"}`)
	}
	for _, field := range route.fields {
		bodies = append(bodies, fmt.Sprintf(`{%q: [[%q]]}`, field, plantedPassword))
	}
	if slices.Contains(route.fields, "url") {
		bodies = append(bodies, asJSON(contracts.ConnectionURL{URL: w.location}), asJSON(contracts.ConnectionURL{URL: "x" + w.location + "#"}))
	}
	if slices.Contains(route.fields, "query") {
		bodies = append(bodies, `{"query": "SELECT 1"}`)
	}
	for _, source := range w.sources {
		if slices.Contains(route.fields, "file_name") {
			bodies = append(bodies, asJSON(map[string]string{"file_name": "job.yaml", "source": source}))
		}
	}
	return bodies
}
