package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// method is how gathered rows enter the target.
type method string

const (
	byRename   method = "rename"   // a new table takes the missing target's name
	byExchange method = "exchange" // a new table and the target swap names
	byReplace  method = "replace"  // partitions are replaced
	byAttach   method = "attach"   // the parts are added
	byInsert   method = "insert"   // only an insert feeds views, and replicas would take repeated parts for a retry
)

func (s *destination) method(changes []change) method {
	mode, t := s.load.Write.Mode, s.target
	switch {
	case t.missing():
		return byRename
	case mode == contracts.Overwrite && s.canExchange() || slices.ContainsFunc(changes, change.widens):
		return byExchange
	case mode != contracts.Append:
		return byReplace
	case t.mergeTree() && !t.replicated() && len(t.views) == 0:
		return byAttach
	default:
		return byInsert
	}
}

// sealed is the state from Seal to Publish.
type sealed struct {
	typeNeeds
	Attempt    string                 `json:"attempt"` // in the gathered table's name
	Method     method                 `json:"method"`
	Definition string                 `json:"definition"` // the target's
	Changes    []change               `json:"changes,omitempty"`
	Labels     []string               `json:"labels,omitempty"` // commands that label the target's columns
	Before     counters               `json:"before"`
	Outcome    contracts.WriteOutcome `json:"outcome"`
	Keyed      *loadKeys              `json:"keyed,omitempty"` // of a write that replaces some rows of partitions
	// Kept counts the target's rows among the gathered ones. They were copied from the Snapshot, or else from the
	// target itself when it had the Fingerprint.
	Kept        int64        `json:"kept,omitempty"`
	Snapshot    *snapshot    `json:"snapshot,omitempty"`
	Fingerprint *fingerprint `json:"guard,omitempty"`
}

// touchedIn names a table that has rows in exactly the partitions which the gathered table replaces or empties.
func (s sealed) touchedIn(gathered string) string {
	if s.Keyed.hasRemovedRows() {
		return s.Keyed.Table
	}
	return gathered
}

func (s sealed) rows() int64 { return s.Outcome.Added + s.Kept }

// sealer is one attempt to seal. Each of its steps makes a new gathered table from the one before.
type sealer struct {
	*destination
	sealed
	steps    int
	physical []string // the columns that a gathered table stores
	loaded   []string // those that a keyed load fills
	latest   []string // those of its latest_by
	edits    string   // the table that has the rows of a ChangeRows write
	removals removals
}

func (d *sealer) table() string { return d.gathered(d.Attempt, ready) }

// next begins an empty gathered table.
func (d *sealer) next(ctx context.Context) error {
	d.steps++
	d.Attempt = fmt.Sprintf("%ss%d", d.load.Attempt, d.steps)
	if err := d.createStaging(ctx, d.table(), d.typeNeeds); err != nil || d.physical != nil {
		return err
	}
	columns, err := d.columns(ctx, d.table())
	d.physical = storedNames(columns)
	return err
}

// fill copies columns into the gathered table. From is all that follows that word.
func (d *sealer) fill(ctx context.Context, columns []string, from string) error {
	return d.insertSelect(ctx, columns, "SELECT "+identList(columns)+" FROM "+from)
}

func (d *sealer) insertSelect(ctx context.Context, columns []string, query string) error {
	return d.insertSelectInto(ctx, d.table(), columns, query)
}

func (d *sealer) insertSelectInto(ctx context.Context, table string, columns []string, query string) error {
	settings := d.typeSettings(ch.Settings{
		"async_insert": 0, "optimize_on_insert": 0, "max_partitions_per_insert_block": 0, "max_execution_time": 0,
		"insert_allow_materialized_columns": 1, // a value such as now() is not to be computed again
	})
	if d.Keyed != nil {
		maps.Copy(settings, d.Keyed.settings())
	}
	if !d.target.missing() && !d.target.plain() {
		settings["max_insert_threads"] = 1 // later rows win
	}
	insert := "INSERT INTO " + d.qualified(table) + " (" + identList(columns) + ") " + query
	return d.run(ctx, statement{sql: insert, settings: settings})
}

// Seal gathers in one table all rows that Publish is to move, and counts them.
func (s *Server) Seal(
	ctx context.Context, load connector.Load, _ connector.State, parts []connector.Part,
) (connector.State, error) {
	at, err := s.inspect(ctx, load)
	if err != nil {
		return nil, err
	}
	d := sealer{destination: at, sealed: sealed{Attempt: load.Attempt}}
	if err := at.withLock(ctx, func() error { return d.seal(ctx, parts) }); err != nil {
		return nil, err
	}
	return json.Marshal(d.sealed)
}

