package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const testKey = `Zq7 k/e+y&"é=Wx4`

var keyReference = secret.Reference("key")

type outcome struct {
	lines  string
	notes  []string
	pauses []time.Duration
	err    error
}

// fetch notes its pauses instead of waiting.
func fetch(read contracts.HTTPRead, format string) (o outcome) {
	var out strings.Builder
	o.notes, o.err = Fetch(context.Background(), Request{
		Read: read, Format: format, Secrets: secret.FromEnvironment([]string{"MILLRACE_SECRET_KEY=" + testKey}),
		sleep: func(_ context.Context, pause time.Duration) error {
			o.pauses = append(o.pauses, pause)
			return nil
		},
	}, &out)
	o.lines = out.String()
	return o
}

func (o outcome) gives(t *testing.T, lines string) {
	t.Helper()
	if o.err != nil || o.lines != lines {
		t.Errorf("got %q, %v; want %q", o.lines, o.err, lines)
	}
}

func (o outcome) fails(t *testing.T, message string) {
	t.Helper()
	if o.err == nil || !strings.Contains(o.err.Error(), message) {
		t.Errorf("got %q, %v; want an error with %q", o.lines, o.err, message)
	}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func say(w http.ResponseWriter, format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

// canned is a reply. Its status is 200 unless set, and its headers are names and values in turn.
type canned struct {
	status  int
	body    string
	headers []string
}

// serveInTurn gives the replies one after another, and the last from then on.
func serveInTurn(t *testing.T, replies ...canned) string {
	var served atomic.Int64
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		reply := replies[min(int(served.Add(1)), len(replies))-1]
		for i := 0; i < len(reply.headers); i += 2 {
			w.Header().Set(reply.headers[i], reply.headers[i+1])
		}
		w.WriteHeader(max(reply.status, http.StatusOK))
		say(w, "%s", reply.body)
	})
}

func serveBodies(t *testing.T, bodies ...string) string {
	replies := make([]canned, len(bodies))
	for i, body := range bodies {
		replies[i].body = body
	}
	return serveInTurn(t, replies...)
}
