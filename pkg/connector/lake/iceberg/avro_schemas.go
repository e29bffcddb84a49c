package iceberg

import (
	"fmt"
	"math"
	"strings"

	ice "github.com/apache/iceberg-go"
)

// This file spells the Avro schemas of manifests and their lists, with the field ids that the specification gives.

const (
	avroInt    = `"int"`
	avroLong   = `"long"`
	avroString = `"string"`
	avroBytes  = `"bytes"`
	avroBool   = `"boolean"`
)

func required(id int, name, avroType string) string {
	return fmt.Sprintf(`{"name":%q,"type":%s,"field-id":%d}`, name, avroType, id)
}

func optional(id int, name, avroType string) string {
	return fmt.Sprintf(`{"name":%q,"type":["null",%s],"default":null,"field-id":%d}`, name, avroType, id)
}

func avroRecord(name string, fields ...string) string {
	return fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ","))
}

func avroList(elementID int, avroType string) string {
	return fmt.Sprintf(`{"type":"array","items":%s,"element-id":%d}`, avroType, elementID)
}

// byColumn is a map from a field's id. The id of its values follows that of its keys.
func byColumn(keyID int, avroType string) string {
	pair := avroRecord(fmt.Sprintf("k%d_v%d", keyID, keyID+1),
		required(keyID, "key", avroInt), required(keyID+1, "value", avroType))
	return `{"type":"array","items":` + pair + `,"logicalType":"map"}`
}

func manifestListSchema(formatVersion int) string {
	fields := []string{
		required(500, "manifest_path", avroString), required(501, "manifest_length", avroLong),
		required(502, "partition_spec_id", avroInt),
	}
	if formatVersion > 1 {
		fields = append(fields, required(517, "content", avroInt),
			required(515, "sequence_number", avroLong), required(516, "min_sequence_number", avroLong))
	}
	summary := avroRecord("r508", required(509, "contains_null", avroBool), optional(518, "contains_nan", avroBool),
		optional(510, "lower_bound", avroBytes), optional(511, "upper_bound", avroBytes))
	return avroRecord("manifest_file", append(fields,
		required(503, "added_snapshot_id", avroLong), required(504, "added_files_count", avroInt),
		required(505, "existing_files_count", avroInt), required(506, "deleted_files_count", avroInt),
		required(512, "added_rows_count", avroLong), required(513, "existing_rows_count", avroLong),
		required(514, "deleted_rows_count", avroLong), optional(507, "partitions", avroList(508, summary)),
		optional(519, "key_metadata", avroBytes))...)
}

func manifestSchema(formatVersion int, l *layout) string {
	partition := make([]string, len(l.Fields))
	taken := map[string]bool{}
	for i, field := range l.Fields {
		name := avroName(field.Name)
		if taken[name] {
			name = fmt.Sprintf("%s_%d", name, field.ID)
		}
		taken[name] = true
		partition[i] = optional(field.ID, name, avroType(l.types[i], field.ID))
	}
	file := []string{
		required(100, "file_path", avroString), required(101, "file_format", avroString),
		required(102, "partition", avroRecord("r102", partition...)),
		required(103, "record_count", avroLong), required(104, "file_size_in_bytes", avroLong),
	}
	statistics := []string{
		optional(108, "column_sizes", byColumn(117, avroLong)), optional(109, "value_counts", byColumn(119, avroLong)),
		optional(110, "null_value_counts", byColumn(121, avroLong)),
		optional(137, "nan_value_counts", byColumn(138, avroLong)),
		optional(125, "lower_bounds", byColumn(126, avroBytes)), optional(128, "upper_bounds", byColumn(129, avroBytes)),
		optional(131, "key_metadata", avroBytes), optional(132, "split_offsets", avroList(133, avroLong)),
	}
	sortOrder := optional(140, "sort_order_id", avroInt)
	if formatVersion == 1 {
		file = append(append(file, required(105, "block_size_in_bytes", avroLong)), statistics...)
		return avroRecord("manifest_entry", required(0, "status", avroInt), required(1, "snapshot_id", avroLong),
			required(2, "data_file", avroRecord("r2", append(file, sortOrder)...)))
	}
	file = append(append([]string{required(134, "content", avroInt)}, file...), statistics...)
	file = append(file, optional(135, "equality_ids", avroList(136, avroInt)), sortOrder,
		optional(143, "referenced_data_file", avroString))
	return avroRecord("manifest_entry", required(0, "status", avroInt), optional(1, "snapshot_id", avroLong),
		optional(3, "sequence_number", avroLong), optional(4, "file_sequence_number", avroLong),
		required(2, "data_file", avroRecord("r2", file...)))
}

// avroName escapes what Avro does not allow in a name.
func avroName(name string) string {
	var escaped strings.Builder
	for i, letter := range name {
		switch {
		case i == 0 && '0' <= letter && letter <= '9':
			escaped.WriteString("_" + string(letter))
		case isAlphanumeric(letter), letter == '_':
			escaped.WriteRune(letter)
		default:
			fmt.Fprintf(&escaped, "_x%X", letter)
		}
	}
	return escaped.String()
}

func isAlphanumeric(letter rune) bool {
	return '0' <= letter && letter <= '9' || 'a' <= letter && letter <= 'z' || 'A' <= letter && letter <= 'Z'
}

// avroType names a fixed type after its field, as PyIceberg does not follow a reference to an earlier one.
func avroType(t ice.Type, fieldID int) string {
	fixed := func(size int, more string) string {
		return fmt.Sprintf(`{"type":"fixed","name":"f%d","size":%d%s}`, fieldID, size, more)
	}
	switch t := t.(type) {
	case ice.DateType:
		return `{"type":"int","logicalType":"date"}`
	case ice.TimeType:
		return `{"type":"long","logicalType":"time-micros"}`
	case ice.TimestampType:
		return `{"type":"long","logicalType":"timestamp-micros","adjust-to-utc":false}`
	case ice.TimestampTzType:
		return `{"type":"long","logicalType":"timestamp-micros","adjust-to-utc":true}`
	case ice.BinaryType:
		return avroBytes
	case ice.UUIDType:
		return fixed(16, `,"logicalType":"uuid"`)
	case ice.FixedType:
		return fixed(t.Len(), "")
	case ice.DecimalType:
		return fixed(decimalBytes(t), fmt.Sprintf(`,"logicalType":"decimal","precision":%d,"scale":%d`,
			t.Precision(), t.Scale()))
	default: // Avro has the same name.
		return `"` + t.String() + `"`
	}
}

// decimalBytes is the fewest that hold the type's digits and a sign.
func decimalBytes(t ice.DecimalType) int {
	return int(math.Ceil((float64(t.Precision())*math.Log2(10) + 1) / 8))
}
