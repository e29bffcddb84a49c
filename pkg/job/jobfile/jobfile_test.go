package jobfile_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

const (
	reading = "name: j\nsteps:\n  - name: a\n    read: {file: a.csv}\n"
	writing = reading + "  - name: b\n    write:\n      connection: c\n      table: t\n"
)

var faults = map[string]string{
	"":                              "1:1: the job file is empty",
	"name: j\nstepz: []":            `2:1: unknown key "stepz" in a job; did you mean "steps"?`,
	"name: j\nname: k":              "2:1: not valid YAML",
	"name: a b\nsteps: [{name: a}]": `1:7: "a b" cannot name a job`,
	"name: j\nsteps: [{name: a}]":   "2:16: step \"a\": a step needs exactly one of",
	"name: j\nsteps: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[": "nests at most 32 deep",

	reading + "timezone: Mars/Base":                           `5:11: unknown time zone "Mars/Base"`,
	reading + "resources: {memory: 4}":                        "5:21: `memory` must be at least 64MiB",
	reading + "resources: hihg":                               `5:12: unknown resources "hihg"; did you mean "high"?`,
	reading + "---\nname: k":                                  "6:1: a job file holds one job",
	reading + "  - {name: A, sql: x}":                         "5:12: step \"A\": an earlier step has this name",
	reading + "  - {name: b, read: {file: b, header: yes}}":   "5:39: `header` takes true or false",
	reading + "  - {name: b, read: {file: '${params.x}'}}":    `5:28: ${params.x}: unknown parameter "x"`,
	reading + "  - {name: b, read: {file: '${run_date:HH}'}}": `"H" is no part of a date`,
	writing + "      from: a":                                 "7:7: `write` needs `mode`; choose from append, overwrite",
	writing + "      from: a\n      mode: apend":              `10:13: step "b": unknown mode "apend"; did you mean "append"?`,
	writing + "      from: b\n      mode: append":             "9:13: step \"b\": no earlier `read` or `sql` step is named \"b\"",

	reading + "  - {name: b, read: {connection: c, table: a.b.c}}":                      `5:44: step "b": "a.b.c" is not a table's name`,
	reading + "  - {name: b, write: {table: t., from: a, connection: c, mode: append}}": `5:30: step "b": "t." is not a table's name`,
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for source, want := range faults {
		_, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{})
		if !jobfile.IsInvalid(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q:\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestAURLInPlaceOfAConnectionIsNotEchoed(t *testing.T) {
	source := strings.Replace(writing, ": c\n", ": clickhouse://u:hunter2@host\n", 1) + "      from: a\n      mode: append"
	if _, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{}); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestParametersKeepTheirText(t *testing.T) {
	source := "name: j\nparams: {zip: 00731, rate: 1.10, n: 5, quoted: '5', on: true}\nsteps:\n" +
		"  - {name: a, read: {file: '${params.zip}/${params.n}/${run_date-1d:yyyyMMdd}/$${x}'}}"
	file, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{Params: map[string]string{"n": "7"}, RunDate: "2024-03-01"})
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]string{"file": file.Job.Steps[0].Read.File}
	for name, param := range file.Job.Params {
		got[name] = param.Type.String() + " " + param.Text
	}
	want := map[string]string{
		"file": "00731/7/20240229/${x}", "zip": "string 00731", "rate": "decimal(3,2) 1.10", "n": "int 7",
		"quoted": "string 5", "on": "boolean true", "run_date": "date 2024-03-01",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for _, arguments := range []jobfile.Arguments{{Params: map[string]string{"n": "x"}}, {Params: map[string]string{"m": "1"}}, {RunDate: "2024-02-30"}} {
		if _, err := jobfile.Parse("job.yaml", source, arguments); !jobfile.IsInvalid(err) {
			t.Errorf("%+v: got %v", arguments, err)
		}
	}
}

func TestAQueryErrorPointsIntoTheFile(t *testing.T) {
	for sql, want := range map[string]jobfile.Position{
		"|\n      SELECT é,\n        oops": {Line: 8, Column: 9},
		`"SELECT é,\n  oops"`:              {Line: 6, Column: 24},
	} {
		file, err := jobfile.Parse("job.yaml", reading+"  - name: b\n    sql: "+sql, jobfile.Arguments{})
		if err != nil {
			t.Fatal(err)
		}
		var got *jobfile.Error
		if !errors.As(file.QueryError(1, &compile.Error{Line: 2, Column: 3}), &got) || got.Position != want {
			t.Errorf("%s: got %+v, want %+v", sql, got, want)
		}
	}
}

func TestAJobFileAsEditorsSaveIt(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(reading)
	for _, saved := range []string{"\ufeff" + reading, strings.ReplaceAll(reading, "\n", "\r\n"), wide, "---\n" + reading + "\n\n"} {
		path := filepath.Join(t.TempDir(), "job.yaml")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if file, err := jobfile.Load(path, jobfile.Arguments{}); err != nil || file.Job.Steps[0].Read.File != "a.csv" {
			t.Errorf("%q: %v", saved, err)
		}
	}
}

func TestPastedOptionsReadBackEqual(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune(`${}"'\#: `+"\t\n"))))
		want := contracts.FileOptions{
			NullValue: text.Draw(t, "null"), Header: new(rapid.Bool().Draw(t, "header")), SkipLines: new(rapid.IntRange(0, 9).Draw(t, "skip")),
		}
		source := "name: j\nsteps:\n  - name: a\n    read:\n      file: a\n      " + strings.Join(jobfile.OptionLines(want), "\n      ")
		file, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{})
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, file.Job.Steps[0].Read.FileOptions); diff != "" {
			t.Fatal(diff)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(reading)
	f.Add("name: &n j\nparams: {a: *n}\nsteps:\n  - name: !!str a\n    sql: >-\n      x\n")
	for source := range faults {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if _, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{}); err != nil && (!jobfile.IsInvalid(err) || err.Error() == "") {
			t.Fatalf("not a refusal: %v", err)
		}
	})
}
