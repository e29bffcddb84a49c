package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/millrace-etl/millrace/contracts"
)

// twoAppends fails between its appends for a date on which the check does not hold.
const twoAppends = `name: daily
params: {bad: '1999-01-01'}
steps:
  - {name: a, sql: 'SELECT :run_date AS d'}
  - {name: first, write: {from: a, connection: warehouse, table: t, mode: append}}
  - {name: fine, check: {from: a, condition: 'd <> to_date(:bad)'}}
  - {name: second, write: {from: a, connection: warehouse, table: u, mode: append}}
`

const countBoth = "SELECT (SELECT count(*) || '/' || count(DISTINCT d) FROM t), (SELECT count(*) || '/' || count(DISTINCT d) FROM u)"

func TestABackfillThatIsKilledOrFailsAppendsEachDateOnce(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", twoAppends)
	backfill := []string{"backfill", "job.yaml", "--from", "2024-02-26", "--to", "2024-03-02", "--parallelism", "3"}
	command, _, _ := d.start(t, "succeeded", backfill...)
	_ = command.Process.Kill()
	_ = command.Wait()
	if output, status := d.try(append(backfill, "--param", "bad=2024-03-02")...); status != exitFailed || !strings.Contains(output, "1 failed") {
		t.Fatalf("exit status %d: %s", status, output)
	}
	d.run(backfill...)
	if output := d.run(backfill...); !strings.Contains(output, "6 skipped") {
		t.Error(output)
	}
	if got := d.ask(countBoth); got != "6/6,6/6" {
		t.Errorf("got %s", got)
	}
}

func TestAPlainRunHasItsRetriesTimeoutAndWebhook(t *testing.T) {
	t.Parallel()
	events := make(chan contracts.FailureEvent, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event contracts.FailureEvent
		_ = json.NewDecoder(r.Body).Decode(&event) // an empty one fails the test
		events <- event
	}))
	defer receiver.Close()
	d := newWorkdir(t).with("MILLRACE_WEBHOOK_URL=" + receiver.URL)
	d.write("job.yaml", `{name: slow, timeout: 1s, retries: 1, retry_delay: 1ms, steps: [{name: a, read: {command: [sleep, "600"]}}]}`)
	if output, status := d.try("run", "job.yaml"); status != exitFailed || !strings.Contains(output, "timeout of 1s") || len(events) != 2 {
		t.Fatalf("exit status %d after %d events: %s", status, len(events), output)
	}
	if first, second := <-events, <-events; !first.Failure.TimedOut || second.RetryOf != first.Run {
		t.Errorf("got %+v and %+v", first, second)
	}
}

func TestAStoredJobsRunIsRetriedOnceItsConnectionIsThere(t *testing.T) {
	t.Parallel()
	d := newWorkdir(t)
	d.write("job.yaml", "{name: early, steps: [{name: a, sql: SELECT 1 n}, {name: w, write: {from: a, connection: out, path: t, mode: append}}]}")
	d.run("job", "apply", "job.yaml")
	if output, status := d.try("job", "trigger", "early"); status == 0 || !strings.Contains(output, `unknown connection "out"`) {
		t.Fatal(output)
	}
	d.run("connection", "add", "out", "file://"+t.TempDir())
	if retry := d.summary(d.run("runs", "retry", d.awaitRuns(t, 1)[0].ID, "--json")); retry.Version != 1 || retry.Steps[1].Rows != 1 {
		t.Errorf("got %+v", retry)
	}
}

func (d workdir) awaitRuns(t *testing.T, count int, filters ...string) (runs []contracts.RunLine) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); len(runs) < count; time.Sleep(300 * time.Millisecond) {
		if err := json.Unmarshal([]byte(d.run(append([]string{"runs", "ls", "--json"}, filters...)...)), &runs); err != nil || time.Now().After(deadline) {
			t.Fatalf("got %v, %v", runs, err)
		}
	}
	return runs
}

