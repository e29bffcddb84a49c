package faults_test

import (
	"context"
	"fmt"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/faults/wire"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/client"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	token = "sesame"
	// waitLimit bounds each wait, generously: the machine may be busy, and a lease lasts a quarter of a minute.
	waitLimit = 5 * time.Minute
	downtime  = time.Second
)

// roles are those that a cluster has. It runs no PySpark program, so it lacks that service.
var roles = []contracts.Role{contracts.APIRole, contracts.CoordinatorRole, contracts.ReaderRole, contracts.TransformRole, contracts.WriterRole}

// shape is what should not matter to a run's result.
type shape struct {
	coordinators, readers, transforms, writers int
	slots, parallelism                         int
	// chunks divides the file's size to give the job's chunk_size. Fewer may come out.
	chunks int
}

var smallest = shape{coordinators: 1, readers: 1, transforms: 1, writers: 1, slots: 1, parallelism: 2, chunks: 2}

// setup is all that a cluster is made from.
type setup struct {
	scenario
	shape
	binary     string
	rows       int
	smallDisks bool
	dryRun     bool
}

// cluster is a deployment in which every call to NATS, the object store or the target passes a proxy.
type cluster struct {
	setup
	t        *testing.T
	dir      string
	timeline *log.Logger
	api      *client.Client
	listen   string
	nats     *servers.NATS
	minIO    *servers.MinIO
	bucket   *url.URL
	objects  objectstore.Store
	target   target
	// connection is the target's URL, as the readers and writers have it.
	connection *url.URL
	// catalogConnections are set if the target is a catalog, and qualifier comes before a table's name.
	catalogConnections []string
	qualifier          string
	readersByPort      sync.Map
	// processes are the servers that can be killed.
	processes map[server]*killable
	injector  atomic.Pointer[injector]
	// onTargetCall, if set, runs before the target gets each call.
	onTargetCall func()

	loads     int
	uploaded  int // rows
	table     string
	holds     contents // what the table should hold
	chunkSize int64
	// retryable are the failed runs whose chunks are kept on purpose.
	retryable []string

	mutex    sync.Mutex
	services []*service
}

func startCluster(t *testing.T, s setup) *cluster {
	c := &cluster{setup: s, t: t, dir: must(os.MkdirTemp("", "millrace-faults-")), nats: must(servers.StartNATS())}
	timeline := must(os.Create(filepath.Join(c.dir, "timeline.log")))
	c.timeline = log.New(timeline, "", log.Ltime|log.Lmicroseconds)
	t.Cleanup(func() {
		c.nats.Stop()
		_ = timeline.Close()
		if t.Failed() || *keepLogs {
			t.Logf("the logs are in %s", c.dir)
		} else {
			check(os.RemoveAll(c.dir))
		}
	})
	c.minIO = minIOs.borrow(t)
	c.processes = map[server]*killable{natsServer: {Process: c.nats.Process}, objectStore: {Process: c.minIO.Process}}
	c.bucket, c.objects = c.newBucket()
	c.target, c.connection = s.system.open(c)
	c.listen = fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	c.api = must(client.New(c.listen, token))
	t.Cleanup(c.stopServices)
	for role, count := range map[contracts.Role]int{
		contracts.APIRole: 1, contracts.CoordinatorRole: s.coordinators,
		contracts.ReaderRole: s.readers, contracts.TransformRole: s.transforms, contracts.WriterRole: s.writers,
	} {
		for range count {
			c.addService(role)
		}
	}
	if s.variant == byProgram {
		c.addService(contracts.ConnectRole)
	}
	for _, started := range c.serving() {
		if err := eventually(t.Context(), waitLimit, started.ready); err != nil {
			t.Fatal(err)
		}
	}
	must(c.api.CreateSandbox(t.Context(), contracts.NewSandbox{Name: "faults"}))
	c.upload("source.csv", 0, c.rows)
	return c
}

func (c *cluster) newBucket() (*url.URL, objectstore.Store) {
	bucket := must(url.Parse(must(c.minIO.NewBucket(c.t.Context()))))
	return bucket, must(objectstore.Open(bucket))
}