func (d *sealer) seal(ctx context.Context, parts []connector.Part) (err error) {
	if err := d.checkTarget(ctx); err != nil {
		return err
	}
	if err := d.inspectColumns(ctx); err != nil {
		return err
	}
	hasRows := len(parts) > 0
	if parts, err = d.setMarkedAside(ctx, parts); err != nil {
		return err
	}
	if d.typeNeeds, err = d.gather(ctx, d.table(), parts); err != nil {
		return err
	}
	if d.Changes, err = d.changes(d.typeNeeds); err != nil {
		return err
	}
	d.Method = d.method(d.Changes)
	d.Definition = d.target.definition()
	d.Labels = d.relabelling(d.Changes, d.wide.with(d.Wide...))
	d.Outcome = contracts.WriteOutcome{
		Created: d.target.missing(), Added: connector.Rows(parts), Notes: d.summaryNotes(),
	}
	if d.Before, err = d.counters(ctx, d.Method); err != nil {
		return err
	}
	if err := d.compact(ctx, len(parts)); err != nil {
		return err
	}
	if d.changesRows() {
		return d.sealChanges(ctx, parts)
	}
	if len(d.load.Write.Key) > 0 && hasRows {
		if err := d.keepLatest(ctx); err != nil {
			return err
		}
	}
	if d.replacesWhere() && !d.target.missing() {
		if err := d.beginReplacing(ctx, parts); err != nil {
			return err
		}
	}
	if err := d.combine(ctx); err != nil {
		return err
	}
	superseded := connector.Rows(parts) - d.Outcome.Added + d.removals.rivals - d.removals.winners
	d.Outcome.Notes = append(d.Outcome.Notes, connector.Superseded(d.load.Write, superseded)...)
	if d.steps == 0 {
		return nil
	}
	return d.checkRows(ctx)
}

// combine works out what becomes of the target's rows.
func (d *sealer) combine(ctx context.Context) (err error) {
	mode := d.load.Write.Mode
	switch {
	case d.Method == byRename || mode == contracts.Overwrite:
		d.Outcome.Removed = d.Before.Rows
		d.Keyed = nil
		return nil
	case d.Method != byExchange && d.Keyed == nil:
		if mode == contracts.OverwritePartitions {
			d.Outcome.Removed, err = d.countReplaced(ctx, d.target.name, d.table())
		}
		return err
	}
	found, err := d.unclonable(ctx, d.target.name)
	if err != nil {
		return err
	}
	if found.mutations > 0 {
		return retryable.Mark(fmt.Errorf("%s has an unfinished mutation, which a copy of its rows would miss; "+
			"wait for it, or end it with KILL MUTATION", d.load.Write.Table))
	}
	if d.Method == byExchange && found.any() {
		return fmt.Errorf("widening a column copies %s, which would lose its detached parts "+
			"or unapplied lightweight updates; attach, drop or apply them", d.load.Write.Table)
	}
	if !d.clonable() || found.any() {
		return d.upsertFromTarget(ctx)
	}
	if d.Snapshot, err = d.takeSnapshot(ctx, d.target); err != nil {
		return err
	}
	if err := d.checkCopyable(ctx, d.Snapshot.Table, d.Snapshot.Table); err != nil {
		return err
	}
	if d.Method == byExchange && d.edits == "" {
		return d.rebuild(ctx)
	}
	return d.applyTo(ctx, d.Snapshot.Table)
}

// applyTo gathers what a write that replaces some rows makes of the base, which has the target's columns.
func (d *sealer) applyTo(ctx context.Context, base string) error {
	if d.changesRows() {
		return d.applyChanges(ctx, base)
	}
	return d.replaceRows(ctx, base, storedNames(d.existing))
}

// replaceRows gathers the touched partitions of the base, with the load's rows in place of those that they replace.
func (d *sealer) replaceRows(ctx context.Context, base string, columns []string) error {
	if d.replacesWhere() {
		return d.replaceWhere(ctx, base, columns)
	}
	return d.upsert(ctx, base, columns)
}

// upsertFromTarget gathers the touched partitions from the target itself, and notes the state that they had.
func (d *sealer) upsertFromTarget(ctx context.Context) error {
	if err := d.checkReplaceLasts(); err != nil {
		return err
	}
	before, err := d.partitionStates(ctx)
	if err != nil {
		return err
	}
	if err := d.applyTo(ctx, d.target.name); err != nil {
		return err
	}
	if err := d.checkMoves(d.Keyed); err != nil {
		return err
	}
	touched, err := d.partitionsExcept(ctx, d.touchedIn(d.table()), nil)
	if err != nil {
		return err
	}
	d.Fingerprint = new(before.of(touched))
	return d.checkCopyable(ctx, d.target.name, d.touchedIn(d.table()))
}

