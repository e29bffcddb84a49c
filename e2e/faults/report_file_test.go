package faults_test

import (
	"context"
	"errors"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// filePlace is the place of a system whose tables are single CSV files.
const filePlace = "file"

var fileScenarios = []scenario{
	{s3Lake.asFile(), contracts.Overwrite, plain},
	{folderLake.asFile(), contracts.Overwrite, plain},
}

type fileTarget struct{ lakeTarget }

func (s system) asFile() system {
	open := func(c *cluster) (target, *url.URL) {
		lake, address := s.open(c)
		return fileTarget{lake.(lakeTarget)}, address
	}
	return system{name: "file-" + s.name, open: open, place: filePlace}
}

func (t fileTarget) checksum(ctx context.Context, table string) (c checksum, err error) {
	entry, err := t.files.Stat(ctx, table+".csv")
	if errors.Is(err, objectstore.ErrNotFound) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	content := must(t.files.Open(ctx, entry, 0, entry.Size))
	defer content.Close()
	local := must(os.CreateTemp("", "millrace-report-"))
	defer os.Remove(local.Name())
	must(io.Copy(local, content))
	check(local.Close())
	err = askDuckDB(ctx, "", duckDBChecksum+"read_csv("+duck.Literal(local.Name())+")", &c.rows, &c.sum)
	return c, err
}

var reportName = regexp.MustCompile(`^` + tablePrefix + `\d+\.csv$`)

func (t fileTarget) leftovers(ctx context.Context) ([]string, error) {
	keys, err := t.allKeys(ctx)
	return slices.DeleteFunc(keys, reportName.MatchString), err
}

func (t fileTarget) folder(string) string { return t.root }

// TestReportFileWrites loses the reply to the call that shows a file on S3, and then kills the writer there.
// With -everycall it does both at each of the writer's calls to the bucket.
func TestReportFileWrites(t *testing.T) {
	t.Parallel()
	lanes := newLanes(t)
	lanes.run("s3", func(t *testing.T) {
		c := startCluster(t, setup{scenario: fileScenarios[0], shape: smallest, binary: millrace, rows: smallFile})
		try := func(faults ...fault) result {
			got, err := c.tryNext(faults)
			if err != nil || got.outcome != exact || len(got.missed) > 0 {
				t.Fatalf("%s: the run %s %s, and missed %s: %v", faults, got.outcome, got.failure, got.missed, err)
			}
			return got
		}
		triggers := []trigger{writerCall(after, contracts.Publish, lakeBucket, "COPY")}
		if *everyCall {
			triggers = nil
			for _, p := range try().passed {
				if p.server == lakeBucket {
					triggers = append(triggers, trigger{after, p})
				}
			}
		}
		for _, at := range triggers {
			try(fault{kind: cutCall, at: at})
			try(fault{kind: killCaller, at: at})
		}
	})
	lanes.Wait()
}
