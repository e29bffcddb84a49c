package main

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

const rootToken = "the-operators-own-token"

// loggedServer is a `millrace serve` whose outputs are kept in files.
type loggedServer struct {
	*testing.T
	home    workdir // the server's own
	address string
	stop    func()
}

func startLoggedServer(t *testing.T, home workdir, args ...string) loggedServer {
	t.Helper()
	command := home.with("MILLRACE_LISTEN=127.0.0.1:0", "MILLRACE_TOKEN="+rootToken).command(append([]string{"serve"}, args...)...)
	s := loggedServer{T: t, home: home}
	for name, output := range map[string]*io.Writer{"stdout": &command.Stdout, "stderr": &command.Stderr} {
		file, err := os.Create(filepath.Join(home.dir, name))
		*output = file
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	s.stop = func() { _, _ = command.Process.Signal(syscall.SIGTERM), command.Wait() }
	t.Cleanup(s.stop)
	s.await("the server is ready", func() bool { return strings.Contains(s.file("stderr"), "ready") })
	s.address = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(regexp.MustCompile(`listening.*`).FindString(s.file("stderr")))
	return s
}

func (s loggedServer) await(what string, done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s\n%s", what, s.file("stderr"))
		}
	}
}

func (s loggedServer) file(name string) string {
	data, _ := os.ReadFile(filepath.Join(s.home.dir, name))
	return string(data)
}

// client is the workdir of someone elsewhere who holds the token.
func (s loggedServer) client(token string) workdir {
	return newWorkdir(s.T).with("MILLRACE_SERVER="+s.address, "MILLRACE_TOKEN="+token)
}

// response is a reply of the API.
type response struct {
	status int
	header http.Header
	body   string
}

// send calls the API with headers in the form "Name: value".
func (s loggedServer) send(method, path, body string, headers ...string) response {
	s.Helper()
	if !strings.HasPrefix(path, contracts.APIPrefix) && path != "/metrics" {
		path = contracts.APIPrefix + path
	}
	request, err := http.NewRequestWithContext(s.Context(), method, s.address+path, strings.NewReader(body))
	if err != nil {
		s.Fatal(err)
	}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	request.Host = request.Header.Get("Host")
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Errorf("%s %s: %v", method, path, err)
		return response{}
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return response{reply.StatusCode, reply.Header, string(text)}
}

func (s loggedServer) expect(status int, method, path, body string, headers ...string) response {
	s.Helper()
	got := s.send(method, path, body, headers...)
	if got.status != status {
		s.Errorf("%s %s with %q: got %d %s, want %d", method, path, headers, got.status, got.body, status)
	}
	return got
}

func bearer(token string) string { return "Authorization: Bearer " + token }

func (v response) cookie() string {
	pair, _, _ := strings.Cut(v.header.Get("Set-Cookie"), ";")
	return "Cookie: " + pair
}

func asJSON[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// addUser adds a user who is named after their role, and returns a token of theirs.
func (s loggedServer) addUser(role contracts.UserRole, password string) string {
	s.Helper()
	s.expect(http.StatusOK, "POST", "/users", asJSON(contracts.NewUser{Name: string(role), Role: role, Password: password}), bearer(rootToken))
	var issued contracts.IssuedToken
	made := s.send("POST", "/tokens", asJSON(contracts.NewToken{Name: "test", User: string(role)}), bearer(rootToken))
	if json.Unmarshal([]byte(made.body), &issued) != nil || issued.Role != role {
		s.Fatal(made.body)
	}
	return issued.Value
}

// apiRoute is a route of the OpenAPI document.
type apiRoute struct {
	method, path string
	role         contracts.UserRole
	fields       []string // of its JSON body
}

func (d apiRoute) String() string {
	return d.method + " " + strings.TrimPrefix(d.path, contracts.APIPrefix)
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// routes come from the document that the server itself gives, ordered by path.
func (s loggedServer) routes() (all []apiRoute) {
	var document struct {
		Paths map[string]map[string]struct {
			Role        contracts.UserRole `json:"x-role"`
			RequestBody struct {
				Content map[string]struct{ Schema map[string]json.RawMessage }
			}
		}
		Components struct {
			Schemas map[string]struct{ Properties map[string]json.RawMessage }
		}
	}
	if err := json.Unmarshal([]byte(s.send("GET", "/openapi.json", "", bearer(rootToken)).body), &document); err != nil || len(document.Paths) == 0 {
		s.Fatalf("no routes: %v", err)
	}
	for _, path := range slices.Sorted(maps.Keys(document.Paths)) {
		for method, op := range document.Paths[path] {
			body := filepath.Base(strings.Trim(string(op.RequestBody.Content["application/json"].Schema["$ref"]), `"`))
			all = append(all, apiRoute{strings.ToUpper(method), path, op.Role, slices.Sorted(maps.Keys(document.Components.Schemas[body].Properties))})
		}
	}
	return all
}

// check runs a command that must end with that status and say that, and returns what it said.
func (s loggedServer) check(d workdir, status int, want string, args ...string) string {
	s.Helper()
	output, got := d.try(args...)
	if got != status || !strings.Contains(output, want) {
		s.Errorf("millrace %s: status %d, want %d and %q\n%s", strings.Join(args, " "), got, status, want, output)
	}
	return output
}
