package main

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	nats "github.com/nats-io/nats-server/v2/server"

	"github.com/millrace-etl/millrace/contracts"
)

func keyVariable(letter string) string {
	return "MILLRACE_ENCRYPTION_KEY=" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))
}

func TestSeparateWorkersAnswerForConnections(t *testing.T) {
	t.Parallel()
	queue, err := nats.NewServer(&nats.Options{Host: "127.0.0.1", Port: nats.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true})
	if err != nil {
		t.Fatal(err)
	}
	queue.Start()
	if !queue.ReadyForConnections(time.Minute) {
		t.Fatal("NATS did not start")
	}
	t.Cleanup(func() {
		queue.Shutdown()
		queue.WaitForShutdown()
	})
	shared := []string{"MILLRACE_NATS_URL=" + queue.ClientURL(), "MILLRACE_STORE_URL=file://" + t.TempDir(), keyVariable("a")}
	s := startLoggedServer(t, newWorkdir(t).with(shared...).with("MILLRACE_CONNECTION_OF_API=file:///"), "--roles", "api,coordinator")
	d := s.client(rootToken)
	files := t.TempDir()
	first := "duckdb://" + filepath.Join(files, "first")
	second := "duckdb://" + filepath.Join(files, "second")
	d.run("connection", "add", "db", first)
	s.check(d, exitFailed, "no reader or writer is running", "connection", "test", "db")

	own := []string{"MILLRACE_CONNECTION_OF_WORKER=file://" + files, "MILLRACE_SECRET_OF_WORKER=value"}
	workers := startLoggedServer(t, newWorkdir(t).with(shared...).with(own...), "--roles", "reader,transform,writer")
	s.await("the workers answer", func() bool { return strings.Contains(d.run("connection", "ls"), "of_worker") })
	s.check(d, 0, "a folder", "connection", "test", "of-worker")
	s.check(d, 0, "a folder", "connection", "test", "unsaved", "file://"+files)
	s.check(d, exitFailed, "create the folder", "connection", "test", "unsaved", "file://"+files+"/none")
	s.check(d, exitUsage, "unknown connection", "connection", "test", "of_api")
	s.check(d, exitFailed, "would be ignored", "connection", "add", "of-worker", first)
	s.check(d, exitFailed, "would be ignored", "secret", "set", "of-worker", "other")

	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, `[{"n": %d}]`, len(r.Header.Get("Key"))) }))
	defer api.Close()
	d.write("job.yaml", "name: j\nsteps: [{name: a, read: {http: {url: '"+api.URL+"', headers: {Key: '${secrets.key}'}}}},"+
		" {name: w, write: {from: a, connection: db, table: t, mode: append}}]")
	for i, location := range []string{first, second} { // with no restart between
		d.run("connection", "add", "db", location)
		d.run("secret", "set", "key", strings.Repeat("k", 10+i))
		s.check(d, 0, location, "run", "job.yaml")
		got := d.run("sql", "--connection", "db", "--format", "csv", "SELECT n, NULL AS nothing, '' AS empty FROM t")
		if got != fmt.Sprintf("n,nothing,empty\n%d,,\"\"\n", 10+i) {
			t.Errorf("%s holds %q", location, got)
		}
	}

	// A second api sees the same users and sessions.
	s.addUser(contracts.Viewer, testPassword)
	session := s.send("POST", "/login", asJSON(contracts.Login{Name: "viewer", Password: testPassword})).cookie()
	startLoggedServer(t, newWorkdir(t).with(shared...), "--roles", "api").expect(http.StatusOK, "GET", "/me", "", session)

	workers.stop()
	startLoggedServer(t, workers.home.with(keyVariable("b")), "--roles", "writer")
	s.await("a worker with another key says so", func() bool {
		output, _ := d.try("connection", "test", "db")
		return strings.Contains(output, "on a writer") && strings.Contains(output, "MILLRACE_ENCRYPTION_KEY")
	})
}
