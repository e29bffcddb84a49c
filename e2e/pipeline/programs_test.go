package pipeline_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// newProgrammer has a Python with PySpark's client, and the programs of testdata.
func newProgrammer(t *testing.T) user {
	t.Parallel()
	u := newUser(t).with("PYSPARK_PYTHON=" + must(servers.PySpark()))
	if err := os.CopyFS(u.dir, os.DirFS("testdata/programs")); err != nil {
		t.Fatal(err)
	}
	return u
}

func (u user) mkdir(name string) {
	if err := os.MkdirAll(filepath.Join(u.dir, name), 0o700); err != nil {
		u.Fatal(err)
	}
}

var summaryHead = regexp.MustCompile(`Run (\S+) of`)

// fail wants the status 1 with some text on standard error, and returns the run if there was one.
func (u user) fail(text string, args ...string) (id string) {
	u.Helper()
	_, problems, status := u.try(args...)
	if status != 1 || !strings.Contains(problems, text) {
		u.Fatalf("millrace %s: status %d, and no %q in\n%s", strings.Join(args, " "), status, text, problems)
	}
	if head := summaryHead.FindStringSubmatch(problems); head != nil {
		return head[1]
	}
	return ""
}

func TestAProgramHasTheCommandsStreams(t *testing.T) {
	u := newProgrammer(t)
	u.mkdir("app")
	u.write("app/beside.py", "word = b'\\xff\\r'")
	u.write("app/echo.py", `import os, sys, beside
print(sys.argv[1:], os.listdir("app") != [], flush=True)
sys.stdout.buffer.write(sys.stdin.buffer.read() + beside.word)
print("remark", file=sys.stderr)
sys.exit(3)`)
	command := u.command("run", "app/echo.py", "--", "--json", "${x} y", "")
	command.Stdin = strings.NewReader("in\x00put")
	var problems strings.Builder
	command.Stderr = &problems
	output, _ := command.Output()
	const want = "['--json', '${x} y', ''] True\nin\x00put\xff\r"
	if string(output) != want || command.ProcessState.ExitCode() != 1 {
		t.Fatalf("status %d, and the output %q\n%s", command.ProcessState.ExitCode(), output, &problems)
	}
	expectInOrder(t, problems.String(), "remark", "of echo failed", "exit status 3")
	if kept := u.do("runs", "output", summaryHead.FindStringSubmatch(problems.String())[1]); kept != want {
		t.Errorf("the run keeps %q", kept)
	}
	u.with("PYSPARK_PYTHON=/no/python").fail("set PYSPARK_PYTHON", "run", "app/echo.py")
	u.write("bare.py", "import sys\nsys.path.clear()\nimport pyspark")
	u.fail("install pyspark-client", "run", "bare.py")
}

func TestARetriedProgramRepeatsAndDropsNoWrite(t *testing.T) {
	u := newProgrammer(t)
	u.write("divisor1", "1")
	u.write("divisor2", "0")
	u.write("divisor3", "1")
	id := u.fail("stopped at loop", "run", "resumed.py")
	u.fail("would append again", "run", "resumed.py")
	output, problems, _ := u.try("runs", "retry", id)
	if output != "DIVIDE_BY_ZERO\n" {
		t.Fatalf("the first retry printed %q\n%s", output, problems)
	}
	expectInOrder(t, problems, "resumed.py:", "failed: ", "DIVIDE_BY_ZERO", "stopped at watermark")
	u.write("divisor2", "1")
	const want = `branched [1, 2, 3]
caught [1, 2, 3]
copied [2, 3]
fails_if_it_exists [1, 2, 3]
looped [1, 2, 3]
marked [1, 2, 3]
part1 [1]
part2 [2]
rebuilt [1, 2, 3]
survived1 [1]
survived2 [2]
survived3 [3]
threaded [1, 2, 3]
True
`
	if got := u.do("runs", "retry", id); got != want {
		t.Errorf("the tables have\n%s", got)
	}
}

func TestAProgramThatTakesAnotherPathIsStopped(t *testing.T) {
	u := newProgrammer(t)
	u.mkdir("landing")
	u.write("landing/a.txt", "a")
	id := u.fail("FileNotFoundError", "run", "diverged.py")
	u.write("go", "")
	u.write("landing/b.txt", "b")
	u.fail("--in-doubt skip", "runs", "retry", id)
	if got := u.do("runs", "retry", id, "--in-doubt", "skip"); got != "1 2\n" {
		t.Errorf("the tables have %q rows", got)
	}
}

// ownTables leaves out the table of receipts.
const ownTables = "SHOW TABLES NOT LIKE '_millrace_cursors'"

