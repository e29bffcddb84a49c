package mysql

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestParseTimeAgreesWithGo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, most int) int { return rapid.IntRange(0, most).Draw(t, name) }
		text := fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d.%06d", draw("year", 9999), draw("month", 12), 31-draw("day", 31),
			draw("hour", 23), draw("minute", 59), draw("second", 59), draw("fraction", 999999))[:secondsEnd+2+draw("digits", 5)]
		want, err := time.Parse(time.DateTime, text)
		days, micros, exists := parseTime([]byte(text))
		if exists != (err == nil) || exists && days*secondsPerDay*1e6+micros != want.UnixMicro() {
			t.Fatalf("%s gave %d, %d, %t", text, days, micros, exists)
		}
	})
}
