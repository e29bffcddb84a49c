package interpret

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// keptRows is how many of a statement's rows a preview keeps for the statements after it.
const keptRows = 10_000

// Shown is what a preview has to say of one batch.
type Shown struct {
	// Step is the batch's last.
	Step contracts.Step
	// Rows are nil if there are none to show. Partial says that there may be more.
	Rows    *contracts.Manifest
	Partial bool
	Notes   []string
}

// contents is what a table would hold after the statements so far.
type contents struct {
	// stored says that it still has its real rows, beside those of chunks.
	stored bool
	chunks []contracts.Chunk
	// replaced are the partitions whose real rows it has lost.
	replaced partitionSet
	// writtenAt is the line of the last statement that has added chunks.
	writtenAt int
	// cutAt is the line of a statement of which only the first rows were kept.
	cutAt int
	// lostAt is the line of a statement whose effect on the rows a preview cannot follow.
	lostAt int
}

type preview struct {
	*rehearsal
	tables map[string]contents // by targetOf
	shown  []Shown
	// held has the rows of the table that the current batch changes, with ids, or is nil.
	held *contracts.Manifest
}

// Preview computes the first rows of each statement, and changes nothing. A statement sees the rows that earlier ones
// would have written.
func (s Script) Preview(ctx context.Context, world World) ([]Shown, []Finding, error) {
	p := preview{rehearsal: newRehearsal(world), tables: map[string]contents{}}
	findings, err := s.rehearse(ctx, p.rehearsal, p.visit)
	return p.shown, findings, err
}

func (p *preview) visit(ctx context.Context, batch plan.Batch) (*contracts.Manifest, error) {
	shown := Shown{Step: batch.Steps[len(batch.Steps)-1]}
	switch step := shown.Step; {
	case step.Alter != nil:
		p.alter(*step.Alter, batch.Line)
		shown.Notes = []string{fmt.Sprintf("a run would %s %s", step.Alter.Kind, step.Target())}
	case step.Engine != "":
		return nil, nil
	default:
		source, err := p.compute(ctx, batch, &shown)
		if step.Write != nil {
			err = errors.Join(err, p.write(ctx, batch, shown, source))
		}
		if err != nil {
			return nil, err
		}
		if shown.Rows == nil && batch.Result != "" { // The session may keep the rows, so it must not get none.
			return nil, errNotYet
		}
	}
	p.shown = append(p.shown, shown)
	return shown.Rows, nil
}

func (p *preview) contentsOf(target string) contents {
	if known, changed := p.tables[target]; changed {
		return known
	}
	return contents{stored: true}
}

// compute reads ever more of the sources that a query can take in part, until it has rows enough to show. It returns
// what the rows' sources lack.
func (p *preview) compute(ctx context.Context, batch plan.Batch, shown *Shown) (source contents, err error) {
	name := batch.Result
	if write := shown.Step.Write; write != nil {
		name = write.From
	}
	for _, step := range batch.Steps {
		if step.Read == nil {
			continue
		}
		known := p.contentsOf(sourceOf(*step.Read))
		source.cutAt = max(source.cutAt, known.cutAt)
		source.lostAt = max(source.lostAt, known.lostAt)
	}
	if source.lostAt == 0 {
		if source.lostAt, err = p.holdTarget(ctx, batch); err != nil {
			return source, err
		}
	}
	if source.lostAt > 0 {
		shown.Notes = []string{fmt.Sprintf("not run, as only a run can tell what line %d leaves", source.lostAt)}
		return source, nil
	}
	if source.cutAt > 0 {
		shown.Notes = []string{fmt.Sprintf("computed from only the first %d rows of line %d", keptRows, source.cutAt)}
	}
	query := batch.Queries[name]
	query.Schema = storable(query.Schema)
	for limit := int64(keptRows); ; limit *= 16 {
		inputs, partial, err := p.inputs(ctx, batch, query, limit)
		if err != nil {
			return source, err
		}
		rows, err := p.firstRows(ctx, inputs, batch.Timezone, query)
		if err != nil {
			return source, err
		}
		shown.Rows = &rows
		shown.Partial = partial || rows.Rows() >= keptRows
		if !partial || rows.Rows() >= contracts.PreviewRows {
			return source, nil
		}
	}
}

// storable adapts the columns of a query that is only shown, so that a chunk can hold its rows. Such a query gives an
// interval or a variant as text, and may use a name twice.
func storable(shown contracts.Schema) (columns contracts.Schema) {
	for i, column := range shown {
		if !column.Type.Storable() {
			column.Type = contracts.Of(contracts.String)
		}
		if column.Name == "" || columns.Index(column.Name) >= 0 {
			column.Name = fmt.Sprintf("%s (%d)", column.Name, i+1)
		}
		columns = append(columns, column)
	}
	return columns
}

