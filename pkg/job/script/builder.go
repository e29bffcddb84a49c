package script

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// builder collects the steps of one batch, while it tells the translator what the names in a query stand for.
type builder struct {
	*execution
	// top is what the statement's own names stand for.
	top spark.Resolver
	// inputs has what the queries may read, by step name. Only what they do read becomes a step.
	inputs map[string]input
	// steps has the name of the step that reads each relation.
	steps map[string]string
	names map[string]bool
	// queries are the sql steps.
	queries  []contracts.Step
	compiled map[string]compile.Compiled
	// reads has the keys and the locations of all that the queries read, through views and caches too.
	reads map[string]bool
	// temporary is the key of a temporary view that the queries read, if there is one.
	temporary string
	// unfilled is the first relation that is cached, and whose rows are not kept yet.
	unfilled *relation
}

// input is a read step, or else the kept result of an earlier batch.
type input struct {
	relation relation
	kept     *contracts.Output
}

func (e *execution) newBuilder() *builder {
	b := &builder{
		execution: e, inputs: map[string]input{}, steps: map[string]string{},
		names: map[string]bool{}, compiled: map[string]compile.Compiled{}, reads: map[string]bool{},
	}
	b.top = b.resolver(e.scope())
	return b
}

func (b *builder) translator() spark.Session { return b.execution.translator(b.top) }

var notInStepName = regexp.MustCompile(`[^a-z0-9]+`)

// stepName makes a name such as orders_line12 that no other step of the run has.
func (b *builder) stepName(subject string) string {
	const longest = 60
	base := strings.Trim(notInStepName.ReplaceAllString(strings.ToLower(subject), "_"), "_")
	base = strings.TrimLeft(base[max(0, len(base)-longest):], "_")
	if base == "" {
		base = "rows"
	}
	suffix := b.stepSuffix()
	name := base + suffix
	for n := 2; b.names[name]; n++ {
		name = fmt.Sprintf("%s_%d%s", base, n, suffix)
	}
	b.names[name] = true
	return b.options.Prefix + name
}

func (b *builder) stepSuffix() string {
	if b.call != nil {
		return "_call" + strconv.Itoa(b.call.number)
	}
	suffix := "_line" + strconv.Itoa(b.start.Line)
	if earlier := b.state.batchesOn(b.start.Line); earlier > 0 {
		suffix += "_" + strconv.Itoa(earlier+1)
	}
	return suffix
}

// addQuery adds a sql step, and returns its name.
func (b *builder) addQuery(subject string, source statement.Source, query spark.Query) string {
	name := b.stepName(subject)
	b.queries = append(b.queries, contracts.Step{Name: name, Label: b.label, SQL: source.Text})
	b.compiled[name] = compile.Compiled{Dialect: contracts.Spark, Query: query}
	return name
}

// result ends the batch with a query whose rows go back to the session.
func (b *builder) result(subject string, source statement.Source, query spark.Query, then sequel) (*plan.Batch, error) {
	return b.batch(plan.Batch{Result: b.addQuery(subject, source, query)}, then)
}

// batch puts the reads and the queries before the steps of a batch. If a cache must be filled first, it returns the
// batch which does that, and the statement is planned again afterwards.
func (b *builder) batch(batch plan.Batch, then sequel) (*plan.Batch, error) {
	if b.unfilled != nil {
		return b.fillCache(*b.unfilled, sequel{More: true})
	}
	batch.Line = b.start.Line
	batch.Timezone = b.settings.region()
	batch.Queries = b.compiled
	batch.Sources = map[string]contracts.Manifest{}
	batch.Kept = map[string]contracts.Output{}
	var reads []contracts.Step
	for _, query := range b.queries {
		for _, name := range b.compiled[query.Name].Inputs {
			in, isInput := b.inputs[name]
			if _, added := batch.Sources[name]; added || !isInput {
				continue
			}
			if in.kept != nil {
				batch.Kept[name] = *in.kept
				continue
			}
			described, err := b.describe(in.relation)
			if err != nil {
				return nil, err
			}
			if b.usesFileNames(name) {
				column := contracts.Column{Name: contracts.FileNameColumn, Type: contracts.Of(contracts.String)}
				described.Schema = append(slices.Clone(described.Schema), column)
			}
			batch.Sources[name] = described
			reads = append(reads, contracts.Step{Name: name, Label: in.relation.key, Read: new(b.readOf(in.relation))})
		}
	}
	batch.Steps = slices.Concat(reads, b.queries, batch.Steps)
	b.state.Current.Waiting = &then
	return &batch, nil
}

// usesFileNames reports whether a query asks an input for the names of its files.
func (b *builder) usesFileNames(input string) bool {
	return slices.ContainsFunc(b.queries, func(query contracts.Step) bool {
		return slices.Contains(b.compiled[query.Name].Uses[input], contracts.FileNameColumn)
	})
}

// change returns the batch that changes the catalog.
func (e *execution) change(change contracts.CatalogChange, emptied map[string]emptying) (*plan.Batch, error) {
	subject := change.Subject()
	if table := change.Table(); table != nil {
		change.Connection = cmp.Or(change.Connection, table.Connection())
		subject = shortName(table)
	} else {
		change.Connection = cmp.Or(e.connection, contracts.CatalogConnection)
	}
	for _, table := range []*contracts.CatalogTable{change.Before, change.After} {
		if table != nil {
			e.state.changed(table.String(), table.Location)
		}
	}
	b := e.newBuilder()
	verb := strings.TrimSuffix(string(change.Kind), " table")
	name := b.stepName(verb + " " + subject)
	return b.batch(plan.Batch{Steps: []contracts.Step{{Name: name, Label: e.label, Alter: &change}}},
		sequel{Emptied: emptied})
}