// rebuild gathers the whole table: its old rows in the wider types, with the load applied to them. An ALTER could
// not widen a key's column, and would show before the rows.
func (d *sealer) rebuild(ctx context.Context) error {
	fresh := d.table()
	if err := d.next(ctx); err != nil {
		return err
	}
	copied := d.table()
	if err := d.copyStoredRows(ctx, d.qualified(d.Snapshot.Table)); err != nil {
		return err
	}
	fresh, replaced, err := d.applyToCopy(ctx, copied, fresh)
	if err != nil {
		return err
	}
	kept, err := d.partitionsExcept(ctx, copied, replaced)
	if err != nil {
		return err
	}
	oldRows, err := d.count(ctx, d.Snapshot.Table)
	if err != nil {
		return err
	}
	d.Keyed = nil
	d.Kept = oldRows - d.Outcome.Removed
	if err := d.next(ctx); err != nil {
		return err
	}
	return d.alterTable(ctx, d.table(), append(d.attachPartitions(copied, kept), d.attachAll(fresh)))
}

// copyStoredRows fills the gathered table with rows of the snapshot, in the wider types.
func (d *sealer) copyStoredRows(ctx context.Context, rows string) error {
	wider, err := d.columns(ctx, d.table())
	if err != nil {
		return err
	}
	if err := d.checkDigits(ctx, d.qualified(d.Snapshot.Table), d.existing, wider); err != nil {
		return err
	}
	columns, values := d.storedValues(storedNames(d.existing), "")
	if len(columns) == 0 {
		return d.fill(ctx, storedNames(d.existing), rows)
	}
	return d.insertSelect(ctx, columns, "SELECT "+strings.Join(values, ", ")+" FROM "+rows)
}

// storedValues returns what a copy of stored columns writes, and selects after the qualifier. A column that held only
// NULL, and gets another type, is left out and marked as NULL.
func (d *sealer) storedValues(names []string, qualifier string) (columns, values []string) {
	for _, name := range names {
		if !slices.Contains(d.model.Blank, name) {
			columns = append(columns, name)
			values = append(values, qualifier+ident(name))
		}
	}
	uncopied := func(c change) bool { return !slices.Contains(names, c.Column) }
	for _, flag := range flagsOfBlanks(slices.DeleteFunc(slices.Clone(d.Changes), uncopied)) {
		if !slices.Contains(columns, flag.Name) {
			columns = append(columns, flag.Name)
			values = append(values, "true")
		}
	}
	return columns, values
}

// applyToCopy returns the table whose rows are to be added to the copy of the target, and the partitions that they
// replace there.
func (d *sealer) applyToCopy(ctx context.Context, copied, loaded string) (_ string, replaced []string, err error) {
	switch {
	case d.Keyed != nil:
		err = d.replaceRows(ctx, copied, d.physical)
		loaded = d.table()
	case d.load.Write.Mode == contracts.OverwritePartitions:
		d.Outcome.Removed, err = d.countReplaced(ctx, copied, loaded)
	default:
		return loaded, nil, nil
	}
	if err != nil {
		return "", nil, err
	}
	fresh, emptied, err := d.replacedPartitions(ctx, copied, loaded, d.Keyed)
	return loaded, slices.Concat(fresh, emptied), err
}

// checkRows tells apart the causes of a wrong count after copying.
func (d *sealer) checkRows(ctx context.Context) error {
	err := d.expectRows(ctx, d.table(), d.rows())
	if err == nil || retryable.Is(err) || d.Fingerprint == nil {
		return err
	}
	if now, failure := d.fingerprintNow(ctx, d.touchedIn(d.table())); failure == nil && now != *d.Fingerprint {
		return d.errOtherWriter()
	}
	return err
}

func (s *destination) expectRows(ctx context.Context, name string, expected int64) error {
	rows, err := s.count(ctx, name)
	if err == nil && rows != expected {
		return errWrongCount(rows, expected)
	}
	return err
}

func errWrongCount(rows, expected int64) error {
	return fmt.Errorf("ClickHouse has %d staged rows where there should be %d, so they were not published; "+
		"run the job again", rows, expected)
}

func (d *sealer) summaryNotes() (notes []string) {
	for _, c := range d.Changes {
		notes = append(notes, c.note())
	}
	if d.target.missing() {
		for _, path := range d.Wide {
			notes = append(notes, fmt.Sprintf("%s has a wider type than usual: "+
				"DateTime64 for dates beyond Date32, or a Nullable tuple for NULL structs", path))
		}
		for _, flag := range d.Flags {
			notes = append(notes, flagNote(flag.Name))
		}
	}
	if d.load.Write.Mode != contracts.Append && len(d.target.views) > 0 {
		notes = append(notes, "only an append feeds materialized views, "+
			"so these still hold what earlier inserts gave them: "+strings.Join(d.target.views, ", "))
	}
	return notes
}
