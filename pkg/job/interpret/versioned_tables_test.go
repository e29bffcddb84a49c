package interpret_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

func versionedTranscript(t *testing.T, name, format string) string {
	text, err := os.ReadFile("testdata/versioned/" + name + ".txt")
	connectortest.Must(t, err)
	return strings.ReplaceAll(string(text), "${format}", format)
}

// These transcripts follow the manuals of Delta and Iceberg. No Spark has recorded them.
func TestStatementsOnVersionedTables(t *testing.T) {
	for _, format := range []string{"delta", "iceberg"} {
		for _, name := range []string{"both", format} {
			t.Run(format+"/"+name, func(t *testing.T) {
				t.Parallel()
				transcript := versionedTranscript(t, name, format)
				s := newShell(t)
				s.rehearseUnharmed(transcript)
				s.repeats = true
				s.play(transcript)
			})
		}
	}
}

// rehearseUnharmed rehearses the statements of a transcript that succeed, which must find no fault and write no file.
func (s *shell) rehearseUnharmed(transcript string) {
	var text strings.Builder
	for _, entry := range strings.Split("\n"+transcript, "\n> ")[1:] {
		if statement, want, _ := strings.Cut(entry, "\n"); !strings.HasPrefix(want, "ERROR") {
			text.WriteString(statement + ";\n")
		}
	}
	findings, err := s.script(text.String()).Rehearse(s.ctx, s.world, func(plan.Batch) {})
	connectortest.Must(s.t, err)
	for _, finding := range findings {
		s.t.Errorf("the rehearsal of line %d: %s", finding.Line, finding.Message)
	}
	for _, folder := range []string{s.dir, filepath.Join(s.dir, "..", "lake")} {
		if files, _ := os.ReadDir(folder); len(files) > 0 {
			s.t.Errorf("the rehearsal has made %s", files[0].Name())
		}
	}
}

func TestRehearsalFindsWhatAFormatRefuses(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE d (a INT, b INT) USING delta")
	findings, err := s.script("ALTER TABLE d DROP COLUMN a;\nCREATE TABLE i (a INT) USING iceberg PARTITIONED BY (days(a))").
		Rehearse(s.ctx, s.world, func(plan.Batch) {})
	if err != nil || len(findings) != 2 || !strings.Contains(findings[0].Message, "columnMapping") {
		t.Errorf("got %v, %v", findings, err)
	}
}

func TestANameWithoutALogCanBeCreatedOrDropped(t *testing.T) {
	s := newShell(t)
	for _, next := range []string{"CREATE TABLE IF NOT EXISTS t USING delta AS SELECT 2 AS a", "DROP TABLE t; CREATE TABLE t AS SELECT 2 AS a"} {
		s.must("DROP TABLE IF EXISTS t; CREATE TABLE t (a INT) USING delta")
		connectortest.Must(t, os.RemoveAll(filepath.Join(s.dir, "..", "lake", "t", "_delta_log")))
		if got := s.run("SELECT * FROM t").Failure; !strings.Contains(got, "holds no log") {
			t.Errorf("got %q", got)
		}
		if got := s.must(next + "; SELECT * FROM t"); got != "2\n" {
			t.Errorf("after %s: %q", next, got)
		}
	}
}

func TestOneOfSeveralRivalsCreatesAVersionedTable(t *testing.T) {
	s := newShell(t)
	for _, format := range []contracts.StorageFormat{contracts.DeltaTable, contracts.IcebergTable} {
		var rivals sync.WaitGroup
		won := make(chan string, 4)
		for i := range cap(won) {
			column := contracts.Column{Name: fmt.Sprint("c", i), Type: contracts.Of(contracts.Int)}
			change := contracts.CatalogChange{Kind: contracts.CreateTable, Connection: contracts.CatalogConnection, IfNotExists: true, After: &contracts.CatalogTable{
				TableName: contracts.TableName{Database: "default", Name: string(format)}, Kind: contracts.ManagedTable,
				Storage: contracts.Storage{Format: format}, Columns: []contracts.CatalogColumn{{Column: column}},
			}}
			rivals.Go(func() {
				notes, err := s.world.Connections.Alter(s.ctx, column.Name, change)
				if err != nil {
					t.Error(err)
				}
				if notes == nil {
					won <- column.Name
				}
			})
		}
		rivals.Wait()
		if got := s.must("SHOW COLUMNS IN " + string(format)); len(won) != 1 || got != <-won+"\n" {
			t.Errorf("the %s table has %q", format, got)
		}
	}
}

func TestADeltaTableWithAConstraintTakesOnlyDeletes(t *testing.T) {
	s := newShell(t)
	s.must("CREATE TABLE t USING delta LOCATION '${dir}/t' TBLPROPERTIES ('placeholder' = 'n > 0') AS VALUES (1), (2) AS v (n)")
	const first = "t/_delta_log/00000000000000000000.json"
	commit, err := os.ReadFile(filepath.Join(s.dir, first))
	connectortest.Must(t, err)
	s.put(first, strings.ReplaceAll(string(commit), "placeholder", "delta.constraints.positive"))
	s.play(`> DELETE FROM t WHERE n = 1
> UPDATE t SET n = -1
ERROR checkConstraints
> INSERT INTO t VALUES (-1)
ERROR checkConstraints
> SELECT * FROM t
2`)
}
