package lake

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// modelOf describes a table that exists. Only Millrace's own files are rewritten, so only its own tables widen.
func modelOf(d definition, own bool, load connector.Load) drift.Table {
	model := drift.Table{Own: own}
	for _, c := range d.schema() {
		fixed := !own || d.Format == jsonl && holdsDate(c.Type) // its text would be read in each reader's zone
		if at := load.Schema.Index(c.Name); at >= 0 && d.Partitions.Index(c.Name) >= 0 {
			// Any other widening would spell the folders differently.
			fixed = fixed || !drift.Integer(c.Type) || !drift.Integer(load.Schema[at].Type)
		}
		model.Columns = append(model.Columns, drift.Column{Name: c.Name, Shown: c.Type.String(), Type: c.Type, Fixed: fixed})
	}
	return model
}

func holdsDate(t contracts.Type) bool {
	return t.Kind == contracts.Date || t.Elem != nil && holdsDate(*t.Elem) ||
		slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return holdsDate(field.Type) })
}

// changed is the definition after the changes.
func (d definition) changed(changes []drift.Change, mode contracts.WriteMode) definition {
	d.Columns, d.Partitions = slices.Clone(d.Columns), slices.Clone(d.Partitions)
	for _, change := range changes {
		if at := d.Partitions.Index(change.Column); at >= 0 {
			d.Partitions[at].Type = change.To
		} else if at := d.Columns.Index(change.Column); at >= 0 {
			d.Columns[at].Type = change.To
		} else {
			d.Columns = append(d.Columns, contracts.Column{Name: change.Column, Type: change.To})
		}
	}
	d.Mixed = mode != contracts.Overwrite && (d.Mixed || len(changes) > 0 && d.Format == parquet)
	return d
}

// redefines reports whether publishing stores the definition.
func (t target) redefines() bool {
	return t.missing || t.model.Own && (len(t.changes) > 0 || t.Mixed != t.before.Mixed)
}

// outdatesFiles reports whether other programs would misread the old files beside the new ones. They find the columns of CSV
// by position and those of Parquet by name, and take one file's types for all.
func (t target) outdatesFiles() bool {
	return slices.ContainsFunc(t.changes, func(c drift.Change) bool {
		return t.Format == csv && c.From == "" || t.Format == parquet && c.From != "" && t.Partitions.Index(c.Column) < 0
	})
}

// findBlank reads files until it has seen a value in each column that may have none.
func (s lakeSink) findBlank(ctx context.Context, load connector.Load, t target) ([]string, error) {
	blank := t.model.MaybeBlank(load)
	for i := 0; i < len(t.files) && len(blank) > 0; i++ {
		err := s.readFile(ctx, load, t.before, t.files[i].Entry, func(session *duck.Session, rows string) (err error) {
			blank = slices.DeleteFunc(blank, func(name string) (filled bool) {
				query := "SELECT EXISTS (FROM " + rows + " WHERE " + positional(t.before.Columns.Index(name)) + " IS NOT NULL)"
				err = errors.Join(err, session.QueryRowContext(ctx, query).Scan(&filled))
				return filled
			})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return blank, nil
}

// readFile gives visit a subquery of the file's rows, which has the definition's columns named by position.
func (s lakeSink) readFile(ctx context.Context, load connector.Load, d definition, file objectstore.Entry, visit func(*duck.Session, string) error) (err error) {
	downloads, err := os.MkdirTemp(load.Scratch, "old-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(downloads)) }()
	path, err := s.objects().Fetch(ctx, objectstore.ObjectOf(file), downloads)
	if err != nil {
		return err
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: load.Scratch, Inputs: []string{path}, Threads: 1})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	rows := "(FROM " + ownCSV(path, file.Size, d.Columns) + ")"
	if d.Format != csv {
		rows, err = byName(ctx, session, path, d)
	}
	if err == nil {
		err = visit(session, rows)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Key, err)
	}
	return nil
}

// byName gives NULL for the columns that the file lacks. JSON stays text.
func byName(ctx context.Context, session *duck.Session, path string, d definition) (string, error) {
	from := "read_parquet(" + duck.Files(path) + ", hive_partitioning = false)"
	terms := make([]string, len(d.Columns))
	if d.Format == jsonl {
		for i, column := range d.Columns {
			terms[i] = duck.Literal(column.Name) + ": 'VARCHAR'"
		}
		from = "read_json(" + duck.Files(path) + ", format = 'newline_delimited', hive_partitioning = false, columns = {" + strings.Join(terms, ", ") + "})"
	}
	found, err := session.QueryContext(ctx, "FROM "+from+" LIMIT 0")
	if err != nil {
		return "", err
	}
	defer found.Close()
	names, err := found.Columns()
	for i, column := range d.Columns {
		if terms[i] = "NULL AS " + positional(i); slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) }) {
			terms[i] = duck.Ident(column.Name) + " AS " + positional(i)
		}
	}
	return "(SELECT " + strings.Join(terms, ", ") + " FROM " + from + ")", errors.Join(err, found.Err())
}

// rewrite stages, in the new columns, each file that stays. It keeps its key, so publishing replaces it in one step.
func (s lakeSink) rewrite(ctx context.Context, load connector.Load, t target, staged staging, p *publication) error {
	gone := map[string]bool{}
	for _, key := range slices.Concat(p.Remove, p.Add) {
		gone[key] = true
	}
	kept := slices.DeleteFunc(slices.Clone(t.files), func(file dataFile) bool { return gone[file.Key] })
	for _, file := range kept {
		if _, own := ownRows(file.Key); !own {
			return fmt.Errorf("widening a column rewrites the table's files, and %s is another program's; move it away, or %s", file.Key, startAnew)
		}
	}
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		value := positional(i)
		if i >= len(t.before.Columns) || slices.Contains(t.model.Blank, column.Name) {
			value = "NULL"
		}
		columns[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), positional(i))
	}
	for _, file := range kept {
		err := s.readFile(ctx, load, t.before, file.Entry, func(session *duck.Session, rows string) error {
			e := encoder{target: t, session: session, output: load.Scratch, options: copyOptions[t.Format]}
			written, err := e.writeFile(ctx, "rewritten", "(SELECT "+strings.Join(columns, ", ")+" FROM "+rows+")")
			if promised, _ := ownRows(file.Key); err == nil && written.rows != promised {
				return miscounted(written.rows, promised)
			} else if err == nil {
				_, err = s.store.Move(ctx, staged.file(len(p.Add)), written.path)
			}
			return err
		})
		if err != nil {
			return err
		}
		p.Add = append(p.Add, file.Key)
	}
	return nil
}
