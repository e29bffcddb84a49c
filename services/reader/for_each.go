package reader

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// hiddenFileColumn tells which download a row came from, unless the step has a `file_column` of its own.
const hiddenFileColumn = "_millrace_download"

// childRead reads an API once for each row of another step, and joins the records to their rows.
//
// The records are scanned as they came, so `schema` and the other file options mean what they do for any API. A kept
// column never passes through JSON: it is joined to the records by their positions, and so keeps its type and value.
type childRead struct {
	step    connector.Request
	api     contracts.HTTPRead
	parents contracts.Manifest
	// runs has, in order, the parents that have records.
	runs []recordRun
}

// recordRun is the records of one parent.
type recordRun struct {
	parent  int
	records int64
}

// openChildren returns nil unless the step has `for_each`.
func (t task) openChildren(ctx context.Context) (*childRead, error) {
	if t.read.HTTP == nil || t.read.HTTP.ForEach == "" {
		return nil, nil
	}
	parents, err := t.parentRows(ctx)
	return &childRead{step: t.request(), api: *t.read.HTTP, parents: parents}, err
}

func (t task) parentRows(ctx context.Context) (contracts.Manifest, error) {
	if t.previewParents != nil {
		return artifacts.Load[contracts.Manifest](ctx, t.data, *t.previewParents)
	}
	planned, err := t.data.Plan(ctx, t.Record)
	if err != nil {
		return contracts.Manifest{}, err
	}
	inputs := slices.Collect(maps.Values(planned.Stage(t.Stage).Inputs))
	return t.data.Output(ctx, t.Record, inputs[0])
}

// fetch makes all requests, so many at once, and stores what they bring in the parents' order.
func (r *childRead) fetch(
	ctx context.Context, request httpapi.Request, parallelism int,
) (files []contracts.NamedObject, notes []string, err error) {
	workspace, err := r.open(ctx, map[string]contracts.Manifest{"parents": r.parents})
	if err != nil {
		return nil, nil, err
	}
	defer workspace.Close()
	parents := httpapi.Parents{
		Count: r.parents.Rows(), Rows: r.rows(ctx, workspace), Parallelism: parallelism, Scratch: r.step.Scratch,
	}
	if httpapi.IsDownload(request.Format) {
		return r.fetchDownloads(ctx, request, parents)
	}
	return spool(ctx, r.step, recordsName, func(out io.Writer) ([]string, error) {
		buffered := bufio.NewWriterSize(out, 256<<10)
		notes, err := httpapi.FetchEach(ctx, request, parents, func(child httpapi.Child) error {
			r.runs = append(r.runs, recordRun{parent: child.Parent, records: int64(child.Records)})
			_, err := buffered.ReadFrom(child.Content)
			return err
		})
		if err != nil {
			return nil, err
		}
		return notes, buffered.Flush()
	})
}

func (r *childRead) fetchDownloads(
	ctx context.Context, request httpapi.Request, parents httpapi.Parents,
) (files []contracts.NamedObject, notes []string, err error) {
	if parents.Count > connector.MaxFiles {
		return nil, nil, fmt.Errorf("%q has %d rows, and a step reads at most %d files; take fewer in one run",
			r.api.ForEach, parents.Count, connector.MaxFiles)
	}
	notes, err = httpapi.FetchEach(ctx, request, parents, func(child httpapi.Child) error {
		name := fmt.Sprintf("row %d of %s", child.Parent+1, r.api.ForEach)
		stored, _, err := spool(ctx, r.step, name, func(out io.Writer) ([]string, error) {
			_, err := io.Copy(out, child.Content)
			return nil, err
		})
		files = append(files, stored...)
		return err
	})
	return files, notes, err
}

func (r *childRead) noColumnsError() error {
	reason := fmt.Sprintf("the API has no records for any row of %q", r.api.ForEach)
	if r.parents.Rows() == 0 {
		reason = fmt.Sprintf("%q has no rows", r.api.ForEach)
	}
	return fmt.Errorf("%s, so there are no columns to find; give `schema` to read that as a table of no rows", reason)
}

// fileColumn is the `file_column` with which the step's files are to be scanned.
func (r *childRead) fileColumn() string {
	if httpapi.IsDownload(r.step.Read.Format) && len(r.api.Keep) > 0 {
		return cmp.Or(r.step.Read.FileColumn, hiddenFileColumn)
	}
	return r.step.Read.FileColumn
}

func (r *childRead) open(ctx context.Context, inputs map[string]contracts.Manifest) (*execute.Workspace, error) {
	config := duck.Config{
		Scratch: r.step.Scratch, Memory: r.step.Memory, Timezone: r.step.Timezone,
		Threads: duck.Threads(r.step.Parallelism, r.step.Memory, duck.QueryThread),
	}
	return execute.Open(ctx, r.step.Objects, inputs, config)
}

// columns returns the parents' columns of these names, and a list of them for a SELECT.
func (r *childRead) columns(names []string) (schema contracts.Schema, list string) {
	quoted := make([]string, len(names))
	for i, name := range names {
		column := r.parents.Schema[r.parents.Schema.Index(name)]
		schema = append(schema, contracts.Column{Name: fmt.Sprint("c", i), Type: column.Type})
		quoted[i] = duck.Ident(column.Name) + " AS " + schema[i].Name
	}
	return schema, strings.Join(quoted, ", ")
}
