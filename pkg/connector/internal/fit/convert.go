package fit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// rule finds values that do not fit. Its SQL gives such a value as text, and NULL for any other.
type rule struct {
	offender string
	misfit   Misfit
}

// conversion moves one value towards its target type step by step, gathering the rules of each step.
// No step's SQL may fail on a value that breaks a rule, because all rules are applied in one pass.
type conversion struct {
	Options
	path     Path
	source   contracts.Type
	original string         // the value as it came
	sql      string         // the value so far
	from     contracts.Type // the type of sql
	to       Type
	rules    []rule
}

func (c *conversion) convert() error {
	c.original, c.source = c.sql, c.from
	if !c.to.Nullable {
		c.rules = append(c.rules, rule{
			offender: "CASE WHEN " + c.sql + " IS NULL THEN '' END",
			misfit: Misfit{
				Path: c.path, Null: true, Target: c.to.Name, Reason: "takes no NULL",
				Remedy: "replace it with coalesce() in the query, or let the column take NULL",
			},
		})
	}
	// A file's column with no values is read as text.
	blank := c.from.Kind == contracts.String && c.to.Nested()
	if blank {
		c.refuse("true", "takes no text", "parse it with from_json() in the query")
	}
	if blank || c.from.Kind == contracts.Void && c.to.Class != Unsupported {
		holder := c.to.Holder()
		c.become(holder, "CAST(NULL AS "+duck.TypeName(holder)+")")
		return nil
	}
	switch {
	case c.from.Kind == contracts.Array && c.to.Class == Array:
		return c.toArray()
	case c.from.Kind == contracts.Map && c.to.Class == Map:
		return c.toMap()
	case c.from.Kind == contracts.Struct && c.to.Class == Struct:
		return c.toStruct()
	case c.toScalar():
		for _, limit := range c.to.Limits {
			c.refuse(fmt.Sprintf(limit.Breaks, c.sql), limit.Reason, limit.Remedy)
		}
		return nil
	case c.to.Class == Unsupported:
		return fmt.Errorf("column %q: Millrace cannot write the type %s; load a column of another type, "+
			"and let a DEFAULT in the table compute this one from it", c.path, c.to.Name)
	default:
		return fmt.Errorf("column %q: %s does not go into %s unchanged; CAST it in the query, or change the table's column",
			c.path, c.source, c.to.Name)
	}
}

func (c *conversion) become(t contracts.Type, sql string) { c.from, c.sql = t, sql }

// refuse adds the rule that no value meets the condition.
func (c *conversion) refuse(condition, reason, remedy string) {
	c.rules = append(c.rules, rule{
		offender: fmt.Sprintf("CASE WHEN %[1]s IS NOT NULL AND (%[2]s) THEN CAST(%[1]s AS VARCHAR) END",
			c.original, condition),
		misfit: Misfit{Path: c.path, Source: c.source.Kind, Target: c.to.Name, Reason: reason, Remedy: remedy},
	})
}

// items converts each item of a list, and returns the converted list and its items' type.
func (c *conversion) items(list, step string, from contracts.Type, to Type) (string, contracts.Type, error) {
	variable := fmt.Sprintf("_millrace_item%d", len(c.path))
	item := conversion{Options: c.Options, path: c.path.To(step), sql: variable, from: from, to: to}
	if err := item.convert(); err != nil {
		return "", from, err
	}
	each := func(sql string) string { return fmt.Sprintf("list_transform(%s, lambda %s: %s)", list, variable, sql) }
	for _, inner := range item.rules {
		inner.misfit.Depth++
		c.rules = append(c.rules, rule{offender: "list_max(" + each(inner.offender) + ")", misfit: inner.misfit})
	}
	if item.sql == variable {
		return list, item.from, nil
	}
	return each(item.sql), item.from, nil
}

func (c *conversion) toArray() error {
	list, element, err := c.items(c.sql, ElementStep, *c.from.Elem, *c.to.Elem)
	c.become(contracts.ArrayOf(element), list)
	return err
}

func (c *conversion) toMap() error {
	allKeys, allValues := "map_keys("+c.sql+")", "map_values("+c.sql+")"
	keyType := *c.to.Key
	keyType.Nullable = true // no key is ever NULL, so none needs checking
	keys, key, err := c.items(allKeys, KeyStep, *c.from.Key, keyType)
	if err != nil {
		return err
	}
	values, value, err := c.items(allValues, ValueStep, *c.from.Elem, *c.to.Elem)
	if keys != allKeys || values != allValues {
		c.become(contracts.MapOf(key, value), "map("+keys+", "+values+")")
	}
	return err
}

func (c *conversion) toStruct() error {
	sources := c.from.Fields
	mismatch := fmt.Errorf("column %q: %s has other fields than %s; build it with named_struct() in the query",
		c.path, c.from, c.to.Name)
	if len(sources) != len(c.to.Fields) {
		return mismatch
	}
	fields, packed, changed := make(contracts.Schema, len(sources)), make([]string, len(sources)), false
	present := func(sql string) string { return "CASE WHEN " + c.sql + " IS NOT NULL THEN " + sql + " END" }
	used := make([]bool, len(sources))
	for i, target := range c.to.Fields {
		at, name := i, sources[i].Name
		if target.Name != "" {
			at, name = sources.Index(target.Name), target.Name
		}
		if at < 0 || used[at] {
			return mismatch
		}
		used[at] = true
		extracted := fmt.Sprintf("struct_extract(%s, %s)", c.sql, duck.Literal(sources[at].Name))
		field := conversion{
			Options: c.Options, path: c.path.To(sources[at].Name), sql: extracted, from: sources[at].Type, to: target.Type,
		}
		if err := field.convert(); err != nil {
			return err
		}
		for _, inner := range field.rules {
			c.rules = append(c.rules, rule{offender: present(inner.offender), misfit: inner.misfit})
		}
		fields[i], packed[i] = contracts.Column{Name: name, Type: field.from}, duck.Ident(name)+" := "+field.sql
		changed = changed || field.sql != extracted
	}
	if changed || !slices.Equal(fields.Names(), sources.Names()) {
		c.become(contracts.StructOf(fields...), present("struct_pack("+strings.Join(packed, ", ")+")"))
	}
	return nil
}
