package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// staff is the rows of a small employees database, for VALUES in MySQL and in Spark. Four in five still work there.
func staff() (employees, salaries string) {
	var people, pay []string
	for i := range 200 {
		number, hired := 10001+i+i/150*190000, time.Date(1985, 1, 1+i*13, 0, 0, 0, 0, time.UTC)
		day := func(years int) string { return "DATE '" + hired.AddDate(years, 0, 0).Format(time.DateOnly) + "'" }
		people = append(people, fmt.Sprintf("(%d, %s, 'Zoë%d', 'Last%d', '%c', %s)", number, day(-30), i, i%7, "MF"[i%2], day(0)))
		for year := range 3 {
			until := day(year + 1)
			if year == 2 && i%5 > 0 {
				until = "DATE '9999-01-01'"
			}
			pay = append(pay, fmt.Sprintf("(%d, %d, %s, %s)", number, 40000+i*17+year, day(year), until))
		}
	}
	return strings.Join(people, ", "), strings.Join(pay, ", ")
}

func startStaffDatabase(t *testing.T) *servers.Database {
	server := must(servers.StartMySQL())
	t.Cleanup(server.Stop)
	database := must(server.NewDatabase(t.Context()))
	employees, salaries := staff()
	if err := database.Exec(t.Context(), `
		CREATE TABLE employees (emp_no INT PRIMARY KEY, birth_date DATE NOT NULL, first_name VARCHAR(14) NOT NULL,
			last_name VARCHAR(16) NOT NULL, gender ENUM('M', 'F') NOT NULL, hire_date DATE NOT NULL);
		CREATE TABLE salaries (emp_no INT, salary INT NOT NULL, from_date DATE, to_date DATE NOT NULL, PRIMARY KEY (emp_no, from_date));
		INSERT INTO employees VALUES `+employees+`; INSERT INTO salaries VALUES `+salaries); err != nil {
		t.Fatal(err)
	}
	return database
}

func TestEmployeesReachSparkAndClickHouse(t *testing.T) {
	u, job := newUser(t), example("employees", "job.yaml")
	u = u.withWarehouse(u.database.Native).with("MILLRACE_CONNECTION_HR="+startStaffDatabase(t).URL.String(), "MILLRACE_CHUNK_SIZE=4KiB")
	table := filepath.Join(u.dir, ".millrace", "lake", "employee_history")
	filesOf := func(day string) []string { return must(filepath.Glob(table + "/year=*/load_date=" + day + "/*")) }

	u.do("run", "--run-date", "2024-05-01", job)
	u.do("run", "--run-date", "2024-05-02", job)
	first, second := filesOf("2024-05-01"), filesOf("2024-05-02")
	if summary := u.do("run", "--run-date", "2024-05-02", job); !strings.Contains(summary, "replacing 600 rows") {
		t.Errorf("the summary does not count the replaced rows:\n%s", summary)
	}
	again := filesOf("2024-05-02")
	if !slices.Equal(filesOf("2024-05-01"), first) || len(again) != len(first) || slices.Contains(second, again[0]) {
		t.Errorf("a second run left %q and %q", filesOf("2024-05-01"), again)
	}

	employees, salaries := staff()
	answers := must(servers.AskSpark(t.Context(), t.TempDir(),
		"SELECT * FROM parquet.`"+table+"`",
		`SELECT e.*, s.salary, s.from_date, s.to_date, year(s.to_date), run.day
		 FROM VALUES `+employees+` AS e(emp_no, birth_date, first_name, last_name, gender, hire_date)
		 JOIN VALUES `+salaries+` AS s(emp_no, salary, from_date, to_date) ON e.emp_no = s.emp_no
		 CROSS JOIN VALUES (DATE '2024-05-01'), (DATE '2024-05-02') AS run(day)`,
		"SELECT count(*), min(to_date) FROM parquet.`"+table+"/year=9999`"))
	if len(answers[0]) != 1200 || !slices.Equal(answers[0], answers[1]) || answers[2][0] != "320|9999-01-01" {
		t.Errorf("Spark reads %d rows, such as %q, and %q in 9999; its own join has %d, such as %q",
			len(answers[0]), answers[0][0], answers[2], len(answers[1]), answers[1][0])
	}

	u.write("clickhouse.yaml", strings.NewReplacer("connection: lake", "connection: warehouse", "path:", "table:").Replace(string(must(os.ReadFile(job)))))
	u.do("run", "clickhouse.yaml")
	u.expect("SELECT count(), countIf(year = 9999), countIf(toString(to_date) LIKE '9999-01-01%') FROM employee_history", "600\t160\t160")
}

func TestLakeOnS3IsReadBack(t *testing.T) {
	u := newUser(t)
	u = u.withWarehouse(u.database.Native).with("MILLRACE_CONNECTION_LAKE=" + must(minIO.NewBucket(t.Context())))
	u.write("orders.csv", "id,zip,year\n1,007,2023\n2,007,2024\n3,a/b,2024\n4,,2024\n")
	u.write("job.yaml", `name: orders
steps:
  - {name: orders, read: {file: orders.csv}}
  - {name: keep, write: {from: orders, connection: lake, path: sales/orders, partition_by: [year, zip], mode: append}}
  - {name: kept, read: {connection: lake, path: sales/orders}}
  - {name: recent, sql: "SELECT id, zip FROM kept WHERE year = 2024"}
  - {name: load, write: {from: recent, connection: warehouse, table: recent, mode: overwrite}}
`)
	if rows := u.run("job.yaml").Steps[2].Rows; rows != 3 {
		t.Errorf("read %d rows, where the partitions of 2024 have 3", rows)
	}
	u.expect("SELECT * FROM recent ORDER BY id", "2\t007\n3\ta/b\n4\t\\N")
}
