package increment

import (
	"maps"
	"math/big"
	"net/url"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// An API gives only the records that it is asked for, and cannot say whether a late one has appeared below. So it is
// asked from the cursor only if the job accepts that with `look_back`, and otherwise from the beginning.

// WithCursorParam returns the API's call for the records that may be new.
func (r *Read) WithCursorParam(call contracts.HTTPRead) *contracts.HTTPRead {
	if r.wanted.Param == "" || !r.hasBounds() || !r.bounded() && sendsParam(call, r.wanted.Param) {
		return &call
	}
	value := r.beginning()
	if r.bounded() {
		value = r.belowLow()
	}
	if value == "" {
		return &call
	}
	query := map[string][]string{}
	maps.Copy(query, call.Query)
	query[r.wanted.Param] = []string{value}
	call.Query = query
	return &call
}

// sendsParam reports whether the job gives the parameter a value itself, which is then its own beginning.
func sendsParam(call contracts.HTTPRead, name string) bool {
	_, written, _ := strings.Cut(call.URL, "?")
	inURL, _ := url.ParseQuery(written) // It keeps the pairs that it can read.
	return inURL.Has(name) || len(call.Query[name]) > 0
}

// beginning is the value that asks for all records, or "" if none is known. Leaving the parameter out is not the same,
// since many APIs then give only their latest records.
func (r *Read) beginning() string {
	if families[r.from.Kind] == numbers {
		if high, _ := new(big.Rat).SetString(r.from.High); high.Sign() <= 0 {
			return ""
		}
		return "0"
	}
	if _, err := r.lowTime(); err != nil {
		return ""
	}
	return r.spell(time.Unix(0, 0).UTC())
}

// belowLow is one step below where the read starts, as some APIs leave out the records at the value itself.
func (r *Read) belowLow() string {
	if families[r.from.Kind] == numbers {
		low, _ := new(big.Rat).SetString(r.from.Low)
		return low.Sub(low, big.NewRat(1, 1)).FloatString(r.from.Scale)
	}
	low, err := r.lowTime()
	if err != nil {
		return r.from.High
	}
	return r.spell(low.Add(-time.Second))
}

// lowTime fails for a cursor of text that is no time.
func (r *Read) lowTime() (time.Time, error) {
	switch r.from.Kind {
	case contracts.Date:
		return time.Parse(time.DateOnly, r.from.Low)
	case contracts.String: // It may be a time with more digits than microseconds.
		return time.Parse(time.RFC3339, r.from.High)
	default:
		return time.Parse(wallClock, r.from.Low)
	}
}

// spell writes a moment in the form of the cursor's type.
func (r *Read) spell(moment time.Time) string {
	switch r.from.Kind {
	case contracts.Date:
		return moment.Format(time.DateOnly)
	case contracts.TimestampNTZ:
		return strings.TrimSuffix(moment.Format(time.RFC3339), "Z")
	default:
		return moment.Format(time.RFC3339)
	}
}
