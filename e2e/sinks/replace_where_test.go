package sinks_test

import (
	"errors"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestReplaceWhere(t *testing.T) { connectortest.RunReplaceWhere(t, native) }

func TestReplaceWhereAcrossTheEndOfAMonth(t *testing.T) {
	const januaryFiles = "SELECT groupArray(hash_of_all_files) FROM system.parts WHERE active AND database = currentDatabase() " +
		"AND table = 't' AND partition = '202401'"
	tg := native(t)
	for _, c := range []struct {
		engine  string
		inPlace bool
	}{{"MergeTree", false}, {"MergeTree", true}, {"ReplacingMergeTree", false}, {"SummingMergeTree", true}} {
		tg.Ask(t, "CREATE OR REPLACE TABLE t (day Date, n Int32, twice Int64 MATERIALIZED n * 2) ENGINE = "+c.engine+" PARTITION BY toYYYYMM(day) ORDER BY day")
		tg.Ask(t, "INSERT INTO t VALUES ('2023-12-01', 0), ('2024-01-31', 1), ('2024-02-27', 2), ('2024-02-28', 3), ('2024-03-01', 4)")
		tg.Ask(t, "ALTER TABLE t DROP PARTITION 202312")
		if c.inPlace {
			runAsOtherClient(t, tg, "INSERT INTO t VALUES ('2020-01-01', 9)", "ALTER TABLE t DETACH PARTITION 202001")
		}
		january := tg.Ask(t, januaryFiles)
		l := connectortest.ReplaceWhere(t, tg, "datediff(:run_date, day) < 3", "day date, n int", "SELECT '2024-02-29', 5")
		connectortest.ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 1, Removed: 2})
		tg.Expect(t, "SELECT n, twice FROM t ORDER BY n", "1\t2\n2\t4\n5\t10")
		tg.Expect(t, januaryFiles, january)
		tg.ExpectTables(t, "t")
	}
}

func TestReplaceWhereKeepsOtherClientsRows(t *testing.T) {
	tg, p := behindProxy(t, "native")
	l := replacingLoad(t, tg, "MergeTree", contracts.ReplaceWhere)
	l.Write.Where = "k < 3"
	must(t, l.UpToPublish())
	runAsOtherClient(t, tg, "INSERT INTO t VALUES (1, 1, 100), (7, 2, 200)", "OPTIMIZE TABLE t FINAL")
	justBefore(t, tg, p, "EXCHANGE TABLES", "INSERT INTO t VALUES (8, 1, 300), (9, 4, 400)")
	must(t, errors.Join(publisher(l)(), l.Discard()))
	tg.Expect(t, allNumbers, "[3,10,20,100,200,300,400]")

	l = replacingLoad(t, tg, "MergeTree", contracts.ReplaceWhere)
	l.Write.Where = "k < 4"
	runAsOtherClient(t, tg, "INSERT INTO t VALUES (5, 5, 5)", "ALTER TABLE t DETACH PARTITION 5")
	must(t, l.UpToPublish())
	runAsOtherClient(t, tg, "INSERT INTO t VALUES (8, 3, 300)") // The load would drop this partition.
	mustMention(t, publisher(l)(), "unchanged", "another client")
	must(t, l.Discard())
	tg.Expect(t, allNumbers, "[1,2,3,300]")
}

func TestReplaceWhereJudgesTheNewestVersionOfARow(t *testing.T) {
	tg := native(t)
	tg.Ask(t, "CREATE TABLE t (k Int32, day Date, n UInt32, gone UInt8 DEFAULT 0) ENGINE = ReplacingMergeTree(n, gone) "+
		"PARTITION BY toYYYYMM(day) ORDER BY k SETTINGS max_bytes_to_merge_at_max_space_in_pool = 0")
	runAsOtherClient(t, tg, "INSERT INTO t VALUES (1, '2024-01-01', 1, 0), (3, '2024-01-01', 3, 1), (4, '2024-01-01', 400, 1)",
		"INSERT INTO t VALUES (2, '2024-01-02', 2, 0)", "INSERT INTO t VALUES (1, '2024-01-02', 10, 0)", "INSERT INTO t VALUES (2, '2024-01-01', 20, 0)")
	l := connectortest.ReplaceWhere(t, tg, "day = '2024-01-01'", "k int, day date, n int", "SELECT 4, '2024-01-01', 40")
	connectortest.ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	tg.Expect(t, "SELECT k, n, gone FROM t ORDER BY k", "1\t10\t0\n3\t3\t1\n4\t40\t0")
}

