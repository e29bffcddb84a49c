package increment

import (
	"context"
	"fmt"
	"maps"
	"math/big"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// An API with `param` gives only the records that it is asked for, and cannot say what lies below. Without `look_back`,
// it is asked from some way below the cursor, and for all its records now and then.
const (
	defaultLookBack = 24 * time.Hour
	// recentNumbers is how many of a numeric cursor's highest values are searched for a gap.
	recentNumbers  = 1000
	wholeReadEvery = 7 * 24 * time.Hour
)

// asksForAll reports whether an API is asked without the cursor's parameter.
func (r *Read) asksForAll() bool {
	due := !r.earlier.Complete || r.now.Sub(r.earlier.ReadWhole) >= wholeReadEvery
	return r.wanted.Param == "" || !r.hasBounds() || !r.bounded() && due
}

// WithCursorParam returns the API's call for the records that may be new.
func (r *Read) WithCursorParam(call contracts.HTTPRead) *contracts.HTTPRead {
	if r.asksForAll() {
		return &call
	}
	value, place := r.paramValue()
	if !r.bounded() {
		r.region = "(place >= " + place + ")"
	}
	query := map[string][]string{}
	maps.Copy(query, call.Query)
	query[r.wanted.Param] = []string{value}
	call.Query = query
	return &call
}

// paramValue is one step below where the read starts, as some APIs leave out the records at the value itself.
// It also returns SQL for the place of that start.
func (r *Read) paramValue() (value, place string) {
	kind := r.from.Kind
	if families[kind] == numbers {
		start, _ := new(big.Rat).SetString(r.from.Low)
		if gap, isSet := new(big.Rat).SetString(r.earlier.Gap); isSet && !r.bounded() && gap.Cmp(start) < 0 {
			start = gap
		}
		approximate, _ := start.Float64()
		return start.Sub(start, big.NewRat(1, 1)).FloatString(r.from.Scale), double(approximate)
	}
	var start time.Time
	var err error
	switch kind {
	case contracts.Date:
		start, err = time.Parse(time.DateOnly, r.from.Low)
	case contracts.String: // It may be a time with more digits than microseconds.
		start, err = time.Parse(time.RFC3339, r.from.High)
	default:
		start, err = time.Parse(wallClock, r.from.Low)
	}
	if err != nil {
		return r.from.High, "'infinity'::DOUBLE"
	}
	if !r.bounded() {
		start = start.Add(-defaultLookBack)
	}
	value = start.Add(-time.Second).Format(time.RFC3339)
	switch kind {
	case contracts.Date:
		value = start.AddDate(0, 0, -1).Format(time.DateOnly)
	case contracts.TimestampNTZ:
		value = strings.TrimSuffix(value, "Z")
	default: // The zone stays.
	}
	return value, double(float64(start.Unix()))
}

// rememberWindow notes what the next read of an API needs to choose its start. A gap among the highest numbers may be
// a record that is still to come, or lie below a stray value.
func (f *rowFilter) rememberWindow(ctx context.Context, memory *contracts.CursorMemory) {
	if f.wanted.Param == "" || f.bounded() {
		return
	}
	memory.ReadWhole = f.earlier.ReadWhole
	if f.asksForAll() {
		memory.ReadWhole = f.now.UTC()
	}
	cursor := f.rows.schema[f.rows.schema.Index(f.wanted.Cursor)].Type
	if families[cursor.Kind] != numbers {
		return
	}
	step := 1
	if cursor.Scale > 0 {
		step = 0
	}
	f.texts(ctx, fmt.Sprintf(`SELECT printf('%%.0f', floor(min(place - abs(place) / 1e15) + 1e-3)) FROM (
		FROM (FROM (SELECT place FROM %s UNION SELECT place FROM %s) WHERE isfinite(place) ORDER BY place DESC LIMIT %d)
		QUALIFY lead(place) OVER (ORDER BY place) - place > %d)`,
		f.source(), allLines(f.generations), recentNumbers, step), &memory.Gap)
}
