package scan_test

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// tempRoot holds every file that the tests write, so that a session can serve any test.
var tempRoot string

// sharedSession is lent to one test after another, because DuckDB takes longer to start than most tests to run.
type sharedSession struct {
	*duck.Session
	bridge *vector.Bridge
	zone   string
}

var idle struct {
	sync.Mutex
	sessions []sharedSession
}

func borrowSession(zone string) sharedSession {
	idle.Lock()
	defer idle.Unlock()
	if at := slices.IndexFunc(idle.sessions, func(s sharedSession) bool { return s.zone == zone }); at >= 0 {
		session := idle.sessions[at]
		idle.sessions = slices.Delete(idle.sessions, at, at+1)
		return session
	}
	session := must(duck.Open(context.Background(), duck.Config{Scratch: tempRoot, Threads: 1, Timezone: zone}))
	return sharedSession{session, must(vector.Attach(session.Conn)), zone}
}

func (s sharedSession) giveBack() {
	idle.Lock()
	defer idle.Unlock()
	idle.sessions = append(idle.sessions, s)
}

func closeSessions() {
	for _, session := range idle.sessions {
		session.bridge.Close()
		_ = session.Close()
	}
}

// openRelation opens chunks as a transform would, after they have crossed the queue. A transform may open only the
// files that the relation lists.
func openRelation(t failer, request scan.Request, manifest contracts.Manifest) scan.Relation {
	sent := decode[contracts.Manifest](must(json.Marshal(manifest)))
	relation := must(scan.Open(context.Background(), request.Objects, sent.Schema, sent.Chunks, tempDir(t)))
	if named := pathLiteral.FindAllString(relation.SQL, -1); len(named) != len(relation.Paths) {
		t.Fatalf("the query names %q, and the relation lists %q", named, relation.Paths)
	}
	return relation
}

var pathLiteral = regexp.MustCompile(`'[^']*/millrace-files-`)

// openTable starts a session of its own, with several threads and a transform's limits on files.
func openTable(t failer, request scan.Request, manifest contracts.Manifest) (*duck.Session, scan.Relation) {
	relation := openRelation(t, request, manifest)
	config := duck.Config{Scratch: tempDir(t), Inputs: relation.Paths, Threads: 2, Timezone: request.Timezone}
	session := must(duck.Open(context.Background(), config))
	t.Cleanup(func() { _ = session.Close() })
	return session, relation
}
