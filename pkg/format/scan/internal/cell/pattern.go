package cell

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Pattern is a date_format or timestamp_format.
type Pattern struct {
	Order Order // 0 where the year comes first

	layout    string
	shortYear bool
	traits    traits
}

var (
	patternPart = regexp.MustCompile(`'[^']*'|y+|M+|d+|E+|H+|h+|m+|s+|[.,]S+|a+|X+|x+|Z+|(?s:.)`)
	// Go would take other literals for fields of its own layout.
	safeLiteral = regexp.MustCompile(`^(?:[^0-9A-Za-z_']+|'[^0-9_JMPp']*'|T)$`)
	layoutParts = map[string]string{
		"y": "2006", "yyyy": "2006", "yy": "06", "M": "1", "MM": "01", "MMM": "Jan", "MMMM": "January", "d": "2", "dd": "02",
		"E": "Mon", "EEE": "Mon", "EEEE": "Monday", "H": "15", "HH": "15", "h": "3", "hh": "03", "m": "4", "mm": "04",
		"s": "5", "ss": "05", "a": "PM", "X": "Z07", "XX": "Z0700", "XXX": "Z07:00", "x": "-07", "xx": "-0700",
		"xxx": "-07:00", "Z": "-0700",
	}
)

// ParsePattern reads a pattern in Spark's letters.
func ParsePattern(text string) (Pattern, error) {
	pattern := Pattern{traits: needsRewrite}
	var letters string
	for _, part := range patternPart.FindAllString(text, -1) {
		field, known := layoutParts[part]
		switch {
		case known:
			pattern.layout += field
			pattern.shortYear = pattern.shortYear || part == "yy"
			letters += part[:1]
		case len(part) > 1 && part[1] == 'S' && part[0] != '\'':
			pattern.layout += part[:1] + "999999999"
		case safeLiteral.MatchString(part):
			pattern.layout += strings.Trim(part, "'")
		default:
			return pattern, fmt.Errorf("%q is not understood in %q; write a pattern such as dd/MM/yyyy or yyyy-MM-dd HH:mm:ss",
				part, text)
		}
	}
	year := strings.Index(letters, "y")
	month := strings.Index(letters, "M")
	day := strings.Index(letters, "d")
	switch {
	case year < 0 || month < 0:
		return pattern, fmt.Errorf("%q needs a year (yyyy) and a month (MM; mm is minutes)", text)
	case strings.Contains(letters, "h") && !strings.Contains(letters, "a"):
		return pattern, fmt.Errorf("%q has hours from 1 to 12 (hh) but no AM or PM (a); HH is hours from 0 to 23", text)
	case day >= 0 && day < month:
		pattern.Order = DayFirst
	case month < day && day < year:
		pattern.Order = MonthFirst
	}
	if strings.ContainsAny(letters, "Hh") {
		pattern.traits |= timeOfDay
	}
	if strings.ContainsAny(letters, "XxZ") {
		pattern.traits |= zoned
	}
	return pattern, nil
}

func (m *dateTime) parseWithPatterns(patterns []Pattern, text []byte) bool {
	for _, pattern := range patterns {
		t, err := time.ParseInLocation(pattern.layout, string(text), time.UTC)
		if err != nil || t.Nanosecond()%1000 != 0 || t.Year() < 1 {
			continue
		}
		_, offset := t.Zone()
		*m = dateTime{
			year: t.Year(), month: int(t.Month()), day: t.Day(), offset: offset, traits: pattern.traits,
			seconds: t.Hour()*3600 + t.Minute()*60 + t.Second(), micros: t.Nanosecond() / 1000,
		}
		if pattern.shortYear { // Spark's century
			m.year = 2000 + m.year%100
		}
		return true
	}
	return false
}
