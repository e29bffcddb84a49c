package sink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// An upsert and a statement's changes both come down to stored rows that go and new rows that come. Each file that
// loses rows is stored anew without them, and the new rows get files of their own, in any partition.

// byRow is the work of such a write.
type byRow struct {
	*target
	*datafile.Workspace
	chunks []string
	files  []stored.File
}

// effect is what a write does to the rows.
type effect struct {
	// lost is a query of the ids of the stored rows that go, or "".
	lost string
	// gained is a query of the new rows in the table's columns. isAsLoaded says that they are those of the chunks.
	gained     string
	isAsLoaded bool
	// For a change feed, updated is a query of those ids in lost whose rows are updated, and labelled is gained with each
	// row's type of change.
	updated, labelled string
}

func (t *target) planByRow(ctx context.Context, parts []connector.Part) (p plan, err error) {
	if len(parts) == 0 {
		return p, nil
	}
	r := byRow{target: t}
	if parts, r.chunks, err = fetch(ctx, parts); err != nil {
		return p, err
	}
	if err := t.settle(ctx, parts); err != nil {
		return p, err
	}
	if r.files, err = t.storedFiles(ctx); err != nil {
		return p, err
	}
	if r.Workspace, err = datafile.OpenWorkspace(ctx, t.load, parts); err != nil {
		return p, err
	}
	defer r.Close()
	find := r.upsert
	if t.load.Write.Mode == contracts.ChangeRows {
		find = r.changeRows
	}
	found, err := find(ctx, &p, connector.Rows(parts))
	if err != nil {
		return p, err
	}
	err = r.apply(ctx, &p, found, parts)
	return p, err
}

func (r byRow) apply(ctx context.Context, p *plan, found effect, parts []connector.Part) (err error) {
	var lost removal
	if found.lost != "" {
		if lost, err = r.removalOf(ctx, found.lost); err != nil {
			return err
		}
	}
	mayFold := lost.ids.Rows > 0 && connector.Bytes(parts) <= r.fileBytes/foldedFactor
	load := r.load
	if mayFold || !found.isAsLoaded {
		gained, err := r.Save(ctx, found.gained)
		if err != nil {
			return err
		}
		load = r.asTable()
		parts = []connector.Part{gained}
	}
	p.Outcome.Removed = lost.ids.Rows
	if rows := connector.Rows(parts); rows != p.Outcome.Added {
		return fmt.Errorf("%d rows were to be stored, and there are %d; nothing was published", p.Outcome.Added, rows)
	}
	folded, err := r.remove(ctx, p, found, lost, mayFold)
	if err != nil {
		return err
	}
	added, err := r.storeChecked(ctx, load, append([]connector.Part{folded}, parts...)...)
	p.Add = append(p.Add, added...)
	return err
}

// remove is removeRows that also stores the rows of the change feed. It closes the workspace.
func (r byRow) remove(
	ctx context.Context, p *plan, found effect, lost removal, mayFold bool,
) (folded connector.Part, err error) {
	changed, err := r.changedRows(ctx, found, lost)
	if err != nil {
		return folded, err
	}
	if err := r.Close(); err != nil { // What follows needs its memory.
		return folded, err
	}
	if p.ChangedRows, err = r.storeChangedRows(ctx, changed); err != nil {
		return folded, err
	}
	return r.removeRows(ctx, p, r.files, lost, mayFold)
}

func (r byRow) removalOf(ctx context.Context, ids string) (lost removal, err error) {
	if lost.ids, err = r.Save(ctx, "FROM ("+ids+") ORDER BY 1"); err != nil {
		return lost, err
	}
	files, err := r.filesOf(ctx, fit.Scan(lost.ids.Name))
	lost.files = len(files)
	return lost, err
}

// filesOf returns the stored files that hold the rows whose ids a FROM clause has.
func (r byRow) filesOf(ctx context.Context, ids string) ([]stored.File, error) {
	return r.filesAmong(ctx, fmt.Sprintf("SELECT DISTINCT %s >> %d FROM %s", rowID.Name, stored.PositionBits, ids))
}

// converted is a query of the chunks' rows that a plan takes, in the table's names and types. The further term is last.
func (r byRow) converted(conversions *fit.Plan, further string) string {
	var terms []string
	for _, m := range conversions.Columns {
		if m.Target == contracts.MarkColumn {
			terms = append(terms, m.SQL)
		} else {
			terms = append(terms, castAs(m.SQL, r.columns(m.Target)[0]))
		}
	}
	return "SELECT " + strings.Join(append(terms, further), ", ") + " FROM " + conversions.From(r.chunks...)
}

func castAs(value string, column contracts.Column) string {
	return fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), duck.Ident(column.Name))
}

// allColumns lists the table's columns. Those that are not among the given are NULL.
func (r byRow) allColumns(given ...string) string {
	var terms []string
	for _, column := range r.definition.Schema() {
		value := "NULL"
		if slices.Contains(given, column.Name) {
			value = duck.Ident(column.Name)
		}
		terms = append(terms, castAs(value, column))
	}
	return strings.Join(terms, ", ")
}

// carried returns the columns in which a changed row keeps its stored values, given those that are set.
func (r byRow) carried(set []string) []string {
	isSet := func(name string) bool { return slices.Contains(set, name) }
	return slices.DeleteFunc(r.base.Definition().Schema().Names(), isSet)
}

// search saves what a query finds in each batch of stored files, and returns a subquery of all that.
func (r byRow) search(ctx context.Context, q storedQuery, query func(rows string) string) (string, error) {
	var found []string
	for _, q.files = range inBatches(q.files, scanBytes) {
		err := r.query(ctx, q, func(w *datafile.Workspace, rows string, _ int64) error {
			part, err := w.Save(ctx, query(rows))
			found = append(found, part.Name)
			return err
		})
		if err != nil {
			return "", r.explainCast(ctx, err)
		}
	}
	return fit.Scan(found...), nil
}

// formatNames formats every name, as %[1]s, and joins the results.
func formatNames(names []string, format, separator string) string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = fmt.Sprintf(format, duck.Ident(name))
	}
	return strings.Join(terms, separator)
}
