package duck

import (
	"runtime"
	"slices"
	"sync"
	"time"
)

// idleLife is how long a DuckDB waits for another session.
const idleLife = 5 * time.Second

type idleInstance struct {
	*instance
	expiry *time.Timer
}

// idle holds the process's instances that wait for a session, the oldest first.
var idle struct {
	sync.Mutex
	instances []*idleInstance
}

// takeInstance returns an idle DuckDB with this access, or else starts one.
func takeInstance(wanted access) (*instance, error) {
	if wanted.reusable {
		if found := takeIdle(func(waiting *idleInstance) bool { return waiting.access.same(wanted) }); found != nil {
			return found, nil
		}
	}
	started, err := takeWarmOrStart()
	started.access = wanted
	return started, err
}

// takeIdle removes the oldest idle instance that matches. It returns nil if there is none.
func takeIdle(matches func(*idleInstance) bool) *instance {
	idle.Lock()
	defer idle.Unlock()
	at := slices.IndexFunc(idle.instances, matches)
	if at < 0 {
		return nil
	}
	found := idle.instances[at]
	found.expiry.Stop()
	idle.instances = slices.Delete(idle.instances, at, at+1)
	return found.instance
}

// keepIdle lets an instance wait. Each takes some memory, so the oldest makes way when there are many.
func keepIdle(kept *instance) {
	waiting := &idleInstance{instance: kept}
	idle.Lock()
	waiting.expiry = time.AfterFunc(idleLife, func() {
		closeIdle(func(other *idleInstance) bool { return other == waiting })
	})
	idle.instances = append(idle.instances, waiting)
	idle.Unlock()
	closeIdle(func(*idleInstance) bool { return len(idle.instances) > 2*runtime.GOMAXPROCS(0)+2 })
}

func closeIdle(matches func(*idleInstance) bool) {
	if found := takeIdle(matches); found != nil {
		_ = found.close() // it holds no data
	}
}
