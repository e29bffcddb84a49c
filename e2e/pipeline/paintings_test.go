package pipeline_test

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// paintingsKey changes under every kind of escaping, but for its start.
const paintingsKey, startOfKey = `Zq7kEy9Wx4 /+&"é`, "Zq7kEy9Wx4"

// startPaintingsAPI runs the example's stand-in, and returns the arguments that run the job against it.
func (u user) startPaintingsAPI() []string {
	program := filepath.Join(u.TempDir(), "api")
	build := exec.Command("go", "build", "-o", program, ".")
	build.Dir = example("paintings", "api")
	must(build.Output())
	api := exec.CommandContext(u.Context(), program, "-listen", "127.0.0.1:0", "-key", paintingsKey)
	output := bufio.NewReader(must(api.StdoutPipe()))
	if err := api.Start(); err != nil {
		u.Fatal(err)
	}
	u.Cleanup(func() { _ = api.Wait() })
	return []string{"run", example("paintings", "job.yaml"), "--param", "api=" + strings.TrimSpace(must(output.ReadString('\n')))}
}

// collectTraces returns a user whose spans go to a collector, and a function that gives all it has received.
func (u user) collectTraces() (user, func() string) {
	var mutex sync.Mutex
	var received strings.Builder
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		must(io.Copy(&received, r.Body))
	}))
	u.Cleanup(collector.Close)
	return u.with("OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL), func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return received.String()
	}
}

// expectKeyNowhere looks for the key in what was shown and in every file of the user's folder but the warehouse.
func (u user) expectKeyNowhere(shown ...string) {
	u.Helper()
	if all := strings.Join(shown, "\n"); strings.Contains(all, startOfKey) {
		u.Errorf("the key is in %q", all)
	}
	err := filepath.WalkDir(u.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != "warehouse.duckdb" && strings.Contains(string(must(os.ReadFile(path))), startOfKey) {
			return fmt.Errorf("the key is in %s", path)
		}
		return err
	})
	if err != nil {
		u.Error(err)
	}
}

// expectAnswer asks the user's warehouse through Millrace, and compares the rows as CSV.
func (u user) expectAnswer(query, want string) {
	u.Helper()
	if _, got, _ := strings.Cut(u.do("sql", "--connection", "warehouse", "--format", "csv", query), "\n"); got != want+"\n" {
		u.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func (u user) loadPaintings() {
	u, traces := u.with("MILLRACE_SECRET_EUROPEANA_KEY=" + paintingsKey).collectTraces()
	output, problems, status := u.try(u.startPaintingsAPI()...)
	if status != 0 || !strings.Contains(output, "701 records in 9 pages, the total that the API states; 3 requests repeated") ||
		!strings.Contains(output, "repeats a secret in 701 of its rows") {
		u.Fatalf("status %d\n%s%s", status, output, problems)
	}
	u.expectAnswer("SELECT count(*), count(DISTINCT id), sum(completeness), max(year[1]) FROM assets", "701,701,3501,1890")
	u.expectAnswer("SELECT count(*) FROM assets WHERE link LIKE '%?wskey="+startOfKey+"%'", "701")
	u.expectAnswer("SELECT count(*), count(edmPreview), count(DISTINCT country), min(title) FROM cleaned_assets", "701,631,3,Étude no. 1")
	u.expectKeyNowhere(output, problems, traces())
	if !strings.Contains(traces(), "assets (scan)") {
		u.Error("the reader's span did not arrive")
	}
}

func TestPaintingsLoadsTheEmbeddedWarehouse(t *testing.T) { newUser(t).loadPaintings() }

func TestPaintingsLoadsClickHouse(t *testing.T) {
	onBothProtocols(t, func(u user) {
		u.loadPaintings()
		u.expect("SELECT count(), uniqExact(id), any(toTypeName(title)) FROM assets", "701\t701\tArray(Nullable(String))")
	})
}

func TestARefusedKeyIsShownNowhere(t *testing.T) {
	u, traces := newUser(t).with("MILLRACE_SECRET_EUROPEANA_KEY=" + paintingsKey + "?").collectTraces()
	output, problems, status := u.try(u.startPaintingsAPI()...)
	if status != 1 || !strings.Contains(output+problems, "401 Unauthorized") || !strings.Contains(traces(), "wskey=[secret]") {
		t.Errorf("status %d\n%s%s", status, output, problems)
	}
	u.expectKeyNowhere(output, problems, traces())
}
