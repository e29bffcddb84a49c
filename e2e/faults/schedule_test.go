package faults_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// schedule is all that a seed decides.
type schedule struct {
	setup
	faults []fault
}

func (s schedule) String() string {
	lines := []string{fmt.Sprintf("%s, %+v", s.scenario, s.shape)}
	for _, f := range s.faults {
		lines = append(lines, f.String())
	}
	return strings.Join(lines, "\n")
}

// families are the scenarios to which -only keeps the seeds.
var families = map[string][]scenario{
	"delta":     versionedScenarios(contracts.DeltaTable),
	"iceberg":   versionedScenarios(contracts.IcebergTable),
	"changes":   changeScenarios,
	"databases": databaseScenarios,
	"copy":      copyScenarios,
	"history":   historyScenarios,
	"deletes":   {{clickHouseNative, contracts.Upsert, withDeletes}, {warehouse, contracts.Upsert, withDeletes}},
}

// scenarioOf takes the name of a family, or "" for all scenarios.
func scenarioOf(family string, seed int) scenario {
	if family != "" {
		return families[family][(seed-1)%len(families[family])]
	}
	if seed <= len(aimed) {
		return aimed[seed-1].scenario
	}
	// The first three are those of every test run.
	all := slices.Concat(changeScenarios[:1], scenarios[2:], scenarios[:2], changeScenarios[1:], fileScenarios, catalogScenarios,
		copyScenarios, families["delta"], families["iceberg"], databaseScenarios, historyScenarios, families["deletes"])
	return all[(seed-len(aimed)-1)%len(all)]
}

func writerCall(m moment, stage contracts.StageKind, s server, what string) trigger {
	return trigger{m, point{operation{stage, contracts.WriterRole, s, what}, 1}}
}

var movingCursor = trigger{before, point{operation{ending, contracts.CoordinatorRole, natsServer, saveCursor}, 1}}

// aimed are the first seeds. Five have faults that only one guard stands up to, as TestMutants shows.
var aimed = []struct {
	scenario scenario
	faults   []fault
}{
	{ // A publisher wakes and sends its statement just after its successor's.
		scenario{clickHouseNative, contracts.Append, plain},
		[]fault{{
			kind: freezeCaller, at: writerCall(before, contracts.Publish, clickHouseServer, "ALTER target"),
			until: writerCall(after, contracts.Publish, clickHouseServer, "ALTER target"),
		}},
	},
	{ // A sealer wakes and records its table when another's has been published, and the publish is then repeated.
		scenario{clickHouseHTTP, contracts.Append, plain},
		[]fault{{
			kind: freezeCaller, at: writerCall(before, contracts.Seal, natsServer, commit),
			until: writerCall(before, contracts.Publish, natsServer, commit),
		}, {kind: killCaller, at: writerCall(before, contracts.Publish, natsServer, commit)}},
	},
	{ // ClickHouse loses rows that it had acknowledged.
		scenario{clickHouseHTTP, contracts.Overwrite, plain},
		[]fault{{kind: loseRows, at: writerCall(before, contracts.Seal, natsServer, claim)}},
	},
	// The rows are published, and the cursor has not moved.
	{scenario{clickHouseNative, contracts.Append, byCursor}, []fault{{kind: killCaller, at: movingCursor}}},
	{scenario{s3Lake, contracts.Append, newFiles}, []fault{{kind: killNATS, at: movingCursor}}},
	{ // Each statement of a script loses the metastore's reply, and the next one changes back what it has changed.
		scenario{hiveCatalog, contracts.Append, alteredByScript},
		[]fault{
			{kind: cutCall, at: writerCall(after, contracts.Alter, metastoreServer, "drop_partitions_req")},
			{kind: cutCall, at: writerCall(after, contracts.Alter, metastoreServer, "add_partitions_req")},
			{kind: tearReply, at: writerCall(after, contracts.Alter, metastoreServer, "alter_table_with_environment_context")},
		},
	},
	// A writer dies after its commit to a table's log, and before it has told anyone.
	{
		scenario{s3Lake.as(contracts.DeltaTable), contracts.Upsert, merged},
		[]fault{{kind: killCaller, at: writerCall(after, contracts.Publish, lakeBucket, "PUT target")}},
	},
	{
		scenario{folderLake.as(contracts.IcebergTable), contracts.Append, plain},
		[]fault{{kind: killCaller, at: writerCall(before, contracts.Publish, natsServer, commit)}},
	},
	{ // A copy's reader dies with all its tables read, and a writer with one published.
		copyScenarios[0],
		[]fault{
			{kind: killCaller, at: trigger{before, point{operation{contracts.Snapshot, contracts.ReaderRole, natsServer, commit}, 1}}},
			{kind: killCaller, at: writerCall(before, contracts.Publish, natsServer, commit)},
		},
	},
}

// faultPicker draws a schedule's faults from the points of its scenario.
type faultPicker struct {
	*rand.Rand
	scenario
	points []point
}

