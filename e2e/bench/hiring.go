package main

import (
	"context"
	_ "embed"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
)

var (
	//go:embed hiring.sql
	hiringView string
	//go:embed hiring.py
	sparkHiringJob string
)

const (
	hiringRows = 10 * million

	exampleSecondsGoal = 0.15
	hiringLoaderGoal   = 1.25
	hiringSparkGoal    = 8
	hiringMemoryGoal   = 400 // MB

	// hiringStructure takes the types of the two fractions. An empty cell becomes 0, as in the job.
	hiringStructure = `name String, gender String, source String, designation String, team String,
		previous_organisation String, skills String, expected_joining_date Date32, joining_status String, experience %s,
		previous_ctc Int64, offered_ctc Int64, monthly_salary %s, current_status String`

	// hiringChecksum compares fractions in hundredths, since Spark infers doubles. A NULL would leave its row out of
	// the sum.
	hiringChecksum = `SELECT count(), sum(sipHash64(name, gender, source, designation, team, previous_organisation, skills,
		toString(expected_joining_date), joining_status, toInt64(round(experience * 100)), toInt64(previous_ctc),
		toInt64(offered_ctc), toInt64(round(monthly_salary * 100)), current_status)) FROM hiring`
)

func example(ctx context.Context, t *trial) error {
	text, err := t.exampleJob("hiring")
	if err != nil {
		return err
	}
	if err := t.linkFile(filepath.Join(t.root, "examples", "hiring", "hiring.csv")); err != nil {
		return err
	}
	embedded := *t // it keeps the default warehouse, and counts no server
	if err := t.useClickHouse(ctx); err != nil {
		return err
	}
	run := func(in *trial, name string, into target) runFunc {
		return in.runJob(name, text).giving(t.rowCount(into, "hiring"), "200")
	}
	costs, err := t.race(ctx, 5,
		contender{name: "200 rows into the embedded warehouse", run: run(&embedded, "job", warehouse)},
		contender{name: "200 rows into ClickHouse", run: run(t, "clickhouse", clickHouse)})
	if err != nil {
		return err
	}
	t.record("wall seconds, into the embedded warehouse", costs[0].elapsed.Seconds(), atMost(exampleSecondsGoal))
	return nil
}

func hiringFile(name string, rows int) dataset {
	return copiedFrom(hiringView, name, rows, "FROM hiring", "FORMAT csv")
}

// prepareHiring returns the example's job, with a large file for it to read and a database to load.
func (t *trial) prepareHiring(ctx context.Context) (string, error) {
	if err := t.link(ctx, hiringFile("hiring.csv", hiringRows)); err != nil {
		return "", err
	}
	if err := t.useClickHouse(ctx); err != nil {
		return "", err
	}
	return t.exampleJob("hiring")
}

// raceHiring fails unless each load has all the rows, and the checksum of the first.
func (t *trial) raceHiring(ctx context.Context, contenders ...contender) ([]cost, error) {
	var first string
	for i, c := range contenders {
		counted := c.run.giving(t.rowCount(clickHouse, "hiring"), fmt.Sprint(t.scaled(hiringRows)))
		contenders[i].run = counted.agreeing(t.answerOf(hiringChecksum), &first)
	}
	return t.race(ctx, 3, contenders...)
}

func hiring(ctx context.Context, t *trial) error {
	text, err := t.prepareHiring(ctx)
	if err != nil {
		return err
	}
	contenders := []contender{{name: "Millrace, types inferred", run: t.runJob("job", text)}}
	if t.withPeers {
		loader := t.hiringLoader("hiring.csv", "CSVWithNames", "Decimal(18, 1)", "Decimal(18, 2)")
		contenders = append(contenders, contender{name: "ClickHouse's loader, types given", run: loader})
	}
	if t.withSpark {
		contenders = append(contenders,
			contender{name: "Spark to Parquet, types inferred, then ClickHouse", run: t.sparkHiring(text)})
	}
	costs, err := t.raceHiring(ctx, contenders...)
	if err != nil {
		return err
	}
	t.record("peak MB", megabytes(costs[0].peak), atMost(hiringMemoryGoal))
	if t.withPeers {
		t.record("wall time / the loader's", ratio(costs[0].elapsed, costs[1].elapsed), atMost(hiringLoaderGoal))
	}
	if t.withSpark {
		t.record("Spark's wall time / Millrace's", ratio(costs[2].elapsed, costs[0].elapsed), atLeast(hiringSparkGoal))
	}
	return nil
}

// hiringRoutes loads the same file by Millrace's other ways.
func hiringRoutes(ctx context.Context, t *trial) error {
	text, err := t.prepareHiring(ctx)
	if err != nil {
		return err
	}
	_, err = t.raceHiring(ctx,
		contender{name: "one process, native protocol", run: t.runJob("job", text)},
		contender{name: "one process, HTTP", run: t.runJob("http", text, connection("warehouse", t.database.HTTP))},
		contender{name: "services over NATS and MinIO, from a sandbox", run: t.hiringOnServices(text, true)},
		contender{name: "the same, uploading the file too", run: t.hiringOnServices(text, false)})
	return err
}

// hiringOnServices times only the run. With inSandbox the file is uploaded before it, and otherwise as a part of it.
func (t *trial) hiringOnServices(text string, inSandbox bool) runFunc {
	return func(ctx context.Context) (cost, error) {
		c, err := t.startCluster(ctx, contracts.Roles)
		defer c.stop()
		if err != nil {
			return cost{}, err
		}
		if !inSandbox {
			return c.run(ctx, text)
		}
		if err := c.upload(ctx, "hiring.csv"); err != nil {
			return cost{}, err
		}
		return c.run(ctx, strings.Replace(text, "file: hiring.csv", "sandbox: "+sandbox+"/hiring.csv", 1))
	}
}

// hiringLoader has ClickHouse read the files itself.
func (t *trial) hiringLoader(files, format, experienceType, salaryType string) runFunc {
	columns := fmt.Sprintf(hiringStructure, experienceType, salaryType)
	return t.inClickHouse(t.database,
		"CREATE TABLE hiring ("+columns+") ENGINE = MergeTree ORDER BY ()",
		fmt.Sprintf("INSERT INTO hiring SELECT * FROM file(%s, %s, %s) SETTINGS max_insert_threads = 2",
			quoted(t.path(files)), format, quoted(columns)))
}

func (t *trial) sparkHiring(text string) runFunc {
	return func(ctx context.Context) (cost, error) {
		python, environment, err := servers.Spark()
		if err != nil {
			return cost{}, err
		}
		query, err := queryOf(text)
		if err != nil {
			return cost{}, err
		}
		spent, err := t.measure(ctx, environment, python, "-c", sparkHiringJob, query)
		if err != nil {
			return spent, err
		}
		loading, err := t.hiringLoader("out/spark/*.parquet", "Parquet", "Float64", "Float64")(ctx)
		spent.elapsed += loading.elapsed
		spent.servers += loading.servers
		return spent, err
	}
}
