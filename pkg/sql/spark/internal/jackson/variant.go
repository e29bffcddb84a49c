package jackson

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
)

// Variant gives the text in which the result of parse_json is held. It is JSON with the keys in order, in which a
// number's spelling shows its type: a double has an exponent, and a decimal has a point or does not fit a bigint.
func Variant(text string) (string, bool) {
	v, valid := Parse(text, Strict)
	if !valid {
		return "", false
	}
	return v.Variant()
}

// Variant is the function Variant for JSON that has been parsed. It is false if an object repeats a key.
func (v Value) Variant() (string, bool) {
	valid := normalise(&v)
	return v.JSON(), valid
}

// ReadVariant parses the text in which a variant is held.
func ReadVariant(text string) Value {
	v, _ := Parse(text, NonNumeric) // Variant wrote it
	return v
}

// VariantJSON is the JSON that Spark shows for a variant. It has no exponent or point that only marks a type.
func (v Value) VariantJSON() string {
	dropTypeMarks(&v)
	return v.JSON()
}

func dropTypeMarks(v *Value) {
	for i := range v.Items {
		dropTypeMarks(&v.Items[i])
	}
	switch {
	case v.Kind != Real:
	case NonNumbers[v.Text] != "":
		v.Kind = String
	case strings.HasSuffix(v.Text, "E0"):
		v.Text = strings.TrimSuffix(v.Text, "E0")
	default:
		v.Text = strings.TrimSuffix(v.Text, ".0")
	}
}

// Keys lists the keys of an object's members.
func (v Value) Keys() []string {
	keys := make([]string, len(v.Items))
	for i, member := range v.Items {
		keys[i] = member.Key
	}
	return keys
}

func variantNumber(text string) string {
	_, fraction, hasPoint := strings.Cut(text, ".")
	digits := javatext.ParseDigits(text)
	if strings.ContainsAny(text, "eE") || max(digits.Point, 0)+len(fraction) > contracts.MaxPrecision {
		x, _ := strconv.ParseFloat(text, 64) // infinite if too large
		double := javatext.FormatFloat(x, 64)
		if strings.ContainsAny(double, "EI") {
			return double
		}
		return double + "E0"
	}
	if hasPoint && digits.Scale() == 0 {
		return digits.String() + ".0"
	}
	return digits.String()
}

// normalise is false if an object repeats a key.
func normalise(v *Value) bool {
	if (v.Kind == Integer || v.Kind == Real) && NonNumbers[v.Text] == "" {
		v.Text = variantNumber(v.Text)
	}
	if v.Kind == Object {
		slices.SortFunc(v.Items, func(a, b Value) int { return CompareKeys(a.Key, b.Key) })
	}
	for i := range v.Items {
		if !normalise(&v.Items[i]) || v.Kind == Object && i > 0 && v.Items[i].Key == v.Items[i-1].Key {
			return false
		}
	}
	return true
}

// CompareKeys is Java's order of strings.
func CompareKeys(a, b string) int {
	return slices.Compare(utf16.Encode([]rune(a)), utf16.Encode([]rune(b)))
}

var variantStepSyntax = regexp.MustCompile(`^(?:\.([^.\[]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(\d{1,9})\])`)

// ParseVariantPath reads a path of variant_get, which has no [*].
func ParseVariantPath(text string) (Path, bool) {
	text, valid := strings.CutPrefix(text, "$")
	var path Path
	for valid && text != "" {
		parts := variantStepSyntax.FindStringSubmatch(text)
		if parts == nil {
			return nil, false
		}
		next := step{key: parts[1] + parts[2] + parts[3], index: byKey}
		if parts[4] != "" {
			next.index, _ = strconv.Atoi(parts[4]) // the syntax admits only digits
		}
		path = append(path, next)
		text = text[len(parts[0]):]
	}
	return path, valid
}

// LastKey is the last key of an object that the path names, or "".
func (p Path) LastKey() string {
	for _, next := range slices.Backward(p) {
		if next.index == byKey {
			return next.key
		}
	}
	return ""
}

// Within gives the part of a variant that the path leads to.
func (p Path) Within(variant string) (string, bool) {
	v := ReadVariant(variant)
	for _, next := range p {
		at := next.index
		if at == byKey {
			at = slices.IndexFunc(v.Items, func(member Value) bool { return member.Key == next.key })
		}
		if at < 0 || at >= len(v.Items) || (v.Kind == Object) != (next.index == byKey) {
			return "", false
		}
		v = v.Items[at]
	}
	return v.JSON(), true
}
