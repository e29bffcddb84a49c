package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/millrace-etl/millrace/e2e/employees"
	"github.com/millrace-etl/millrace/e2e/servers"
)

//go:embed employees.py
var sparkEmployeesJob string

const employeesRunDate = "2024-01-31"

func (b bench) employeesJob() string {
	return filepath.Join(b.root, "examples", "employees", "job.yaml")
}

func (b bench) employees(ctx context.Context, count int) error {
	server, err := servers.StartMariaDB()
	if err != nil {
		return err
	}
	defer server.Stop()
	log.Printf("loading %d employees into MariaDB", count)
	source, err := employees.Load(ctx, server, count)
	if err != nil {
		return err
	}
	rows, err := source.Value(ctx, "SELECT count(*) FROM salaries")
	if err != nil {
		return err
	}
	ours, theirs := filepath.Join(b.dir, "employees-data"), filepath.Join(b.dir, "employees-spark")
	contenders := []contender{{"Millrace", func(ctx context.Context) (cost, error) {
		if err := errors.Join(os.RemoveAll(ours), os.RemoveAll(theirs)); err != nil {
			return cost{}, err
		}
		return measure(ctx, b.dir, []string{"MILLRACE_DATA_DIR=" + ours, "MILLRACE_CONNECTION_HR=" + source.URL.String()},
			b.millrace, "run", "--run-date", employeesRunDate, b.employeesJob())
	}}}
	if b.withSpark {
		contenders = append(contenders, contender{"Spark, 4 JDBC ranges", func(ctx context.Context) (cost, error) {
			return b.sparkEmployees(ctx, source, "write", theirs)
		}})
	}
	costs, err := race(ctx, b.runs, contenders...)
	if err == nil && b.withSpark {
		log.Print("having Spark compare Millrace's files with its own join")
		_, err = b.sparkEmployees(ctx, source, "compare", filepath.Join(ours, "lake", "employee_history"))
	}
	if err != nil {
		return err
	}
	return report(
		fmt.Sprintf("%s salaries from MariaDB to partitioned Parquet on %d cores, median of %d", rows, runtime.NumCPU(),
			b.runs),
		costs,
	)
}

// sparkEmployees gives Spark the key's bounds, which Millrace finds in its own time.
func (b bench) sparkEmployees(ctx context.Context, source *servers.Database, action, folder string) (cost, error) {
	python, environment, err := servers.Spark()
	if err != nil {
		return cost{}, err
	}
	jar, err := servers.MariaDBJDBC()
	if err != nil {
		return cost{}, err
	}
	query, err := queryOf(b.employeesJob())
	if err != nil {
		return cost{}, err
	}
	bounds, err := source.Value(ctx,
		"SELECT concat('LOWEST_KEY=', min(emp_no), ' HIGHEST_KEY=', max(emp_no)) FROM employees")
	if err != nil {
		return cost{}, err
	}
	environment = append(append(environment, "SOURCE="+source.URL.String()), strings.Fields(bounds)...)
	return measure(ctx, b.dir, environment, python, "-c", sparkEmployeesJob, action, folder, query, employeesRunDate, jar)
}

// queryOf returns the query of a job that has one.
func queryOf(path string) (query string, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var job struct{ Steps []struct{ SQL string } }
	err = yaml.Unmarshal(text, &job)
	for _, step := range job.Steps {
		query += step.SQL
	}
	return query, err
}
