package workbook

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// style is what a number format says that a number means.
type style struct {
	date, clock bool
	elapsed     bool   // its hours go past 24
	mask        string // of a code, such as 00000 or 000-00-0000
}

var (
	// decoration is quoted or escaped text, padding, and bracketed colours and locales.
	decoration = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general|am/pm|a/p)`)
	codeMask   = regexp.MustCompile(`^0+(?:[- ]0+)*0$|^0+(?:[- ]0+)+$`)
	elapsed    = regexp.MustCompile(`(?i)\[(?:h+|m+|s+)\]`)
)

func styleOf(format string) style {
	if mask := strings.NewReplacer(`\`, "", `"`, "").Replace(format); codeMask.MatchString(mask) {
		return style{mask: mask}
	}
	if elapsed.MatchString(format) {
		return style{clock: true, elapsed: true}
	}
	letters := strings.ToLower(decoration.ReplaceAllString(format, ""))
	clock := strings.ContainsAny(letters, "hs")
	return style{clock: clock, date: strings.ContainsAny(letters, "dy") || !clock && strings.Contains(letters, "m")}
}

// builtInStyle covers the formats that a workbook names by number alone.
func builtInStyle(id int) style {
	within := func(from, to int) bool { return from <= id && id <= to }
	switch {
	case id == 22:
		return style{date: true, clock: true}
	case within(18, 21), within(32, 35), within(45, 47):
		return style{clock: true, elapsed: id == 46}
	default:
		return style{date: within(14, 17) || within(27, 36) || within(50, 58)}
	}
}

func (b *book) readStyles(ctx context.Context, part string) error {
	custom := map[string]style{}
	section := ""
	return b.walk(ctx, part, func(e *element) error {
		id := e.attr("numFmtId")
		switch {
		case e.name == "numFmts" || e.name == "cellXfs":
			section = e.name
			if e.closing {
				section = ""
			}
		case e.closing || len(custom)+len(b.styles) >= maxEntries:
		case section == "numFmts":
			custom[id] = styleOf(e.attr("formatCode"))
		case section == "cellXfs" && e.name == "xf":
			found, ok := custom[id]
			if number, err := strconv.Atoi(id); !ok && err == nil {
				found = builtInStyle(number)
			}
			b.styles = append(b.styles, found)
		}
		return nil
	})
}

const (
	millisPerDay = 24 * 3600 * 1000
	lastSerial   = 2958465 // 9999-12-31
	// falseLeapDay is the serial of 1900-02-29, a day that Excel counts although it did not exist.
	falseLeapDay = 60
	// longestDuration is in days. A larger number that is shown as a time of day has a date, which its format hides.
	longestDuration = 1000
)

// appendNumber writes a cell's number as what its style makes of it.
func (b *book) appendNumber(out []byte, stored string, s style) []byte {
	value, err := strconv.ParseFloat(stored, 64)
	whole := strings.Trim(stored, "0123456789") == ""
	switch {
	case err != nil:
		return appendText(out, stored)
	case whole && len(stored) < len(s.mask) && len(stored) <= strings.Count(s.mask, "0"):
		return appendText(out, fillMask(s.mask, stored))
	case (s.date || s.clock) && value >= 0 && value < lastSerial+1:
		return b.appendSerial(out, value, s)
	case strings.Trim(stored, "-0123456789") == "":
		return append(out, stored...)
	case value != 0 && (math.Abs(value) < 1e-15 || math.Abs(value) >= 1e21):
		return strconv.AppendFloat(out, value, 'e', -1, 64)
	default: // the shortest digits that are the same double: 0.1 is stored as 0.10000000000000001
		return strconv.AppendFloat(out, value, 'f', -1, 64)
	}
}

// fillMask puts digits in place of a mask's last zeros.
func fillMask(mask, digits string) string {
	filled := []byte(mask)
	for at := len(filled) - 1; digits != ""; at-- {
		if filled[at] == '0' {
			filled[at] = digits[len(digits)-1]
			digits = digits[:len(digits)-1]
		}
	}
	return string(filled)
}

func (b *book) appendSerial(out []byte, serial float64, s style) []byte {
	millis := int64(math.Round(serial * millisPerDay))
	days := int(millis / millisPerDay)
	clock := time.Duration(millis%millisPerDay) * time.Millisecond
	epoch := time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)
	hidesDate := !s.elapsed && days > longestDuration
	switch {
	case !s.date && !hidesDate || days == 0 && !b.date1904:
		return appendText(out, fmt.Sprintf("%02d", millis/3600_000)+epoch.Add(clock).Format(":04:05.999"))
	case b.date1904:
		epoch = time.Date(1904, time.January, 1, 0, 0, 0, 0, time.UTC)
	case days == falseLeapDay:
		return appendText(out, "1900-02-29")
	case days < falseLeapDay:
		days++
	}
	if clock == 0 && !s.clock {
		return epoch.AddDate(0, 0, days).AppendFormat(out, time.DateOnly)
	}
	return epoch.AddDate(0, 0, days).Add(clock).AppendFormat(out, "2006-01-02 15:04:05.999")
}
