package column

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

// Plan says how to convert the values of a shape to a type.
type Plan struct {
	cell.Reading
	Elem   *Plan   // of an array or a map
	Key    *Plan   // of a map
	Fields []*Plan // of a struct
	keys   map[string]int
	keyOf  []string // a key that fills each field, if one was seen
}

// Add converts a trimmed value that is neither text nor NULL. It fails on one that would change.
func (p *Plan) Add(to *parquet.Field, repetition byte, text []byte, origin cell.Origin) error {
	if p.IsWideDecimal() {
		return p.addWideDecimal(to, repetition, text, origin)
	}
	value, err := p.Value(text, origin)
	if err == nil {
		to.Number(repetition, value)
	}
	return err
}

// AddRun adds the leading cells of a run that are not empty and have a plain form, to a column of scalars, and counts
// them. room has a place for each cell.
func (p *Plan) AddRun(to *parquet.Field, run cell.Run, room []int64) int {
	if p.IsText() {
		return to.Texts(run.Text, run.Cells)
	}
	count := p.Values(run, room)
	to.Numbers(room[:count])
	return count
}

func (p *Plan) addWideDecimal(to *parquet.Field, repetition byte, text []byte, origin cell.Origin) error {
	var buffer [2 * contracts.MaxPrecision]byte
	digits, err := p.AppendExact(buffer[:0], text, origin)
	if err == nil && !to.WideDecimal(repetition, digits) {
		return p.MismatchError()
	}
	return err
}

// Field returns the position of the struct field that an object's key fills, or -1. guess is where it probably is.
func (p *Plan) Field(key []byte, guess int) int {
	if guess < len(p.keyOf) && len(key) > 0 && p.keyOf[guess] == string(key) {
		return guess
	}
	if at, ok := p.keys[string(key)]; ok {
		return at
	}
	return p.Type.Fields.Index(string(key))
}

// ConvertsLike reports whether another plan of the same type gives every value the same result. Both may be nil.
func (p *Plan) ConvertsLike(other *Plan) bool {
	if p == nil {
		return true
	}
	for _, keys := range []map[string]int{p.keys, other.keys} {
		for key := range keys {
			if p.Field([]byte(key), 0) != other.Field([]byte(key), 0) {
				return false
			}
		}
	}
	return p.Reading.ConvertsLike(&other.Reading) && p.Elem.ConvertsLike(other.Elem) && p.Key.ConvertsLike(other.Key) &&
		slices.EqualFunc(p.Fields, other.Fields, (*Plan).ConvertsLike)
}

// Infer finds the type that loses nothing. Values of several structures become their JSON text.
func (s *Shape) Infer(setting cell.Setting) (dataType contracts.Type, why string) {
	object := s.Fields != nil || s.Values != nil
	switch {
	case s.Items == nil && !object:
		return s.Scalars.Infer(setting)
	case !s.Scalars.Empty() || s.Items != nil && object:
		return contracts.Of(contracts.String), "it mixes objects, lists or single values"
	case s.Items != nil:
		elem, _ := s.Items.Infer(setting)
		return contracts.ArrayOf(elem), ""
	case s.Values != nil:
		value, _ := s.Values.Infer(setting)
		return contracts.MapOf(contracts.Of(contracts.String), value), ""
	case len(s.Fields.Names) == 0:
		return contracts.Of(contracts.String), ""
	}
	fields := make(contracts.Schema, len(s.Fields.Names))
	for i, name := range Distinct(s.Fields.Names) {
		fields[i].Name = name
		fields[i].Type, _ = s.Fields.Shapes[i].Infer(setting)
	}
	return contracts.StructOf(fields...), ""
}

// Plan reads the shape, which may be nil, as a type.
func (s *Shape) Plan(dataType contracts.Type, setting cell.Setting) *Plan {
	if s == nil {
		s = &Shape{Scalars: cell.Unknown()}
	}
	plan := &Plan{Reading: s.Scalars.As(dataType, setting)}
	switch dataType.Kind {
	case contracts.Array:
		plan.Elem = s.Items.Plan(*dataType.Elem, setting)
	case contracts.Map:
		plan.Key = (*Shape)(nil).Plan(*dataType.Key, setting)
		plan.Elem = s.Values.Plan(*dataType.Elem, setting)
	case contracts.Struct:
		shapes := make([]*Shape, len(dataType.Fields))
		plan.keys = map[string]int{}
		plan.keyOf = make([]string, len(dataType.Fields))
		if s.Fields != nil {
			for i, name := range Distinct(s.Fields.Names) {
				at := dataType.Fields.Index(name)
				plan.keys[s.Fields.Names[i]] = at
				if at >= 0 {
					shapes[at] = s.Fields.Shapes[i]
					plan.keyOf[at] = s.Fields.Names[i]
				}
			}
		}
		for i, field := range dataType.Fields {
			plan.Fields = append(plan.Fields, shapes[i].Plan(field.Type, setting))
		}
	}
	return plan
}
