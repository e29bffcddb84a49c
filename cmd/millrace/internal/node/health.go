package node

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/monitor"
)

const (
	checkWait = 4 * time.Second // within the 5 s that the deployments give a probe
	// checkEvery bounds the calls to NATS and the store that callers without a token can cause.
	checkEvery = time.Second
	// bucketWriteEvery spaces the writes to a store on S3, which are billed and may be kept as versions.
	bucketWriteEvery = 30 * time.Second
	// probeKey is the object that every process overwrites to check the store.
	probeKey = "health/ping"
	// probeSize is a block, so that no file system can fit the write into room that it has set aside.
	probeSize = 4096
)

const (
	natsUnreachable = "NATS JetStream cannot be reached"
	natsUnwritable  = "NATS JetStream cannot be written; its disk may be full"
)

// addHealth serves the routes that ask for no token, so their replies name no address and no job.
func (n *Node) addHealth(mux *http.ServeMux, withAPI bool) {
	ready := &readiness{node: n}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { answerCheck(w, ready.ownFault()) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { answerCheck(w, ready.current()) })
	var queues *monitor.Reader
	if withAPI {
		queues = n.Monitor
	}
	mux.Handle("GET /metrics", n.recorder.Metrics(queues))
}

func answerCheck(w http.ResponseWriter, problem string) {
	if problem != "" {
		http.Error(w, problem, http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n")) // it fails only if the caller has gone
}

type readiness struct {
	node         *Node
	mutex        sync.Mutex
	checked      time.Time
	storeWritten time.Time
	problem      string
}

// ownFault is a problem inside this process. An outage of another process is no reason to restart this one, which
// reconnects by itself.
func (r *readiness) ownFault() string {
	if r.node.env.Bus.Closed() {
		return "the connection to NATS has ended for good; check the credentials for NATS and restart"
	}
	if r.node.env.Bus.Embedded() && r.current() == natsUnwritable {
		return natsUnwritable
	}
	return ""
}

func (r *readiness) current() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.checked) < checkEvery {
		return r.problem
	}
	problem, cause := r.check()
	if problem != r.problem && cause != nil {
		r.node.env.Log.Warn("not ready: "+problem, "error", cause)
	} else if problem != r.problem {
		r.node.env.Log.Info("able to work again")
	}
	r.problem = problem
	r.checked = time.Now()
	return problem
}

func (r *readiness) check() (problem string, cause error) {
	ctx, cancel := context.WithTimeout(context.Background(), checkWait)
	defer cancel()
	env := r.node.env
	if err := env.Bus.Ping(ctx); err != nil {
		if env.Bus.Embedded() {
			return natsUnwritable, err
		}
		return natsUnreachable, err
	}
	if err := env.State.Ping(ctx); err != nil {
		return natsUnwritable, err
	}
	if err := r.checkStore(ctx); err != nil {
		return "the object store cannot be written or read", err
	}
	if err := bus.TryWriting(env.Scratch, probeSize); err != nil {
		return "the data directory cannot be written", err
	}
	return "", nil
}

func (r *readiness) checkStore(ctx context.Context) error {
	store := r.node.env.Data.Objects.Own
	inBucket := strings.HasPrefix(r.node.settings.StoreURL, "s3:")
	if !inBucket || time.Since(r.storeWritten) > bucketWriteEvery {
		_, err := store.Put(ctx, probeKey, strings.NewReader(strings.Repeat(" ", probeSize)), probeSize)
		if err != nil {
			return err
		}
		r.storeWritten = time.Now()
	}
	_, err := store.Ping(ctx)
	return err
}