func (p *preview) inputs(
	ctx context.Context, batch plan.Batch, query compile.Compiled, limit int64,
) (inputs map[string]contracts.Manifest, partial bool, err error) {
	inputs = map[string]contracts.Manifest{}
	for name, kept := range batch.Kept {
		inputs[name] = p.results[kept.Manifest.Key]
	}
	for _, step := range batch.Steps {
		if step.Read == nil {
			continue
		}
		if step.Read.ForChange && p.held != nil {
			inputs[step.Name] = *p.held
			continue
		}
		wanted := int64(0)
		if slices.Contains(query.Growing, step.Name) {
			wanted = limit
		}
		rows, isCut, err := p.rowsOf(ctx, batch, step, batch.NeedOf(step.Name), wanted)
		if err != nil {
			return nil, false, err
		}
		inputs[step.Name] = rows
		partial = partial || isCut
	}
	return inputs, partial, nil
}

// rowsOf reads a source as the earlier statements would leave it. A limit other than 0 lets it stop after so many rows.
func (p *preview) rowsOf(
	ctx context.Context, batch plan.Batch, step contracts.Step, need connector.Need, limit int64,
) (rows contracts.Manifest, partial bool, err error) {
	known := p.contentsOf(sourceOf(*step.Read))
	rows.Schema = batch.Sources[step.Name].Schema
	if known.stored {
		for _, column := range known.replaced.columns {
			if !slices.Contains(need.Columns, column) {
				need.Columns = append(need.Columns, column)
			}
		}
		table, err := p.extract(ctx, batch, step, need, limit)
		if err != nil {
			return rows, false, err
		}
		if rows, err = p.without(ctx, table.Manifest, known.replaced, batch.Timezone); err != nil {
			return rows, false, err
		}
		partial = table.Partial
	}
	rows.Chunks = slices.Concat(rows.Chunks, known.chunks)
	return rows, partial, nil
}

func (p *preview) firstRows(
	ctx context.Context, inputs map[string]contracts.Manifest, timezone string, query compile.Compiled,
) (rows contracts.Manifest, err error) {
	err = p.query(ctx, inputs, timezone, func(in *execute.Workspace) (err error) {
		rows, err = in.Cut(ctx, query.Limited(keptRows), p.Request.Keep)
		return err
	})
	return rows, err
}

// write notes what the batch's write would leave in its target.
func (p *preview) write(ctx context.Context, batch plan.Batch, shown Shown, source contents) (err error) {
	write := shown.Step.Write
	target := targetOf(write.Connection, shown.Step.Target())
	if write.Mode == contracts.ChangeRows {
		p.tables[target], err = p.applyChanges(ctx, batch, shown, source)
		return err
	}
	known := p.contentsOf(target)
	insert := write.Insert
	replacesAll := write.Mode == contracts.Overwrite && len(insert.Static) == 0
	if replacesAll || insert.Create != nil {
		known = contents{}
	}
	if batch.Emptied && insert.Target == nil && insert.Files == nil { // The script has made this table of a database.
		known.stored = false
	}
	replacesSome := write.Mode != contracts.Append && (known.stored || len(known.chunks) > 0)
	changesValues := insert.Files != nil && insert.Files.Storage.Format != contracts.ParquetFiles
	hasOtherFiles := insert.Load != nil || insert.KeepsFiles || insert.AdoptsFolder && !replacesAll
	// The first rows do not show which partitions the others would replace.
	replacesUnknown := replacesSome && write.Mode == contracts.OverwritePartitions && (shown.Partial || source.cutAt > 0)
	switch {
	case shown.Rows == nil || changesValues || hasOtherFiles || replacesUnknown || insert.OmitsColumns:
		known.lostAt = batch.Line
	case shown.Partial:
		known.cutAt = batch.Line
	default:
		known.cutAt = max(known.cutAt, source.cutAt)
	}
	if replacesSome && known.lostAt == 0 {
		known, err = p.replace(ctx, known, *write, *shown.Rows, batch.Timezone)
	}
	if shown.Rows != nil {
		known.chunks = slices.Concat(known.chunks, shown.Rows.Chunks)
		known.writtenAt = batch.Line
	}
	p.tables[target] = known
	return err
}

func (p *preview) alter(change contracts.CatalogChange, line int) {
	table := change.After
	if table == nil {
		table = change.Before
	}
	if table == nil {
		return
	}
	target := targetOf(change.Connection, table.Location)
	if table.Name != "" {
		target = targetOf(change.Connection, table.TableName.String())
	}
	isNew := change.Kind == contracts.ReplaceTable ||
		change.Kind == contracts.CreateTable && (table.Kind == contracts.ManagedTable || table.Versioned() && !change.Adopts)
	isEmptied := change.Kind == contracts.TruncateTable && len(change.Partitions) == 0
	if isNew || isEmptied || change.Kind == contracts.DropTable {
		p.tables[target] = contents{}
	} else {
		p.tables[target] = contents{lostAt: line}
	}
}
