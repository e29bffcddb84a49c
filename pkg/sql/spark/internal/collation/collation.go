// Package collation names Spark's collations, and compares and searches text by them.
package collation

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The collations that are not those of a language.
const (
	Binary    = "UTF8_BINARY"
	LowerCase = "UTF8_LCASE"
	Unicode   = "UNICODE"
)

// Collation is a rule by which strings are equal and ordered.
type Collation struct {
	// Base is Binary, LowerCase, Unicode or a locale such as de_DEU.
	Base string
	// IgnoresCase and IgnoresAccents are the modifiers _CI and _AI, which Unicode and the locales take.
	IgnoresCase, IgnoresAccents bool
	// Trims is the modifier _RTRIM, under which spaces at the end do not count.
	Trims bool
}

var (
	// ErrName marks a name that Spark rejects too.
	ErrName = errors.New("is not a collation; use one such as UTF8_LCASE or UNICODE_CI")
	// ErrUnsupported marks a name or a text that Spark may take and this package does not.
	ErrUnsupported = errors.New("not supported")
)

// locales lists those whose order is that of Unicode itself.
var locales = []string{"de", "en", "en_USA", "fr", "it", "nl", "pt"}

var (
	modifiers  = regexp.MustCompile(`(_C[IS]|_A[IS]|_C[IS]_A[IS]|_A[IS]_C[IS])?(_RTRIM)?$`)
	localeForm = regexp.MustCompile(`^[A-Z]{2,3}(_|$)`)
)

// Parse reads a name, in any case.
func Parse(name string) (Collation, error) {
	upper := strings.ToUpper(name)
	suffix := modifiers.FindStringSubmatch(upper)
	c := Collation{
		Base: strings.TrimSuffix(upper, suffix[0]), Trims: suffix[2] != "",
		IgnoresCase: strings.Contains(suffix[1], "CI"), IgnoresAccents: strings.Contains(suffix[1], "AI"),
	}
	locale := slices.IndexFunc(locales, func(locale string) bool { return strings.EqualFold(locale, c.Base) })
	switch {
	case c.IgnoresAccents && !c.IgnoresCase:
		return c, fmt.Errorf("a collation that ignores accents and not case is %w; use UNICODE_CI_AI", ErrUnsupported)
	case locale >= 0:
		c.Base = locales[locale]
	case c.Base == Unicode, !c.IsUnicode() && suffix[1] == "":
	case localeForm.MatchString(c.Base):
		return c, fmt.Errorf("the collation %.60s is %w; the languages are de, en, fr, it, nl and pt", name, ErrUnsupported)
	default:
		return c, fmt.Errorf("%.60q %w", name, ErrName)
	}
	return c, nil
}

// String is the name as Spark shows it.
func (c Collation) String() string {
	name := c.Base
	if c.IgnoresCase {
		name += "_CI"
	}
	if c.IgnoresAccents {
		name += "_AI"
	}
	if c.Trims {
		name += "_RTRIM"
	}
	return name
}

// IsUnicode reports whether Spark compares by the Unicode Collation Algorithm.
func (c Collation) IsUnicode() bool { return c.Base != Binary && c.Base != LowerCase }

// isPlain is true of printable ASCII and the usual accents, which are one collation element each.
func isPlain(r rune) bool { return r >= ' ' && r <= '~' || isAccent(r) }

func isAccent(r rune) bool { return r >= 0x300 && r <= 0x30C && r != 0x305 && r != 0x309 || r == 0x327 }

// hasKnownOrder is true of the characters that Go's tables, which are older than Spark's, are tested to order alike.
func hasKnownOrder(r rune) bool { return isPlain(r) || r >= 'À' && r <= 'ÿ' }

func (c Collation) unsupported(text string) error {
	return fmt.Errorf("under %s, the text %.100q is %w; use UTF8_LCASE", c, text, ErrUnsupported)
}
