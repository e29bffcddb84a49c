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

// Variant gives the JSON that Spark shows for parse_json of a text, which is how a variant is held:
// keys are in order and decimals have no needless zeros.
func Variant(text string) (string, bool) {
	v, valid := Parse(text, Leniency{})
	if !valid || !normalise(&v) {
		return "", false
	}
	return v.JSON(), true
}

// normalise is false if an object repeats a key.
func normalise(v *Value) bool {
	if v.Kind == Integer || v.Kind == Real {
		_, fraction, _ := strings.Cut(v.Text, ".")
		digits := javatext.ParseDigits(v.Text)
		if strings.ContainsAny(v.Text, "eE") || max(digits.Point, 0)+len(fraction) > contracts.MaxPrecision {
			v.Text = FloatText(v.Text, contracts.Of(contracts.Double))
		} else {
			v.Text = digits.String()
		}
	}
	if v.Kind == Object {
		slices.SortFunc(v.Items, func(a, b Value) int { return compareKeys(a.Key, b.Key) })
	}
	for i := range v.Items {
		if !normalise(&v.Items[i]) || v.Kind == Object && i > 0 && v.Items[i].Key == v.Items[i-1].Key {
			return false
		}
	}
	return true
}

// compareKeys is Java's order of strings.
func compareKeys(a, b string) int {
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

// Within gives the part of a variant that the path leads to.
func (p Path) Within(variant string) (string, bool) {
	v, _ := Parse(variant, Leniency{NonNumbers: true}) // Variant wrote it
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
