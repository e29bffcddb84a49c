package jobfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	dateOffset = regexp.MustCompile(`([+-][0-9]{1,5})([A-Za-z]+)`)
	// offsetUnits take any case: a date has no minutes for m to stand for.
	offsetUnits = map[string]struct{ months, days int }{
		"d": {days: 1}, "day": {days: 1}, "days": {days: 1},
		"w": {days: 7}, "week": {days: 7}, "weeks": {days: 7},
		"m": {months: 1}, "mo": {months: 1}, "month": {months: 1}, "months": {months: 1},
		"y": {months: 12}, "year": {months: 12}, "years": {months: 12},
	}
)

// shiftDate applies offsets such as -1M+2d, from left to right.
func shiftDate(day time.Time, offsets string) (time.Time, error) {
	for _, offset := range dateOffset.FindAllStringSubmatch(offsets, -1) {
		count, _ := strconv.Atoi(offset[1])
		unit, known := offsetUnits[strings.ToLower(offset[2])]
		if !known {
			return day, fmt.Errorf("%q is no unit of an offset; use d, w, M or y", offset[2])
		}
		day = addMonths(day, count*unit.months).AddDate(0, 0, count*unit.days)
		if day.Year() < 1 || day.Year() > 9999 {
			return day, errors.New("the offset leads out of the years 1 to 9999")
		}
	}
	return day, nil
}

// addMonths is Spark's add_months: a day that the month lacks becomes its last.
func addMonths(day time.Time, months int) time.Time {
	last := time.Date(day.Year(), day.Month()+time.Month(months)+1, 0, 0, 0, 0, 0, time.UTC)
	return last.AddDate(0, 0, min(day.Day()-last.Day(), 0))
}
