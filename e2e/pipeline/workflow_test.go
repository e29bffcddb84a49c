package pipeline_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// start runs a command until the test ends, unless it is killed sooner.
func (u user) start(command *exec.Cmd) (kill func()) {
	if err := command.Start(); err != nil {
		u.Fatal(err)
	}
	kill = func() { _, _ = command.Process.Kill(), command.Wait() }
	u.Cleanup(kill)
	return kill
}

func (u user) serveAll(address string) (kill func()) {
	kill = u.start(u.command("serve"))
	u.eventually(func() error { _, err := page(address + "/readyz"); return err })
	return kill
}

func TestTheWholeWorkflowOutlivesAKill(t *testing.T) {
	u, jaeger := newUser(t), must(servers.StartJaeger())
	t.Cleanup(jaeger.Stop)
	listen := fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	server := u.with("MILLRACE_LISTEN="+listen, "MILLRACE_TOKEN=sesame", "OTEL_EXPORTER_OTLP_ENDPOINT="+jaeger.OTLP, "MILLRACE_JAEGER_URL="+jaeger.Query)
	address := "http://" + listen
	client := u.with("MILLRACE_SERVER="+address, "MILLRACE_TOKEN=sesame")
	client.dir = t.TempDir()
	kill := server.serveAll(address)

	client.do("sandbox", "create", "hr")
	client.do("sandbox", "upload", "hr", example("hiring", "hiring.csv"))
	client.do("connection", "add", "analytics", u.database.Native.String())
	expectInOrder(t, client.do("connection", "test", "analytics"), "ClickHouse")
	client.write("job.yaml", strings.NewReplacer("file: hiring.csv", "sandbox: hr/hiring.csv", "connection: warehouse", "connection: analytics").
		Replace(string(must(os.ReadFile(example("hiring", "job.yaml"))))))
	client.do("job", "apply", "job.yaml")
	expectInOrder(t, client.do("run", "--preview", "job.yaml"), "inputDF", "cleaned", "offered_ctc", "load")
	u.expect("SHOW TABLES", "")

	id := decoded[contracts.JobStarted](client.do("job", "activate", "hiring", "--json")).Run
	followed := client.do("runs", "logs", id, "--follow")
	expectInOrder(t, followed, "run started", "inputDF: scan finished rows=200", "planned", "load: published connection=analytics table=hiring added=200",
		"run succeeded")
	u.expectHiring(hiringCSV())
	expectInOrder(t, must(page(address+"/metrics")),
		`millrace_queue_depth{role="transform"} 0`, `millrace_rows_total{kind="written"} 200`, `millrace_runs_total{status="succeeded"} 1`)
	summary := decoded[contracts.Summary](client.do("runs", "show", id, "--json"))
	if summary.TraceURL != jaeger.Query+"/trace/"+summary.TraceID {
		t.Errorf("the trace's link is %q", summary.TraceURL)
	}
	u.eventually(func() error { return connected(fetchSpans(jaeger.Query, summary.TraceID)) })

	worker := decoded[[]contracts.Worker](client.do("workers", "--json"))[0].ID
	kept := [][]string{
		{"sandbox", "ls", "hr"}, {"connection", "ls"}, {"job", "show", "hiring", "--json"}, {"runs", "ls", "--json"},
		{"runs", "show", id, "--json"}, {"runs", "logs", id}, {"runs", "usage", id, "--json"},
	}
	var before []string
	for _, args := range kept {
		before = append(before, client.do(args...))
	}
	kill()
	server.serveAll(address)
	for i, args := range kept {
		if after := client.do(args...); after != before[i] {
			t.Errorf("%q printed\n%s\nbefore the kill, and now\n%s", args, before[i], after)
		}
	}
	expectInOrder(t, client.do("workers", "logs", worker), "ready", "run succeeded")
	again := decoded[contracts.JobStarted](client.do("job", "trigger", "hiring", "--json")).Run
	expectInOrder(t, client.do("runs", "logs", again, "--follow"), "added=200 removed=200", "run succeeded")
	u.expectHiring(hiringCSV())
}

func TestAFollowedLogGoesOnAfterTheServerIsKilledMidRun(t *testing.T) {
	u := newUser(t)
	release := make(chan struct{})
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			_, _ = io.WriteString(w, `[{"n": 1}]`)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(source.Close)
	address := fmt.Sprint("http://127.0.0.1:", must(servers.FreePorts(1))[0])
	server := u.with("MILLRACE_LISTEN="+strings.TrimPrefix(address, "http://"), "MILLRACE_TOKEN=sesame")
	client := u.with("MILLRACE_SERVER="+address, "MILLRACE_TOKEN=sesame")
	kill := server.serveAll(address)
	u.write("job.yaml", "name: slow\nsteps:\n  - {name: a, read: {http: {url: '"+source.URL+"'}}}\n")
	client.do("job", "apply", "job.yaml")
	id := decoded[contracts.JobStarted](client.do("job", "trigger", "slow", "--json")).Run

	follower := client.command("runs", "logs", id, "--follow")
	lines := bufio.NewReader(must(follower.StdoutPipe()))
	u.start(follower)
	first := must(lines.ReadString('\n'))
	kill()
	stored, note, _ := u.try("runs", "logs", id, "--follow") // from the data directory, and it does not wait
	expectInOrder(t, stored+note, first, "was interrupted")
	close(release)
	server.serveAll(address)
	followed := first + string(must(io.ReadAll(lines)))
	expectInOrder(t, followed, "run started", "a: scan finished rows=1", "run succeeded")
	if whole := client.do("runs", "logs", id); len(whole) != len(followed) {
		t.Errorf("followed\n%s\nof\n%s", followed, whole)
	}
}