func TestAServerSchedulesAndBackfills(t *testing.T) {
	s := startServer(t)
	d := newWorkdir(t).with("MILLRACE_SERVER="+s.address, "MILLRACE_TOKEN="+s.token)
	d.write("2024-01-01.csv", "n\n1\n")
	d.write("2024-01-02.csv", "n\n2\n")
	d.write("files.yaml", "{name: files, steps: [{name: a, read: {file: '${run_date}.csv'}}, {name: w, write: {from: a, connection: warehouse, table: t, "+
		"mode: append}}]}")
	if output := d.run("backfill", "files.yaml", "--from", "2024-01-01", "--to", "2024-01-02"); !strings.Contains(output, "2 succeeded") {
		t.Error(output)
	}
	d.run("job", "apply", "files.yaml")
	if output := d.run("backfill", "files", "--from", "2024-01-01", "--to", "2024-01-02"); !strings.Contains(output, "2 skipped") {
		t.Error(output)
	}

	job := "{name: %s, %s, steps: [{name: a, sql: SELECT 1}]}"
	d.write("ticks.yaml", fmt.Sprintf(job, "ticks", "schedule: {cron: '@every 1s'}"))
	d.write("later.yaml", fmt.Sprintf(job, "later", "after: ticks"))
	d.run("job", "apply", "ticks.yaml")
	d.run("job", "apply", "later.yaml")
	queued := d.run("job", "activate", "later")
	id := strings.Fields(queued)[2]
	if output := d.run("runs", "show", id); !strings.Contains(queued, "ticks has not succeeded") || !strings.Contains(output, "ticks has not succeeded") {
		t.Error(queued, output)
	}
	unwanted := strings.Fields(d.run("job", "trigger", "later", "--run-date", "2001-01-01"))[2]
	if output := d.run("runs", "cancel", unwanted) + d.run("job", "show", "later"); !strings.Contains(output, "cancelled before it began") ||
		strings.Contains(output, "succeeded for 2001") {
		t.Error(output)
	}
	if output, _ := d.try("runs", "retry", unwanted); !strings.Contains(output, "never began") {
		t.Error(output)
	}
	if output, _ := d.try("runs", "retry", id); !strings.Contains(output, "is queued") {
		t.Error(output)
	}
	follower, log, _ := d.start(t, "is queued", "runs", "logs", id, "--follow")
	d.run("job", "activate", "ticks")
	if err := follower.Wait(); err != nil || !strings.Contains(log.String(), "run succeeded") {
		t.Error(err, log)
	}
	d.awaitRuns(t, 2, "--job", "ticks", "--trigger", "schedule", "--status", "succeeded")
	d.awaitRuns(t, 1, "--job", "later", "--status", "succeeded")
	if status, text := s.call("GET", contracts.APIPrefix+"/overview", s.token, ""); status != http.StatusOK ||
		!strings.Contains(text, `"jobs":3,"active_jobs":2`) {
		t.Errorf("%d %s", status, text)
	}
}

func TestCoordinatorsThatAreKilledFireEachTickOnce(t *testing.T) {
	t.Parallel()
	queue, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, NoSigs: true, JetStream: true, StoreDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	queue.Start()
	t.Cleanup(queue.Shutdown)
	queue.ReadyForConnections(time.Minute)
	d := newWorkdir(t).with("MILLRACE_NATS_URL="+queue.ClientURL(), "MILLRACE_STORE_URL=file://"+t.TempDir())
	serve := func(roles string) *exec.Cmd {
		command, _, _ := d.start(t, "ready", "serve", "--roles", roles)
		return command
	}
	serve("transform")
	coordinators := []*exec.Cmd{serve("coordinator"), serve("coordinator")}
	d.write("job.yaml", "{name: ticks, schedule: {cron: '@every 1s'}, steps: [{name: a, sql: SELECT 1}]}")
	d.run("job", "apply", "job.yaml")
	d.run("job", "activate", "ticks")
	d.awaitRuns(t, 2)
	for _, coordinator := range coordinators {
		_ = coordinator.Process.Kill()
		_ = coordinator.Wait()
	}
	before := len(d.awaitRuns(t, 2, "--limit", "1000"))
	serve("coordinator")
	serve("coordinator")
	var ticks []time.Time
	for _, run := range d.awaitRuns(t, before+3, "--limit", "1000", "--status", "succeeded") {
		ticks = append(ticks, d.summary(d.run("runs", "show", run.ID, "--json")).Trigger.Tick)
	}
	slices.Reverse(ticks)
	for i, tick := range ticks {
		if !tick.Equal(ticks[0].Add(time.Duration(i) * time.Second)) {
			t.Fatalf("the runs are for %v", ticks)
		}
	}
}
