package main

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

type server struct {
	*testing.T
	workdir        workdir
	address, token string
}

func startServer(t *testing.T) server {
	t.Parallel()
	d := newWorkdir(t)
	command, _, line := d.with("MILLRACE_LISTEN=127.0.0.1:0").start(t, "listening", "serve")
	t.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		if command.Wait() != nil {
			t.Errorf("the server ended with %s", command.ProcessState)
		}
	})
	token, err := os.ReadFile(filepath.Join(d.dir, ".millrace", "token"))
	if err != nil {
		t.Fatal(err)
	}
	_, address, _ := strings.Cut(line, "address=")
	return server{T: t, workdir: d, address: address, token: strings.TrimSpace(string(token))}
}

func (s server) call(method, path, token, body string) (int, string) {
	request, _ := http.NewRequestWithContext(s.Context(), method, s.address+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text)
}

func TestHealthNeedsNoToken(t *testing.T) {
	s := startServer(t)
	for _, path := range []string{"/healthz", "/readyz"} {
		if status, _ := s.call("GET", path, "", ""); status != http.StatusOK {
			t.Errorf("%s: %d", path, status)
		}
	}
}

func TestAJobOnAServerNamesOnlyItsUploads(t *testing.T) {
	s := startServer(t)
	for _, object := range []contracts.Object{
		{Local: true, Key: filepath.Join(s.workdir.dir, ".millrace", "token")}, {Key: "sandboxes/hr"}, {Key: "uploads/../../token"},
	} {
		body, _ := json.Marshal(contracts.Submission{Source: appending, Files: map[string][]contracts.NamedObject{"a": {{Name: "a.csv", Object: object}}}})
		if status, text := s.call("POST", contracts.APIPrefix+"/runs", s.token, string(body)); status != http.StatusUnprocessableEntity ||
			!strings.Contains(text, "upload them first") {
			t.Errorf("%+v: %d %s", object, status, text)
		}
	}
}

func TestCommandsUseAServer(t *testing.T) {
	s := startServer(t)
	remote := newWorkdir(t).with("MILLRACE_SERVER="+s.address, "MILLRACE_TOKEN="+s.token)
	for _, d := range []workdir{remote, s.workdir} { // the second finds the server by its data directory
		d.write("job.yaml", appending)
		d.write("few.csv", numbers(3))
		d.run("run", "job.yaml")
	}
	s.workdir.expectOnly(6)
	const odd = "50% é?#.csv"
	remote.write(odd, numbers(2))
	remote.run("sandbox", "create", "hr")
	remote.run("sandbox", "upload", "hr", odd)
	for _, c := range []struct {
		workdir workdir
		args    string
		status  int
		want    string
	}{
		{remote, "sandbox ls hr", 0, odd},
		{remote, "sandbox rm hr/..", exitUsage, "not allowed"},
		{remote, "connection test warehouse", 0, "DuckDB"},
		{remote, "connection test nowhere", exitUsage, "millrace connection add"},
		{remote, "runs ls", 0, "succeeded"},
		{remote.with("MILLRACE_TOKEN=wrong"), "runs ls", exitFailed, "MILLRACE_TOKEN"},
		{remote.with("MILLRACE_CONNECTION_WAREHOUSE=duckdb:///elsewhere"), "run job.yaml", exitUsage, "unset it here"},
	} {
		if output, status := c.workdir.try(strings.Fields(c.args)...); status != c.status || !strings.Contains(output, c.want) {
			t.Errorf("%s: status %d, %s", c.args, status, output)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(s.workdir.dir, ".millrace/store/uploads/*")); len(left) > 0 {
		t.Errorf("uploads outlived their runs: %v", left)
	}
}
