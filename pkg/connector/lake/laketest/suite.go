package laketest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Run gives each case a new, empty store.
func Run(t *testing.T, newStore func(*testing.T) objectstore.Store) {
	t.Run("writer", func(t *testing.T) {
		connectortest.RunSink(t, func(t *testing.T) connectortest.Target { return Lake{t, newStore(t)}.Target() })
	})
	for _, format := range []string{"parquet", "csv", "jsonl"} {
		t.Run("reader of "+format, func(t *testing.T) { connectortest.RunSource(t, readerSetup(newStore, format)) })
	}
	cases := map[string]func(*testing.T, Lake){
		"Hive's escaping":                     hiveEscaping,
		"only its own files are deleted":      onlyOwnFilesAreDeleted,
		"other tables are refused":            otherTablesAreRefused,
		"another program's table":             anotherProgramsTable,
		"ruled-out partitions stay unopened":  ruledOutPartitionsStayUnopened,
		"any writes read back":                anyWritesReadBack,
		"each call fails in turn":             eachCallFailsInTurn,
		"publishers overlap":                  publishersOverlap,
		"loads sealed together take turns":    loadsSealedTogetherTakeTurns,
		"many loads publish at once":          manyLoadsPublishAtOnce,
		"the next finishes a killed publish":  killedPublishIsFinishedByTheNext,
		"a frozen publisher does no harm":     frozenPublisherDoesNoHarm,
		"discard finishes what has begun":     discardFinishesWhatHasBegun,
		"a report file shows whole and alone": reportFileShowsWholeAndAlone,
		"a report file outlasts each failure": reportFileOutlastsEachFailure,
		"a report file keeps out of tables":   reportFileKeepsOutOfTables,
	}
	for _, name := range slices.Sorted(maps.Keys(cases)) {
		t.Run(name, func(t *testing.T) { cases[name](t, Lake{t, newStore(t)}) })
	}
}

func hiveEscaping(t *testing.T, l Lake) {
	l.Load(contracts.Append, "n int, k string", "k",
		`VALUES (1, NULL), (2, 'NULL'), (3, 'a/b'), (4, 'a=b'), (5, '50%'), (6, '..'), (7, 'été')`,
		`VALUES (8, 'a +}~ '), (9, e'"#\'*:?\\{[]^\n'), (10, '%2F'), (11, 'a/b')`).Run()
	want := []string{
		"k=%22%23%27%2A%3A%3F%5C%7B%5B%5D%5E%0A",
		"k=%252F", "k=..", "k=50%25", "k=NULL", "k=__HIVE_DEFAULT_PARTITION__", "k=a +}~ ", "k=a%2Fb", "k=a%3Db", "k=été",
	}
	if got := l.Folders(); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	l.Expect("t", "n int, k string", `1|\N`, "2|NULL", "3|a/b", "4|a=b", "5|50%", "6|..", "7|été", "8|a +}~ ",
		"9|\"#'*:?\\{[]^\n", "10|%2F", "11|a/b")
}

func onlyOwnFilesAreDeleted(t *testing.T, l Lake) {
	l.Load(contracts.Append, "n int, k int", "k", "VALUES (1, 1), (2, 10)").Run()
	others := []string{
		"t/README.md", "t/notes.csv", "t/k=1/notes.txt", "t/k=1/.part-0.parquet", "t/_temporary/k=1/part-0.parquet",
		"t2/k=1/part-0.parquet", "t.parquet",
	}
	for _, key := range others {
		l.Put(key, "mine")
	}
	l.Load(contracts.OverwritePartitions, "n int, k int", "k", "SELECT 3, 1").Run()
	l.Expect("t", "n int, k int", "2|10", "3|1")
	connectortest.ExpectOutcome(t, l.Load(contracts.Overwrite, "n int, k int", "", "SELECT 4, 4").Run(),
		contracts.WriteOutcome{Added: 1, Removed: 2})
	l.Expect("t", "n int, k int", "4|4")
	for _, key := range others {
		if l.Get(key) != "mine" {
			t.Errorf("%s was changed", key)
		}
	}
}

