package sinks_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// The users are those of e2e/servers/clickhouse/users.xml.

func readAll(t *testing.T, source connector.Source, read contracts.Read) (int64, error) {
	// The driver would turn a deadline into a setting.
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	result, err := connectortest.Read(ctx, source, connectortest.NewRequest(read, t.TempDir()))
	return result.Rows(), err
}

func TestReadIsWholeOrFailsUnderAnyProfile(t *testing.T) {
	database := newDatabase(t)
	_, err := database.Query(t.Context(), "CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT number AS n FROM numbers(100001)")
	must(t, err)
	_, err = database.Query(t.Context(), "DELETE FROM t WHERE n = 7")
	must(t, err)
	for user, refusal := range map[string]string{
		"reader": "", "read_only_idle_break": "", "cutting": "", "constrained": "",
		"read_only_limit": "`limit`", "read_only_break": "`result_overflow_mode`", "breaking": "max_rows_to_read",
	} {
		for _, protocol := range []string{"native", "http"} {
			t.Run(user+"/"+protocol, func(t *testing.T) {
				rows, err := readAll(t, open(t, addressFor(database.As(user), protocol)), contracts.Read{Table: "t"})
				if refusal != "" {
					mustMention(t, err, refusal)
				} else if err != nil || rows != 100000 {
					t.Errorf("read %d rows: %v", rows, err)
				}
			})
		}
	}
}

func TestReadSkipsNoShard(t *testing.T) {
	source := open(t, newDatabase(t).As("cutting").Native)
	rows, err := readAll(t, source, contracts.Read{Query: "SELECT 1 AS n WHERE NOT getSetting('skip_unavailable_shards')"})
	if err != nil || rows != 1 {
		t.Errorf("the profile's skip_unavailable_shards is in force: read %d rows: %v", rows, err)
	}
}

func TestLimitOfAProfileCanBeLiftedAsItsErrorSays(t *testing.T) {
	address := newDatabase(t).As("breaking").Native
	read := contracts.Read{Query: "SELECT number FROM numbers(6000)"}
	_, err := readAll(t, open(t, address), read)
	mustMention(t, err, `"breaking"`, "max_rows_to_read=0")
	address.RawQuery = "max_rows_to_read=0"
	rows, err := readAll(t, open(t, address), read)
	if err != nil || rows != 6000 {
		t.Errorf("read %d rows: %v", rows, err)
	}
}

// writeInEveryMode loads the table t, which has the columns k, p and n and is partitioned by p.
func writeInEveryMode(t *testing.T, tg connectortest.Target) {
	for _, night := range []struct {
		mode        contracts.WriteMode
		rows, holds string
	}{
		{contracts.Append, "VALUES (1, 1, 1), (2, 2, 2)", "2\t3"},
		{contracts.Overwrite, "VALUES (1, 1, 10), (2, 2, 20), (3, 3, 30)", "3\t60"},
		{contracts.OverwritePartitions, "VALUES (1, 1, 11)", "3\t61"},
		{contracts.OverwritePartitions, "VALUES (1, 1, 12), (2, 2, 22)", "3\t64"},
		{contracts.Upsert, "VALUES (1, 1, 13)", "3\t65"},
		{contracts.Upsert, "VALUES (2, 3, 23), (4, 4, 40)", "4\t106"},
	} {
		l := connectortest.NewLoad(t, tg, night.mode, "k int, p int, n int", night.rows)
		l.Write.PartitionBy = []string{"p"}
		if night.mode == contracts.Upsert {
			l.Write.Key = []string{"k"}
		}
		l.Run()
		tg.Expect(t, connectortest.CountAndSum, night.holds)
	}
	tg.ExpectTables(t, "t")
}

func TestWritesUnderRestrictiveProfiles(t *testing.T) {
	for user, protocol := range map[string]string{"cutting": "http", "constrained": "native"} {
		t.Run(user, func(t *testing.T) {
			database := newDatabase(t)
			tg := newTarget(t, database, addressFor(database.As(user), protocol))
			writeInEveryMode(t, tg)
			tg.Ask(t, "CREATE OR REPLACE TABLE t (n Int64) ENGINE = ReplacingMergeTree ORDER BY n")
			connectortest.NewLoad(t, tg, contracts.Append, "n bigint", "VALUES (1), (1), (2), (3)").Run()
			must(t, tg.Database().Exec(t.Context(), "CREATE TABLE copied AS SELECT DISTINCT n FROM t", nil, "UTC"))
			tg.Expect(t, "SELECT sum(n) FROM copied", "6")
		})
	}
}

