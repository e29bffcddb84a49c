// Package faults_test loads rows through separate millrace processes and real servers while it breaks them, and
// checks that every row arrives once or the target stays as it was. docs/guarantees.md has the method.
package faults_test

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/e2e/servers"
)

var (
	lanes    = flag.Int("lanes", 10, "how many clusters run at once")
	keepLogs = flag.Bool("keep", false, "keep the logs of what passes, too")

	millrace string
)

func TestMain(m *testing.M) {
	var err error
	if millrace, err = servers.Millrace(); err != nil {
		log.Fatal(err)
	}
	defer clickHouses.stop()
	defer minIOs.stop()
	defer postgreSQLServers.stop()
	defer mariaDBServers.stop()
	m.Run()
	startedMetastore.Stop()
}

// must panics on an error that only a broken machine can cause. Servers and services end with this process.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// inLanes runs subtests side by side. They mostly wait for leases to expire, so t.Parallel, which runs one
// test for each core, would leave the machine idle.
type inLanes struct {
	t *testing.T
	*pool.Pool
}

func newLanes(t *testing.T) inLanes { return inLanes{t, pool.New().WithMaxGoroutines(*lanes)} }

func (l inLanes) run(name string, test func(*testing.T)) { l.Go(func() { l.t.Run(name, test) }) }

// serverPool lends each server to one cluster at a time, which may kill it, and starts another when none is free.
type serverPool[T interface{ Stop() }] struct {
	start func() (T, error)
	mutex sync.Mutex
	free  []T
}

var (
	clickHouses = serverPool[*servers.ClickHouse]{start: servers.StartClickHouse}
	minIOs      = serverPool[*servers.MinIO]{start: servers.StartMinIO}
)

func (s *serverPool[T]) borrow(t *testing.T) (server T) {
	t.Cleanup(func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.free = append(s.free, server)
	})
	s.mutex.Lock()
	if last := len(s.free) - 1; last >= 0 {
		defer s.mutex.Unlock()
		server, s.free = s.free[last], s.free[:last]
		return server
	}
	s.mutex.Unlock()
	return must(s.start())
}

func (s *serverPool[T]) stop() {
	for _, server := range s.free {
		server.Stop()
	}
}

// tally counts what happened, for a test's report.
type tally[T ~string] struct {
	mutex  sync.Mutex
	counts map[T]int
}

func (t *tally[T]) add(name T) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.counts == nil {
		t.counts = map[T]int{}
	}
	t.counts[name]++
}

func (t *tally[T]) String() string {
	var report strings.Builder
	for _, name := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprintf(&report, "\n%5d  %s", t.counts[name], name)
	}
	return report.String()
}
