package reader

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// addKept gives each scanned record the columns of its parent that `keep` names.
func (r *childRead) addKept(ctx context.Context, table scan.Table) (contracts.Manifest, error) {
	own := slices.DeleteFunc(slices.Clone(table.Schema), func(column contracts.Column) bool {
		return column.Name == hiddenFileColumn
	})
	for _, name := range r.api.Keep {
		if own.Index(contracts.KeptPrefix+name) >= 0 {
			return contracts.Manifest{}, fmt.Errorf("the records have a column %q of their own, which `keep` would "+
				"hide; give %q another name in a sql step, and keep that", contracts.KeptPrefix+name, name)
		}
	}
	schema := r.api.WithKept(own, r.parents.Schema)
	if table.Rows() == 0 {
		return contracts.Manifest{Schema: schema}, nil
	}
	runs, err := r.runsQuery(ctx, table)
	if err != nil {
		return contracts.Manifest{}, err
	}
	workspace, err := r.open(ctx, map[string]contracts.Manifest{"parents": r.parents, "records": table.Manifest})
	if err != nil {
		return contracts.Manifest{}, err
	}
	defer workspace.Close()
	return workspace.Cut(ctx, compile.Plain(r.joinQuery(own, runs), schema), r.step.Keep)
}

// joinQuery repeats each parent as often as it has records, and sets those rows beside the records.
func (r *childRead) joinQuery(own contracts.Schema, runs string) string {
	kept, list := r.columns(r.api.Keep)
	var selected []string
	for _, column := range own {
		selected = append(selected, "records."+duck.Ident(column.Name))
	}
	for _, column := range kept {
		selected = append(selected, "owners."+column.Name)
	}
	return fmt.Sprintf(`SELECT %s FROM records POSITIONAL JOIN (
		SELECT *, unnest(range(times)) FROM (
			FROM (SELECT row_number() OVER () - 1 AS parent, %s FROM parents) JOIN (%s) USING (parent) ORDER BY parent
		)) AS owners`, strings.Join(selected, ", "), list, runs)
}

// runsQuery is SQL for how many of the table's rows each parent has, as the columns parent and times.
func (r *childRead) runsQuery(ctx context.Context, table scan.Table) (string, error) {
	if httpapi.IsDownload(r.step.Read.Format) {
		return fmt.Sprintf("SELECT split_part(%s, ' ', 2)::BIGINT - 1 AS parent, count(*) AS times FROM records "+
			"GROUP BY ALL", duck.Ident(r.fileColumn())), nil
	}
	if table.Report.Rejects != nil {
		if err := r.leaveOutRejects(ctx, *table.Report.Rejects); err != nil {
			return "", err
		}
	}
	var text bytes.Buffer
	var total int64
	for _, run := range r.runs {
		fmt.Fprintf(&text, "%d,%d\n", run.parent, run.records)
		total += run.records
	}
	if total != table.Rows() {
		return "", fmt.Errorf("%d records make %d rows, so their parents cannot be told; "+
			"remove any file option that skips rows", total, table.Rows())
	}
	path := filepath.Join(r.step.Scratch, "runs.csv")
	if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
		return "", retryable.Mark(err)
	}
	return fmt.Sprintf("FROM read_csv(%s, auto_detect = false, header = false, hive_partitioning = false, "+
		"buffer_size = 1048576, columns = {parent: 'BIGINT', times: 'BIGINT'})", duck.Files(path)), nil
}

// leaveOutRejects takes the records that were set aside out of their runs. Each record is one line.
func (r *childRead) leaveOutRejects(ctx context.Context, rejects contracts.Object) error {
	content, err := r.step.Objects.Open(ctx, rejects, 0, rejects.Size)
	if err != nil {
		return err
	}
	defer content.Close()
	lastLines := make([]int64, len(r.runs))
	var lines int64
	for i, run := range r.runs {
		lines += run.records
		lastLines[i] = lines
	}
	for decoder := json.NewDecoder(content); ; {
		var reject contracts.Reject
		err := decoder.Decode(&reject)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		at, _ := slices.BinarySearch(lastLines, reject.Line)
		r.runs[at].records--
	}
}