func TestReplaceWhereReadsClickHousesTypesAsSparks(t *testing.T) {
	tg := native(t)
	const ddl = "n int, far date, wall timestamp_ntz, tags array<string>, share double"
	replace := func(where string, chunks ...string) int64 {
		l := connectortest.ReplaceWhere(t, tg, where, ddl, chunks...)
		l.Timezone = "America/New_York"
		return l.Run().Removed
	}
	replace("true", "VALUES (1, '0001-01-01', NULL, [], 0), (2, NULL, '2024-01-01 01:00:00', [], 0), (3, NULL, NULL, NULL, 0), "+
		"(4, NULL, NULL, [], 'NaN'::DOUBLE), (5, NULL, '2024-01-01 06:00:00', [], 0)")
	for _, where := range []string{"far = '0001-01-01'", "wall <= '2024-01-01 01:00:00'", "tags IS NULL", "share > 1e300"} {
		if removed := replace(where); removed != 1 {
			t.Errorf("%s removed %d rows", where, removed)
		}
	}
	replace("far = '0001-01-01'", "SELECT 6, '0001-01-01', NULL, [], 0")
	tg.Expect(t, allNumbers, "[5,6]")

	tg.Ask(t, "CREATE OR REPLACE TABLE t (n UInt64, kind Enum8('z' = 1, 'a' = 2), shop LowCardinality(Nullable(String)), seen DateTime('Asia/Tokyo')) "+
		"ENGINE = MergeTree ORDER BY (kind, shop) SETTINGS allow_nullable_key = 1")
	tg.Ask(t, "INSERT INTO t VALUES (1, 'a', NULL, 0), (2, 'z', NULL, 0), (3, 'z', 'x', '2024-03-01 08:59:59'), (4, 'z', 'x', '2024-03-01 09:00:00')")
	for _, where := range []string{"kind < 'b' AND nvl(shop, '') = ''", "to_date(seen) = :run_date"} {
		connectortest.ReplaceWhere(t, tg, where, "n int, kind string, shop string, seen timestamp").Run()
	}
	tg.Expect(t, allNumbers, "[2,3]")
}

func TestReplaceWhereRefusesWhatItCouldNotKeepRight(t *testing.T) {
	tg := native(t)
	load := func() *connectortest.Load {
		return connectortest.ReplaceWhere(t, tg, "n = 1", "k int, n bigint", "SELECT 1, 1")
	}
	for engine, words := range map[string]string{"Log": "use a MergeTree", "SummingMergeTree ORDER BY k": "name only those columns"} {
		tg.Ask(t, "CREATE OR REPLACE TABLE t (k Int32, n Int64) ENGINE = "+engine)
		mustMention(t, load().Prepare(), words)
	}
	tg.Ask(t, "CREATE OR REPLACE TABLE t (k Int32, n Int64) ENGINE = MergeTree ORDER BY k AS SELECT number, number FROM numbers(3)")
	addView(t, tg)
	mustMention(t, load().Prepare(), "materialized views", "stale_views")
	allowed := load()
	allowed.Write.StaleViews = contracts.AllowStaleViews
	connectortest.ExpectNotes(t, allowed.Run(), "materialized views")
	tg.Expect(t, allNumbers, "[0,1,2]")
}

