package clickhouse

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// ClickHouse has one type for several of Spark's: String for text and for bytes, and DateTime64 for instants, wall
// times and far dates. So a column that Millrace creates with such a type has a label at the end of its comment, which
// says what it holds.
var typeLabel = regexp.MustCompile(`(?s) ?\[Spark type: (.*)\]$`)

// labelIn returns the type that a column's comment names. It is the zero type if there is no label.
func labelIn(comment string) contracts.Type {
	found := typeLabel.FindStringSubmatch(comment)
	if found == nil {
		return contracts.Type{}
	}
	label, err := contracts.ParseType(found[1])
	if err != nil {
		return contracts.Type{}
	}
	return label
}

// withLabel returns the comment for a column that holds t as typeName. It keeps what else the comment says.
func withLabel(comment string, t contracts.Type, typeName string) string {
	comment = typeLabel.ReplaceAllString(comment, "")
	if !holdsBinary(t) && !strings.Contains(typeName, "DateTime64(") {
		return comment
	}
	return strings.TrimLeft(comment+" [Spark type: "+t.String()+"]", " ")
}

func holdsBinary(t contracts.Type) bool {
	return t.Kind == contracts.Binary || t.Key != nil && holdsBinary(*t.Key) || t.Elem != nil && holdsBinary(*t.Elem) ||
		slices.ContainsFunc(t.Fields, func(field contracts.Column) bool { return holdsBinary(field.Type) })
}

func commentClause(comment string) string {
	if comment == "" {
		return ""
	}
	return " COMMENT " + literal(comment)
}

// mapScalars changes each scalar type in t, given the kind that the label has in the same place.
func mapScalars(t fit.Type, label *contracts.Type, change func(fit.Type, contracts.Kind) fit.Type) fit.Type {
	if label == nil {
		label = &contracts.Type{}
	}
	if !t.Nested() {
		return change(t, label.Kind)
	}
	if t.Key != nil {
		t.Key = new(mapScalars(*t.Key, label.Key, change))
	}
	if t.Elem != nil {
		t.Elem = new(mapScalars(*t.Elem, label.Elem, change))
	}
	t.Fields = slices.Clone(t.Fields)
	for i, field := range t.Fields {
		var inner *contracts.Type
		if i < len(label.Fields) {
			inner = &label.Fields[i].Type
		}
		t.Fields[i].Type = mapScalars(field.Type, inner, change)
	}
	return t
}

// asLabelled makes wall times and bytes of the places that the comment's label says hold them. A label is ignored
// where the column's type is not the one that Millrace gives, as its owner has then altered it.
func asLabelled(t fit.Type, comment string) fit.Type {
	return mapScalars(t, new(labelIn(comment)), func(t fit.Type, kind contracts.Kind) fit.Type {
		if withoutNullable(t.Name) != scalarTypeNames[kind] {
			return t
		}
		if kind == contracts.TimestampNTZ {
			t.Class = fit.WallTime
		}
		t.Raw = kind == contracts.Binary
		return t
	})
}

// withFarDates makes dates of the places that hold them as DateTime64. It is for reading only, because a load has to
// send such dates as times. In a table that Millrace created, the type alone tells them.
func withFarDates(t fit.Type, comment string, ownTable bool) fit.Type {
	return mapScalars(t, new(labelIn(comment)), func(t fit.Type, kind contracts.Kind) fit.Type {
		if withoutNullable(t.Name) == farDate && (kind == contracts.Date || ownTable) {
			t.Class = fit.Date
		}
		return t
	})
}

// relabelling returns the commands that give the target's columns the labels which they lack after the load: those
// that it widens, and those of Millrace's own table that have no label and just the type that it would give them.
func (s *destination) relabelling(changes []change, wide widePaths) (commands []string) {
	for _, c := range s.existing {
		typeName := c.Type.Name
		var holds *contracts.Type
		if at := slices.IndexFunc(changes, func(changed change) bool { return changed.Column == c.Name }); at >= 0 {
			typeName = changes[at].Type
			holds = &changes[at].To
		}
		at := s.load.Schema.Index(c.Name)
		if at >= 0 && s.model.Own && s.model.Evolves(s.load) && !typeLabel.MatchString(c.comment) {
			loaded := &s.load.Schema[at].Type
			if usual, err := wide.typeName(fit.Path{c.Name}, *loaded); err == nil && usual == typeName {
				holds = loaded
			}
		}
		if holds == nil {
			continue
		}
		if comment := withLabel(c.comment, *holds, typeName); comment != c.comment {
			commands = append(commands, "COMMENT COLUMN IF EXISTS "+ident(c.Name)+" "+literal(comment))
		}
	}
	return commands
}

// relabel comes after the rows are published, because it changes the definition that checkSealed compares.
func (p *publisher) relabel(ctx context.Context) error {
	return p.alterTable(ctx, p.target.name, p.Labels)
}
