package sinks_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestEveryTypeComesBack(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		connectortest.RunRoundTrip(t, tg, connectortest.Reader{Source: tg.Database(), Read: contracts.Read{Table: "t"}})
	})
}

const (
	ambiguous    = "day date, wall timestamp_ntz, raw binary"
	ambiguousRow = "SELECT '9999-12-31', '2024-03-31 02:30:00', unhex('ff')"
)

func expectTypes(t *testing.T, tg connectortest.Target, read contracts.Read, ddl string) connectortest.Target {
	t.Helper()
	rows, schema, err := tg.Read(t, read)
	must(t, err)
	if schema.DDL() != ddl {
		t.Errorf("%+v was read as %s, want %s", read, schema.DDL(), ddl)
	}
	return rows
}

func TestQueryKeepsTheTypesOfColumnsThatItPassesOn(t *testing.T) {
	tg := native(t)
	connectortest.NewLoad(t, tg, contracts.Append, ambiguous, ambiguousRow).Run()
	for query, ddl := range map[string]string{
		"SELECT * FROM t WHERE :id = 7":                                              ambiguous,
		"SELECT * FROM t UNION ALL SELECT * FROM t":                                  ambiguous,
		"WITH c AS (SELECT wall AS `a b` FROM t) SELECT `a b` AS w, day FROM c, t":   "w timestamp_ntz, day date",
		"SELECT hex(raw) AS raw, wall + INTERVAL 1 HOUR AS wall FROM t":              "raw string, wall timestamp",
		"SELECT x FROM (SELECT wall AS x FROM t UNION ALL SELECT now64(6, 'UTC'))":   "x timestamp",
		"SELECT x FROM (SELECT raw AS x FROM t UNION ALL SELECT raw FROM t) LIMIT 1": "x binary",
	} {
		expectTypes(t, tg, contracts.Read{Query: query}, ddl)
	}
}

func TestTableWithoutLabelsGainsThemAtItsNextLoad(t *testing.T) {
	tg := native(t)
	tg.Create(t, "day Nullable(DateTime64(0, 'UTC')) COMMENT '"+connector.CreatedComment+"', "+
		"wall Nullable(DateTime64(6, 'UTC')) COMMENT 'the owner''s', raw Nullable(String)", "")
	tg.Ask(t, "INSERT INTO t VALUES ('2024-01-01', '2024-01-01 10:00:00', 'a')")
	table := contracts.Read{Table: "t"}
	expectTypes(t, tg, table, "day date, wall timestamp, raw string")
	connectortest.NewLoad(t, tg, contracts.Append, ambiguous+", later timestamp_ntz", ambiguousRow+", NULL").Run()
	expectTypes(t, tg, table, ambiguous+", later timestamp_ntz").Expect(t, "SELECT day, wall, hex(raw) FROM t ORDER BY 1",
		"2024-01-01\t2024-01-01 10:00:00\t61\n9999-12-31\t2024-03-31 02:30:00\tFF")
	tg.Expect(t, "SELECT comment FROM system.columns WHERE database = currentDatabase() AND name = 'wall' FORMAT TSVRaw",
		"the owner's [Spark type: timestamp_ntz]")

	tg.Ask(t, "INSERT INTO t (day) VALUES ('2024-01-01 10:00:00')")
	_, _, err := tg.Read(t, table)
	mustMention(t, err, `column "day"`, "time of day")
}

func TestLabelFollowsAWideningColumn(t *testing.T) {
	tg := native(t)
	connectortest.NewLoad(t, tg, contracts.Append, "a date, b void, c struct<w:timestamp_ntz>", "SELECT '9999-12-31', NULL, {w: NULL}").Run()
	const later = "a timestamp_ntz, b binary, c struct<w:timestamp_ntz,raw:binary>"
	connectortest.NewLoad(t, tg, contracts.Append, later, "SELECT '2024-01-01 10:00:00', unhex('ff'), {w: NULL, raw: unhex('fe')}").Run()
	expectTypes(t, tg, contracts.Read{Table: "t"}, later)
}

func TestSkippedWallTimeIsRefusedAtAnyDepth(t *testing.T) {
	tg := native(t)
	for _, c := range []struct{ target, source, value string }{
		{"%s", "%s", "%s"},
		{"Array(Nullable(%s))", "array<%s>", "[NULL, %s]"},
		{"Map(%s, Int8)", "map<%s,int>", "MAP {%s: 1}"},
		{"Map(String, Array(%s))", "map<string,array<%s>>", "MAP {'a': [], 'b': [%s]}"},
		{"Array(Tuple(at %s))", "array<struct<at:%s>>", `[{"at": %s}]`},
	} {
		tg.Create(t, "c "+fmt.Sprintf(c.target, "DateTime64(3, 'Europe/Berlin')"), "")
		for _, source := range []string{"timestamp_ntz", "string"} {
			_, err := connectortest.NewLoad(t, tg, contracts.Append, "c "+fmt.Sprintf(c.source, source),
				"SELECT "+fmt.Sprintf(c.value, "'2024-03-31 02:30:00'")).Try()
			mustMention(t, err, "2024-03-31 02:30:00", "the clocks skip")
		}
	}
}
