// Package rowfile reads and writes Parquet files of Go structs, as Delta's checkpoints are. A struct's fields are known
// by their JSON names, so one type serves for an action in a commit and in a checkpoint. A field with the tag
// `rowfile:"-"` is left out.
package rowfile

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// Object stands for a struct whose fields depend on the table. Read fills it as JSON would spell the values.
type Object = map[string]any

var objectType = reflect.TypeFor[Object]()

// Read calls visit for each value that is not NULL in a column that T has, with that one field set. The values of a
// column come in their order. What the file lacks stays zero.
func Read[T any](file *parquet.File, visit func(T) error) error {
	fields := fieldsByName(reflect.TypeFor[T]())
	for _, column := range file.Columns {
		field, isWanted := fields[column.Name]
		if !isWanted {
			continue
		}
		reader := newReader(column, field.Type)
		for group := 0; group < len(file.Groups) && len(reader.leaves) > 0; group++ {
			if err := readGroup(file, group, reader, field.Index, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

func readGroup[T any](file *parquet.File, group int, column *reader, field []int, visit func(T) error) error {
	for i, leaf := range column.leaves {
		if err := leaf.load(file, group); err != nil {
			return fmt.Errorf("%s.%s: %w", column.node.Name, leaf.node.Name, err)
		}
		if i == 0 && !leaf.reaches(column.node.Defined) {
			return nil
		}
	}
	var row, empty T
	into := reflect.ValueOf(&row).Elem().FieldByIndex(field)
	for range file.Groups[group] {
		if column.skipNull() {
			continue
		}
		row = empty
		if err := column.read(into); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

func fieldsByName(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && field.Tag.Get("rowfile") != "-" {
			fields[name] = field
		}
	}
	return fields
}

// reader puts together the values of a node from the levels of the leaves under it.
type reader struct {
	node *parquet.Node
	// field is the node's place in its parent's Go struct.
	field    []int
	children []*reader
	leaves   []*cursor
}

func newReader(node *parquet.Node, into reflect.Type) *reader {
	r := &reader{node: node}
	if into.Kind() == reflect.Pointer {
		into = into.Elem()
	}
	isLoose := into == objectType || into.Kind() == reflect.Interface
	switch {
	case node.Type.Kind == "": // It has only NULLs, or a type that no action has.
	case len(node.Children) == 0:
		r.leaves = []*cursor{{node: node}}
	case isLoose && node.Type.Kind != contracts.Struct:
	case isLoose:
		for _, child := range node.Children {
			r.add(newReader(child, objectType.Elem()))
		}
	case node.Type.Kind == contracts.Struct && into.Kind() == reflect.Struct:
		r.addFields(into)
	case node.Type.Kind == contracts.Array && into.Kind() == reflect.Slice:
		r.add(newReader(node.Children[0], into.Elem()))
	case node.Type.Kind == contracts.Map && into.Kind() == reflect.Map:
		r.add(newReader(node.Children[0], into.Key()))
		r.add(newReader(node.Children[1], into.Elem()))
	default: // Only NULL fits here, and one leaf shows whether it is NULL.
		r.leaves = []*cursor{{node: node.FirstLeaf()}}
	}
	return r
}

func (r *reader) addFields(into reflect.Type) {
	fields := fieldsByName(into)
	for _, node := range r.node.Children {
		if field, isWanted := fields[node.Name]; isWanted {
			child := newReader(node, field.Type)
			child.field = field.Index
			r.add(child)
		}
	}
}

func (r *reader) add(child *reader) {
	r.children = append(r.children, child)
	r.leaves = append(r.leaves, child.leaves...)
}

// skipBelow passes over the next value if it is not defined up to a level, and reports whether it has.
func (r *reader) skipBelow(level byte) bool {
	if len(r.leaves) > 0 && r.leaves[0].definition() >= int(level) {
		return false
	}
	for _, leaf := range r.leaves {
		leaf.level++
	}
	return true
}

func (r *reader) skipNull() bool { return r.skipBelow(r.node.Defined) }

func (r *reader) read(into reflect.Value) error {
	if r.skipNull() {
		return nil
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch {
	case len(r.node.Children) == 0:
		return r.readScalar(into)
	case len(r.children) == 0:
		return r.mismatch()
	case r.node.Type.Kind != contracts.Struct:
		return r.readItems(into)
	case into.Kind() != reflect.Struct:
		return r.readObject(into)
	}
	for _, child := range r.children {
		if err := child.read(into.FieldByIndex(child.field)); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) mismatch() error {
	return fmt.Errorf("the field %.100q cannot be of the type %s", r.node.Name, r.node.Type.Kind)
}

func (r *reader) readObject(into reflect.Value) error {
	object := Object{}
	for _, child := range r.children {
		var value any
		if err := child.read(reflect.ValueOf(&value).Elem()); err != nil {
			return err
		}
		if value != nil {
			object[child.node.Name] = value
		}
	}
	into.Set(reflect.ValueOf(object))
	return nil
}

func (r *reader) readItems(into reflect.Value) error {
	if r.skipBelow(r.node.Defined + 1) {
		return nil
	}
	isMap := into.Kind() == reflect.Map
	if isMap {
		into.Set(reflect.MakeMap(into.Type()))
	}
	for more := true; more; more = r.leaves[0].repetition() > r.node.Depth {
		item := reflect.New(into.Type().Elem()).Elem()
		if err := r.children[len(r.children)-1].read(item); err != nil {
			return err
		}
		if !isMap {
			into.Set(reflect.Append(into, item))
			continue
		}
		key := reflect.New(into.Type().Key()).Elem()
		if err := r.children[0].read(key); err != nil {
			return err
		}
		into.SetMapIndex(key, item)
	}
	return nil
}

func (r *reader) readScalar(into reflect.Value) error {
	leaf := r.leaves[0]
	kind := r.node.Type.Kind
	switch {
	case into.Kind() == reflect.Interface:
		if value := leaf.loose(); value != nil {
			into.Set(reflect.ValueOf(value))
		}
	case into.Kind() == reflect.String && (kind == contracts.String || kind == contracts.Binary):
		into.SetString(leaf.string())
	case into.CanInt() && (kind == contracts.Int || kind == contracts.BigInt):
		into.SetInt(leaf.number())
	case into.Kind() == reflect.Bool && kind == contracts.Boolean:
		into.SetBool(leaf.number() != 0)
	default:
		return r.mismatch()
	}
	leaf.level++
	leaf.value++
	return nil
}

// cursor is a position in a leaf's part of a row group.
type cursor struct {
	node   *parquet.Node
	values parquet.Values
	// text is one copy of all the strings, so that a value which a dictionary repeats takes no more memory.
	text         string
	level, value int
}

func (c *cursor) load(file *parquet.File, group int) error {
	if err := file.Read(group, c.node, &c.values); err != nil {
		return err
	}
	c.level = 0
	c.value = 0
	if len(c.values.Entries) > 0 {
		c.text = string(c.values.Text)
	}
	return nil
}

// reaches reports whether any value is defined up to a level.
func (c *cursor) reaches(level byte) bool {
	for _, definition := range c.values.Definitions {
		if definition >= level {
			return true
		}
	}
	return false
}

// definition is -1 past the end, which only the leaves of a damaged file reach before their rows end.
func (c *cursor) definition() int {
	if c.level >= len(c.values.Definitions) {
		return -1
	}
	return int(c.values.Definitions[c.level])
}

func (c *cursor) repetition() byte {
	if c.level >= len(c.values.Repetitions) {
		return 0
	}
	return c.values.Repetitions[c.level]
}

func (c *cursor) number() int64 { return c.values.Numbers[c.value] }

func (c *cursor) string() string {
	entry := c.value
	if len(c.values.Indexes) > 0 {
		entry = int(c.values.Indexes[entry])
	}
	span := c.values.Entries[entry]
	return c.text[span.Start:span.End]
}

// loose returns nil for a value that JSON cannot spell.
func (c *cursor) loose() any {
	const secondsPerDay = 24 * 60 * 60
	switch c.node.Type.Kind {
	case contracts.String:
		return c.string()
	case contracts.Boolean:
		return c.number() != 0
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt:
		return json.Number(strconv.FormatInt(c.number(), 10))
	case contracts.Float:
		return Float(float64(math.Float32frombits(uint32(c.number()))))
	case contracts.Double:
		return Float(math.Float64frombits(uint64(c.number())))
	case contracts.Decimal:
		return c.decimal()
	case contracts.Date:
		return time.Unix(c.number()*secondsPerDay, 0).UTC().Format(time.DateOnly)
	case contracts.Timestamp:
		return time.UnixMicro(c.number()).UTC().Format(time.RFC3339Nano)
	case contracts.TimestampNTZ:
		return time.UnixMicro(c.number()).UTC().Format("2006-01-02T15:04:05.999999")
	default:
		return nil
	}
}

// Float spells a number in an Object. Those that JSON lacks are strings, as Spark writes them.
func Float(value float64) any {
	text := strconv.FormatFloat(value, 'g', -1, 64)
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return strings.Replace(strings.TrimPrefix(text, "+"), "Inf", "Infinity", 1)
	}
	return json.Number(text)
}

func (c *cursor) decimal() any {
	scale := c.node.Type.Scale
	if scale < 0 || scale > contracts.MaxPrecision {
		return nil
	}
	digits := big.NewInt(c.number())
	if len(c.values.High) > 0 {
		digits.Lsh(big.NewInt(c.values.High[c.value]), 64)
		digits.Add(digits, new(big.Int).SetUint64(uint64(c.number())))
	}
	return json.Number(decimal.NewFromBigInt(digits, int32(-scale)).String())
}
