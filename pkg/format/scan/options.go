package scan

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/cell"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/delimited"
)

// OptionError is an error in one key of a read step.
type OptionError struct{ Key, Message string }

func (e *OptionError) Error() string { return e.Key + ": " + e.Message }

// CheckOptions finds what is wrong with the options before any file is opened, as an *OptionError.
func CheckOptions(options contracts.FileOptions) error {
	_, err := parseOptions(options, "")
	return err
}

// settings are the options, parsed.
type settings struct {
	encoding encoding.Encoding
	rules    cell.Rules
	declared contracts.Schema
	allowed  allowance
}

func parseOptions(o contracts.FileOptions, timezone string) (s settings, err error) {
	s.rules.Null = o.NullValue
	if s.rules.Zone, err = time.LoadLocation(cmp.Or(timezone, "UTC")); err != nil {
		return s, err
	}
	for _, option := range []struct {
		key string
		err error
	}{
		{"format", checkFormat(o.Format)},
		{"encoding", s.parseEncoding(o.Encoding)},
		{"delimiter", checkDelimiter(o)},
		{"quote", checkMark(o.Quote)},
		{"escape", checkMark(o.Escape)},
		{"skip_lines", checkCount(o.SkipLines)},
		{"skip_footer", checkCount(o.SkipFooter)},
		{"decimal_mark", s.parseDecimalMark(o.DecimalMark)},
		{"date_format", s.parsePattern(o.DateFormat)},
		{"timestamp_format", s.parsePattern(o.TimestampFormat)},
		{"schema", s.parseSchema(o)},
		{"max_rejects", s.allowed.parse(o.MaxRejects)},
	} {
		if option.err != nil {
			return s, &OptionError{Key: option.key, Message: option.err.Error()}
		}
	}
	return s, nil
}

func checkFormat(name string) error {
	if _, known := formatNamed(name); known || name == "" {
		return nil
	}
	return fmt.Errorf("%q is not one of %s (csv stands for all delimited text)", name, strings.Join(formatNames(), ", "))
}

// Delimiter is the character that a value of the option `delimiter` names, or "" for none.
func Delimiter(option string) string { return delimited.Delimiter(option) }

func checkDelimiter(o contracts.FileOptions) error {
	delimiter := delimited.Delimiter(o.Delimiter)
	switch {
	case utf8.RuneCountInString(delimiter) > 1 || strings.ContainsAny(delimiter, "\r\n\x00"):
		return fmt.Errorf("%q is not one character within a line, nor tab, whitespace or none", o.Delimiter)
	case delimiter != "" && (delimiter == cmp.Or(o.Quote, `"`) || delimiter == o.Escape):
		return errors.New("it must differ from `quote` and `escape`")
	default:
		return nil
	}
}

func checkMark(mark string) error {
	if mark != "" && mark != delimited.None && (len(mark) > 1 || mark[0] <= ' ' || strings.ContainsAny(mark, ",;|")) {
		return fmt.Errorf(`%q is not none or one ASCII mark such as ", ' or \`, mark)
	}
	return nil
}

func checkCount(count *int) error {
	if count != nil && *count < 0 {
		return errors.New("it cannot be negative")
	}
	return nil
}

func (s *settings) parseEncoding(name string) (err error) {
	if s.encoding, err = htmlindex.Get(cmp.Or(name, "utf-8")); err != nil {
		return fmt.Errorf("%q is not known; use a name such as utf-8, utf-16le, windows-1252, latin1, shift_jis or gbk", name)
	}
	return nil
}

func (s *settings) parseDecimalMark(mark string) error {
	marks := map[string]cell.Mark{"": 0, ".": cell.Point, "point": cell.Point, ",": cell.Comma, "comma": cell.Comma}
	var known bool
	s.rules.Mark, known = marks[mark]
	if !known {
		return fmt.Errorf(`%q is neither "." nor ","`, mark)
	}
	return nil
}

func (s *settings) parsePattern(text string) error {
	if text == "" {
		return nil
	}
	pattern, err := cell.ParsePattern(text)
	s.rules.Patterns, s.rules.Order = append(s.rules.Patterns, pattern), cmp.Or(s.rules.Order, pattern.Order)
	return err
}

func (s *settings) parseSchema(o contracts.FileOptions) (err error) {
	if o.Schema == "" {
		return nil
	}
	s.declared, err = contracts.ParseSchema(o.Schema)
	if err == nil {
		_, err = withFileColumn(s.declared, o)
	}
	return err
}

func withFileColumn(schema contracts.Schema, options contracts.FileOptions) (contracts.Schema, error) {
	name := options.FileColumn
	switch {
	case name == "":
		return schema, nil
	case schema.Index(name) >= 0:
		return nil, fmt.Errorf("the table already has a column %q; give `file_column` another name", name)
	default:
		return append(slices.Clone(schema), contracts.Column{Name: name, Type: contracts.Of(contracts.String)}), nil
	}
}

// allowance is how many rows may be rejected.
type allowance struct {
	count   int64
	percent float64
}

func (a *allowance) parse(text string) (err error) {
	if share, ok := strings.CutSuffix(text, "%"); ok {
		a.percent, err = strconv.ParseFloat(strings.TrimSpace(share), 64)
	} else if text != "" {
		a.count, err = strconv.ParseInt(text, 10, 64)
	}
	if err != nil || a.count < 0 || a.percent < 0 || a.percent > 100 || math.IsNaN(a.percent) {
		return fmt.Errorf("%q is neither a count, such as 100, nor a percentage, such as 0.5%%", text)
	}
	return nil
}

// of is the allowance among so many rows read.
func (a allowance) of(rows int64) int64 {
	const roundingSlack = 1e-9
	return a.count + int64(float64(rows)*a.percent/100+roundingSlack)
}
