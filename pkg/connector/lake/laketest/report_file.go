package laketest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/reportfile"
)

// LoadFile writes one file.
func (l Lake) LoadFile(name, ddl string, chunks ...string) *connectortest.Load {
	target := connectortest.Target{Sink: reportfile.NewSink(l.Store), Write: contracts.Write{File: name}}
	return connectortest.NewLoad(l, target, contracts.Overwrite, ddl, chunks...)
}

const reportName = "out/r.csv"

func (l Lake) expectOnlyReport(content string) {
	l.Helper()
	if keys := l.Keys(""); !slices.Equal(keys, []string{reportName}) {
		l.Fatalf("the connection holds %q", keys)
	}
	l.expectReport(content)
}

func (l Lake) expectReport(contents ...string) {
	l.Helper()
	if got := l.Get(reportName); !slices.Contains(contents, got) {
		l.Fatalf("the file holds %q, want one of %q", got, contents)
	}
}

// reportFileShowsWholeAndAlone has those cases of connectortest.RunSink that need no append and no partition.
func reportFileShowsWholeAndAlone(t *testing.T, l Lake) {
	first := l.LoadFile(reportName, "n int", "VALUES (3), (1)", "VALUES (2)")
	for _, phase := range []func() error{first.Prepare, first.Prepare, first.Stage, first.Stage, first.Seal, first.Seal} {
		l.must(phase())
	}
	if slices.Contains(l.Keys(""), reportName) {
		t.Fatal("the file shows before it is published")
	}
	for range 2 {
		outcome, err := first.Publish()
		l.must(err)
		connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Created: true, Added: 3})
		l.expectReport("n\n3\n1\n2\n")
	}

	connectortest.ExpectOutcome(t, l.LoadFile(reportName, "m int").Run(), contracts.WriteOutcome{})
	_, err := first.Publish() // A late repeat must not undo the later load.
	l.must(err)
	l.must(first.Discard())
	l.must(first.Discard())
	l.expectOnlyReport("m\n")

	discarded := l.LoadFile(reportName, "n int", "SELECT 4")
	l.must(discarded.UpToPublish())
	l.must(discarded.Discard())
	_, err = discarded.Publish()
	connectortest.MustMention(t, err, "removed the folder")

	miscounted := l.LoadFile(reportName, "n int", "FROM range(10)")
	miscounted.Parts[0].Rows++
	_, err = miscounted.Try()
	connectortest.MustMention(t, err, "10", "11")
	l.expectOnlyReport("m\n")
}

func reportFileOutlastsEachFailure(t *testing.T, l Lake) {
	l.LoadFile(reportName, "n int", "SELECT 0").Run()
	for point := int64(1); ; point++ {
		before := fmt.Sprintf("n\n%d\n", point-1)
		after := fmt.Sprintf("n\n%d\n", point)
		load := l.LoadFile(reportName, "n int", fmt.Sprint("SELECT ", point))
		dying := reportfile.NewSink(Dying(l.Store, point))
		died := false
		publish := func() error { _, err := load.Publish(); return err }
		l.must(load.Prepare())
		for _, phase := range []func() error{load.Seal, publish, load.Discard} {
			if !died {
				load.Target.Sink = dying
				died = phase() != nil
				l.expectReport(before, after)
			}
			if died {
				load.Target.Sink = reportfile.NewSink(l.Store)
				l.must(phase())
			}
		}
		l.expectOnlyReport(after)
		if !died {
			if point < 8 {
				t.Fatalf("the load passed only %d points", point)
			}
			return
		}
	}
}

func reportFileKeepsOutOfTables(t *testing.T, l Lake) {
	l.Load(contracts.Append, "n int", "", "SELECT 1").Run()
	l.Put("d/_delta_log/00000000000000000000.json", "{}")
	l.Put("folder.csv/part-1.parquet", "")
	for name, words := range map[string]string{
		"t/r.parquet": "lies in the lake table t", "t/a/r.parquet": "lies in the lake table t",
		"d/r.parquet": "of the format delta", "folder.csv": "a folder has this name",
	} {
		connectortest.MustMention(t, l.LoadFile(name, "n int").Prepare(), words)
	}
	l.LoadFile("day=1/r.csv", "n int").Run()
}
