package script

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

var onlyValues = regexp.MustCompile(`^(?i)VALUES\b`)

// goesToEngine reports whether a Spark cluster is to run a query. A list of VALUES is not worth the trip.
func (e *execution) goesToEngine(source statement.Source) bool {
	return e.settings.get(engine) != "" && !onlyValues.MatchString(source.Text)
}

// remoteQuery rewrites a query for an engine.
type remoteQuery struct {
	*builder
	// copies has the step that holds the rows of each relation that is known here.
	copies map[string]string
	// open are the views that are being written out.
	open []string
}

// onEngine returns the batch in which an engine runs a query.
func (b *builder) onEngine(source statement.Source) (*plan.Batch, error) {
	remote := remoteQuery{builder: b, copies: map[string]string{}}
	text, err := remote.rewrite(source, b.scope())
	if err != nil {
		return nil, err
	}
	var inputs []string
	for _, step := range b.queries {
		inputs = append(inputs, step.Name)
	}
	cluster := b.settings.get(engine)
	name := b.stepName("on_" + cluster)
	b.queries = append(b.queries, contracts.Step{
		Name: name, Label: b.label, SQL: text, Engine: cluster, Settings: b.settings.captured(),
	})
	b.compiled[name] = compile.Compiled{Dialect: contracts.Spark, Query: spark.Query{Inputs: inputs}}
	return b.batch(plan.Batch{Result: name}, sequel{FromEngine: true, More: true})
}

// rewrite puts steps in the place of the names that are known here. The engine looks up the others in its own catalog.
func (r *remoteQuery) rewrite(source statement.Source, in scope) (string, error) {
	uses, err := r.translator().Tables(source)
	if err != nil {
		return "", err
	}
	var edits []statement.Edit
	size := len(source.Text)
	for _, use := range uses {
		text, err := r.table(use.Name, in)
		if err != nil {
			return "", err
		}
		size += len(text)
		if size > MaxStatementBytes {
			return "", refuse(causeLimit, "with its views written out, the query has over %d bytes; make one of them a "+
				"table", MaxStatementBytes)
		}
		edits = append(edits, statement.Edit{Start: use.Start, End: use.End, Text: text})
	}
	return source.Replace(edits...).Text, nil
}

func (r *remoteQuery) table(name statement.Name, in scope) (string, error) {
	if len(name.Parts) > 2 && !isCatalog(name.Parts[0]) {
		if known, err := r.world.IsConnection(name.Parts[0]); !known {
			return name.String() + asOfClause(name.AsOf), err
		}
	}
	named, found, err := r.findReadable(name, in)
	if err != nil {
		return "", err
	}
	if !found {
		if len(name.Parts) == 1 && !strings.EqualFold(in.database, contracts.DefaultDatabase) {
			name.Parts = []string{in.database, name.Parts[0]}
		}
		return name.String() + asOfClause(name.AsOf), nil
	}
	rows, err := r.rows(named)
	// In brackets, the name holds unless an alias follows.
	return fmt.Sprintf("(%s AS %s)", rows, contracts.QuoteName(name.Parts[len(name.Parts)-1])), err
}

// rows returns SQL for the rows of a relation: a view that was made for the engine, or else a step that has them.
func (r *remoteQuery) rows(named relation) (string, error) {
	if view := named.temporary; view != nil && view.ForEngine {
		return r.writtenOut(view)
	}
	if r.copies[named.key] == "" {
		table, err := r.resolveCached(named)
		if err != nil {
			return "", err
		}
		source := r.selectAll(table)
		selection, err := r.translator().Select(source)
		if err != nil {
			return "", err
		}
		if err := checkStorable(selection.Schema); err != nil {
			return "", err
		}
		r.copies[named.key] = r.addQuery("send_"+named.qualifier[len(named.qualifier)-1], source, selection.Query)
	}
	return contracts.QuoteName(r.copies[named.key]), nil
}

func (r *remoteQuery) writtenOut(view *temporaryView) (string, error) {
	if slices.Contains(r.open, view.key()) {
		return "", recursiveView(view.key())
	}
	if view.Settings != r.settings.ofQueries() {
		return "", refuse("engine with two settings", "the view %s was made with another time zone or other settings, "+
			"and an engine runs a query with one set; make the view after the SET", view.key())
	}
	r.open = append(r.open, view.key())
	text, err := r.rewrite(*view.Query, view.scope())
	r.open = r.open[:len(r.open)-1]
	var names []string
	for _, name := range view.Renamed {
		names = append(names, contracts.QuoteName(name))
	}
	if names != nil {
		return fmt.Sprintf("(SELECT * FROM (%s) AS renamed (%s))", text, strings.Join(names, ", ")), err
	}
	return "(" + text + ")", err
}
