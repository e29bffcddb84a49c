package pipeline_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// eventually waits until the problem is nil.
func (u user) eventually(problem func() error) {
	u.Helper()
	for deadline := time.Now().Add(time.Minute); problem() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatal(problem())
		}
	}
}

// serve starts a role in a process and a folder of its own, and returns a function that reads its log.
func (u user) serve(role string) (logged func() string) {
	u.dir = u.TempDir()
	log := must(os.Create(filepath.Join(u.dir, "log")))
	logged = func() string { return string(must(os.ReadFile(log.Name()))) }
	command := u.command("serve", "--roles", role)
	command.Stderr = log
	if err := command.Start(); err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		if command.Wait() != nil || u.Failed() {
			u.Errorf("%s ended with %s:\n%s", role, command.ProcessState, logged())
		}
		_ = log.Close()
	})
	u.eventually(func() error {
		if !strings.Contains(logged(), "msg=ready") {
			return fmt.Errorf("%s is not ready", role)
		}
		return nil
	})
	return logged
}

func TestEachServiceInItsOwnProcess(t *testing.T) {
	u, nats, jaeger := newUser(t), must(servers.StartNATS()), must(servers.StartJaeger())
	t.Cleanup(nats.Stop)
	t.Cleanup(jaeger.Stop)
	bucket, listen := must(minIO.NewBucket(t.Context())), fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
	shared := u.with("MILLRACE_NATS_URL="+nats.URL, "MILLRACE_STORE_URL="+bucket, "OTEL_EXPORTER_OTLP_ENDPOINT="+jaeger.OTLP)
	worker := shared.with("MILLRACE_CHUNK_SIZE=2KiB", "MILLRACE_SLOTS=1")
	shared.with("MILLRACE_LISTEN="+listen, "MILLRACE_TOKEN=sesame").serve("api")
	worker.serve("coordinator")
	worker.serve("reader")
	transforms := []func() string{worker.serve("transform"), worker.serve("transform")}
	worker.withWarehouse(u.database.Native).serve("writer")
	worker.withWarehouse(u.database.Native).serve("writer")

	client := u.with("MILLRACE_SERVER=http://"+listen, "MILLRACE_TOKEN=sesame")
	client.do("sandbox", "create", "hr")
	client.do("sandbox", "upload", "hr", example("hiring", "hiring.csv"))
	u.write("job.yaml", strings.Replace(string(must(os.ReadFile(example("hiring", "job.yaml")))), "file: hiring.csv", "sandbox: hr/hiring.csv", 1))
	run := client.run("job.yaml")
	u.expectHiring(hiringCSV())
	for i, logged := range transforms {
		if !strings.Contains(logged(), "task done") {
			t.Errorf("transform %d got no chunk", i)
		}
	}
	u.eventually(func() error { return connected(fetchSpans(jaeger.Query, run.TraceID)) })

	// A local file is uploaded, by way of the API or straight into the store.
	for _, sender := range []user{client, shared} {
		must(u.database.Query(t.Context(), "TRUNCATE TABLE hiring"))
		sender.run(example("hiring", "job.yaml"))
		u.expectHiring(hiringCSV())
	}
	for _, folder := range []string{"work/", "uploads/"} {
		if left := must(must(objectstore.Open(must(url.Parse(bucket)))).List(t.Context(), folder, objectstore.AnyDepth)); len(left) > 0 {
			t.Errorf("left in the store: %v", left)
		}
	}
}

func TestRunUsesItsOwnWorkersWhereNoServerIs(t *testing.T) {
	u, nats := newUser(t), must(servers.StartNATS())
	t.Cleanup(nats.Stop)
	u.with("MILLRACE_NATS_URL="+nats.URL, "MILLRACE_STORE_URL="+must(minIO.NewBucket(t.Context()))).withWarehouse(
		u.database.HTTP).run(example("hiring", "job.yaml"))
	u.expectHiring(hiringCSV())
}

type span struct{ SpanID, ParentSpanID, Name, service string }

// fetchSpans returns none until Jaeger has the trace.
func fetchSpans(query, trace string) (spans []span) {
	var body struct {
		Result struct {
			ResourceSpans []struct {
				Resource struct {
					Attributes []struct {
						Key   string
						Value struct{ StringValue string }
					}
				}
				ScopeSpans []struct{ Spans []span }
			}
		}
	}
	reply, err := http.Get(query + "/api/v3/traces/" + trace)
	if err != nil {
		return nil
	}
	defer reply.Body.Close()
	_ = json.NewDecoder(reply.Body).Decode(&body)
	for _, resource := range body.Result.ResourceSpans {
		first := len(spans)
		for _, scope := range resource.ScopeSpans {
			spans = append(spans, scope.Spans...)
		}
		for _, attribute := range resource.Resource.Attributes {
			for i := first; attribute.Key == "service.name" && i < len(spans); i++ {
				spans[i].service = attribute.Value.StringValue
			}
		}
	}
	return spans
}

// connected wants one root, every other span's parent, and spans of every service.
func connected(spans []span) error {
	roots := 0
	for _, child := range spans {
		if child.ParentSpanID == "" {
			roots++
		} else if !slices.ContainsFunc(spans, func(parent span) bool { return parent.SpanID == child.ParentSpanID }) {
			return fmt.Errorf("the span %q has no parent", child.Name)
		}
	}
	for _, role := range []string{"api", "coordinator", "reader", "transform", "writer"} {
		if !slices.ContainsFunc(spans, func(s span) bool { return s.service == "millrace-"+role }) {
			return fmt.Errorf("no span is from the %s", role)
		}
	}
	if roots != 1 {
		return fmt.Errorf("the trace has %d roots", roots)
	}
	return nil
}
