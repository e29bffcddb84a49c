package sinks_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// imitate puts a proxy before a new database that rewrites each statement into none, one or several. Its client gets
// the last one's answer, or an error of the gateway if there is an empty statement among them.
func imitate(t *testing.T, rewrite func(sql string) []string) connectortest.Target {
	database := newDatabase(t)
	upstream := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: database.HTTP.Host})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		statements := rewrite(string(body))
		for i, sql := range statements {
			if sql == "" {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			request := r.Clone(r.Context())
			request.Body = io.NopCloser(bytes.NewBufferString(sql))
			request.ContentLength = int64(len(sql))
			if i == len(statements)-1 {
				upstream.ServeHTTP(w, request)
			} else {
				upstream.ServeHTTP(httptest.NewRecorder(), request)
			}
		}
	}))
	t.Cleanup(front.Close)
	address := addressOf(database, "http")
	address.Host = front.Listener.Addr().String()
	return newTarget(t, database, address)
}

var commentAfterPartitions = regexp.MustCompile(`^(ALTER TABLE \S+) ((?:ATTACH|REPLACE|DROP) PARTITION .*), (MODIFY COMMENT .*)$`)

// asRelease imitates a release before 26.4: it has no far times and no Nullable tuples, an ALTER sets the comment first,
// and the rows that REPLACE PARTITION removes come back, as they do at a restart.
func asRelease(version string) func(string) []string {
	older := strings.NewReplacer(
		"SELECT version(),", "SELECT '"+version+"',",
		"= '9999-12-31 00:00:00'", "= ''",
		"'enable_nullable_tuple_type'", "''",
		"REPLACE PARTITION", "ATTACH PARTITION",
	)
	return func(sql string) []string {
		sql = older.Replace(sql)
		if mixed := commentAfterPartitions.FindStringSubmatch(sql); mixed != nil {
			return []string{mixed[1] + " " + mixed[3], mixed[1] + " " + mixed[2]}
		}
		return []string{sql}
	}
}

func TestServerBefore253IsRefused(t *testing.T) {
	tg := imitate(t, asRelease("24.8.14.39"))
	_, pinged := tg.Database().Ping(t.Context())
	_, read := readAll(t, tg.Database(), contracts.Read{Query: "SELECT 1"})
	for _, err := range []error{pinged, read, connectortest.Numbers(t, tg, contracts.Append).Prepare()} {
		mustMention(t, err, "24.8.14.39", "25.3 or later")
	}
}

func TestEveryModeOn253(t *testing.T) {
	tg := imitate(t, asRelease("25.3.6.56"))
	writeInEveryMode(t, tg)
	widening := connectortest.Upsert(t, tg, "k", "k int, p int, n bigint", "VALUES (1, 1, 14)")
	connectortest.ExpectNotes(t, widening.Run(), "widened")
	tg.Expect(t, connectortest.CountAndSum, "4\t107")

	_, err := connectortest.NewLoad(t, tg, contracts.Append, "k int, p int, n bigint, day date", "SELECT 1, 1, 1, '9999-12-31'").Try()
	mustMention(t, err, `column "day"`, "2299-12-31")
	tg.Ask(t, "ALTER TABLE t DETACH PARTITION 4")
	_, err = connectortest.Upsert(t, tg, "k", "k int, p int, n bigint", "VALUES (1, 1, 15)").Try()
	mustMention(t, err, "before ClickHouse 26.6", "detached parts")
	tg.Expect(t, connectortest.CountAndSum, "3\t67")
}

func TestInterruptedAppendOn253(t *testing.T) {
	for name, c := range map[string]struct {
		engine   string
		attaches bool
	}{
		"the server does not get to the ATTACH": {"MergeTree", false},
		"the answer is lost":                    {"MergeTree", true},
		"the rows are merged since":             {"SummingMergeTree(n)", true},
	} {
		t.Run(name, func(t *testing.T) {
			var fired atomic.Bool
			tg := imitate(t, func(sql string) []string {
				statements := asRelease("25.3.6.56")(sql)
				if !strings.Contains(sql, ".`t` ATTACH PARTITION") || fired.Swap(true) {
					return statements
				}
				if !c.attaches {
					statements = statements[:len(statements)-1]
				}
				return append(statements, "")
			})
			tg.Ask(t, "CREATE TABLE t (k Int8 DEFAULT 0, n Int64) ENGINE = "+c.engine+" ORDER BY k")
			connectortest.Numbers(t, newTarget(t, server, addressOfTarget(t, tg)), contracts.Append).Run()
			l := connectortest.Numbers(t, tg, contracts.Append)
			must(t, l.UpToPublish())
			if err := publisher(l)(); !retryable.Is(err) {
				t.Fatalf("the publish was not interrupted: %v", err)
			}
			tg.Ask(t, "OPTIMIZE TABLE t FINAL")
			must(t, publisher(l)())
			tg.Expect(t, "SELECT sum(n) FROM t", "90")
		})
	}
}

// addressOfTarget leads to the target's database past any proxy.
func addressOfTarget(t *testing.T, tg connectortest.Target) *url.URL {
	address := addressOf(server, "native")
	address.Path = "/" + tg.Ask(t, "SELECT currentDatabase()")
	return address
}

// asReplicated has the table t seem to have replicas, in a database of the given engine with two shards.
func asReplicated(databaseEngine string) func(string) []string {
	replacer := strings.NewReplacer(
		"toString(uuid), engine,", "toString(uuid), if(name = 't', 'Replicated', '') || engine,",
		"SELECT any(engine),", "SELECT any('"+databaseEngine+"'),",
		"FROM system.clusters", "FROM (SELECT number AS shard_num, currentDatabase() AS cluster FROM numbers(2))",
	)
	return func(sql string) []string { return []string{replacer.Replace(sql)} }
}

func TestReplicatedAppendNeedsOnlyTheDocumentedGrants(t *testing.T) {
	tg := imitate(t, asReplicated("Atomic"))
	tg.Create(t, "n Int64", "")
	connectortest.Numbers(t, tg, contracts.Append).Run()
	tg.Expect(t, connectortest.CountAndSum, "10\t45")
}

func TestReplacingIsRefusedInADatabaseWithShards(t *testing.T) {
	tg := imitate(t, asReplicated("Replicated"))
	tg.Create(t, "n Int64", "")
	mustMention(t, connectortest.Numbers(t, tg, contracts.Overwrite).Prepare(), "2 shards")
	mustMention(t, connectortest.Upsert(t, tg, "n", "n bigint").Prepare(), "2 shards")
	must(t, connectortest.Numbers(t, tg, contracts.Append).Prepare())
}
