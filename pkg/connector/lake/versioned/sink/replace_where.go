package sink

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// planReplaceWhere takes the stored rows that meet `where` out of a plan that has the parts' files.
func (t *target) planReplaceWhere(ctx context.Context, p *plan, parts []connector.Part) error {
	if t.base == nil {
		return nil
	}
	if err := replace.CheckAsStored(ctx, t.load, t.fit, parts); err != nil {
		return err
	}
	filter, err := replace.For(ctx, t.load, t.definition.Schema())
	if err != nil {
		return err
	}
	// The log's statistics are in the columns' old types.
	if !slices.ContainsFunc(t.changes, func(c drift.Change) bool { return filter.Columns.Index(c.Column) >= 0 }) {
		p.Depends = filter.Condition
	}
	r := byRow{target: t}
	if r.files, err = t.storedFiles(ctx); err != nil {
		return err
	}
	mayMatch := dependsOn(p.Depends, t.base, t.zone)
	candidates := slices.DeleteFunc(slices.Clone(r.files), func(file stored.File) bool { return !mayMatch(file.File) })
	ids, err := t.idsMeeting(ctx, filter, candidates)
	if err != nil || len(ids) == 0 {
		return err
	}
	if t.definition.ChangeFolder == "" { // Only a change feed needs the new rows again.
		parts = nil
	}
	return r.removeMeeting(ctx, p, ids, parts)
}

// idsMeeting returns chunks with the ids of the files' rows that meet the filter.
func (t *target) idsMeeting(ctx context.Context, filter *replace.Filter, files []stored.File) (ids []string, _ error) {
	columns := append(slices.Clone(filter.Columns), rowID)
	for i, batch := range inBatches(files, scanBytes) {
		path := filepath.Join(t.load.Scratch, fmt.Sprintf("meeting-%d.parquet", i))
		err := t.fetched(ctx, batch, columns, func(fetched contracts.Manifest, scratch string) error {
			relation, err := scan.Open(ctx, stored.Local, columns, fetched.Chunks, scratch)
			if err != nil {
				return err
			}
			session, err := filter.Open(ctx, t.load, relation.Paths, datafile.Threads(t.load))
			if err != nil {
				return err
			}
			defer session.Close()
			rows := fmt.Sprintf("SELECT * RENAME (%s AS %s) FROM (%s)", rowID.Name, replace.IDColumn, relation.SQL)
			save := duck.CopyToChunk(duck.Named(filter.Select(rows), []string{rowID.Name}), path, duck.LZ4)
			var found int64
			err = session.QueryRowContext(ctx, save).Scan(&found)
			if found > 0 {
				ids = append(ids, path)
			}
			return filter.Explain(err)
		})
		if err != nil {
			return nil, t.explainCast(ctx, err)
		}
	}
	return ids, nil
}

// removeMeeting removes the rows whose ids the chunks have. The parts are the inserts of the table's change feed.
func (r byRow) removeMeeting(ctx context.Context, p *plan, ids []string, parts []connector.Part) (err error) {
	if parts, r.chunks, err = fetch(ctx, parts); err != nil {
		return err
	}
	if r.Workspace, err = datafile.OpenWorkspace(ctx, r.load, parts); err != nil {
		return err
	}
	defer r.Close()
	lost, err := r.removalOf(ctx, "FROM "+fit.Scan(ids...))
	if err != nil {
		return err
	}
	p.Outcome.Removed = lost.ids.Rows
	gained := "SELECT " + r.allColumns() + " WHERE false"
	if len(parts) > 0 {
		gained = fmt.Sprintf("SELECT %s FROM (%s)", r.allColumns(r.fit.Targets()...), r.converted(r.fit, "NULL"))
	}
	_, err = r.remove(ctx, p, effect{updated: "SELECT 0 WHERE false", labelled: labelled(gained, insertType)}, lost, false)
	return err
}
