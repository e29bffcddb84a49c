package sinks_test

import (
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

func TestUpsertOutlastsAKillOfTheServer(t *testing.T) {
	t.Setenv(servers.ClickHouseVariable, "") // it must be one that may be killed
	t.Setenv(servers.ClickHouseHTTPVariable, "")
	own, err := servers.StartClickHouse()
	must(t, err)
	defer own.Stop()
	database, err := own.NewDatabase(t.Context())
	must(t, err)
	tg := newTarget(t, database, addressOf(database, "native"))
	createOrders(t, tg, "MergeTree")
	for _, night := range [][2]string{
		{"VALUES (1, '2024-01-05', 10)", "1\t1\t10\n2\t1\t2\n3\t2\t3\n4\t3\t4"},
		{"VALUES (3, '2024-01-05', 30)", "1\t1\t10\n2\t1\t2\n3\t1\t30\n4\t3\t4"},
	} {
		l := connectortest.Upsert(t, tg, "id", orders, night[0])
		must(t, withRetries(l.UpToPublish))
		must(t, own.Restart())
		must(t, withRetries(publisher(l)))
		must(t, own.Restart())
		tg.Expect(t, ordersByKey, night[1])
		must(t, withRetries(l.Discard))
	}
}