func TestUpsertKeepsUpdatesThatTheProfileHides(t *testing.T) {
	database := newDatabase(t)
	tg := newTarget(t, database, database.As("cutting").Native)
	tg.Ask(t, "CREATE TABLE t (k Int32, n Int32) ENGINE = MergeTree ORDER BY k "+
		"SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1")
	tg.Ask(t, "INSERT INTO t VALUES (1, 1), (2, 2)")
	tg.Ask(t, "UPDATE t SET n = 20 WHERE k = 2")
	connectortest.Upsert(t, tg, "k", "k int, n int", "VALUES (1, 10)").Run()
	tg.Expect(t, connectortest.CountAndSum, "2\t30")
}

func TestTableOnADiskOfItsOwn(t *testing.T) {
	database := newDatabase(t)
	tg := newTarget(t, database, database.Native)
	tg.Ask(t, fmt.Sprintf("CREATE TABLE t (k Int32, p Int32, n Int32) ENGINE = MergeTree PARTITION BY p ORDER BY k "+
		"SETTINGS disk = disk(type = local, path = '%s/disks%s/')", server.Dir, database.Native.Path))
	const policy = "SELECT storage_policy FROM system.tables WHERE database = currentDatabase()"
	before := tg.Ask(t, policy)
	writeInEveryMode(t, tg)
	l := connectortest.NewLoad(t, tg, contracts.Append, "k int, p int, n bigint, note string", "SELECT 5, 5, 5000000000, 'x'")
	l.Write.OnSchemaChange = contracts.Evolve
	l.Run()
	tg.Expect(t, connectortest.CountAndSum, "5\t5000000106")
	tg.Expect(t, policy, before)
}

func TestMissingGrantsAreNamed(t *testing.T) {
	database := newDatabase(t)
	warningsOf := func(user, protocol string) string {
		warnings, err := open(t, addressFor(database.As(user), protocol)).(connector.Warner).Warnings(t.Context())
		must(t, err)
		return strings.Join(warnings, "\n")
	}
	if warnings := warningsOf(servers.Loader, "native"); warnings != "" {
		t.Errorf("the documented grants are not enough:\n%s", warnings)
	}
	warnings := warningsOf("reader", "http")
	mustMention(t, fmt.Errorf("%s", warnings), "read-only", "GRANT INSERT ON `millrace", "GRANT SELECT ON system.parts TO `reader`")
	if strings.Contains(warnings, "GRANT SELECT ON `millrace") {
		t.Errorf("a grant that the user has is named:\n%s", warnings)
	}
}

func TestLoaderHasTheDocumentedGrants(t *testing.T) {
	page, err := os.ReadFile("../../docs/clickhouse.md")
	must(t, err)
	users, err := os.ReadFile("../servers/clickhouse/users.xml")
	must(t, err)
	loader, _, _ := strings.Cut(string(users), "<!-- The engines of the tests' own tables")
	var documented, granted string
	for _, grant := range regexp.MustCompile(`(?m)^(GRANT .*) TO loader;`).FindAllStringSubmatch(string(page), -1) {
		documented += strings.Replace(grant[1], "analytics.*", "millrace*.*", 1) + "\n"
	}
	for _, grant := range regexp.MustCompile(`<query>(.*)</query>`).FindAllStringSubmatch(loader, -1) {
		granted += grant[1] + "\n"
	}
	if documented != granted || granted == "" {
		t.Errorf("documented:\n%sgranted:\n%s", documented, granted)
	}
}

func TestReadTimeoutLimitsOnlySilence(t *testing.T) {
	t.Parallel()
	database := newDatabase(t)
	address := addressOf(database, "native")
	address.RawQuery = "read_timeout=3s"
	steady := contracts.Read{Query: "SELECT number + sleep(0.1) AS n FROM numbers(40) SETTINGS max_block_size = 1"}
	if rows, err := readAll(t, open(t, address), steady); err != nil || rows != 40 {
		t.Errorf("read %d rows: %v", rows, err)
	}

	p := startProxy(t, address, nil)
	p.address.RawQuery = "read_timeout=100ms"
	p.injectOnce(lost, func([]byte) bool {
		<-t.Context().Done()
		return true
	})
	if _, err := readAll(t, open(t, p.address), steady); !retryable.Is(err) || !strings.Contains(err.Error(), "timeout") {
		t.Errorf("a silent server gave %v", err)
	}
}
