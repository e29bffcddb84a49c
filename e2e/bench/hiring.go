package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/duck"
)

var (
	//go:embed hiring.sql
	writeHiringFile string
	//go:embed hiring.py
	sparkHiringJob string
)

const (
	exampleRuns = 5

	// createHiring takes the types of the two fractions. An empty cell becomes 0, as in the job.
	createHiring = `CREATE TABLE hiring (name String, gender String, source String, designation String, team String,
		previous_organisation String, skills String, expected_joining_date Date32, joining_status String, experience %s,
		previous_ctc Int64, offered_ctc Int64, monthly_salary %s, current_status String) ENGINE = MergeTree ORDER BY ()`

	// dropHiring follows each load, as a table left in place would go on merging in the next one's time.
	dropHiring = "DROP TABLE hiring SYNC"

	// checksum compares fractions in hundredths, since Spark infers doubles. A NULL would leave its row out of the sum.
	checksum = `SELECT count(), sum(sipHash64(name, gender, source, designation, team, previous_organisation, skills,
		toString(expected_joining_date), joining_status, toInt64(round(experience * 100)), toInt64(previous_ctc),
		toInt64(offered_ctc), toInt64(round(monthly_salary * 100)), current_status)) FROM hiring`
)

func (b bench) exampleJob() string { return filepath.Join(b.root, "examples", "hiring", "job.yaml") }

// runJob starts Millrace on an empty data directory. With no URL it loads the embedded warehouse.
func (b bench) runJob(job, warehouse string) func(context.Context) (cost, error) {
	return func(ctx context.Context) (cost, error) {
		data, err := os.MkdirTemp(b.dir, "data-")
		if err != nil {
			return cost{}, err
		}
		environment := []string{"MILLRACE_DATA_DIR=" + data}
		if warehouse != "" {
			environment = append(environment, "MILLRACE_CONNECTION_WAREHOUSE="+warehouse)
		}
		return measure(ctx, b.dir, environment, b.millrace, "run", job)
	}
}

func (b bench) example(ctx context.Context) error {
	costs, err := race(ctx, exampleRuns,
		contender{"into the embedded warehouse", b.runJob(b.exampleJob(), "")},
		contender{"into ClickHouse", b.runJob(b.exampleJob(), b.database.Native.String())})
	if err != nil {
		return err
	}
	_, err = b.database.Query(ctx, dropHiring)
	return errors.Join(err, report(fmt.Sprintf("The 200-row example, median of %d", exampleRuns), costs))
}

func (b bench) hiring(ctx context.Context, rows int) error {
	job, err := b.layOutHiring(ctx, b.dir, rows)
	if err != nil {
		return err
	}
	fifth, err := b.layOutHiring(ctx, filepath.Join(b.dir, "fifth"), rows/5)
	if err != nil {
		return err
	}
	native := b.database.Native.String()
	contenders := []contender{
		{"Millrace, native, types inferred", b.runJob(job, native)},
		{"Millrace, HTTP", b.runJob(job, b.database.HTTP.String())},
		{"Millrace's services over NATS and MinIO, from a sandbox", b.onServices(job, true)},
		{"The same, uploading the file too", b.onServices(job, false)},
		{"ClickHouse's loader, types given", b.loader},
	}
	if b.withSpark {
		contenders = append(contenders, contender{"Spark to Parquet, types inferred, then ClickHouse", b.spark})
	}
	contenders = append(
		b.verified(rows, contenders...),
		b.verified(rows/5, contender{"Millrace, native, a fifth of the rows", b.runJob(fifth, native)})...)
	costs, err := race(ctx, b.runs, contenders...)
	if err != nil {
		return err
	}
	return report(
		fmt.Sprintf("%d rows on %d cores, all with one checksum, median of %d", rows, runtime.NumCPU(), b.runs), costs)
}

// verified makes the contenders fail unless each load has the rows, and the checksum of the first.
func (b bench) verified(rows int, contenders ...contender) []contender {
	var first string
	for i, c := range contenders {
		contenders[i].run = func(ctx context.Context) (cost, error) {
			spent, err := c.run(ctx)
			if err != nil {
				return spent, err
			}
			sum, err := b.database.Query(ctx, checksum)
			first = cmp.Or(first, sum)
			if err == nil && (sum != first || !strings.HasPrefix(sum, fmt.Sprint(rows, "\t"))) {
				return spent, fmt.Errorf(
					"it loaded other rows than the file's %d: its count and checksum are %q, and the first were %q", rows, sum,
					first)
			}
			_, undropped := b.database.Query(ctx, dropHiring)
			return spent, errors.Join(err, undropped)
		}
	}
	return contenders
}

// layOutHiring writes the file beside a copy of the example's job, whose path it returns.
func (b bench) layOutHiring(ctx context.Context, dir string, rows int) (string, error) {
	log.Printf("writing %d rows", rows)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: dir})
	if err != nil {
		return "", err
	}
	defer session.Close()
	variables := fmt.Sprintf("SET VARIABLE rows = %d; SET VARIABLE path = %s;\n", rows,
		duck.Literal(filepath.Join(dir, "hiring.csv")))
	if _, err := session.ExecContext(ctx, variables+writeHiringFile); err != nil {
		return "", err
	}
	text, err := os.ReadFile(b.exampleJob())
	if err != nil {
		return "", err
	}
	job := filepath.Join(dir, "job.yaml")
	return job, os.WriteFile(job, text, 0o600)
}

func (b bench) loader(ctx context.Context) (cost, error) {
	return b.insert(ctx, fmt.Sprintf(createHiring, "Decimal(18, 1)", "Decimal(18, 2)"), "CSVWithNames", "hiring.csv")
}

// insert creates the table and sends it the files that match the pattern, one for each core at a time.
func (b bench) insert(ctx context.Context, create, format, pattern string) (cost, error) {
	started := time.Now()
	paths, err := filepath.Glob(filepath.Join(b.dir, pattern))
	if err == nil {
		_, err = b.database.Query(ctx, create)
	}
	if err != nil {
		return cost{}, err
	}
	senders := pool.New().WithErrors().WithMaxGoroutines(runtime.NumCPU())
	for _, path := range paths {
		senders.Go(func() error {
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = b.database.Send(ctx, "INSERT INTO hiring SETTINGS async_insert = 0 FORMAT "+format, file)
			return err
		})
	}
	err = senders.Wait()
	return cost{elapsed: time.Since(started)}, err
}

func (b bench) spark(ctx context.Context) (cost, error) {
	python, environment, err := servers.Spark()
	if err != nil {
		return cost{}, err
	}
	query, err := queryOf(b.exampleJob())
	if err != nil {
		return cost{}, err
	}
	if err := os.RemoveAll(filepath.Join(b.dir, "spark")); err != nil {
		return cost{}, err
	}
	spent, err := measure(ctx, b.dir, environment, python, "-c", sparkHiringJob, query)
	if err != nil {
		return spent, err
	}
	loading, err := b.insert(ctx, fmt.Sprintf(createHiring, "Float64", "Float64"), "Parquet", "spark/*.parquet")
	spent.elapsed += loading.elapsed
	return spent, err
}
