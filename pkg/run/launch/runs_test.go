package launch_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestARunNamesTheServiceItWaitsFor(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	queue, err := bus.Embed(ctx, t.TempDir())
	must(t, err)
	t.Cleanup(queue.Close)
	records, err := records.Open(ctx, queue)
	must(t, err)
	must(t, records.CreateRun(ctx, contracts.Run{
		ID: "r", Status: contracts.Running, Stages: []contracts.Stage{{Kind: contracts.Prepare, Tasks: 1, Next: 1, InFlight: []int{0}}},
	}))
	var coordinator sync.WaitGroup
	t.Cleanup(coordinator.Wait)
	noticed := make(chan struct{}, 1)
	coordinator.Go(func() {
		bus.Consume(ctx, queue, contracts.CoordinatorRole, 1, slog.New(slog.DiscardHandler), func(contracts.Notice, bool) error {
			noticed <- struct{}{}
			return nil
		})
	})
	must(t, queue.Notify(ctx, contracts.Notice{Run: "r"}))
	<-noticed
	run, err := launch.RunService{Env: worker.Env{Bus: queue, State: records}}.Run(ctx, "r")
	must(t, err)
	if len(run.Warnings) != 1 || !strings.Contains(run.Warnings[0], "--roles writer") {
		t.Errorf("got %q", run.Warnings)
	}
}
