package increment

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
)

// With `deletes`, a line of the ledger has further columns for each write: whether its rows passed the steps' filters,
// and if so the key that they had there. They stay as they were when the rows were loaded.

// keyColumns are the ledger's columns for the write with that number.
type keyColumns struct {
	number int
	contracts.TargetKey
}

func (k keyColumns) passed() string { return fmt.Sprint("passed", k.number) }

func (k keyColumns) names() []string {
	names := make([]string, len(k.Columns))
	for i := range names {
		names[i] = fmt.Sprintf("key%d_%d", k.number, i)
	}
	return names
}

func (k keyColumns) list() string { return strings.Join(k.names(), ", ") }

// of selects the keys of some lines.
func (k keyColumns) of(lines string) string {
	return fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", k.list(), lines, k.passed())
}

// same is the condition that the relations a and b have the same key.
func (k keyColumns) same() string {
	tests := k.names()
	for i, name := range tests {
		tests[i] = fmt.Sprintf("a.%s IS NOT DISTINCT FROM b.%[1]s", name)
	}
	return strings.Join(tests, " AND ")
}

func (k keyColumns) schema() contracts.Schema {
	schema := contracts.Schema{{Name: k.passed(), Type: contracts.Of(contracts.Boolean)}}
	for i, name := range k.names() {
		schema = append(schema, contracts.Column{Name: name, Type: k.Columns[i].Type})
	}
	return schema
}

// keySchema has the columns for all writes.
func keySchema(keys []contracts.TargetKey) (schema contracts.Schema) {
	for number, key := range keys {
		schema = append(schema, keyColumns{number, key}.schema()...)
	}
	return schema
}

// stepOf is a rule's write.
func (r *Read) stepOf(rule contracts.KeyRule) contracts.Step {
	return r.steps[slices.IndexFunc(r.steps, func(step contracts.Step) bool { return step.Name == rule.Write })]
}

func (r *Read) targetKeys() (keys []contracts.TargetKey) {
	for _, rule := range r.rules {
		keys = append(keys, rule.TargetKey)
	}
	return keys
}

// keyValues are the items of a SELECT over the source's rows that compute the columns for all writes.
func (r *Read) keyValues() (items []string) {
	for number, rule := range r.rules {
		key := keyColumns{number, rule.TargetKey}
		items = append(items, rule.Passes+" AS "+key.passed())
		for i, name := range key.names() {
			items = append(items, fmt.Sprintf("CAST(CASE WHEN %s THEN %s END AS %s) AS %s",
				rule.Passes, rule.Values[i], duck.TypeName(rule.Columns[i].Type), name))
		}
	}
	return items
}

// keyAndCursor picks the names of the columns that the writes' keys are made of, and of the cursor.
func (r *Read) keyAndCursor(columns contracts.Schema) []string {
	return slices.DeleteFunc(columns.Names(), func(name string) bool {
		uses := func(rule contracts.KeyRule) bool { return slices.Contains(rule.Uses, name) }
		return !strings.EqualFold(name, r.wanted.Cursor) && !slices.ContainsFunc(r.rules, uses)
	})
}

// integerKey names the column of a database that the writes' keys are made of, if that is one integer. Its ranges are
// even whatever the cursor holds, and an index serves them. With `look_back`, the window needs ranges of the cursor.
func (r *Read) integerKey(columns contracts.Schema) string {
	if len(r.rules) == 0 || !r.fromDatabase || r.wanted.LookBack != "" {
		return ""
	}
	uses := slices.Compact(slices.Clone(r.rules[0].Uses))
	if len(uses) > 1 || !columns[columns.Index(uses[0])].Type.IsWholeNumber() {
		return ""
	}
	return uses[0]
}

// UseKeys gives a read with `deletes` the keys of its writes. Unless all targets stand at one position, whose
// ledger is of the same columns and keys, the read starts over.
func (r *Read) UseKeys(ctx context.Context, described contracts.Schema, need connector.Need) error {
	r.rules = need.KeyRules
	if len(r.rules) == 0 {
		return nil
	}
	r.left = map[string]contracts.Object{}
	current := r.identityOf(neededColumns(described, need), nil)
	sameKeys := reflect.DeepEqual(r.earlier.Keys, r.targetKeys())
	if sameKeys && len(r.Start.Others) == 0 && len(r.generations(current)) == 1 {
		return nil
	}
	if r.from != nil {
		r.former = append(r.former, r.earlier)
	}
	r.from = nil
	r.earlier = contracts.CursorMemory{}
	for _, other := range r.Start.Others {
		memory, err := artifacts.Load[contracts.CursorMemory](ctx, r.data, other.Memory)
		if err != nil {
			return err
		}
		r.former = append(r.former, memory)
	}
	return nil
}
