package functions

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/udf"
)

// hasPlainElements reports whether an array's elements are strings, integers or dates. Go handles such
// arrays faster than DuckDB's lambdas do.
func hasPlainElements(array Expr) bool {
	return slices.Contains([]contracts.Kind{
		contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt, contracts.String, contracts.Date,
	}, array.Type.Elem.Kind)
}

// onPlainArrays calls a Go function whose result has the type of its first argument.
func onPlainArrays(c *Call, function *expr.GoFunction, args ...Expr) Expr {
	return c.GoReturning(args[0].Type, function, args...)
}

// plainKey is a number, or a string with its length.
type plainKey struct {
	number int64
	text   string
}

func keyOf(element udf.Value) plainKey {
	if element.IsText() {
		return plainKey{int64(len(element.Text())), element.Text()}
	}
	return plainKey{number: element.Int()}
}

func (k plainKey) bit() uint64 {
	mixed := k.number
	if k.text != "" {
		mixed += int64(k.text[len(k.text)-1])
	}
	return 1 << (mixed & 63)
}

// elementSet is a set of plain elements, which are searched one by one while they are few.
type elementSet struct {
	few     []plainKey
	sieve   uint64 // has the bit of each key, so that most searches in vain end at once
	many    map[plainKey]bool
	hasNull bool
}

const fewElements = 16

func (s *elementSet) reset() {
	s.few = s.few[:0]
	s.sieve = 0
	s.hasNull = false
	if len(s.many) > 0 {
		clear(s.many)
	}
}

func (s *elementSet) has(element udf.Value) bool {
	if element.IsNull() {
		return s.hasNull
	}
	return s.hasKey(keyOf(element))
}

func (s *elementSet) hasKey(key plainKey) bool {
	if s.sieve&key.bit() == 0 {
		return false
	}
	for i := range s.few {
		if s.few[i].number == key.number && (key.text == "" || s.few[i].text == key.text) {
			return true
		}
	}
	return len(s.few) == fewElements && s.many[key]
}

// add reports whether the element is new.
func (s *elementSet) add(element udf.Value) bool {
	if element.IsNull() {
		isNew := !s.hasNull
		s.hasNull = true
		return isNew
	}
	key := keyOf(element)
	if s.hasKey(key) {
		return false
	}
	s.sieve |= key.bit()
	switch {
	case len(s.few) < fewElements:
		s.few = append(s.few, key)
	case s.many == nil:
		s.many = map[plainKey]bool{key: true}
	default:
		s.many[key] = true
	}
	return true
}

// selection gathers the elements of a result.
type selection struct {
	kept        []udf.Value
	seen, other elementSet
}

func startSelection(r *udf.Row) *selection {
	s := udf.State[selection](r)
	s.kept = s.kept[:0]
	s.seen.reset()
	s.other.reset()
	return s
}

func (s *selection) keepOnce(element udf.Value) {
	if s.seen.add(element) {
		s.kept = append(s.kept, element)
	}
}

func (s *selection) finish(r *udf.Row) error {
	list := r.SetList(len(s.kept))
	for i, element := range s.kept {
		list.Item(i).SetCopy(element)
	}
	return nil
}

var (
	plainDistinct  = distinctOf("spark_array_distinct", takes(expr.Any))
	plainUnion     = distinctOf("spark_array_union", anyPair)
	plainExcept    = byMembership("spark_array_except", false)
	plainIntersect = byMembership("spark_array_intersect", true)
)

// distinctOf keeps each element of all the arrays where it first occurs.
func distinctOf(name string, arrays []Type) *expr.GoFunction {
	return expr.Define(expr.GoFunction{Name: name, Params: arrays, Run: func(r *udf.Row) error {
		s := startSelection(r)
		for i := range arrays {
			array := r.Arg(i)
			for at := range array.Len() {
				s.keepOnce(array.Item(at))
			}
		}
		return s.finish(r)
	}})
}

// byMembership keeps the distinct elements of one array that are in a second, or those that are not.
func byMembership(name string, member bool) *expr.GoFunction {
	return expr.Define(expr.GoFunction{Name: name, Params: anyPair, Run: func(r *udf.Row) error {
		s := startSelection(r)
		array, other := r.Arg(0), r.Arg(1)
		for i := range other.Len() {
			s.other.add(other.Item(i))
		}
		for i := range array.Len() {
			element := array.Item(i)
			if s.other.has(element) == member {
				s.keepOnce(element)
			}
		}
		return s.finish(r)
	}})
}

// plainInsert takes an array, how many places come before the new element, and that element. Places outside the
// array are filled with NULL.
var plainInsert = expr.Define(expr.GoFunction{
	Name: "spark_array_insert", Params: takes(expr.Any, expr.BigInt, expr.Any), SeesNulls: true,
	Run: func(r *udf.Row) error {
		if r.Arg(0).IsNull() || r.Arg(1).IsNull() {
			return nil
		}
		before, gap := max(r.Int(1), 0), max(-r.Int(1), 0)
		list := r.SetList(max(r.Arg(0).Len(), before) + gap + 1)
		list.Item(before).SetCopy(r.Arg(2))
		for i := range r.Arg(0).Len() {
			element := r.Arg(0).Item(i)
			if i >= before {
				i += gap + 1
			}
			list.Item(i).SetCopy(element)
		}
		return nil
	},
})

// plainMap takes the keys and the values. DuckDB's own check for a repeated key allocates for each one.
var plainMap = expr.Define(expr.GoFunction{Name: "spark_map", Params: anyPair, Run: func(r *udf.Row) error {
	keys, values := r.Arg(0), r.Arg(1)
	if keys.Len() != values.Len() {
		return expr.Failure("MAP_KEY_VALUE_DIFF_SIZES", "a map needs as many values as keys")
	}
	seen := udf.State[elementSet](r)
	seen.reset()
	entries := r.SetList(keys.Len())
	for i := range keys.Len() {
		key := keys.Item(i)
		if key.IsNull() {
			return expr.Failure("NULL_MAP_KEY", "a map was given NULL as a key")
		}
		if !seen.add(key) {
			return expr.Failure("DUPLICATED_MAP_KEY", "a map was given the same key twice")
		}
		entry := entries.Item(i)
		entry.SetStruct()
		entry.Field(0).SetCopy(key)
		entry.Field(1).SetCopy(values.Item(i))
	}
	return nil
}})
