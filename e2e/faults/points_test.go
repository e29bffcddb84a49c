package faults_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/faults/wire"
)

// server is what a service calls.
type server string

const (
	natsServer       server = "NATS"
	objectStore      server = "store"
	clickHouseServer server = "ClickHouse"
	databaseServer   server = "database"
	lakeBucket       server = "lake"
	metastoreServer  server = "metastore"
	// localFiles stands for a target on this machine. Its changes are watched, and cannot be held back.
	localFiles server = "files"
)

func (s server) isTarget() bool { return s != natsServer && s != objectStore }

// The harness has a stage before a run's own and one after them.
const (
	submitting contracts.StageKind = "submit"
	ending     contracts.StageKind = "end"
)

// stageOrder is that of one write. The calls of a script's later statements count for the furthest stage so far.
var stageOrder = []contracts.StageKind{
	submitting, contracts.Interpret, contracts.Program, contracts.List, contracts.Snapshot, contracts.Scan, contracts.Extract, contracts.Transform,
	contracts.Prepare, contracts.Insert, contracts.Seal, contracts.Publish, contracts.Discard, contracts.Alter, contracts.Execute, ending,
}

func rank(stage contracts.StageKind) int { return slices.Index(stageOrder, stage) }

// What a service does with a task's record, the run's, or a queue.
const (
	claim      = "claim"
	commit     = "commit"
	release    = "release"
	readTask   = "read task"
	readRun    = "read run"
	saveRun    = "save run"
	retire     = "retire"
	saveCursor = "save cursor"
	notify     = "notify"
	ack        = "ack"
)

// operation is a kind of call.
type operation struct {
	stage  contracts.StageKind
	role   contracts.Role
	server server
	what   string
}

// point is a place in a run's progress, which is the same however slow the machine: the nth call of a kind.
type point struct {
	operation
	nth int
}

func (p point) String() string {
	return fmt.Sprintf("%s: the %s's %s %s #%d", p.stage, p.role, p.server, p.what, p.nth)
}

var listsMetastore = regexp.MustCompile(`^get_(database|all_tables|table_objects_by_name_req|table_names_by_filter)$`)

// certain reports whether every run gets there. How often a record is read, a message comes or a
// coordinator looks depends on timing.
func (p point) certain() bool {
	switch {
	case p.stage == ending:
		return p.nth == 1 && (p.what == saveRun || p.what == saveCursor)
	case listsMetastore.MatchString(p.what): // How much there is to list depends on the other clusters.
		return p.nth == 1 && p.what != "get_table_names_by_filter"
	case p.stage == contracts.Discard && (p.what == ack || p.what == notify):
		return false
	case p.role == contracts.APIRole:
		return p.nth == 1
	case p.role == contracts.CoordinatorRole:
		overlaps := rank(p.stage) > rank(contracts.Scan) && rank(p.stage) < rank(contracts.Seal)
		return p.nth == 1 && !overlaps && !slices.Contains([]string{readRun, notify, ack, retire}, p.what)
	}
	return p.nth == 1 || !slices.Contains([]string{readRun, readTask, notify, ack}, p.what)
}

// changesTarget is true of the calls that make rows show or go.
func (p point) changesTarget() bool {
	changesFiles := p.server == localFiles || strings.HasSuffix(p.what, " target") || p.what == "COPY"
	return changesFiles && (p.stage == contracts.Publish || p.stage == contracts.Alter) || p.changesMetastore()
}

func (p point) changesMetastore() bool {
	return p.server == metastoreServer && !onlyReads.MatchString(p.what)
}

// exchange is a call that has reached the injector. A change to local files has no Call.
type exchange struct {
	*wire.Call
	server server
	caller *service // nil where it has not been looked up
}

func (e *exchange) role() contracts.Role {
	if e.caller == nil {
		return contracts.WriterRole
	}
	return e.caller.role
}

// observer follows one run through the calls of its services.
type observer struct {
	table  string
	run    string
	status contracts.Status
	// reached is the furthest stage that each role has been given. The coordinator's is the furthest of all.
	reached   map[contracts.Role]contracts.StageKind
	committed map[*service]contracts.StageKind
	attempts  map[string]bool
	// claimant is the last writer to have claimed a task.
	claimant *service
}

func newObserver(table string) observer {
	return observer{
		table: table, reached: map[contracts.Role]contracts.StageKind{contracts.APIRole: submitting},
		committed: map[*service]contracts.StageKind{}, attempts: map[string]bool{},
	}
}

// name leaves out calls that a clock sets off, and those for other runs.
func (o *observer) name(e *exchange) (op operation, counts bool) {
	op = operation{role: e.role(), server: e.server}
	switch e.server {
	case natsServer:
		op.what = o.natsCall(e)
	case clickHouseServer:
		op.what = o.statement(e.Body)
	case databaseServer:
		op.what = o.databaseCall(e.Body)
	case metastoreServer:
		op.what = strings.TrimPrefix(e.Subject, "set_ugi") // That greeting comes with each new connection.
	case localFiles:
		op.stage, op.what = contracts.Publish, "change"
		return op, rank(o.reached[op.role]) >= rank(op.stage)
	default:
		op.what = o.s3Call(e)
	}
	op.stage = o.reached[op.role]
	// By the time that a worker reports on a task, the next may have been handed out.
	if (op.what == notify || op.what == ack) && op.role != contracts.APIRole && op.role != contracts.CoordinatorRole {
		op.stage = o.committed[e.caller]
	}
	return op, op.what != "" && op.stage != ""
}

