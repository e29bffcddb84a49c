package pipeline_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// follow runs the commands that a page shows, in one shell, and returns what they print. The page's
// ClickHouse is the test's, and a `millrace serve` ends once it is ready.
func (u user) follow(page, dir string) string {
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(must(servers.Root()), page)))), -1) {
		if !strings.Contains(block[1], "e2e/cmd/test") { // that command is running now
			script.WriteString(strings.ReplaceAll(block[1], "clickhouse://default@127.0.0.1:9000/default", u.database.Native.String()))
		}
	}
	shell := exec.Command("bash", "-exc", strings.Replace(script.String(), "millrace serve", "exec millrace serve", 1))
	installed := u.TempDir()
	shell.Dir, shell.Env = dir, append(os.Environ(), "GOBIN="+installed, "MILLRACE_DATA_DIR="+u.TempDir(),
		fmt.Sprint("MILLRACE_LISTEN=127.0.0.1:", must(servers.FreePorts(1))[0]), "PATH="+installed+":"+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	lines := bufio.NewScanner(must(shell.StdoutPipe()))
	shell.Stderr = shell.Stdout
	if err := shell.Start(); err != nil {
		u.Fatal(err)
	}
	var printed strings.Builder
	for lines.Scan() {
		printed.WriteString(lines.Text() + "\n")
		if strings.Contains(lines.Text(), "msg=ready") {
			_ = shell.Process.Signal(syscall.SIGTERM)
		}
	}
	if err := shell.Wait(); err != nil {
		u.Fatalf("%s: %v\n%s", page, err, &printed)
	}
	return printed.String()
}

func TestTheCommandsOfTheReadme(t *testing.T) {
	u := newUser(t)
	u.follow("README.md", must(servers.Root()))
	u.expectHiring(hiringCSV())
}

func TestTheCommandsOfTheFirstJob(t *testing.T) {
	u := newUser(t)
	if printed := u.follow("docs/first-job.md", u.dir); !strings.Contains(printed, "69.80") || !strings.Contains(printed, "msg=ready") {
		t.Errorf("the rows or the server did not show:\n%s", printed)
	}
	u.expect("SELECT count(), sum(revenue) FROM daily_sales", "5\t228.7")
}
