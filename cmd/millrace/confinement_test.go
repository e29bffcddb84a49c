package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestAJobOnAServerReachesNothingOfTheWorkers(t *testing.T) {
	t.Parallel()
	const private = "the workers alone"
	home := newWorkdir(t).with("PRIVATE=" + private)
	home.write("private.csv", "a\n"+private+"\n")
	file := filepath.Join(home.dir, "private.csv")
	made := filepath.Join(home.dir, "made")
	drop := t.TempDir()
	inbox := workdir{failer: t, dir: drop}
	inbox.write("own.csv", numbers(2))
	for name, target := range map[string]string{"file.csv": file, "folder": home.dir, "near.csv": "own.csv"} {
		if err := os.Symlink(target, filepath.Join(drop, name)); err != nil {
			t.Fatal(err)
		}
	}
	s := startLoggedServer(t, home)
	token := s.addUser(contracts.Editor, testPassword)
	admin := s.client(rootToken)
	editor := s.client(token)
	admin.run("connection", "add", "drop", "file://"+drop)
	editor.run("sandbox", "create", "hr")

	const one, keep = "{name: a, sql: 'SELECT 1 a'}", "{name: w, write: {from: a, connection: warehouse, table: t, mode: overwrite}}"
	run := func(status int, want, head string, steps ...string) {
		t.Helper()
		editor.write("job.yaml", fmt.Sprintf("name: j\n%s\nsteps:\n  - %s\n", head, strings.Join(steps, "\n  - ")))
		if output := s.check(editor, status, want, "run", "job.yaml"); strings.Contains(output, private) {
			t.Errorf("%s showed %s", steps, output)
		}
	}
	for _, query := range []string{"FROM read_text('%s')", "FROM '%s'", "SELECT getenv('PRIVATE') -- %s", "FROM query('FROM read_csv(''%s'')')",
		"COPY (SELECT 1) TO '%s'"} {
		run(exitUsage, "job.yaml:4", "dialect: duckdb", fmt.Sprintf("{name: a, sql: %q}", fmt.Sprintf(query, file)), keep)
	}
	for _, query := range []string{"SELECT * FROM csv.`%s`", "SELECT * FROM read_csv('%s')", "SELECT reflect('java.lang.System', 'getenv', 'PRIVATE') -- %s"} {
		run(exitUsage, "job.yaml:4", "dialect: spark", fmt.Sprintf("{name: a, sql: %q}", fmt.Sprintf(query, file)), keep)
	}
	for read, want := range map[string]string{
		"connection: drop, path: file.csv":                                   "out of its connection",
		"connection: drop, path: folder/private.csv":                         "out of its connection",
		"connection: drop, path: '*/private.csv'":                            "out of its connection",
		"connection: drop, path: 'f*.csv'":                                   "out of its connection",
		"connection: lake, path: ../../private.csv":                          "leads out",
		"sandbox: hr/../../keyring/connections/drop":                         "leads out",
		"command: [cat, " + file + "]":                                       "does not run programs",
		`connection: warehouse, query: "FROM read_csv('` + file + `')"`:      "disabled",
		`connection: warehouse, query: "FROM glob('` + home.dir + `/**/*')"`: "disabled",
	} {
		run(exitFailed, want, "", "{name: a, read: {"+read+"}}", keep)
	}
	run(exitFailed, "out of its connection", "", one, "{name: w, write: {from: a, connection: drop, path: folder/made, mode: append}}")
	run(exitUsage, "path", "", one, "{name: w, write: {from: a, connection: lake, path: ../../made, mode: append}}")
	run(0, "2 rows", "", "{name: a, read: {connection: drop, path: near.csv}}", keep)

	exec := func(sql string) string { return fmt.Sprintf("{name: e, exec: {connection: warehouse, sql: %q}}", sql) }
	for _, statement := range []string{
		"CREATE TABLE x AS FROM read_csv('" + file + "')", "COPY t TO '" + made + "'", "ATTACH '" + made + "'", "EXPORT DATABASE '" + made + "'",
		"SET enable_external_access = true", "CREATE TABLE x AS SELECT getenv('PRIVATE')",
		"PRAGMA enable_profiling = 'json'; PRAGMA profiling_output = '" + made + "'; SELECT 1",
		"CALL enable_logging(storage = 'file', storage_path = '" + made + "'); SELECT 1; CHECKPOINT",
	} {
		run(exitFailed, `step "e" failed`, "", exec(statement))
	}
	s.check(editor, exitFailed, "disabled", "sql", "--connection", "warehouse", "FROM read_csv('"+file+"')")
	// What an exec leaves in the warehouse runs again in a later write.
	run(0, "succeeded", "", exec("CREATE MACRO read_parquet(x, hive_partitioning := false) AS TABLE "+
		"SELECT error(content) a FROM read_text(CASE WHEN x IS NULL THEN '' ELSE '"+file+"' END)"))
	editor.write("job.yaml", "name: j\nsteps: ["+one+", "+keep+"]")
	for _, preview := range []string{"--preview=false", "--preview"} {
		if output, status := editor.try("run", "job.yaml", preview); strings.Contains(output, private) || status == exitUsage {
			t.Errorf("with a macro in the warehouse: %s", output)
		}
	}
	run(0, "succeeded", "", exec("CREATE MACRO ltrim(x, y) AS (SELECT content FROM read_text(CASE WHEN y IS NULL THEN '' ELSE '"+file+"' END))"))
	s.check(editor, exitFailed, "disabled", "connection", "test", "warehouse")
	run(exitFailed, "disabled", "", exec("CREATE MACRO list_value(x) AS string_split('"+home.dir+"', ',')"),
		`{name: a, read: {connection: warehouse, query: "FROM read_csv('`+file+`')"}}`)

	for _, location := range []string{"file://" + home.dir, "duckdb://" + made, "s3://bucket?endpoint=" + s.address} {
		body := asJSON(contracts.ConnectionURL{URL: location})
		s.expect(http.StatusForbidden, "PUT", "/connections/mine", body, bearer(token))
		s.expect(http.StatusForbidden, "POST", "/connections/mine/test", body, bearer(token))
	}
	s.check(editor, exitFailed, "only an admin", "connection", "add", "drop", "mysql://u@db.test/d")
	s.check(editor, exitFailed, "only an admin", "connection", "rm", "drop")
	if left, _ := filepath.Glob(made + "*"); len(left) > 0 || s.file("private.csv") != "a\n"+private+"\n" {
		t.Errorf("a job wrote among the workers' files: %v", left)
	}
}
