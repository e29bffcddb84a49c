package parquetfile

import (
	"encoding/base64"
	"slices"
	"testing"
)

// arrowSchema is what pyarrow writes for one column, wait, of durations in nanoseconds.
const arrowSchema = "/////3gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAUAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAESEAAAABwAAAAE" +
	"AAAAAAAAAAQAAAB3YWl0AAAGAAgABgAGAAAAAAADAAAAAAA="

func FuzzDurationsIn(f *testing.F) {
	message, _ := base64.StdEncoding.DecodeString(arrowSchema)
	all := func(string) bool { return true }
	if got := durationsIn(message, all); !slices.Equal(got, []Duration{{"wait", "nanoseconds"}}) {
		f.Fatalf("got %v", got)
	}
	f.Add(message)
	f.Fuzz(func(t *testing.T, message []byte) {
		if found := durationsIn(message, all); len(found) > len(message) {
			t.Fatalf("%d bytes gave %d durations", len(message), len(found))
		}
	})
}
