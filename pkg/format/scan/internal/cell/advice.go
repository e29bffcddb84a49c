package cell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var (
	withUnit = regexp.MustCompile(
		`^[-(]?\p{Sc} ?-?[\d.,]+\)?$|^-?\d[\d.,]*(?:[ \x{a0}]?[%\p{Sc}]| \pL{1,3})$|^\([\d.,]+\)$`)
	tooFine   = regexp.MustCompile(`^\d{4}-.*:\d\d\.\d{7}`)
	shortDate = regexp.MustCompile(`^\d\d?([-/. ])(\d\d?|\pL{3})[-/. ]\d\d(?: \d\d?:\d\d(:\d\d)?( ?[AP]M)?)?$`)
)

// whyText explains a column of text whose first stray value a person would take for a number or a date.
func (p *Profile) whyText() string {
	if !p.traits.has(isText) {
		return ""
	}
	text := p.Stray.Text
	var n number
	isNumber := n.parse([]byte(text), Point) || n.parse([]byte(text), Comma)
	switch pattern := shortDatePattern(text); {
	case pattern != "":
		return fmt.Sprintf("%s, a date with no century; set `date_format`, such as %s", p.Stray, pattern)
	case isNumber && !n.traits.has(code|doubtful):
		return fmt.Sprintf("%s, a number that is stored as text; `schema` converts it", p.Stray)
	case withUnit.MatchString(text):
		return fmt.Sprintf("%s, a number with a unit or a sign that it would lose; convert it in SQL", p.Stray)
	case tooFine.MatchString(text):
		return fmt.Sprintf("%s, which is finer than the microseconds of a timestamp", p.Stray)
	case text != "" && (p.values > p.texts || p.values > 0 && IsMissingWord(text)):
		return fmt.Sprintf("%s; if that stands for no value, set `null_value`", p.Stray)
	default:
		return ""
	}
}

// shortDatePattern is a pattern that reads a date such as 22.02.18, or "" if text is no such date.
func shortDatePattern(text string) string {
	parts := shortDate.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	fields := []string{"d", "M", "yy"}
	if second, err := strconv.Atoi(parts[2]); err != nil {
		fields[1] = "MMM"
	} else if second > 12 {
		fields = []string{"M", "d", "yy"}
	}
	written := strings.Join(fields, parts[1])
	seconds := ""
	if parts[3] != "" {
		seconds = ":ss"
	}
	if parts[4] != "" {
		written += " h:mm" + seconds + strings.TrimRight(parts[4], "APM") + "a"
	} else if strings.Contains(text, ":") {
		written += " H:mm" + seconds
	}
	pattern, err := ParsePattern(written)
	if err != nil || !new(dateTime).parseWithPatterns([]Pattern{pattern}, []byte(text)) {
		return ""
	}
	return written
}
