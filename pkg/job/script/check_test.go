package script_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/script"
)

func causes(text string, params map[string]string) string {
	var found []string
	for _, problem := range script.Check(text, script.Options{ANSI: true, Params: params}) {
		found = append(found, fmt.Sprintf("%d:%d %s", problem.Line, problem.Column, problem.Cause))
	}
	return strings.Join(found, "; ")
}

func TestCheckFindsEveryProblemThatNeedsNoCatalog(t *testing.T) {
	params := map[string]string{"day": "2024-03-01", "n": "-5", "t": "db.t", "quote": "it's"}
	for text, want := range map[string]string{
		"SELECT '${day}', ${n} FROM ${t}_old -- ${nope}\n/* ${nope}; */":                         "",
		"SET d=${day}; SET hivevar:e='${d}'; SELECT ${e}, '${hiveconf:d}'":                       "",
		"SET spark.sql.variable.substitute=false; SELECT '${nope}'":                              "",
		"SET hive.exec.parallel=true; SET spark.sql.caseSensitive=FALSE; SET a.b=1":              "",
		"SET millrace.engine=big; SELECT own_function(1)":                                        "",
		"SELECT ${day};\nSELECT '${nope}'":                                                       "1:8 parameter outside quotes; 2:9 unknown variable",
		"SET d=${day};\nSELECT ${d}":                                                             "2:8 parameter outside quotes",
		"SET d='${quote}';\nSELECT '${d}'":                                                       "2:9 parameter outside quotes",
		"SELECT 1 -${n}":                                                                         "1:11 parameter outside quotes",
		"SELECT r'${quote}'":                                                                     "1:10 parameter outside quotes",
		"SET a=1; RESET a; SELECT ${a}":                                                          "1:26 unknown variable",
		"SELECT '${env:HOME}'":                                                                   "1:9 variable prefix env",
		"SET spark.sql.caseSensitive=true;\nSET spark.sql.novel=1":                               "1:1 setting spark.sql.caseSensitive; 2:1 setting spark.sql.novel",
		"SET spark.sql.session.timeZone=${quote}":                                                "1:1 INVALID_CONF_VALUE.TIME_ZONE",
		"SET mapred.input.dir.recursive=true;\nSET spark.sql.hive.convertMetastoreParquet=false": "2:1 setting spark.sql.hive.convertMetastoreParquet",
		"SET spark.sql.parquet.outputTimestampType=TIMESTAMP_MILLIS":                             "1:1 setting spark.sql.parquet.outputTimestampType",
		"SET TIME ZONE 'GMT+8'; SET TIME ZONE '+05:30'":                                          "1:24 time zone offset",
		"CREATE TABLE t (a INT) STORED AS ORC;\nCREATE TABLE t (a INT) USING hudi":               "1:1 format orc; 2:1 format hudi",
		"CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 4 BUCKETS":                                 "1:1 bucketed table",
		"CREATE TEMP VIEW v USING csv OPTIONS (path 'here.csv')":                                 "1:1 relative path",
		"CREATE TEMP VIEW v USING csv OPTIONS (path '/here.csv', novel 'x')":                     "1:1 option of csv",
		"SELECT 1;\n  SELEC 1;\nGRANT SELECT ON t TO u":                                          "2:3 syntax; 3:1 GRANT is not supported",
		"SELECT novel(1);\nSELECT other(1)":                                                      "1:8 function novel; 2:8 function other",
		"SELECT '\xff'":                                                                          "1:1 syntax",
	} {
		if got := causes(text, params); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestAScriptPastALimitIsRefused(t *testing.T) {
	for name, text := range map[string]string{
		"size":       strings.Repeat(" ", contracts.MaxScriptBytes+1),
		"statements": strings.Repeat("RESET;", script.MaxStatements+1),
		"doubling":   "SET a=" + strings.Repeat("x", 300_000) + strings.Repeat(";SET a=${a}${a}", 100),
	} {
		problems := script.Check(text, script.Options{})
		if len(problems) == 0 || len(problems) > 10 || problems[len(problems)-1].Cause != "limit" {
			t.Errorf("%s: got %d problems", name, len(problems))
		}
	}
}

// commentAfter returns what a statement's ${…} became, by way of a database's comment.
func commentAfter(t *testing.T, statements, value string) (string, error) {
	b := newBench(t)
	b.options.Params["p"] = value
	b.text = statements
	batch, err := b.next()
	if err != nil {
		return "", err
	}
	database := lastStep(batch).Alter.Database
	if database.Location != "" || len(database.Properties) > 0 {
		t.Errorf("%q left its string in %s", value, statements)
	}
	return database.Comment, nil
}

func TestAParameterMeansWhatItDoesToSparkUnlessItWouldEndItsString(t *testing.T) {
	for value, want := range map[string]string{
		`a\tb`: "a\tb", `\\d+`: `\d+`, `it's`: `it's`, `C:\`: `C:\`, `' LOCATION '/x`: `' LOCATION '/x`, `${p}; --`: `${p}; --`,
	} {
		if got, err := commentAfter(t, "CREATE DATABASE d COMMENT '${p}'", value); got != want {
			t.Errorf("%s: got %q, %v", value, got, err)
		}
	}
}

func TestNoParameterLeavesItsString(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"'", `"`, `\`, "`", " LOCATION ", "/x", "--", "/*", ";", "\n", "${p}", "r"})
	scripts := rapid.SampledFrom([]string{
		"CREATE DATABASE d COMMENT '<${p}>'", `CREATE DATABASE d COMMENT "<${p}${p}>"`,
		"SET v='<${p}>'; CREATE DATABASE d COMMENT ${v}", "SET v=${p}; SET w=${v}; CREATE DATABASE d COMMENT '<${w}>'",
	})
	rapid.Check(t, func(r *rapid.T) {
		value := strings.Join(rapid.SliceOfN(pieces, 0, 6).Draw(r, "value"), "")
		got, err := commentAfter(t, scripts.Draw(r, "script"), value)
		if err != nil || !strings.HasPrefix(got, "<") || !strings.HasSuffix(got, ">") {
			r.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add("SET a='${p}'; SELECT ${a}, `${p}`, r'${p}' /* ${p} */; CREATE TABLE t (a INT) USING csv OPTIONS (sep '${p}')", `x\`)
	f.Fuzz(func(t *testing.T, text, value string) {
		for _, problem := range script.Check(text, script.Options{Params: map[string]string{"p": value}}) {
			if problem.Line < 1 || problem.Line > 1+strings.Count(text+value, "\n")*(1+len(text)) || problem.Cause == "" {
				t.Errorf("got %+v", problem)
			}
		}
	})
}
