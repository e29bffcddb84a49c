package column

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
)

// Plan says how to convert the values of a shape to a type.
type Plan struct {
	cell.Reading
	Elem   *Plan   // of an array or a map
	Key    *Plan   // of a map
	Fields []*Plan // of a struct
	keys   map[string]int
}

// Field returns the position of the struct field that an object's key fills, or -1.
func (p *Plan) Field(key []byte) int {
	if at, ok := p.keys[string(key)]; ok {
		return at
	}
	return p.Type.Fields.Index(string(key))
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
		if s.Fields != nil {
			for i, name := range Distinct(s.Fields.Names) {
				at := dataType.Fields.Index(name)
				plan.keys[s.Fields.Names[i]] = at
				if at >= 0 {
					shapes[at] = s.Fields.Shapes[i]
				}
			}
		}
		for i, field := range dataType.Fields {
			plan.Fields = append(plan.Fields, shapes[i].Plan(field.Type, setting))
		}
	}
	return plan
}