func newSchedule(t *testing.T, family string, seed int) schedule {
	d := faultPicker{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), scenario: scenarioOf(family, seed)}
	s := schedule{setup: setup{scenario: d.scenario, binary: millrace, rows: smallFile, shape: shape{
		coordinators: 1 + d.IntN(2), readers: 1 + d.IntN(4)/3, transforms: 1 + d.IntN(2), writers: 1 + d.IntN(3),
		slots: 1 + d.IntN(3), parallelism: 1 + d.IntN(4), chunks: 2 + d.IntN(6),
	}}}
	if family == "" && seed <= len(aimed) {
		s.faults = aimed[seed-1].faults
		return s
	}
	d.points = dryRun(t, d.scenario)
	if at, found := d.point(point.changesMetastore); found {
		s.faults = append(s.faults, d.lostAnswer(at))
	}
	for count := 1 + d.IntN(4); len(s.faults) < count; {
		f := d.fault()
		if d.suits(f) && !slices.ContainsFunc(s.faults, func(other fault) bool { return other.at.point == f.at.point }) {
			s.faults, s.smallDisks = append(s.faults, f), s.smallDisks || f.kind == fillDisk
		}
	}
	slices.SortStableFunc(s.faults, func(a, b fault) int { return rank(a.at.stage) - rank(b.at.stage) })
	return s
}

func pick[T any](d faultPicker, from ...T) T { return from[d.IntN(len(from))] }

// point favours publishing, and there the calls that change the target.
func (d faultPicker) point(allowed func(point) bool) (point, bool) {
	var urn []point
	for _, p := range d.points {
		weight := 1
		switch {
		case !allowed(p):
			continue
		case p.changesTarget():
			weight = 16
		case p.stage == contracts.Publish && (p.server.isTarget() || p.what == commit):
			weight = 5
		case p.server.isTarget() || p.what == commit:
			weight = 2
		}
		urn = append(urn, slices.Repeat([]point{p}, weight)...)
	}
	if len(urn) == 0 {
		return point{}, false
	}
	return pick(d, urn...), true
}

func (d faultPicker) fault() fault {
	f := fault{kind: pick(d,
		cutCall, cutCall, tearReply, delayCall, lateCall, lateCall, lateCall, killCaller, killCaller, killCaller, stopCaller, killOther, killOther,
		killNATS, killNATS, killMinIO, killMinIO, killClickHouse, killClickHouse, killClickHouse, freezeCaller, freezeCaller, freezeCaller,
		isolateCaller, fillDisk, fillDisk, loseRows, cancelRun,
	)}
	f.at.moment = pick(d, before, during, after)
	f.at.point, _ = d.point(func(point) bool { return true })
	switch f.kind {
	case tearReply:
		f.at.moment = after
	case killClickHouse:
		if slices.ContainsFunc(d.points, func(p point) bool { return p.server == databaseServer }) {
			f.kind = killDatabase
		}
	case lateCall:
		f.at.moment = before
	case killOther:
		f.victim = pick(d, roles...)
	case delayCall: // within every limit, past a NATS call's, and past a lease
		f.delay = pick(d, time.Second, 6*time.Second, 16*time.Second)
	case fillDisk, loseRows:
		f.at.moment = before
		f.at.point, _ = d.point(func(p point) bool { return p.what == claim })
	}
	if f.at.moment == during {
		f.lag = time.Duration(d.IntN(6000)) * time.Microsecond
	}
	if f.kind.lasts && d.IntN(6) > 0 {
		f.until = d.successorsCall(f)
	}
	return f
}

// lostAnswer loses the metastore's reply, or now and then holds the request up until the run has ended.
func (d faultPicker) lostAnswer(at point) fault {
	if d.IntN(4) == 0 {
		return fault{kind: lateCall, at: trigger{before, at}}
	}
	return fault{kind: pick(d, cutCall, tearReply), at: trigger{after, at}}
}

// successorsCall is a trigger that a run reaches only when another attempt has taken over.
func (d faultPicker) successorsCall(f fault) trigger {
	until, found := d.point(func(p point) bool {
		return p.role == contracts.WriterRole && rank(p.stage) >= max(rank(f.at.stage), rank(contracts.Seal)) &&
			(p.server.isTarget() && p.server != localFiles && f.kind != isolateCaller || p.what == commit)
	})
	if !found {
		return trigger{}
	}
	return trigger{pick(d, before, after), until}
}

// suits reports whether the fault can happen at its trigger.
func (d faultPicker) suits(f fault) bool {
	onClickHouse := slices.ContainsFunc(d.points, func(p point) bool { return p.server == clickHouseServer })
	switch f.kind {
	case cutCall, tearReply, delayCall:
		return f.at.server != localFiles
	case killClickHouse:
		return onClickHouse
	case loseRows:
		return onClickHouse && (f.at.stage == contracts.Seal || f.at.stage == contracts.Publish)
	case lateCall:
		return f.at.server != localFiles && f.at.role != contracts.APIRole
	case freezeCaller, isolateCaller, cancelRun: // the one API has no stand-in
		return f.at.role != contracts.APIRole
	default:
		return true
	}
}
