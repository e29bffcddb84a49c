package iceberg

import (
	"fmt"
	"math"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// statistic is what a file's entry says of one field.
type statistic[T any] struct {
	Field int `avro:"key"`
	Value T   `avro:"value"`
}

func statisticOf[T any](statistics *[]statistic[T], field int) *T {
	for i, candidate := range orZero(statistics) {
		if candidate.Field == field {
			return &(*statistics)[i].Value
		}
	}
	return nil
}

func note[T any](statistics **[]statistic[T], field int, value T) {
	*statistics = new(append(orZero(*statistics), statistic[T]{field, value}))
}

// leaf is a field that has statistics: one that is not nested, and lies in no list or map.
type leaf struct {
	id     int
	path   []string
	stored ice.Type
}

func leavesOf(fields []tablelog.Field, parent []string) (leaves []leaf) {
	for _, field := range fields {
		path := append(slices.Clone(parent), field.Name)
		if field.Type.Kind == contracts.Struct {
			leaves = append(leaves, leavesOf(field.Children, path)...)
			continue
		}
		stored, err := icebergtype.Of(field)
		if err == nil {
			leaves = append(leaves, leaf{id: field.ID, path: path, stored: stored})
		}
	}
	return leaves
}

func (f *dataFile) rangeOf(field leaf) tablelog.Range {
	found := boundedRange(field.stored, statisticOf(f.Lower, field.id), statisticOf(f.Upper, field.id))
	if nulls := statisticOf(f.NullCounts, field.id); nulls != nil && len(field.path) == 1 {
		// Within a struct, writers differ on whether the rows count in which the struct is NULL.
		found.Nulls = *nulls
	}
	if nans := statisticOf(f.NaNCounts, field.id); nans != nil {
		found.NaNs = *nans
	}
	return found
}

// metricsMode is how much a table's properties want noted of a column.
type metricsMode struct {
	counts bool
	// length is the most characters or bytes in a bound, and 0 for no bounds.
	length int
}

func metricsModeOf(properties ice.Properties, path []string) metricsMode {
	name := properties.Get("write.metadata.metrics.default", "")
	name = strings.ToLower(properties.Get("write.metadata.metrics.column."+strings.Join(path, "."), name))
	switch name {
	case "none":
		return metricsMode{}
	case "counts":
		return metricsMode{counts: true}
	case "full":
		return metricsMode{counts: true, length: math.MaxInt}
	}
	mode := metricsMode{counts: true, length: 16}
	_, _ = fmt.Sscanf(name, "truncate(%d)", &mode.length) // Any other name stands for the default, as in Spark.
	return mode
}

// noteRange gives a new file the statistics of a field.
func (f *dataFile) noteRange(field leaf, mode metricsMode, values tablelog.Range) error {
	if !mode.counts {
		return nil
	}
	// A count of values without a count of NULLs would say nothing.
	if values.Nulls != tablelog.Unknown {
		note(&f.ValueCounts, field.id, f.Rows)
		note(&f.NullCounts, field.id, values.Nulls)
	}
	if values.NaNs != tablelog.Unknown && isFloat(field.stored) {
		note(&f.NaNCounts, field.id, values.NaNs)
	}
	if mode.length <= 0 || values.Min == nil || values.Max == nil {
		return nil
	}
	boundType := field.stored
	if _, isFixed := boundType.(ice.FixedType); isFixed {
		boundType = ice.BinaryType{}
		mode.length = math.MaxInt
	}
	low, err := icebergtype.Literal(boundType, *values.Min)
	if err != nil {
		return err
	}
	high, err := icebergtype.Literal(boundType, *values.Max)
	if err != nil {
		return err
	}
	lower, upper := encodeBounds(low, high, mode.length)
	if lower != nil && upper != nil {
		note(&f.Lower, field.id, *lower)
		note(&f.Upper, field.id, *upper)
	}
	return nil
}

// encodeBounds cuts long values, so that they still bound. A bound is nil if that cannot be done.
func encodeBounds(low, high ice.Literal, length int) (lower, upper *[]byte) {
	switch high.(type) {
	case ice.StringLiteral, ice.BinaryLiteral:
		cut := ice.TruncateTransform{Width: min(length, math.MaxInt32)}
		low = cut.Apply(ice.Optional[ice.Literal]{Valid: true, Val: low}).Val
		prefix := cut.Apply(ice.Optional[ice.Literal]{Valid: true, Val: high}).Val
		if !prefix.Equals(high) {
			high = icebergtype.Above(prefix)
		}
	case ice.Float32Literal, ice.Float64Literal:
		low = signedZero(low, -1)
		high = signedZero(high, 1)
	}
	return encodeBound(low), encodeBound(high)
}

// signedZero widens a bound of zero to take in both zeros, which Iceberg tells apart and DuckDB does not.
func signedZero(bound ice.Literal, sign float64) ice.Literal {
	switch bound {
	case ice.Float32Literal(0):
		return ice.Float32Literal(math.Copysign(0, sign))
	case ice.Float64Literal(0):
		return ice.Float64Literal(math.Copysign(0, sign))
	default:
		return bound
	}
}

func encodeBound(bound ice.Literal) *[]byte {
	if bound == nil || isNaN(bound) {
		return nil
	}
	encoded, err := bound.MarshalBinary()
	if err != nil {
		return nil
	}
	return new(append([]byte{}, encoded...))
}