// heldTable makes the table of held.py.
func (u user) heldTable() string {
	u.expect("CREATE TABLE events (id Int64) ENGINE MergeTree ORDER BY id", "")
	return "warehouse." + strings.TrimPrefix(u.database.Native.Path, "/") + ".events"
}

// awaitHeld waits until held.py's second write has its staging, and returns the processes of its Python.
func (u user) awaitHeld() (pids []string) {
	u.eventually(func() error {
		listed, _ := os.ReadFile(filepath.Join(u.dir, "pids"))
		pids = strings.Fields(string(listed))
		tables, err := u.database.Query(u.Context(), ownTables)
		if len(pids) < 2 || tables == "events" {
			return fmt.Errorf("the write has not begun: %q, %q", tables, fmt.Sprint(err))
		}
		return nil
	})
	return pids
}

func (u user) expectGone(pids []string) {
	for _, pid := range pids {
		u.eventually(func() error {
			if state, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil && !strings.Contains(string(state), ") Z ") {
				return fmt.Errorf("a Python is left: %s", state)
			}
			return nil
		})
	}
	_ = os.Remove(filepath.Join(u.dir, "pids")) // The next attempt lists its own.
}

func TestAnInterruptedOrKilledProgramLeavesNothingBehind(t *testing.T) {
	u := newProgrammer(t)
	u = u.withWarehouse(u.database.Native).with("MILLRACE_CHUNK_SIZE=2MiB")
	table := u.heldTable()
	var ids strings.Builder
	for id := range 1_000_000 { // A small file would be one chunk.
		fmt.Fprintln(&ids, id+1)
	}
	u.write("ids.csv", ids.String())
	var problems strings.Builder
	command := u.command("run", "held.py", "--", table)
	command.Stderr = &problems
	u.start(command)
	pids := u.awaitHeld()
	_ = command.Process.Signal(syscall.SIGINT)
	_ = command.Wait()
	if command.ProcessState.ExitCode() != 1 || !strings.Contains(problems.String(), "was cancelled") {
		t.Fatalf("%s\n%s", command.ProcessState, &problems)
	}
	expectInOrder(t, problems.String(), "cleaned up")
	u.expectGone(pids)
	u.expect(ownTables, "events")
	id := summaryHead.FindStringSubmatch(problems.String())[1]

	kill := u.start(u.command("runs", "retry", id))
	pids = u.awaitHeld()
	kill()
	u.expectGone(pids)
	u.expect("SELECT count() FROM events", "3")
	u.write("go", "")
	u.do("runs", "retry", id)
	u.expect("SELECT count(), uniqExact(id) FROM events", "2003\t2003")
	u.expect(ownTables, "events")
}

// serveConnect starts a whole server. It returns a user of its API, and the address for Spark Connect.
func (u user) serveConnect() (client user, remote string, restart func()) {
	ports := must(servers.FreePorts(2))
	address := fmt.Sprint("127.0.0.1:", ports[0])
	server := u.with("MILLRACE_LISTEN="+address, "MILLRACE_TOKEN=sesame", fmt.Sprint("MILLRACE_CONNECT_LISTEN=127.0.0.1:", ports[1]))
	server.dir = u.TempDir()
	kill := server.serveAll("http://" + address)
	restart = func() {
		kill()
		kill = server.serveAll("http://" + address)
	}
	return u.with("MILLRACE_SERVER=http://"+address, "MILLRACE_TOKEN=sesame"), fmt.Sprint("sc://localhost:", ports[1], "/;token="), restart
}

