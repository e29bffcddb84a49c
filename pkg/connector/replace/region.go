package replace

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
)

// In a span, NULL sorts first, and every other value begins with valuePrefix.
const (
	valuePrefix = "v"
	aboveAll    = "w"
	// longestText is the most bytes of a string that a span holds.
	longestText = 64
)

// RegionOf bounds the rows that meet the load's `where`, as far as its form tells.
func RegionOf(ctx context.Context, load connector.Load) (*contracts.Region, error) {
	settings := settingsOf(load)
	settings.Databases = []string{tableOf(load)}
	settings.ExpressionConditions = true
	filter, err := newFilter(ctx, load, load.Schema, settings)
	if err != nil {
		return nil, err
	}
	region := filter.regionOf(filter.Condition)
	region.Digest = digest(load.Timezone + filter.compiled.SQL)
	return region, nil
}

func digest(text string) string { return fmt.Sprintf("%.10x", sha256.Sum256([]byte(text))) }

func (f *Filter) regionOf(c *contracts.Condition) *contracts.Region {
	region := &contracts.Region{Spans: map[string]contracts.Spans{}}
	switch {
	case c == nil:
	case c.Operator == contracts.Or:
		region = f.regionOf(c.Parts[0])
		for _, part := range c.Parts[1:] {
			region = region.Union(f.regionOf(part))
		}
	case c.Operator == contracts.And:
		for _, part := range c.Parts {
			for name, spans := range f.regionOf(part).Spans {
				if known, isBounded := region.Spans[name]; isBounded {
					spans = spans.Intersection(known)
				}
				region.Spans[name] = spans
			}
		}
	default:
		if name, spans := f.spansOf(c); spans != nil {
			region.Spans[name] = spans
		}
	}
	return region
}

// spansOf returns the values that pass a test, or nil if it cannot tell. The name is for comparing alike with alike.
func (f *Filter) spansOf(c *contracts.Condition) (name string, _ contracts.Spans) {
	var value contracts.Span
	var isOrdered bool
	name = digest(c.Column)
	if at := f.Columns.Index(c.Column); at >= 0 {
		t := f.Columns[at].Type
		name = strings.ToLower(c.Column) + " " + t.String()
		value, isOrdered = spanOf(c.Value, t)
	}
	if !isOrdered {
		value = unorderedSpan(c.Value)
	}
	switch {
	case c.Operator == contracts.IsNull:
		return name, contracts.Spans{{High: valuePrefix}}
	case c.Operator == contracts.IsNotNull:
		return name, contracts.Spans{{Low: valuePrefix, High: aboveAll}}
	case !isOrdered && c.Operator == contracts.Equal:
		return name + " digest", contracts.Spans{value}
	case !isOrdered:
		return name, nil
	}
	return name, map[contracts.Operator]contracts.Spans{
		contracts.Equal:          {value},
		contracts.NotEqual:       {{Low: valuePrefix, High: value.Low}, {Low: value.High, High: aboveAll}},
		contracts.Less:           {{Low: valuePrefix, High: value.Low}},
		contracts.LessOrEqual:    {{Low: valuePrefix, High: value.High}},
		contracts.Greater:        {{Low: value.High, High: aboveAll}},
		contracts.GreaterOrEqual: {{Low: value.Low, High: aboveAll}},
	}[c.Operator]
}

// spanOf holds just one value. That of a day or an integer ends where the next one's begins.
func spanOf(value string, t contracts.Type) (_ contracts.Span, isOrdered bool) {
	const secondsInDay = 24 * 60 * 60
	moment, isMoment := pushdown.Moment(value)
	switch t.Kind {
	case contracts.String:
		return contracts.Span{Low: valuePrefix + value, High: valuePrefix + value + "\x00"}, len(value) <= longestText
	case contracts.Date:
		return numberSpan(moment.Unix() / secondsInDay), isMoment
	case contracts.Timestamp, contracts.TimestampNTZ:
		return numberSpan(moment.UnixMicro()), isMoment
	default:
		number, err := strconv.ParseInt(value, 10, 63) // There is then room for the next.
		return numberSpan(number), err == nil && drift.Integer(t)
	}
}

func numberSpan(number int64) contracts.Span {
	spell := func(n int64) string { return fmt.Sprintf("%s%016x", valuePrefix, uint64(n)^(1<<63)) }
	return contracts.Span{Low: spell(number), High: spell(number + 1)}
}

// unorderedSpan is the same for all spellings of a number.
func unorderedSpan(value string) contracts.Span {
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		value = fmt.Sprint(number)
	}
	return contracts.Span{Low: digest(value), High: digest(value) + "\x00"}
}
