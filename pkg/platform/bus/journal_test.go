package bus_test

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

func TestTheJournalFitsASmallServer(t *testing.T) {
	small, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, JetStream: true, StoreDir: t.TempDir(), JetStreamMaxStore: 100 << 20,
	})
	if err != nil {
		t.Fatal(err)
	}
	small.Start()
	defer small.Shutdown()
	small.ReadyForConnections(time.Minute)
	b, err := bus.Dial(t.Context(), bus.Config{URLs: small.ClientURL()})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	if b.OpenJournal(t.Context(), bus.Retention{Bytes: 1 << 30}) == nil {
		t.Error("a size that was asked for was not kept to")
	}
	if err := b.OpenJournal(t.Context(), bus.Retention{}); err != nil {
		t.Fatal(err)
	}
	if err := b.Append(t.Context(), "run.worker", "1", []byte("{}")); err != nil {
		t.Error(err)
	}
}
