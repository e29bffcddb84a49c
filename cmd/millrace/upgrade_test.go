package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// unpackRelease returns a folder as release 5210145 left it. testdata/upgrade/make.sh says what it holds.
func unpackRelease(t *testing.T) workdir {
	d := newWorkdir(t)
	if output, err := exec.Command("tar", "-xzf", "testdata/upgrade/5210145.tar.gz", "-C", d.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return d
}

func (d workdir) read(name string) string {
	content, err := os.ReadFile(filepath.Join(d.dir, name))
	if err != nil {
		d.Fatalf("%v", err)
	}
	return string(content)
}

func TestADataDirectoryOfTheLastReleaseOpensWhole(t *testing.T) {
	t.Parallel()
	d := unpackRelease(t)
	failed := regexp.MustCompile(`(\S+) +gated +failed`).FindStringSubmatch(d.run("runs", "ls"))
	if failed == nil {
		t.Fatal("the failed run is not listed")
	}
	for command, want := range map[string]string{
		"runs ls":                `(?s)drops +succeeded.*copy +succeeded.*orders +succeeded`,
		"runs show " + failed[1]: `(?s)first +write +4 rows.*is_open`,
		"job ls":                 `drops +2 +active +0 2 29 2 \*`,
		"job show drops":         `(?s)Version +2 of 2.*# The second version`,
		"job cursors orders":     `rows +column at +2024-01-01 10:00:00 +warehouse/history`,
		"job cursors drops":      `rows +files +1 files? +lake/drops`,
		"job cursors gated":      failed[1],
		"sandbox ls drops":       `a\.csv +25 B`,
		"connection ls":          `shop +mysql://127\.0\.0\.1:3306/shop +stored`,
		"secret ls":              `greeting +stored`,
		"user ls":                `(?s)ada +admin.*vic +viewer`,
		"token ls":               `nightly +ada +editor`,
	} {
		if got, _ := d.try(strings.Fields(command)...); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("millrace %s lacks %s:\n%s", command, want, got)
		}
	}

	d.write("secret.yaml", `name: secret
steps:
  - name: length
    read: {command: [sh, -c, 'test "$VALUE" = made-up-secret && echo {\"n\": 1}'], env: {VALUE: "${secrets.greeting}"}}`)
	d.run("run", "secret.yaml")

	s := startLoggedServer(t, d)
	s.expect(http.StatusOK, "POST", "/login", asJSON(contracts.Login{Name: "ada", Password: "made-up-password-1"}))
	s.expect(http.StatusOK, "GET", "/jobs/drops", "", bearer(strings.TrimSpace(d.read("token.txt"))))
}

func TestTheCursorsOfTheLastReleaseGoOn(t *testing.T) {
	t.Parallel()
	d := unpackRelease(t)
	expect := func(when, table, want string) {
		t.Helper()
		if got := d.ask("SELECT string_agg(id, ' ' ORDER BY id) FROM " + table); got != want {
			t.Errorf("%s, %s holds %s, not %s", when, table, got, want)
		}
	}
	night := func(rows, file string) {
		d.write("orders.csv", d.read("orders.csv")+rows)
		d.run("run", "orders.yaml")
		d.run("run", "copy.yaml")
		d.write(file, "n,region\n10,north\n")
		d.run("sandbox", "upload", "drops", file)
		d.run("run", "drops.yaml")
	}

	night("5,2024-01-01T10:00:00Z,5.5\n2,2024-01-02T10:00:00Z,6.5\n6,,6.5\n", "b.csv")
	expect("after the upgrade", "history", "1 2 2 3 4 5 6")
	expect("after the upgrade", "orders", "1 2 3 4 5 6")
	night("7,2024-01-03T10:00:00Z,7.5\n", "c.csv")
	expect("a night later", "history", "1 2 2 3 4 5 6 7")
	expect("a night later", "orders", "1 2 3 4 5 6 7")
	if got := d.ask("SELECT string_agg(id, ' ' ORDER BY id) FROM copy WHERE id <> 2"); got != "1 3 4 5 6 7" {
		t.Errorf("copy holds %s", got)
	}
	if got := d.ask("SELECT amount FROM orders WHERE id = 2"); got != "6.5" {
		t.Errorf("the changed order has the amount %s", got)
	}
	d.write("lake.yaml", `name: lake
steps:
  - {name: rows, read: {connection: lake, path: drops}}
  - {name: numbers, sql: SELECT n AS id FROM rows}
  - {name: load, write: {from: numbers, connection: warehouse, table: from_lake, mode: overwrite}}`)
	d.run("run", "lake.yaml")
	expect("a night later", "from_lake", "1 2 10 10")

	if output, status := d.try("run", "gated.yaml"); status != 1 || !strings.Contains(output, "runs retry") {
		t.Errorf("a job that the last release left half done gave status %d: %s", status, output)
	}
}
