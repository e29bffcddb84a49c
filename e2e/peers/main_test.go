// Package peers_test holds Delta and Iceberg tables to other implementations of those formats. Millrace and the peer
// each read and change what the other has written.
package peers_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// format is a table format with its peer.
type format struct {
	name    string
	install func() (python string, err error)
	script  string
	// lacks has the operations of the property test that the peer cannot do.
	lacks []string
	// properties are those of a table that Millrace makes in the property test.
	properties string

	// The rest is the peer's process, which the first request starts and which serves one at a time.
	turn     sync.Mutex
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
}

var (
	delta   = &format{name: "delta", install: servers.DeltaRS, script: "deltars.py", properties: "'delta.checkpointInterval' = '3'"}
	iceberg = &format{
		name: "iceberg", install: servers.PyIceberg, script: "icebergpeer.py", lacks: []string{"compact", "checkpoint"},
		properties: "'commit.manifest.min-count-to-merge' = '3', 'write.metadata.previous-versions-max' = '2'",
	}
	formats = []*format{delta, iceberg}

	binary string
	minIO  *servers.MinIO
)

func TestMain(m *testing.M) {
	binary = must(servers.Millrace())
	minIO = must(servers.StartMinIO())
	defer minIO.Stop()
	m.Run()
	for _, f := range formats {
		if f.process != nil {
			if err := errors.Join(f.requests.Close(), f.process.Wait()); err != nil {
				log.Printf("%s: %v", f.script, err)
			}
		}
	}
}

// must is for setting up.
func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

// message is a request to a peer or its reply. See answer in peer.py.
type message struct {
	Operation   string      `json:"operation,omitempty"`
	Table       string      `json:"table,omitempty"`
	File        string      `json:"file,omitempty"`
	Partitioned bool        `json:"partitioned,omitempty"`
	Version     string      `json:"version,omitempty"`
	Columns     []string    `json:"columns,omitempty"`
	Rows        [][]*string `json:"rows,omitempty"`
	IDs         []int       `json:"ids,omitempty"`
	Faults      []string    `json:"faults,omitempty"`
}

func (f *format) start() {
	f.process = exec.Command(must(f.install()), "-B", f.script)
	f.process.Env = s3Environment()
	f.process.Stderr = os.Stderr
	f.requests = must(f.process.StdinPipe())
	f.replies = json.NewDecoder(must(f.process.StdoutPipe()))
	if err := f.process.Start(); err != nil {
		log.Panic(err)
	}
}

// s3Environment gives a peer the test server's key, so that it looks for none elsewhere.
func s3Environment() []string {
	secret, _ := minIO.Endpoint.User.Password()
	return []string{
		"AWS_ENDPOINT_URL=" + minIO.Endpoint.Scheme + "://" + minIO.Endpoint.Host, "AWS_ALLOW_HTTP=true", "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=" + minIO.Endpoint.User.Username(), "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_EC2_METADATA_DISABLED=true",
	}
}

// ask ends the test if the peer fails or finds a fault.
func (f *format) ask(t *testing.T, request message) (reply message) {
	t.Helper()
	f.turn.Lock()
	defer f.turn.Unlock()
	if f.process == nil {
		f.start()
	}
	if err := errors.Join(json.NewEncoder(f.requests).Encode(request), f.replies.Decode(&reply)); err != nil {
		t.Fatalf("%s: %v", f.script, err)
	}
	if len(reply.Faults) > 0 {
		t.Fatalf("%s, asked to %s %s%s:\n%s", f.script, request.Operation, request.Table, request.File, strings.Join(reply.Faults, "\n"))
	}
	return reply
}

// user runs Millrace in a folder of their own. The connection lake leads to the location.
type user struct {
	*testing.T
	*format
	dir, location, connection string
}

func newUser(t *testing.T, f *format) user {
	dir := t.TempDir()
	return user{T: t, format: f, dir: dir, location: dir, connection: "file://" + dir}
}

// table is the name in SQL of a table in the connection.
func (u user) table(name string) string { return fmt.Sprintf("%s.`%s/%s`", u.name, u.location, name) }

// run saves a script or a job, runs it, and returns the lines that it prints, sorted.
func (u user) run(name, content string) []string {
	u.Helper()
	if err := os.WriteFile(filepath.Join(u.dir, name), []byte(content), 0o600); err != nil {
		u.Fatal(err)
	}
	var problems bytes.Buffer
	command := exec.Command(binary, "run", name)
	command.Dir = u.dir
	command.Env = []string{"HOME=" + u.dir, "MILLRACE_CONNECTION_LAKE=" + u.connection}
	command.Stderr = &problems
	output, err := command.Output()
	if err != nil {
		u.Fatalf("%s\n%v\n%s", content, err, &problems)
	}
	return slices.Sorted(slices.Values(strings.Split(strings.TrimSpace(string(output)), "\n")))
}

// labelled returns the rest of the lines whose first cell is the label.
func labelled(lines []string, label string) (rest []string) {
	for _, line := range lines {
		if cells, found := strings.CutPrefix(line, label+"\t"); found {
			rest = append(rest, cells)
		}
	}
	return rest
}

// lines prints rows as a script does, in order.
func lines(rows [][]*string, width int) []string {
	var all []string
	for _, row := range rows {
		cells := slices.Repeat([]string{"NULL"}, width)
		for i, cell := range row {
			cells[i] = *cmp.Or(cell, &cells[i])
		}
		all = append(all, strings.Join(cells, "\t"))
	}
	slices.Sort(all)
	return all
}
