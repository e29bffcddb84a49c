package pipeline_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// serveOnSmallDisk mounts a tmpfs on the data directory, in namespaces that need no root. It returns a path on that disk.
func (u user) serveOnSmallDisk() (filler string) {
	const mountAndRun = `mount -t tmpfs -o size=32m data "$MILLRACE_DATA_DIR" && exec "$@"`
	data := u.TempDir()
	log := must(os.Create(filepath.Join(u.dir, "log")))
	command := exec.Command("unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mountAndRun, "sh", binary, "serve")
	command.Env = u.with("PATH="+os.Getenv("PATH"), "MILLRACE_DATA_DIR="+data).env
	command.Stderr = log
	u.Cleanup(func() {
		if u.Failed() {
			u.Log(string(must(os.ReadFile(log.Name()))))
		}
		_ = log.Close()
	})
	u.start(command)
	return filepath.Join("/proc", strconv.Itoa(command.Process.Pid), "root", data, "filler")
}

// awaitEnd returns a run once it has ended.
func (u user) awaitEnd(id string) (run contracts.Summary) {
	u.Helper()
	u.eventually(func() error {
		run = u.show(id)
		if run.Status == contracts.Running {
			return fmt.Errorf("the run does not end: %+v", run)
		}
		return nil
	})
	return run
}

func (u user) show(id string) contracts.Summary {
	u.Helper()
	time.Sleep(200 * time.Millisecond) // Callers poll, and each look starts a process.
	output, _, _ := u.try("runs", "show", id, "--json")
	return decoded[contracts.Summary](output)
}

// activate stores a job of these steps and starts it.
func (u user) activate(name, rest string) (id string) {
	u.Helper()
	u.write("job.yaml", "{name: "+name+", "+rest+"}")
	u.do("job", "apply", "job.yaml")
	return decoded[contracts.JobStarted](u.do("job", "activate", name, "--json")).Run
}

func TestServeRecoversFromAFullDisk(t *testing.T) {
	t.Parallel()
	listen := fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	u := newUser(t).with("MILLRACE_TOKEN=sesame")
	filler := u.withWarehouse(u.database.Native).with("MILLRACE_LISTEN="+listen, "MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_SLOTS=4").serveOnSmallDisk()
	u = u.with("MILLRACE_SERVER=http://" + listen)
	healthy := func() error {
		_, live := page("http://" + listen + "/healthz")
		_, ready := page("http://" + listen + "/readyz")
		return errors.Join(live, ready)
	}
	u.eventually(healthy)

	// The heartbeats of these runs' tasks are the writes that meet the full disk.
	var runs []string
	for i := range 4 {
		runs = append(runs, u.activate(fmt.Sprint("job", i), fmt.Sprintf(`steps: [
			{name: rows, read: {command: [sh, -c, "until test -e %s/go; do sleep 0.5; done; echo id; seq 100"], format: csv}},
			{name: load, write: {from: rows, connection: warehouse, table: t%d, mode: append}}]`, u.dir, i)))
	}
	for range 2 {
		u.eventually(func() error {
			// Files that Millrace deletes make room, so the disk is filled again each time.
			file := must(os.OpenFile(filler, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
			defer file.Close()
			if _, err := file.Write(make([]byte, 33<<20)); !errors.Is(err, syscall.ENOSPC) {
				t.Fatalf("the disk did not fill: %v", err)
			}
			if body, _ := page("http://" + listen + "/healthz"); !strings.Contains(body, "cannot be written") {
				return fmt.Errorf("/healthz says %s", body)
			}
			return nil
		})
		if body, err := page("http://" + listen + "/readyz"); err == nil {
			t.Errorf("/readyz says %s", body)
		}
		if err := os.Remove(filler); err != nil {
			t.Fatal(err)
		}
		u.eventually(healthy)
	}

	u.write("go", "")
	for i, id := range runs {
		if run := u.awaitEnd(id); run.Status != contracts.Succeeded {
			t.Errorf("the run ended as %+v", run.Failure)
		}
		u.expect(fmt.Sprint("SELECT count(), sum(id) FROM t", i), "100\t5050")
	}
	expectInOrder(t, u.do("job", "ls"), "job0", "job1", "job2", "job3")
	u.run(example("hiring", "job.yaml"))
	expectInOrder(t, u.do("runs", "logs", runs[0]), "run started", "run succeeded")
}

func TestReadinessWritesToTheStore(t *testing.T) {
	listen := fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	u := newUser(t)
	// The store can be read, but a file stands where the check needs a folder.
	u.write("health", "")
	u.with("MILLRACE_LISTEN="+listen, "MILLRACE_STORE_URL=file://"+u.dir).serve("api,coordinator,reader,transform,writer")
	u.eventually(func() error {
		if body, _ := page("http://" + listen + "/readyz"); !strings.Contains(body, "object store cannot be written") {
			return fmt.Errorf("/readyz says %s", body)
		}
		_, err := page("http://" + listen + "/healthz")
		return err
	})
}
