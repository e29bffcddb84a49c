package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
)

const commandJob = `
name: fed
params: {script: fetch.sh, status: 0}
steps:
  - name: rows
    read:
      command: [/bin/sh, "${params.script}", "${params.status}"]
      env: {KEY: "${secrets.key}"}
  - {name: load, write: {from: rows, connection: warehouse, table: fed, mode: append}}
`

const fetchScript = `
echo '{"id": 1, "tags": ["a", "b"]}'
echo '{"id": 2, "late": 0.10, "seen": "'$MILLRACE_SECRET_KEY$MILLRACE_TOKEN'<'$KEY'>"}'
echo "the key $KEY has expired" >&2
exit $1
`

func TestACommandFeedsAJobOnlyIfItEndsWell(t *testing.T) {
	u := newUser(t).with("MILLRACE_SECRET_KEY=" + startOfKey)
	if err := os.Mkdir(filepath.Join(u.dir, "jobs"), 0o700); err != nil {
		t.Fatal(err)
	}
	u.write("jobs/job.yaml", commandJob)
	u.write("jobs/fetch.sh", fetchScript)
	u.run("jobs/job.yaml")
	output, problems, status := u.try("run", "jobs/job.yaml", "--param", "status=3")
	if status != 1 || !strings.Contains(output+problems, "exit status 3") || !strings.Contains(output+problems, "the key [secret] has expired") {
		t.Errorf("status %d\n%s%s", status, output, problems)
	}
	u.expectAnswer("SELECT count(*), max(tags[2]), max(late), max(seen) FROM fed", "2,b,0.10,<"+startOfKey+">")
	// The check comes before the write, as a run that fails after one keeps its rows for a retry.
	u.write("jobs/job.yaml", strings.Replace(commandJob, "  - {name: load", "  - {name: sound, check: {from: rows, condition: id = 1}}\n  - {name: load", 1))
	_, sample, _ := u.try("run", "jobs/job.yaml")
	if !strings.Contains(sample, "<[secret]>") {
		t.Errorf("the check said %s", sample)
	}
	u.expectKeyNowhere(output, problems, sample)
}

func TestAServerRunsCommandsOnlyWhenAllowed(t *testing.T) {
	for allowed, want := range map[string]string{"": "MILLRACE_ALLOW_COMMANDS=true", "true": `"succeeded"`} {
		u, listen := newUser(t).with("MILLRACE_TOKEN=sesame"), fmt.Sprint("127.0.0.1:", must(servers.FreePorts(1))[0])
		logged := u.with("MILLRACE_LISTEN="+listen, "MILLRACE_ALLOW_COMMANDS="+allowed, "MILLRACE_SECRET_KEY="+startOfKey).serve(
			"api,coordinator,reader,transform,writer")
		u.write("job.yaml", commandJob)
		u.write("fetch.sh", fetchScript)
		client := u.with("MILLRACE_SERVER=http://"+listen, "MILLRACE_ALLOW_COMMANDS=true")
		output, problems, status := client.try("run", "--json", "job.yaml", "--param", "script="+filepath.Join(u.dir, "fetch.sh"))
		if (status == 0) != (allowed == "true") || !strings.Contains(output, want) {
			t.Errorf("status %d\n%s%s", status, output, problems)
		}
		u.write("exec.yaml", "{name: tell, steps: [{name: tell, exec: {command: [/bin/sh, -c, 'echo $KEY'], env: {KEY: '${secrets.key}'}}}]}")
		if told, _, status := client.try("run", "--json", "exec.yaml"); (status == 0) != (allowed == "true") || !strings.Contains(told, want) {
			t.Errorf("status %d\n%s", status, told)
		}
		u.expectKeyNowhere(output, problems, logged())
	}
}
