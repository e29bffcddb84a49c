package jobfile

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// decoder fills a contracts.Job from the YAML tree. Unlike the library's own, it keeps each value's
// position, and takes a scalar as it is written: 0731 and 1.10 stay 0731 and 1.10.
type decoder struct {
	*File
	anchors []ast.Node
	budget  int // how many more bytes may be decoded, since aliases could multiply a small file
}

func newDecoder(file *File, root ast.Node) *decoder {
	return &decoder{File: file, anchors: ast.Filter(ast.AnchorType, root), budget: 4 * MaxBytes}
}

func positionOf(t *token.Token) Position { return Position{t.Position.Line, t.Position.Column} }

// startOf is where a node begins. A block mapping's own token is its first colon.
func startOf(node ast.Node) Position {
	if mapping, ok := node.(*ast.MappingNode); ok && !mapping.IsFlowStyle && len(mapping.Values) > 0 {
		return positionOf(mapping.Values[0].Key.GetToken())
	}
	return positionOf(node.GetToken())
}

// resolveAlias returns the value behind an anchor or an alias.
func (d *decoder) resolveAlias(node ast.Node) (ast.Node, error) {
	switch n := node.(type) {
	case *ast.AnchorNode:
		return n.Value, nil
	case *ast.AliasNode:
		for _, candidate := range slices.Backward(d.anchors) {
			anchor := candidate.(*ast.AnchorNode)
			if anchor.Name.String() == n.Value.String() && anchor.Start.Position.Offset < n.Start.Position.Offset {
				return anchor.Value, nil
			}
		}
		return nil, d.errorAt(startOf(node), "no earlier anchor is named %q; quote a value that starts with *",
			n.Value.String())
	default:
		return node, nil
	}
}

func (d *decoder) decode(node ast.Node, target reflect.Value, at path) error {
	node, err := d.resolveAlias(node)
	if err != nil {
		return err
	}
	d.positions[at] = startOf(node)
	text, isScalar := scalarText(node)
	if err := d.spend(at, text); err != nil {
		return err
	}
	target = allocated(target)
	mapping, isMapping := node.(*ast.MappingNode)
	sequence, isSequence := node.(*ast.SequenceNode)
	switch {
	case node.Type() == ast.NullType:
		return d.errorIn(at, "%s has no value; give it one (in quotes, if the text is null or ~) or remove the key",
			at.name())
	case isScalar:
		return d.scalar(text, node.GetToken().Type, target, at)
	case target.Type() == reflect.TypeFor[contracts.HTTPBody]():
		var body strings.Builder
		err := d.writeJSON(&body, node, at, 0)
		target.SetString(body.String())
		return err
	case isMapping && target.Kind() == reflect.Map:
		return d.entries(mapping, target, at)
	case isMapping && target.Kind() == reflect.Struct && target.Type() != reflect.TypeFor[contracts.Param]():
		return d.fields(mapping, target, at)
	case isSequence && target.Type() == reflect.TypeFor[contracts.Param]():
		return d.list(sequence.Values, target.Addr().Interface().(*contracts.Param), at)
	case isSequence && target.Kind() == reflect.Slice:
		return d.items(sequence.Values, target, at)
	default:
		return d.mismatch(target, at)
	}
}

// spend takes a value off the decoder's budget, and fails once that is used up.
func (d *decoder) spend(at path, text string) error {
	d.budget -= len(at) + len(text)
	if d.budget < 0 {
		return d.errorIn(at, "aliases make this job file too large; split the job")
	}
	return nil
}

// allocated gives a pointer something to point at, and returns that.
func allocated(target reflect.Value) reflect.Value {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
	}
	return reflect.Indirect(target)
}

// name is how a message speaks of the value at a path.
func (p path) name() string {
	switch last := string(p[strings.LastIndexByte(string(p), '.')+1:]); {
	case p == "":
		return "a job"
	case strings.HasPrefix(last, "steps["):
		return "a step"
	default:
		return "`" + last + "`"
	}
}

func (d *decoder) mismatch(target reflect.Value, at path) error {
	wanted := "a single value; put text that starts with a sign in quotes"
	switch kind := target.Kind(); {
	case kind == reflect.Slice:
		wanted = "a list"
	case kind == reflect.Map || kind == reflect.Struct && target.Type() != reflect.TypeFor[contracts.Param]():
		wanted = "keys with values, as in `key: value`"
	}
	return d.errorIn(at, "%s takes %s", at.name(), wanted)
}

func scalarText(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.LiteralNode:
		return n.Value.Value, true
	case *ast.StringNode:
		return n.Value, true
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode,
		*ast.NanNode, *ast.NullNode, *ast.MergeKeyNode:
		return node.GetToken().Value, true
	default:
		return "", false
	}
}

