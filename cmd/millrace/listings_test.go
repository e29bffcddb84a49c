package main

import (
	"bufio"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/history"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/records"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/schedule"
)

const (
	storedJobs = 1000
	storedRuns = 100_000
)

func orFatal(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// fillHistory stores the jobs, and copies of a real run spread over 80 days, of which every tenth failed.
// It opens the data directory's NATS without a sync after each write.
func fillHistory(b *testing.B, d workdir) {
	d.write("job.yaml", twoAppends)
	id := d.summary(d.run("run", "job.yaml", "--json")).ID
	ctx := b.Context()
	quick, err := natsserver.NewServer(&natsserver.Options{
		ServerName: "millrace", Host: "127.0.0.1", Port: -1, NoSigs: true, JetStream: true, StoreDir: filepath.Join(d.dir, ".millrace", "nats"),
	})
	orFatal(b, err)
	quick.Start()
	defer quick.WaitForShutdown()
	defer quick.Shutdown()
	quick.ReadyForConnections(time.Minute)
	queue, err := bus.Dial(ctx, bus.Config{URLs: quick.ClientURL()})
	orFatal(b, err)
	defer queue.Close()
	records, err := records.Open(ctx, queue)
	orFatal(b, err)
	objects := objectstore.NewFolder(filepath.Join(d.dir, ".millrace", "store"))
	log := slog.New(slog.DiscardHandler)
	index := history.New(records, objects, log)
	stored := schedule.New(launch.RunService{
		Env: worker.Env{Bus: queue, State: records, Data: artifacts.New(objectstore.Objects{Own: objects}, records), Log: log},
	}, index)
	for i := range storedJobs {
		name := fmt.Sprintf("load_%d", i)
		_, err := stored.SaveJob(ctx, name, contracts.JobSave{Source: strings.Replace(twoAppends, "daily", name+"\nschedule: {cron: '@yearly'}", 1)})
		orFatal(b, err)
	}
	run, _, err := records.Run(ctx, id)
	orFatal(b, err)
	for i := range storedRuns {
		run.Started = time.Now().UTC().Add(-80 * 24 * time.Hour / storedRuns * time.Duration(storedRuns-i))
		run.ID = api.RunID(run.Started, fmt.Sprint(i))
		run.Job = fmt.Sprintf("load_%d", i*7919%storedJobs)
		run.RunDate = run.Started.Format(time.DateOnly)
		run.Finished = run.Started.Add(time.Duration(i*7919%60_000) * time.Millisecond)
		run.Status = contracts.Succeeded
		run.Failure = nil
		if i%97 < 10 {
			run.Status = contracts.Failed
			run.Failure = &contracts.Failure{
				Message: fmt.Sprintf("Sales.csv, line %d: the value %q of the column amount is not a DECIMAL(18,2); set max_rejects", i, "n/a"),
			}
		}
		orFatal(b, records.SaveRun(ctx, run, 0))
		if i == storedRuns-200 { // a snapshot is at most 250 changes old
			orFatal(b, index.Refresh(ctx))
			orFatal(b, index.Save(ctx))
		}
	}
}

// serveHistory returns the API's address as soon as it listens.
func serveHistory(b *testing.B, d workdir) (address string, stop func()) {
	command := d.with("MILLRACE_LISTEN=127.0.0.1:0", "MILLRACE_TOKEN=a-token-for-the-benchmark").command("serve")
	log, err := command.StderrPipe()
	orFatal(b, err)
	orFatal(b, command.Start())
	for lines := bufio.NewScanner(log); address == "" && lines.Scan(); {
		_, address, _ = strings.Cut(lines.Text(), "listening address=")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return address, func() { _, _ = command.Process.Signal(syscall.SIGTERM), command.Wait() }
}

func fetchListing(b *testing.B, address, path string) {
	request, _ := http.NewRequestWithContext(b.Context(), http.MethodGet, address+contracts.APIPrefix+"/"+path, nil)
	request.Header.Set("Authorization", "Bearer a-token-for-the-benchmark")
	reply, err := http.DefaultClient.Do(request)
	orFatal(b, err)
	defer reply.Body.Close()
	if text, _ := io.ReadAll(reply.Body); reply.StatusCode != http.StatusOK || !strings.Contains(string(text), "load_") {
		b.Fatalf("%s: %s", reply.Status, text)
	}
}

// BenchmarkListings times whole calls of the real program, with 1,000 jobs and 100,000 runs stored.
func BenchmarkListings(b *testing.B) {
	d := workdir{failer: b, dir: b.TempDir()}
	fillHistory(b, d)
	b.Run("runs ls without a server", func(b *testing.B) {
		var busy time.Duration
		for b.Loop() {
			command := d.command("runs", "ls")
			orFatal(b, command.Run())
			busy += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
		}
		b.ReportMetric(float64(busy.Milliseconds())/float64(b.N), "cpu-ms/op")
	})
	b.Run("first call after a restart", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			address, stop := serveHistory(b, d)
			b.StartTimer()
			fetchListing(b, address, "jobs")
			b.StopTimer()
			stop()
			b.StartTimer()
		}
	})
	address, stop := serveHistory(b, d)
	defer stop()
	fetchListing(b, address, "jobs")
	for _, path := range []string{
		"runs", "runs?job=load_7&status=failed", "runs?q=decimal", "runs?sort=job&offset=50000", "runs?sort=-duration&limit=1000",
		"jobs", "jobs?sort=-last_run&limit=1000", "overview", "overview?days=90&timezone=Europe%2FBerlin",
	} {
		b.Run(path, func(b *testing.B) {
			for b.Loop() {
				fetchListing(b, address, path)
			}
		})
	}
}
