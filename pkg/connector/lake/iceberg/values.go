package iceberg

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/icebergtype"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// This file converts the two encodings of a value: the bytes of a bound, and Avro's value in a partition.

// decodeBytes reads a bound, which has the type that its column had when the file was written.
func decodeBytes(t ice.Type, encoded []byte) (ice.Literal, error) {
	written := t
	switch t.(type) {
	case ice.Int64Type:
		if len(encoded) == 4 {
			written = ice.Int32Type{}
		}
	case ice.Float64Type:
		if len(encoded) == 4 {
			written = ice.Float32Type{}
		}
	case ice.FixedType: // A bound may be shorter.
		return ice.BinaryLiteral(encoded), nil
	case ice.StringType:
		if !utf8.Valid(encoded) {
			return nil, ice.ErrInvalidBinSerialization
		}
		return ice.StringLiteral(encoded), nil
	case ice.BinaryType:
		return ice.BinaryLiteral(encoded), nil
	case ice.DecimalType:
		if len(encoded) == 0 || len(encoded) > 16 {
			return nil, ice.ErrInvalidBinSerialization
		}
	}
	literal, err := ice.LiteralFromBytes(written, encoded)
	if err != nil || written.Equals(t) {
		return literal, err
	}
	return literal.To(t)
}

func isNaN(literal ice.Literal) bool {
	switch number := literal.(type) {
	case ice.Float32Literal:
		return math.IsNaN(float64(number))
	case ice.Float64Literal:
		return math.IsNaN(float64(number))
	default:
		return false
	}
}

func isFloat(t ice.Type) bool { return t.Equals(ice.Float32Type{}) || t.Equals(ice.Float64Type{}) }

// boundedRange is a range whose counts are not known. A bound that cannot be read or trusted is left out.
func boundedRange(t ice.Type, lower, upper *[]byte) tablelog.Range {
	bounds := tablelog.AnyValue
	if !isFloat(t) {
		bounds.NaNs = 0
	}
	// Java's writer orders UUIDs as signed numbers, and the others as bytes.
	if lower == nil || upper == nil || t.Equals(ice.UUIDType{}) {
		return bounds
	}
	low, lowErr := decodeBytes(t, *lower)
	high, highErr := decodeBytes(t, *upper)
	if lowErr == nil && highErr == nil && !isNaN(low) && !isNaN(high) {
		bounds.Min = icebergtype.Value(low)
		bounds.Max = icebergtype.Value(high)
	}
	return bounds
}

// decodePartition reads an entry's partition values.
func (e *entry) decodePartition(l *layout) error {
	e.layout = l
	e.partition = make([]tablelog.Value, len(l.Fields))
	for i, field := range l.Fields {
		stored, found := e.File.Partition[partitionKey(field.ID)]
		if !found {
			stored, found = e.File.Partition[avroName(field.Name)]
		}
		switch {
		case field.isVoid():
		case !found:
			return fmt.Errorf("%s has no value for the partition field %s", e.File.Path, field.Name)
		case stored == nil:
		case l.types[i] == nil: // It only serves to tell partitions apart.
			e.partition[i] = new(fmt.Sprint(stored))
		default:
			literal, err := fromAvro(l.types[i], stored)
			if err != nil {
				return fmt.Errorf("the partition field %s of %s is not of the type %s", field.Name, e.File.Path, l.types[i])
			}
			e.partition[i] = icebergtype.Value(literal)
		}
	}
	e.File.Partition = nil
	return nil
}

func fromAvro(t ice.Type, stored any) (ice.Literal, error) {
	switch stored := stored.(type) {
	case string:
		return ice.StringLiteral(stored).To(t)
	case []byte:
		return decodeBytes(t, stored)
	case int64: // Some writers give a long for a number that is an int.
		if t.Equals(ice.Int32Type{}) || t.Equals(ice.DateType{}) {
			return icebergtype.Literal(t, fmt.Sprint(stored))
		}
	}
	encoded, err := binary.Append(nil, binary.LittleEndian, stored)
	if err != nil {
		return nil, err
	}
	return decodeBytes(t, encoded)
}

func toAvro(t ice.Type, literal ice.Literal) (any, error) {
	switch literal := literal.(type) {
	case ice.DateLiteral:
		return int32(literal), nil
	case ice.TimeLiteral:
		return int64(literal), nil
	case ice.TimestampLiteral:
		return int64(literal), nil
	case ice.UUIDLiteral:
		return literal[:], nil
	case ice.DecimalLiteral:
		fewest, err := literal.MarshalBinary()
		if err != nil {
			return nil, err
		}
		padding := max(decimalBytes(t.(ice.DecimalType))-len(fewest), 0)
		return slices.Concat(bytes.Repeat([]byte{byte(int8(fewest[0]) >> 7)}, padding), fewest), nil
	default:
		return literal.Any(), nil
	}
}