func (o *observer) concerns(e *exchange) bool {
	return o.run != "" && (strings.Contains(e.Subject, o.run) || bytes.Contains(e.Body, []byte(o.run)))
}

var runRecord = regexp.MustCompile(`^\$KV\.millrace_runs\.[^.]+$`)

func (o *observer) natsCall(e *exchange) string {
	has := func(prefix string) bool { return strings.HasPrefix(e.Subject, prefix) }
	isAPI := e.role() == contracts.APIRole
	switch {
	case has("$KV.millrace_runs.cursor."):
		return saveCursor
	case runRecord.MatchString(e.Subject) && (o.concerns(e) || isAPI && o.run == ""):
		o.noteRun(e.Body)
		return saveRun
	case has("$KV.millrace_live.active.") && isAPI:
		return "list run"
	case has("$JS.ACK.") && string(e.Body) == "+ACK" && strings.Contains(e.Subject, "QUEUES"):
		return ack
	case !o.concerns(e):
		return ""
	case has("millrace.queue.coordinator"):
		return notify
	case has("millrace.queue."):
		return "assign"
	case has("$KV.millrace_live.task."):
		return o.noteTask(e)
	case has("$KV.millrace_live.lock."):
		return "lock"
	case has("$JS.API.STREAM.PURGE.KV_millrace_live"):
		return retire
	case has("$JS.API.STREAM.MSG.GET.KV_millrace_runs") && !isAPI:
		return readRun
	case has("$JS.API.STREAM.MSG.GET.KV_millrace_live") && !isAPI:
		return readTask
	default:
		return ""
	}
}

func (o *observer) noteRun(record []byte) {
	var run contracts.Run
	check(json.Unmarshal(record, &run))
	o.run, o.status = run.ID, run.Status
	reach := func(role contracts.Role, stage contracts.StageKind) {
		if rank(stage) > rank(o.reached[role]) {
			o.reached[role] = stage
		}
	}
	for _, stage := range run.Stages {
		if stage.Next > 0 {
			reach(stage.Kind.Role(), stage.Kind)
			reach(contracts.CoordinatorRole, stage.Kind)
		}
	}
	if run.Status != contracts.Running {
		reach(contracts.CoordinatorRole, ending)
	}
}

func (o *observer) noteTask(e *exchange) string {
	var record contracts.TaskRecord
	check(json.Unmarshal(e.Body, &record))
	switch {
	case record.Result != nil:
		o.committed[e.caller] = o.reached[e.role()]
		return commit
	case record.LeaseUntil.IsZero():
		return release
	case o.attempts[record.Attempt]: // it renews its lease
		return ""
	}
	o.attempts[record.Attempt] = true
	if e.role() == contracts.WriterRole {
		o.claimant = e.caller
	}
	return claim
}

var (
	statementVerb = regexp.MustCompile(`^[A-Z]+`)
	// timerDriven are the driver's greeting over HTTP, and a load renewing its turn.
	timerDriven = regexp.MustCompile(`^SELECT displayName\(\)|__turn_\S+ MODIFY COMMENT`)
)

// statement is the verb, with "target" after it if the statement changes the target.
func (o *observer) statement(sql []byte) string {
	sql = sql[:min(len(sql), 1024)]
	if timerDriven.Match(sql) {
		return ""
	}
	verb, target := string(statementVerb.Find(sql)), "`"+o.table+"`"
	names := strings.Fields(string(sql))
	// ALTER TABLE and INSERT INTO name it third, RENAME and EXCHANGE last.
	if verb != "SELECT" && len(names) > 2 && (strings.HasSuffix(names[2], target) ||
		(verb == "RENAME" || verb == "EXCHANGE") && strings.HasSuffix(names[len(names)-1], target)) {
		return verb + " target"
	}
	return verb
}

// commitFile matches the files that make a version of a Delta or Iceberg table.
var commitFile = regexp.MustCompile(`/_delta_log/\d+\.json$|/metadata/(v\d+\.metadata\.json|version-hint\.text)$`)

// s3Call is the method, and the first folder of a key in Millrace's own store.
func (o *observer) s3Call(e *exchange) string {
	method, uri, _ := strings.Cut(e.Subject, " ")
	_, key, _ := strings.Cut(uri[1:], "/")
	folder, _, _ := strings.Cut(key, "/")
	submits := method == "PUT" && folder == "runs" && o.run == ""
	switch {
	case e.role() == contracts.APIRole && !submits:
		return ""
	case e.role() != contracts.APIRole && e.server == objectStore && !o.concerns(e) && folder != "sandbox-files":
		return ""
	case strings.HasPrefix(key, "?") && method == "GET":
		return "LIST"
	case strings.HasPrefix(key, "?"):
		return "DELETE many"
	case e.server == objectStore:
		return method + " " + folder
	case method == "POST" && strings.Contains(key, "uploadId="): // it completes an upload, which shows the file
		return "COPY"
	case strings.Contains(key, "uploadId="):
		return method + " upload"
	case method == "PUT" && commitFile.MatchString(key):
		return "PUT target"
	case method == "DELETE" && folder == o.table:
		return "DELETE target"
	default:
		return method
	}
}
