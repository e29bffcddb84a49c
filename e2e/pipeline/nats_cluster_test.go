package pipeline_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

// turnstile is a proxy before ClickHouse that passes on only as many requests as the test takes from it.
type turnstile struct {
	address  *url.URL
	requests chan struct{}
	opened   chan struct{}
}

func newTurnstile(t *testing.T, target *url.URL) turnstile {
	gate := turnstile{address: new(*target), requests: make(chan struct{}), opened: make(chan struct{})}
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target.Host})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case gate.requests <- struct{}{}:
		case <-gate.opened:
		case <-t.Context().Done():
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	gate.address.Host = proxy.Listener.Addr().String()
	return gate
}

func (g turnstile) pass(t *testing.T, requests int) {
	t.Helper()
	for range requests {
		select {
		case <-g.requests:
		case <-time.After(time.Minute):
			t.Fatal("the load has stalled")
		}
	}
}

// withStreams calls use with a client of the cluster that is not Millrace's.
func withStreams(cluster servers.NATSCluster, use func(jetstream.JetStream) error) error {
	conn, err := nats.Connect(cluster.URLs())
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(must(jetstream.New(conn)))
}

// awaitReplicas waits until every stream has three replicas that have caught up, and takes no direct reads.
func (u user) awaitReplicas(cluster servers.NATSCluster) {
	u.Helper()
	u.eventually(func() error {
		return withStreams(cluster, func(js jetstream.JetStream) error {
			streams := js.ListStreams(u.Context())
			var problem error
			count := 0
			for info := range streams.Info() {
				count++
				others := info.Cluster.Replicas
				if info.Config.Replicas != 3 || info.Config.AllowDirect || len(others) != 2 || !others[0].Current || !others[1].Current {
					problem = fmt.Errorf("the stream is %+v on %+v", info.Config, info.Cluster)
				}
			}
			if count < 4 {
				return fmt.Errorf("there are %d streams: %w", count, streams.Err())
			}
			return problem
		})
	})
}

func TestALoadOutlivesTheKillOfEachNATSServer(t *testing.T) {
	t.Parallel()
	t.Run("on new streams", func(t *testing.T) {
		t.Parallel()
		u, cluster := onCluster(t)
		u.loadWhileKilling(cluster)
	})
	t.Run("on streams that had one replica", func(t *testing.T) {
		t.Parallel()
		u, cluster := onCluster(t)
		u.with("MILLRACE_NATS_REPLICAS=1").withWarehouse(must(clickHouse.NewDatabase(t.Context())).Native).run(example("hiring", "job.yaml"))
		err := withStreams(cluster, func(js jetstream.JetStream) error {
			config := must(js.Stream(t.Context(), "KV_millrace_runs")).CachedInfo().Config
			config.AllowDirect = true
			_, err := js.UpdateStream(t.Context(), config)
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		t.Run("serve warns", func(t *testing.T) {
			brief := u
			brief.T = t
			expectInOrder(t, brief.serve("reader")(), "MILLRACE_NATS_REPLICAS=3", "KV_millrace_runs", "MILLRACE_QUEUES")
		})
		u.with("MILLRACE_NATS_REPLICAS=3").loadWhileKilling(cluster)
		expectInOrder(t, u.do("runs", "ls"), "numbers", "hiring")
	})
}

func onCluster(t *testing.T) (user, servers.NATSCluster) {
	cluster := must(servers.StartNATSCluster())
	t.Cleanup(cluster.Stop)
	return newUser(t).with("MILLRACE_NATS_URL="+cluster.URLs(), "MILLRACE_STORE_URL=file://"+t.TempDir()), cluster
}

// loadWhileKilling has the load advance by several chunks while each server in turn is dead.
func (u user) loadWhileKilling(cluster servers.NATSCluster) {
	const rows, requestsPerTurn = 12_000, 20
	var csv strings.Builder
	csv.WriteString("id,name\n")
	for id := range rows {
		fmt.Fprintf(&csv, "%d,n%d\n", id, id*7)
	}
	u.write("numbers.csv", csv.String())
	u.write("job.yaml", `{name: numbers, resources: {chunk_size: 3KiB, parallelism: 2}, steps: [
		{name: rows, read: {file: numbers.csv}},
		{name: load, write: {from: rows, connection: warehouse, table: numbers, mode: append}}]}`)
	gate := newTurnstile(u.T, u.database.HTTP)
	listen := fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	u.withWarehouse(gate.address).with("MILLRACE_LISTEN="+listen, "MILLRACE_TOKEN=sesame").serve("api,coordinator,reader,transform,writer")
	u.awaitReplicas(cluster)

	var output, problems strings.Builder
	load := u.with("MILLRACE_SERVER=http://"+listen, "MILLRACE_TOKEN=sesame").command("run", "--json", "job.yaml")
	load.Stdout, load.Stderr = &output, &problems
	u.start(load)
	gate.pass(u.T, requestsPerTurn)
	for _, server := range cluster {
		killed := time.Now()
		server.Kill()
		gate.pass(u.T, requestsPerTurn)
		u.Logf("the load had gone on %s after a kill", time.Since(killed).Round(time.Second))
		if err := server.Restart(); err != nil {
			u.Fatal(err)
		}
		u.awaitReplicas(cluster)
	}
	close(gate.opened)
	if err := load.Wait(); err != nil {
		u.Fatalf("%v\n%s%s", err, &output, &problems)
	}
	if summary := decoded[contracts.Summary](output.String()); summary.Status != contracts.Succeeded {
		u.Fatalf("the run ended as %+v", summary)
	}
	const sum = "SELECT count(), sum(cityHash64(toString(id), assumeNotNull(name))) FROM "
	u.expect(sum+"numbers", must(u.database.Query(u.Context(),
		fmt.Sprintf("%s(SELECT number AS id, concat('n', toString(number * 7)) AS name FROM numbers(%d))", sum, rows))))
}

func TestReplicasThatNATSCannotKeepAreRefused(t *testing.T) {
	single := must(servers.StartNATSWith(""))
	t.Cleanup(single.Stop)
	u := newUser(t).with("MILLRACE_NATS_URL=" + single.URL)
	u.with("MILLRACE_NATS_REPLICAS=3").fails("this NATS is a single server", "runs", "ls")
	_, problems, _ := u.with("MILLRACE_NATS_REPLICAS=6").try("runs", "ls")
	expectInOrder(t, problems, "takes a number from 1 to 5")
	u.do("runs", "ls")
	u.with("MILLRACE_NATS_REPLICAS=3").fails("this NATS is a single server", "runs", "ls")
}
