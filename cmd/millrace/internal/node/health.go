package node

import (
	"context"
	"errors"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/pkg/run/monitor"
)

const (
	checkWait = 4 * time.Second // within the 5 s that the deployments give a probe
	// checkEvery bounds the calls to NATS and the store that callers without a token can cause.
	checkEvery = time.Second
)

// addHealth serves the routes that ask for no token, so their replies name no address and no job.
func (n *Node) addHealth(mux *http.ServeMux, withAPI bool) {
	// An outage of NATS or the store is no reason to restart a process: it reconnects by itself.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if n.env.Bus.Closed() {
			answerCheck(w, "the connection to NATS has ended for good; "+
				"check the credentials in MILLRACE_NATS_URL and restart")
		} else {
			answerCheck(w, "")
		}
	})
	mux.Handle("GET /readyz", &readiness{node: n})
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
	node    *Node
	mutex   sync.Mutex
	checked time.Time
	problem string
}

func (r *readiness) ServeHTTP(w http.ResponseWriter, _ *http.Request) { answerCheck(w, r.current()) }

func (r *readiness) current() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if time.Since(r.checked) < checkEvery {
		return r.problem
	}
	problem, cause := r.node.checkReady()
	if problem != r.problem && cause != nil {
		r.node.env.Log.Warn("not ready: "+problem, "error", cause)
	} else if problem != r.problem {
		r.node.env.Log.Info("able to work again")
	}
	r.problem = problem
	r.checked = time.Now()
	return problem
}

func (n *Node) checkReady() (problem string, cause error) {
	ctx, cancel := context.WithTimeout(context.Background(), checkWait)
	defer cancel()
	if err := n.env.Bus.Ping(ctx); err != nil {
		return "NATS JetStream cannot be reached", err
	}
	// A missing folder is made by the first write.
	if _, err := n.env.Data.Objects.Own.Ping(ctx); err != nil && !errors.Is(err, os.ErrNotExist) {
		return "the object store cannot be read", err
	}
	if err := tryWriting(n.env.Scratch); err != nil {
		return "the data directory cannot be written", err
	}
	return "", nil
}

func tryWriting(dir string) error {
	file, err := os.CreateTemp(dir, "ready-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 4096))
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