func TestAServerRunsAStoredProgram(t *testing.T) {
	u := newProgrammer(t)
	client, _, _ := u.with("MILLRACE_ALLOW_COMMANDS=true", "MILLRACE_SECRET_KEY=hunter2hunter2").serveConnect()
	u.mkdir("lib/_private")
	u.write("lib/__init__.py", "from lib._private.deep import word")
	u.write("lib/_private/deep.py", "word = 'deep'")
	u.write("main.py", `import os, sys, lib
print(lib.word, *sys.argv[1:], len(os.environ["KEY"]), [name for name in os.environ if name.startswith("MILLRACE_")])
print("the key is", os.environ["KEY"], file=sys.stderr)
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.getOrCreate()
labels = spark.range(2).select(F.udf(lambda n: f"{lib.word} {n}")("id").alias("label"))
labels.write.saveAsTable("labels")  # The function runs in the transform service here, and beside the program below.
assert sorted(spark.table("labels").collect()) == labels.collect() == [("deep 0",), ("deep 1",)]`)
	u.write("job.yaml", `name: stored
params: {region: emea}
steps:
  - name: first
    pyspark: {file: main.py, files: [lib], args: ["${run_date:yyyy}", "${params.region}", "${secrets.key}"], env: {KEY: "${secrets.key}"}}
  - {name: one, sql: SELECT 1 AS n}
  - {name: load, write: {from: one, connection: warehouse, table: after_program, mode: append}}
`)
	client.do("job", "apply", "job.yaml")
	id := decoded[contracts.JobStarted](client.do("job", "trigger", "stored", "--json")).Run
	logs := client.do("runs", "logs", id, "--follow")
	expectInOrder(t, logs, "the key is [secret]", "the program ended", "load: published", "run succeeded")
	if output := client.do("runs", "output", id); output != "deep "+client.show(id).RunDate[:4]+" emea [secret] 14 []\n" {
		t.Errorf("the run keeps %q", output)
	}
	// The example's module is found by its import, and goes to the server too.
	expectInOrder(t, client.do("run", example("pyspark", "etl.py"), "--", "2026-03-03"), "DE|   75.0|2026-03-03")
	expectInOrder(t, client.do("validate", example("pyspark", "job.yaml")), "is valid")
}

const outsideClient = `import sys, threading
from pyspark.sql import SparkSession, functions as F
remote, editor, viewer, table = sys.argv[1:]
def attempt(work):
    try:
        print(work(), flush=True)
    except Exception as error:
        print(str(error).replace("\n", " "), flush=True)
spark = SparkSession.builder.remote(remote + editor).create()
for token in ("wrong", viewer):
    attempt(lambda: SparkSession.builder.remote(remote + token).create().range(1).write.insertInto(table))
attempt(lambda: spark.read.text("file:///etc/hostname").count())
attempt(lambda: spark.range(1).select(F.udf(lambda n: n)("id")).collect())
attempt(lambda: spark.range(3).select((1 / F.col("id")).cast("long")).write.insertInto(table))
endless = spark.range(10**15).agg(F.max(F.col("id") % 7))
writing = threading.Thread(target=attempt, args=[lambda: endless.write.insertInto(table)])
writing.start()
while writing.is_alive():
    writing.join(0.5)
    spark.interruptAll()
spark.range(3).write.insertInto(table)
spark.stop()
spark = SparkSession.builder.remote(remote + editor).create()
spark.range(10, 12).write.insertInto(table)
print("written", flush=True)
sys.stdin.read()
`

func TestOutsideClientsHaveTheirTokensRoles(t *testing.T) {
	u := newProgrammer(t)
	client, remote, restart := u.withWarehouse(u.database.Native).serveConnect()
	client.fail("MILLRACE_ALLOW_COMMANDS", "run", "held.py")
	token := func(role string) string {
		return regexp.MustCompile(`\S{20,}`).FindString(client.do("token", "create", role+"s", "--role", role))
	}
	python := exec.Command(must(servers.PySpark()), "-c", outsideClient, remote, token("editor"), token("viewer"), u.heldTable())
	log := must(os.Create(filepath.Join(u.dir, "client.log")))
	defer log.Close()
	python.Stdout, python.Stderr, python.Env = log, log, []string{}
	must(python.StdinPipe())
	u.start(python)
	var printed string
	u.eventually(func() error {
		printed = string(must(os.ReadFile(log.Name())))
		if !strings.Contains(printed, "written") && !strings.Contains(printed, "Traceback") {
			return fmt.Errorf("the client has printed only %q", printed)
		}
		return nil
	})
	expectInOrder(t, printed, "needs a valid token", "needs the role editor", "no connection", "Python function", "DIVIDE_BY_ZERO",
		"OPERATION_CANCELED", "written")
	u.expect("SELECT arraySort(groupArray(id)) FROM events", "[0,1,2,10,11]")

	runs := regexp.MustCompile(`(?m)^\d{8}-\S+`).FindAllString(client.do("runs", "ls", "--job", "spark-connect"), -1)
	if len(runs) != 2 {
		t.Fatalf("the sessions have the runs %q", runs)
	}
	if stopped := client.awaitEnd(runs[1]); stopped.Status != contracts.Succeeded || stopped.Trigger.By != "token:editors" {
		t.Errorf("the session that was stopped is %+v", stopped)
	}
	restart()
	if lost := client.awaitEnd(runs[0]); lost.Failure == nil || !strings.Contains(lost.Failure.Message, "has stopped") {
		t.Errorf("the session of a killed server is %+v", lost)
	}
	client.fail("only its client has", "runs", "retry", runs[0])
	u.expect(ownTables, "events")
}