func otherTablesAreRefused(t *testing.T, l Lake) {
	own := l.Load(contracts.Append, "n int", "", "SELECT 1")
	own.Write.Path = "sales/orders"
	own.Run()
	for _, key := range []string{
		"spark/events/day=1/a.parquet", "spark/flat/part-0.parquet", "delta/a.parquet", "loose/b.parquet",
	} {
		l.PutParquet(key, "SELECT 1 AS n")
	}
	l.PutParquet("mixed/a.parquet", "SELECT 1 AS customer")
	l.PutParquet("mixed/b.parquet", "SELECT 1 AS n")
	l.Put("delta/_delta_log/00000000000000000000.json", "{}")
	l.Put("raw/input.csv", "n\n1\n")
	before := l.Keys("")
	for path, reason := range map[string]string{
		"":                       "whole connection",
		".":                      "whole connection",
		"/":                      "whole connection",
		"a/..":                   "whole connection",
		"..":                     "leads out",
		"a/../../b":              "leads out",
		"/etc":                   "leads out",
		"s3://bucket/t":          "leads out",
		"sales":                  "holds another table",
		"spark":                  "holds another table",
		"mixed":                  "table",
		"sales/orders/old":       "lies in another table",
		"spark/events/old/er":    "lies in another table",
		"spark/flat/old":         "lies in another table",
		"spark/events/day=1":     "names a partition",
		"delta":                  "_delta_log",
		"raw":                    "only Parquet",
		"loose/b.parquet":        "is a file",
		"_millrace-staging-1":    "keeps for itself",
		"sales/*":                "wildcard",
		strings.Repeat("n", 256): "longer",
	} {
		load := l.Load(contracts.Overwrite, "n int", "", "SELECT 2")
		load.Write.Path = path
		_, err := load.Try()
		connectortest.MustMention(t, err, reason)
	}
	if after := l.Keys(""); !slices.Equal(after, before) {
		t.Errorf("the files were %q and are %q", before, after)
	}
}

func anotherProgramsTable(t *testing.T, l Lake) {
	l.PutParquet("t/Month=01/city=%C3%A9/000000_0", "SELECT range AS n FROM range(3)")
	l.PutParquet("t/Month=02/city=x/part-0.snappy.parquet", "SELECT 7::BIGINT AS n")
	l.Put("t/_SUCCESS", "")
	l.Expect("t", "n bigint, Month string, city string", "0|01|é", "1|01|é", "2|01|é", "7|02|x")
	_, err := l.Load(contracts.OverwritePartitions, "n int, month date, city string", "month city",
		"SELECT 1, '2024-01-01', 'x'").Try()
	connectortest.MustMention(t, err, "Month=01", "CAST")
	outcome := l.Load(contracts.OverwritePartitions, "n int, month int, city string", "month city",
		"SELECT 9, 1, 'é'").Run()
	connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 1, Removed: 3})
	l.Expect("t", "n bigint, Month string, city string", "9|1|é", "7|02|x")
}

func ruledOutPartitionsStayUnopened(t *testing.T, l Lake) {
	for _, format := range []string{"parquet", "csv", "jsonl"} {
		load := l.Load(contracts.Append, "n int, note string, k int", "k",
			"VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3), (4, 'd', NULL)")
		load.Write.Path, load.Write.Format = format, format
		load.Run()
		for condition, want := range map[string][]string{
			`"k" >= 2`: {"2|2", "3|3"}, `k IS NULL`: {`4|\N`}, `k > 9`: nil,
			`CASE WHEN k = 1 THEN error('no') ELSE k = 3 END`: {"1|1", "3|3"},
		} {
			watched := Lake{t, &faultyStore{Store: l.Store, refuses: func(key string) bool {
				folder := strings.Split(key, "/")[min(1, strings.Count(key, "/"))]
				return strings.HasPrefix(folder, "k=") && !slices.ContainsFunc(want, func(line string) bool {
					return folder == "k="+strings.ReplaceAll(line[2:], `\N`, "__HIVE_DEFAULT_PARTITION__")
				})
			}}}
			table, err := watched.Read(watched.Request(contracts.Read{Path: format}), condition, "n", "k")
			if err != nil || !slices.Equal(table.Lines, want) {
				t.Errorf("%s where %s: got %q, %v; want %q", format, condition, table.Lines, err, want)
			}
		}
	}
}
