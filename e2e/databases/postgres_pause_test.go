package databases_test

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/url"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// beforeCommit returns a sink whose traffic passes through a proxy. That calls a function ahead of each COMMIT, with
// the connection to the client.
func (f fixture) beforeCommit(t *testing.T, call func(client net.Conn)) connector.Sink {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	forward := func(client, server net.Conn) {
		defer server.Close()
		buffer := make([]byte, 64<<10)
		for length, err := client.Read(buffer); err == nil; length, err = client.Read(buffer) {
			if bytes.Contains(buffer[:length], []byte("\x00COMMIT\x00")) {
				call(client)
			}
			_, _ = server.Write(buffer[:length]) // The client learns of a failure when it reads.
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server := must(net.Dial("tcp", f.server.URL.Host))
			go forward(client, server)
			go func() {
				defer client.Close()
				_, _ = io.Copy(client, server)
			}()
		}
	}()
	return f.at(func(location *url.URL) {
		location.Host = listener.Addr().String()
		location.RawQuery = "sslmode=disable"
	}).sink()
}

func TestInterruptionsInPostgreSQL(t *testing.T) {
	t.Parallel()
	onPostgres(t, map[string]func(*testing.T, fixture, connectortest.Target){
		"the answer to COMMIT is lost": commitAnswerIsLost,
		"an attempt is paused":         attemptIsPaused,
		"loads take turns":             loadsTakeTurns,
	})
}

func commitAnswerIsLost(t *testing.T, f fixture, tg connectortest.Target) {
	for _, want := range []string{"10\t45", "20\t90"} {
		l := connectortest.Numbers(t, tg, contracts.Append)
		connectortest.Must(t, l.UpToPublish())
		cut := *l
		cut.Target.Sink = f.beforeCommit(t, func(client net.Conn) { _ = client.Close() })
		_, err := cut.Publish()
		if !retryable.Is(err) || errors.Is(err, connector.ErrUnchanged) {
			t.Errorf("the outcome is unknown, but the error is %v", err)
		}
		connectortest.ExpectOutcome(t, must(l.Publish()), contracts.WriteOutcome{Created: want == "10\t45", Added: 10})
		tg.Expect(t, connectortest.CountAndSum, want)
	}
}

// pauseAtCommit publishes a load up to its COMMIT. The result lets it go on, and returns its error.
func (f fixture) pauseAtCommit(t *testing.T, l connectortest.Load) (resume func() error) {
	paused, wake, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	l.Target.Sink = f.beforeCommit(t, func(net.Conn) {
		close(paused)
		<-wake
	})
	go func() {
		_, err := l.Publish()
		ended <- err
	}()
	select {
	case <-paused:
	case err := <-ended:
		t.Fatalf("the load did not get as far as its commit: %v", err)
	}
	return func() error {
		close(wake)
		return <-ended
	}
}

func attemptIsPaused(t *testing.T, f fixture, tg connectortest.Target) {
	connectortest.Numbers(t, tg, contracts.Append).Run()
	l := connectortest.NewLoad(t, tg, contracts.Overwrite, "n bigint", "SELECT 7")
	connectortest.Must(t, l.UpToPublish())
	resume := f.pauseAtCommit(t, *l)
	connectortest.ExpectOutcome(t, must(l.Publish()), contracts.WriteOutcome{Added: 1, Removed: 10})
	if resume() == nil {
		t.Error("the paused attempt has committed too")
	}
	tg.Expect(t, connectortest.CountAndSum, "1\t7")
}

// loadsTakeTurns has two overwrites of a table that is missing or empty, so that no row's lock keeps them apart.
func loadsTakeTurns(t *testing.T, f fixture, tg connectortest.Target) {
	for range 2 {
		first, second := connectortest.NewLoad(t, tg, contracts.Overwrite, "n bigint", "SELECT 7"), connectortest.Numbers(t, tg, contracts.Overwrite)
		connectortest.Must(t, errors.Join(first.UpToPublish(), second.UpToPublish()))
		resume := f.pauseAtCommit(t, *first)
		ended := publishBehind(t, tg, second)
		connectortest.Must(t, errors.Join(resume(), <-ended, first.Discard(), second.Discard()))
		tg.Expect(t, connectortest.CountAndSum, "10\t45")
		tg.ExpectTables(t, "t")
		tg.Ask(t, "DELETE FROM t")
	}
}