func TestPeriodsOfAnotherTimeZoneAreNotOverwritten(t *testing.T) {
	tg := native(t)
	const newYork = "America/New_York"
	load := func(by, jobZone string) *connectortest.Load {
		l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, "n int, seen timestamp", "SELECT 1, '2024-03-01 03:00:00Z'")
		l.Write.PartitionBy = []string{by}
		l.Timezone = jobZone
		return l
	}
	load("toYYYYMM(seen)", "").Run()
	mustMention(t, load("toYYYYMM(seen)", newYork).Prepare(), "toYYYYMM(seen, 'UTC')")
	connectortest.ExpectOutcome(t, load("toYYYYMM(seen, 'UTC')", newYork).Run(), contracts.WriteOutcome{Added: 1, Removed: 1})

	for _, c := range []struct{ columnZone, own, given, jobZone, refusal string }{
		{"UTC", "toYYYYMM(seen)", "months(seen)", newYork, "counts in America/New_York, but the partitions of t count in UTC"},
		{"UTC", "toYYYYMM(seen)", "toYYYYMM(seen, 'Asia/Tokyo')", "", "counts in Asia/Tokyo"},
		{"Asia/Tokyo", "toDate(seen)", "date_trunc('day', seen)", "", "write toYYYYMMDD(seen, 'Asia/Tokyo') for"},
		{"UTC", "toYYYYMM(seen, 'America/New_York')", "toYYYYMM(seen)", "", "count in America/New_York"},
		{"Asia/Kolkata", "toStartOfHour(seen)", "hours(seen)", "", "count in Asia/Kolkata"},
		{"UTC", "toYYYYMM(seen, 'America/New_York')", "toYYYYMM(seen)", newYork, ""},
		{"UTC", "toYYYYMM(seen, 'America/New_York')", "toYYYYMM(seen, 'America/New_York')", "", ""},
		{"Asia/Tokyo", "(toYYYYMM(seen), n)", "(toYYYYMM(seen), n)", newYork, ""},
		{"Etc/UTC", "toYYYYMM(seen)", "months(seen)", "", ""},
		{"UTC", "toStartOfHour(seen)", "hours(seen)", newYork, ""},
	} {
		tg.Ask(t, "CREATE OR REPLACE TABLE t (n Int32, seen DateTime('"+c.columnZone+"')) ENGINE = MergeTree PARTITION BY "+c.own+" ORDER BY n")
		err := load(c.given, c.jobZone).Prepare()
		if c.refusal != "" {
			mustMention(t, err, c.refusal)
		} else if err != nil {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestPartitionsByExpressions(t *testing.T) {
	tg := native(t)
	connectortest.RunPeriods(t, tg)
	load := func(rows string, by ...string) *connectortest.Load {
		l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, "n int, day date, `a b` string", rows)
		l.Write.PartitionBy = by
		return l
	}
	for _, c := range []struct{ own, given string }{
		{"", "toYYYYMM(day)"}, {"", "intDiv(N, 10)*2+1"}, {"", "cityHash64(`a b`, 'x') % 1000"}, {"", "date_trunc('week', day)"},
		{"toStartOfInterval(day, INTERVAL 2 MONTH)", "toStartOfInterval(day, toIntervalMonth(2))"},
	} {
		tg.Ask(t, "DROP TABLE t")
		if c.own != "" {
			tg.Ask(t, "CREATE TABLE t (n Int32, day Date, `a b` String) ENGINE = MergeTree PARTITION BY "+c.own+" ORDER BY n")
		}
		load("VALUES (1, '2024-01-01', 'x'), (11, '2025-01-01', 'y')", c.given).Run()
		load("SELECT 2, '2024-01-02', 'x'", c.given).Run()
		tg.Expect(t, allNumbers, "[2,11]")
	}
	tg.Ask(t, "CREATE OR REPLACE TABLE t (n Int32, day Date, `a b` String) ENGINE = MergeTree PARTITION BY month(day) ORDER BY n")
	mustMention(t, load("SELECT 1, '2024-01-01', ''", "toYYYYMM(day)").Prepare(), "is partitioned by [toMonth(day)]")

	tg.Ask(t, "DROP TABLE t")
	for given, words := range map[string]string{
		"toYear(day) TTL day": `no column "TTL"`, "toYear(day)) --": `")"`, "length(file('x'))": `"file"`, "toYear(day": "not closed",
		"toYear(dya)": `"day"`, "n % 2; SELECT 1": `";"`,
	} {
		mustMention(t, load("SELECT 1, '2024-01-01', ''", given).Prepare(), "partition_by", words)
	}
	tg.ExpectTables(t, "")
}