// proxy relays calls by way of the injector. The caller is nil on the target's, which all writers share.
func (c *cluster) proxy(to server, address string, protocol wire.Protocol, caller *service) *wire.Proxy {
	proxy := must(wire.Listen(address, protocol, func(call *wire.Call) {
		e := &exchange{Call: call, server: to, caller: caller}
		if caller == nil && (c.catalogConnections != nil || c.system.format != "" || c.variant.changesRows()) {
			e.caller = c.readerBehind(call)
		}
		if d := c.injector.Load(); d != nil {
			d.handle(e)
		}
	}))
	c.t.Cleanup(proxy.Close)
	return proxy
}

// proxyBucket returns the bucket's URL through a proxy. Naming the region spares a call that asks for it.
func (c *cluster) proxyBucket(to server, bucket url.URL, caller *service) *url.URL {
	bucket.RawQuery = "region=us-east-1&endpoint=http://" + c.proxy(to, c.minIO.Endpoint.Host, wire.HTTP, caller).Address()
	return &bucket
}

func (c *cluster) addService(role contracts.Role) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	name := fmt.Sprintf("%s-%d", role, len(c.services))
	s := &service{
		name: name, role: role, command: []string{c.binary, "serve", "--roles", string(role)},
		dataDir: filepath.Join(c.dir, name), log: filepath.Join(c.dir, name+".log"),
	}
	s.nats = c.proxy(natsServer, strings.TrimPrefix(c.nats.URL, "nats://"), wire.NATS, s)
	s.env = []string{
		"MILLRACE_NATS_URL=nats://" + s.nats.Address(), "MILLRACE_STORE_URL=" + c.proxyBucket(objectStore, *c.bucket, s).String(),
		fmt.Sprint("MILLRACE_SLOTS=", c.slots),
	}
	switch role {
	case contracts.APIRole:
		s.env = append(s.env, "MILLRACE_LISTEN="+c.listen, "MILLRACE_TOKEN="+token)
	case contracts.ConnectRole:
		s.env = append(s.env, "MILLRACE_ALLOW_COMMANDS=true", "PYSPARK_PYTHON="+must(servers.PySpark()))
		fallthrough
	case contracts.WriterRole, contracts.ReaderRole: // An incremental read finds its cursor in the target.
		s.env = append(s.env, "MILLRACE_CONNECTION_TARGET="+c.connection.String(), "MILLRACE_CONNECTION_SOURCE=duckdb://"+c.sourceFile())
		s.env = append(s.env, c.catalogConnections...)
	}
	if c.smallDisks {
		s.onSmallDisk()
	}
	s.start()
	c.services = append(c.services, s)
}

// serving lists the services that have one of the roles, or all.
func (c *cluster) serving(roles ...contracts.Role) []*service {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(c.services), func(s *service) bool { return len(roles) > 0 && !slices.Contains(roles, s.role) })
}

func (c *cluster) stopServices() {
	for _, s := range c.serving() {
		s.stop()
	}
	for _, s := range c.serving() {
		<-s.gone
		if s.crash != nil {
			c.t.Error(s.crash)
		}
	}
}

// killable is a server that comes back by itself.
type killable struct {
	*servers.Process
	down sync.Mutex
}

// kill returns once the server is dead. It is back when restarts is done.
func (k *killable) kill(restarts *conc.WaitGroup) {
	k.down.Lock()
	k.Kill()
	restarts.Go(func() {
		defer k.down.Unlock()
		time.Sleep(downtime)
		check(k.Restart())
	})
}

// eventually returns the last problem, unless that goes away within the limit.
func eventually(ctx context.Context, limit time.Duration, problem func() error) error {
	for began := time.Now(); ; time.Sleep(min(20*time.Millisecond+time.Since(began)/5, 2*time.Second)) {
		if err := problem(); err == nil || time.Since(began) > limit || ctx.Err() != nil {
			return err
		}
	}
}
