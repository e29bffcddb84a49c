package connector_test

import (
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector"
)

func TestLookBacks(t *testing.T) {
	for text, want := range map[string]time.Duration{"": 0, "90m": 90 * time.Minute, "3d": 72 * time.Hour, "1d12h": 36 * time.Hour} {
		if span, amount, err := connector.ParseLookBack(text); span != want || amount != 0 || err != nil {
			t.Errorf("%q is %s, %d, %v", text, span, amount, err)
		}
	}
	for _, text := range []string{"-1", "-1h", "d", "1.5", "3 days", "1d5", "99999d"} {
		if _, _, err := connector.ParseLookBack(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func FuzzALookBackNeverLooksAhead(f *testing.F) {
	f.Add("36500d876000h")
	f.Fuzz(func(t *testing.T, text string) {
		if span, amount, _ := connector.ParseLookBack(text); span < 0 || amount < 0 || span > 0 && amount > 0 {
			t.Fatalf("%q is %s and %d", text, span, amount)
		}
	})
}