func (d *decoder) scalar(text string, style token.Type, target reflect.Value, at path) error {
	switch value := target.Addr().Interface().(type) {
	case *contracts.Param:
		*value = contracts.Param{Type: contracts.Of(contracts.String), Text: text}
		if style != token.SingleQuoteType && style != token.DoubleQuoteType {
			*value = TypedParam(text)
		}
	case *contracts.Resources:
		*value = contracts.ResourcePresets[text]
		if value.CPU == 0 {
			presets := slices.Sorted(maps.Keys(contracts.ResourcePresets))
			return d.errorIn(at, "unknown resources %q%s", text, suggest.Hint(text, presets))
		}
	case *contracts.Incremental:
		if !strings.EqualFold(text, "true") {
			return d.errorIn(at,
				"`incremental` takes {cursor: COLUMN}, or true to read new files; to read everything, remove it")
		}
	case *contracts.ByteSize:
		size, err := humanize.ParseBytes(text)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return d.errorIn(at, "%s takes a size such as 512MiB or 4GiB, not %q", at.name(), text)
		}
		*value = contracts.ByteSize(size)
	case *[]string:
		*value = []string{text}
	case *bool:
		*value = strings.EqualFold(text, "true")
		if !*value && !strings.EqualFold(text, "false") {
			return d.errorIn(at, "%s takes true or false, not %q", at.name(), text)
		}
	case *int:
		number, err := strconv.Atoi(text)
		*value = number
		if err != nil || number < 0 {
			return d.errorIn(at, "%s takes a whole number, not %q", at.name(), text)
		}
	default:
		if target.Kind() != reflect.String {
			return d.mismatch(target, at)
		}
		target.SetString(text)
	}
	return nil
}

func (d *decoder) items(nodes []ast.Node, target reflect.Value, at path) error {
	target.Set(reflect.MakeSlice(target.Type(), len(nodes), len(nodes)))
	for i, node := range nodes {
		if err := d.decode(node, target.Index(i), at.item(i)); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entries(mapping *ast.MappingNode, target reflect.Value, at path) error {
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range mapping.Values {
		key, _ := scalarText(entry.Key)
		value := reflect.New(target.Type().Elem()).Elem()
		if err := d.decode(entry.Value, value, at.key(key)); err != nil {
			return err
		}
		target.SetMapIndex(reflect.ValueOf(key), value)
	}
	return nil
}

func (d *decoder) fields(mapping *ast.MappingNode, target reflect.Value, at path) error {
	keys := keysOf(target.Type())
	names := namesOf(keys)
	for _, entry := range mapping.Values {
		name, _ := scalarText(entry.Key)
		known := slices.Index(names, name)
		if known < 0 {
			return d.errorAt(startOf(entry.Key), "unknown key %q in %s%s", name, at.name(), suggest.Hint(name, names))
		}
		if err := d.decode(entry.Value, target.FieldByIndex(keys[known].index), at.key(name)); err != nil {
			return err
		}
	}
	for _, key := range keys {
		if field := target.FieldByIndex(key.index); key.required && field.IsZero() {
			hint := suggest.Hint("", choices[field.Type()])
			return d.errorIn(at.key(key.name), "%s needs `%s`%s", at.name(), key.name, hint)
		}
	}
	return nil
}

// choices are the values of the types that have only a few.
var choices = map[reflect.Type][]string{
	reflect.TypeFor[contracts.Dialect](): {string(contracts.Spark), string(contracts.DuckDB)},
	reflect.TypeFor[contracts.WriteMode](): {
		string(contracts.Append), string(contracts.Overwrite),
		string(contracts.OverwritePartitions), string(contracts.ReplaceWhere), string(contracts.Upsert),
		string(contracts.SCD2),
	},
	reflect.TypeFor[contracts.SchemaChange](): {string(contracts.Evolve), string(contracts.FailOnChange)},
	reflect.TypeFor[contracts.StaleViews]():   {string(contracts.AllowStaleViews)},
	reflect.TypeFor[contracts.Severity]():     {string(contracts.SeverityError), string(contracts.SeverityWarn)},
	reflect.TypeFor[contracts.NotFound]():     {string(contracts.FailNotFound), string(contracts.SkipNotFound)},
	reflect.TypeFor[contracts.AuthType](): {
		string(contracts.BearerAuth), string(contracts.BasicAuth),
		string(contracts.APIKeyAuth), string(contracts.OAuth2Auth),
	},
	reflect.TypeFor[contracts.PagingType](): {
		string(contracts.OffsetPaging), string(contracts.PagePaging), string(contracts.CursorPaging),
		string(contracts.NextLinkPaging), string(contracts.LinkHeaderPaging), string(contracts.NoPaging),
	},
}

// key is a field of a struct under its name in the job file.
type key struct {
	name     string
	index    []int
	required bool
}

func keysOf(structType reflect.Type) []key {
	var keys []key
	for _, field := range reflect.VisibleFields(structType) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" && field.Tag.Get("generated") == "" {
			keys = append(keys, key{name: name, index: field.Index, required: options == ""})
		}
	}
	return keys
}

func namesOf(keys []key) []string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.name
	}
	return names
}
