package webhook_test

import (
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/services/coordinator/webhook"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFailureIsSentUntilItIsAcceptedAndTheURLIsNeverLogged(t *testing.T) {
	queue, err := bus.Embed(t.Context(), t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	records, err := records.Open(t.Context(), queue)
	must(t, err)
	var calls atomic.Int32
	var meanwhile func()
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event contracts.FailureEvent
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil || event.Run != "bad" || event.Failure.Message != "broken" {
			t.Errorf("got %+v, %v", event, err)
		}
		switch calls.Add(1) {
		case 1:
			meanwhile()
			panic(http.ErrAbortHandler)
		case 2:
			http.Redirect(w, r, r.URL.Path+"/moved", http.StatusFound)
		case 3:
			http.Error(w, r.URL.Path, http.StatusInternalServerError)
		}
	}))
	defer receiver.Close()
	var logged strings.Builder
	process := func() *webhook.Hook {
		return webhook.New(receiver.URL+"/planted-secret", records, slog.New(slog.NewTextHandler(&logged, nil)))
	}
	now := time.Now()
	meanwhile = func() { // another process looks while the receiver is slow
		if err := process().Deliver(t.Context(), func() time.Time { return now.Add(9 * time.Second) }); err != nil {
			t.Error(err)
		}
	}
	failed := contracts.Run{ID: "bad", Status: contracts.Failed, Failure: &contracts.Failure{Message: "broken"}, Finished: now}
	for _, run := range []contracts.Run{failed, failed, {ID: "good", Status: contracts.Succeeded}, {ID: "stopped", Status: contracts.Cancelled}} {
		must(t, process().Add(t.Context(), run))
	}
	for round := range int32(6) {
		for range 2 { // the second comes too early
			must(t, process().Deliver(t.Context(), func() time.Time { return now }))
		}
		now = now.Add(time.Minute)
		if calls.Load() != min(round+1, 4) {
			t.Fatalf("%d calls after round %d", calls.Load(), round)
		}
	}
	if text := logged.String(); strings.Contains(text, "planted") || strings.Count(text, "tried again") != 3 {
		t.Errorf("logged %s", text)
	}
}

// Check only reads the URL; it dials nothing.
func TestCheck(t *testing.T) {
	if err := webhook.Check("http://[fe80::1]/hook"); !errors.Is(err, netguard.ErrRefused) {
		t.Errorf("got %v", err)
	}
	for _, address := range []string{"planted", "ftp://host/planted", "http://u:planted@ho st/"} {
		if err := webhook.Check(address); err == nil || strings.Contains(err.Error(), "planted") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
