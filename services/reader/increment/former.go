package increment

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/run/published"
)

// A read with `deletes` that starts over gives all its rows, and names all the keys that it has loaded before. Former
// ledgers have those. Where none has, as when `deletes` is new, they are read from the target.

// ReadTarget reads some columns of a write's target. It returns no schema if the target lacks one of them.
type ReadTarget func(ctx context.Context, write contracts.Write, columns []string) (contracts.Manifest, error)

// formerKeys are the keys that a write may have got from earlier runs.
type formerKeys struct {
	// queries select them from inputs, in the order of the key's columns.
	queries []string
	// stored is the input with the target's own keys, if that was read. With shared, other loads feed it too.
	stored string
	shared bool
}

// GatherFormerKeys comes before NewRows. It does nothing unless the read has `deletes` and starts over.
func (r *Read) GatherFormerKeys(ctx context.Context, readTarget ReadTarget) error {
	if r.from != nil {
		return nil
	}
	r.formerKeys = make([]formerKeys, len(r.rules))
	for number, rule := range r.rules {
		found := &r.formerKeys[number]
		found.queries = r.keysInLedgers(rule)
		if len(found.queries) > 0 {
			continue
		}
		if err := r.keysInTarget(ctx, rule, readTarget, found); err != nil {
			return fmt.Errorf("look for the keys that have left in the target of step %q: %w", rule.Write, err)
		}
	}
	return nil
}

func (r *Read) addInput(rows contracts.Manifest) (name string) {
	name = fmt.Sprint("former", len(r.inputs))
	r.inputs[name] = rows
	return name
}

func (r *Read) keysInLedgers(rule contracts.KeyRule) (queries []string) {
	for _, memory := range r.former {
		number := slices.IndexFunc(memory.Keys, func(key contracts.TargetKey) bool {
			lacks := func(column contracts.Column) bool { return key.Columns.Index(column.Name) < 0 }
			sameNames := len(key.Columns) == len(rule.Columns) && !slices.ContainsFunc(rule.Columns, lacks)
			return key.Target == rule.Target && key.Nth == rule.Nth && sameNames
		})
		if number < 0 {
			continue
		}
		key := keyColumns{number, memory.Keys[number]}
		lines := []string{generation{keys: keySchema(memory.Keys)}.noLines()}
		for _, segment := range memory.Ledger {
			lines = append(lines, "FROM "+r.addInput(segment.Rows))
		}
		loaded := fmt.Sprintf("(SELECT %s FROM (%s) WHERE %s GROUP BY ALL HAVING sum(times) > 0)",
			key.list(), strings.Join(lines, " UNION ALL "), key.passed())
		inLedger := func(name string) string { return key.names()[key.Columns.Index(name)] }
		queries = append(queries, asKey(rule, loaded, inLedger))
	}
	return queries
}

// asKey selects a relation's keys in the types that the write has now. It leaves out those that do not fit.
func asKey(rule contracts.KeyRule, rows string, column func(name string) string) string {
	var values, fits []string
	for _, wanted := range rule.Columns {
		value := fmt.Sprintf("TRY_CAST(%s AS %s)", column(wanted.Name), duck.TypeName(wanted.Type))
		values = append(values, value)
		fits = append(fits, fmt.Sprintf("(%s IS NULL) = (%s IS NULL)", value, column(wanted.Name)))
	}
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(values, ", "), rows, strings.Join(fits, " AND "))
}

// keysInTarget reads the keys of a target that this job has loaded before.
func (r *Read) keysInTarget(
	ctx context.Context, rule contracts.KeyRule, readTarget ReadTarget, found *formerKeys,
) error {
	write := *r.stepOf(rule).Write
	isOfWrite := func(standing contracts.Standing) bool { return standing.Write == rule.Write }
	standing := r.Start.Standings[slices.IndexFunc(r.Start.Standings, isOfWrite)]
	if standing.Rows == 0 {
		return nil
	}
	own, others, err := r.loaders(ctx, write)
	if err != nil || !own && standing.Stamp == "" && r.Begins() == nil {
		return err
	}
	columns := rule.Columns.Names()
	current := "true"
	if write.Mode == contracts.SCD2 {
		columns = append(columns, contracts.ValidToColumn)
		current = duck.Ident(contracts.ValidToColumn) + " IS NULL"
	}
	stored, err := readTarget(ctx, write, columns)
	if err != nil || stored.Schema == nil {
		return err
	}
	found.stored = asKey(rule, "(FROM "+r.addInput(stored)+" WHERE "+current+")", duck.Ident)
	found.shared = others || standing.Shared || slices.ContainsFunc(r.steps, func(step contracts.Step) bool {
		return step.Write != nil && step.Name != rule.Write && step.Write.Target() == rule.Target
	})
	return nil
}

func (r *Read) loaders(ctx context.Context, write contracts.Write) (own, others bool, err error) {
	sink, err := r.targets.Sink(write)
	if err != nil {
		return false, false, err
	}
	err = connector.Hold(ctx, sink, func(ctx context.Context) (err error) {
		sidecar := sink.Sidecar(connector.Load{Write: write, Resources: r.run.Job.Resources})
		own, others, err = published.Loaders(ctx, sidecar, r.run.Record)
		return err
	})
	return own, others, err
}

// findFormerLeft is findLeft for a read that starts over.
func (f *rowFilter) findFormerLeft(ctx context.Context) {
	for number, found := range f.formerKeys {
		rule := f.rules[number]
		key := keyColumns{number, rule.TargetKey}
		present := key.of(f.source())
		gone := fmt.Sprintf("FROM touched a ANTI JOIN %s b ON %s", present, key.same())
		switch {
		case len(found.queries) > 0:
			f.keep(ctx, "touched", key.names(), strings.Join(found.queries, " UNION "))
		case found.stored == "":
			continue
		case !f.keepStoredKeys(ctx, rule, key, found):
			f.noteStrays(rule, f.count(ctx, gone))
			continue
		}
		count := f.count(ctx, gone)
		if count > 0 && f.count(ctx, "FROM "+present+" LIMIT 1") == 0 {
			f.refuseEmpty(rule, count)
		}
		f.giveLeft(ctx, rule, "FROM touched", count)
	}
}

// keepStoredKeys makes the table touched of the target's keys that have the key's constants. It reports whether those
// are the read's own: if nothing else feeds the target, or if the constants tell its rows from the others.
func (f *rowFilter) keepStoredKeys(ctx context.Context, rule contracts.KeyRule, key keyColumns, found formerKeys) bool {
	tests := []string{"true"}
	for i, name := range key.names() {
		if rule.Constant[i] {
			tests = append(tests, name+" IS NOT DISTINCT FROM "+rule.Values[i])
		}
	}
	stored := fmt.Sprintf("(%s) stored(%s)", found.stored, key.list())
	ours := strings.Join(tests, " AND ")
	f.keep(ctx, "touched", key.names(), "SELECT DISTINCT * FROM "+stored+" WHERE "+ours)
	return !found.shared || f.count(ctx, "FROM "+stored+" WHERE NOT ("+ours+") LIMIT 1") > 0
}

func (f *rowFilter) noteStrays(rule contracts.KeyRule, keys int64) {
	if keys > 0 {
		f.notes = append(f.notes, fmt.Sprintf("%d keys of %s are not in the source, and stay, since other loads feed it "+
			"too; a key that leaves from now on is removed", keys, f.stepOf(rule).Target()))
	}
}

// hasFormerKeys reports whether any write may hold keys of a read that starts over.
func (r *Read) hasFormerKeys() bool { return len(r.inputs) > 0 }
