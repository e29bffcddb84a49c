package expr

import (
	"math"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatime"
)

const secondsPerDay = 24 * 60 * 60

// scanner reads a text from the left.
type scanner struct{ rest string }

func (s *scanner) skip(b byte) bool {
	found := s.rest != "" && s.rest[0] == b
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

// sign passes a plus or a minus, if there is one, and gives 1 or -1.
func (s *scanner) sign() int {
	if !s.skip('+') && s.skip('-') {
		return -1
	}
	return 1
}

func (s *scanner) digits() string {
	end := 0
	for end < len(s.rest) && s.rest[end]-'0' <= 9 {
		end++
	}
	digits := s.rest[:end]
	s.rest = s.rest[end:]
	return digits
}

// number reads a run of digits, and is -1 if there are too few or too many.
func (s *scanner) number(least, most int) int {
	digits := s.digits()
	if len(digits) < least || len(digits) > most {
		return -1
	}
	n := 0
	for i := range len(digits) {
		n = n*10 + int(digits[i]-'0')
	}
	return n
}

// date reads a year, and a month and a day if they follow, into days from 1970. Only a whole date may have more
// text after it, behind a space or a T.
func (s *scanner) date(yearDigits int) (days int64, hasMore, valid bool) {
	sign := s.sign()
	year, month, day := s.number(4, yearDigits), 1, 1
	if s.skip('-') {
		month = s.number(1, 2)
		if s.skip('-') {
			day = s.number(1, 2)
			hasMore = s.skip(' ') || s.skip('T')
		}
	}
	if year < 0 || month < 1 || month > 12 || day < 1 || !hasMore && s.rest != "" {
		return 0, false, false
	}
	midnight := time.Date(sign*year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return midnight.Unix() / secondsPerDay, hasMore, day <= 28 || midnight.Day() == day
}

// clock reads an hour, and what follows of minutes and seconds, into microseconds. Only a time with seconds may have
// more text after it.
func (s *scanner) clock() (micros int64, valid bool) {
	hour, minute, second, hasSeconds := s.number(1, 2), 0, 0, false
	if s.skip(':') {
		minute = s.number(1, 2)
		hasSeconds = s.skip(':')
	}
	if hasSeconds {
		second = s.number(1, 2)
	}
	if hasSeconds && s.skip('.') {
		fraction := s.digits()
		for i, unit := 0, int64(100_000); i < len(fraction) && unit > 0; i, unit = i+1, unit/10 {
			micros += int64(fraction[i]-'0') * unit
		}
	}
	valid = min(hour, minute, second) >= 0 && hour < 24 && max(minute, second) < 60 && (hasSeconds || s.rest == "")
	return int64(hour*3600+minute*60+second)*1e6 + micros, valid
}

// readTime reads text as a cast does, into days from 1970 for a date and microseconds for a timestamp.
func readTime(text string, kind contracts.Kind, zone javatime.Zone) (int64, bool) {
	s := scanner{trimBlanks(text)}
	if kind == contracts.Date {
		day, _, valid := s.date(7)
		return day, valid && day > math.MinInt32+1 && day < math.MaxInt32
	}
	undated := kind == contracts.Timestamp && (s.skip('T') || strings.Contains(s.rest[:min(len(s.rest), 3)], ":"))
	var day, micros int64
	hasClock, valid := true, true
	if !undated {
		day, hasClock, valid = s.date(6)
	}
	if valid && hasClock {
		micros, valid = s.clock()
	}
	if valid && s.rest != "" {
		named, err := Zones.Parse(javaTrim(s.rest))
		zone, valid = *named, err == nil
	}
	const maxDays = math.MaxInt64/1_000_000/secondsPerDay - 2
	if !valid || day < -maxDays || day > maxDays {
		return 0, false
	}
	if undated { // Spark takes today's date
		day = zone.Local(time.Now().UnixMicro()) / 1e6 / secondsPerDay
	}
	local := day*secondsPerDay*1e6 + micros
	if kind == contracts.Timestamp {
		return zone.Instant(local), true
	}
	return local, true
}

// TimeText is Spark's text for the date or timestamp that valid text casts to.
func (c *Call) TimeText(text string, t Type) string {
	count, _ := readTime(text, t.Kind, c.Zone())
	moment := time.UnixMicro(count)
	layout := "2006-01-02 15:04:05.999999"
	switch t.Kind {
	case contracts.Date:
		moment = time.Unix(count*secondsPerDay, 0)
		layout = time.DateOnly
	case contracts.Timestamp:
		moment = time.UnixMicro(count + c.Zone().OffsetMicros(count))
	}
	moment = moment.UTC()
	if moment.Year() > 9999 {
		return "+" + moment.Format(layout)
	}
	return moment.Format(layout)
}

// SpecialTime replaces a literal such as 'today' or 'epoch' with the date or timestamp that Spark takes it for.
// It returns any other text as it is.
func (c *Call) SpecialTime(text string, t Type) string {
	now := time.UnixMicro(c.Zone().Local(c.NowMicros)).UTC()
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "epoch":
		if t.Kind == contracts.Timestamp {
			return "1970-01-01 00:00:00Z"
		}
		return "1970-01-01"
	case "now":
		if t.Kind == contracts.Timestamp {
			return time.UnixMicro(c.NowMicros).UTC().Format(time.RFC3339Nano)
		}
		return now.Format("2006-01-02 15:04:05.999999")
	case "today":
		return now.Format(time.DateOnly)
	case "yesterday":
		return now.AddDate(0, 0, -1).Format(time.DateOnly)
	case "tomorrow":
		return now.AddDate(0, 0, 1).Format(time.DateOnly)
	default:
		return text
	}
}
