package interval_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/interval"
)

// FuzzRoundTrip wants every interval that is read to be written as a literal that reads back the same.
func FuzzRoundTrip(f *testing.F) {
	for _, text := range []string{
		"1 day 2.5 seconds", "-3 years 14 months", "1 02:03:04.5", "-178956970-8", "INTERVAL -'5' DAY", "90:05",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		check := func(value interval.Value, err error) {
			if err != nil {
				return
			}
			if again, err := interval.Parse(value.String(), value.Type); err != nil || again.Count != value.Count {
				t.Errorf("%s counts %d, and reads back as %d (%v)", value, value.Count, again.Count, err)
			}
		}
		check(interval.ParseUnits(text))
		check(interval.Parse(text, contracts.IntervalOf(contracts.Year, contracts.Month)))
		for from := contracts.Day; from <= contracts.Second; from++ {
			for to := from; to <= contracts.Second; to++ {
				check(interval.Parse(text, contracts.IntervalOf(from, to)))
			}
		}
	})
}
