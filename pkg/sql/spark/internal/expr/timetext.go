package expr

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatime"
)

const (
	secondsPerDay = 24 * 60 * 60
	clockForm     = `(\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))?((?s:[^\d].*))?)?)?`
)

var (
	dateForm      = regexp.MustCompile(`^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?s:[ T].*)?)?)?$`)
	timestampForm = regexp.MustCompile(`^([+-]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?)(?:[ T]` + clockForm + `)?)?)?$`)
	clockAlone    = regexp.MustCompile(`^(?:T|\d\d?:)`)
)

// readTime reads text as a cast does, into days from 1970 for a date and microseconds for a timestamp.
func readTime(text string, kind contracts.Kind, zone javatime.Zone) (int64, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' || r == 0x7f })
	if kind == contracts.Date {
		day, valid := readDay(dateForm.FindStringSubmatch(text))
		return day, valid && day > math.MinInt32+1 && day < math.MaxInt32
	}
	undated := kind == contracts.Timestamp && clockAlone.MatchString(text)
	if undated {
		text = "1970-01-01 " + strings.TrimPrefix(text, "T")
	}
	parts := timestampForm.FindStringSubmatch(text)
	day, valid := readDay(parts)
	if !valid {
		return 0, false
	}
	if parts[8] != "" {
		var err error
		if zone, err = javatime.ParseZone(javaTrim(parts[8])); err != nil {
			return 0, false
		}
	}
	if undated { // Spark takes today's date
		now := time.Now().UnixMicro()
		day = (now + zone.OffsetMicros(now)) / 1e6 / secondsPerDay
	}
	hour := number(parts[4])
	minute := number(parts[5])
	second := number(parts[6])
	const maxDays = math.MaxInt64/1_000_000/secondsPerDay - 2
	if hour > 23 || minute > 59 || second > 59 || day < -maxDays || day > maxDays {
		return 0, false
	}
	local := (day*secondsPerDay+int64(hour*3600+minute*60+second))*1e6 + int64(number((parts[7] + "000000")[:6]))
	if kind == contracts.Timestamp {
		return zone.Instant(local), true
	}
	return local, true
}

// readDay takes a match whose first groups are a year, a month and a day.
func readDay(parts []string) (int64, bool) {
	if parts == nil {
		return 0, false
	}
	month := time.Month(number(cmp.Or(parts[2], "1")))
	day := number(cmp.Or(parts[3], "1"))
	midnight := time.Date(number(parts[1]), month, day, 0, 0, 0, 0, time.UTC)
	return midnight.Unix() / secondsPerDay, midnight.Month() == month && midnight.Day() == day
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // zero for a part that is left out
	return n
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
