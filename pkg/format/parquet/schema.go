package parquet

import (
	"encoding/binary"

	"github.com/millrace-etl/millrace/contracts"
)

const magic = "PAR1"

// physicalType is how Parquet stores a value. Its numbers, and the others here, are from parquet.thrift.
type physicalType int

const (
	physicalBoolean physicalType = 0
	physicalInt32   physicalType = 1
	physicalInt64   physicalType = 2
	physicalFloat   physicalType = 4
	physicalDouble  physicalType = 5
	physicalBytes   physicalType = 6
	physicalFixed   physicalType = 7
)

// These are the converted types, which say what a physical value means.
const (
	meansUTF8    = 0
	meansMap     = 1
	meansList    = 3
	meansDecimal = 5
	meansDate    = 6
	meansMicros  = 10
	meansInt8    = 15
	meansInt16   = 16
	meansJSON    = 19
)

// These are the repetition types.
const (
	required = 0
	optional = 1
	repeated = 2
)

// These are the fields of a SchemaElement.
const (
	typeField       = 1
	lengthField     = 2
	repetitionField = 3
	nameField       = 4
	childrenField   = 5
	meaningField    = 6
	scaleField      = 7
	precisionField  = 8
	idField         = 9
	logicalField    = 10
)

// scalars has each kind's physical type, and the fields that annotate it in the schema.
var scalars = map[contracts.Kind]struct {
	physical   physicalType
	annotation fields
}{
	contracts.Void:         {physical: physicalInt32},
	contracts.Boolean:      {physical: physicalBoolean},
	contracts.TinyInt:      {physical: physicalInt32, annotation: fields{meaningField: i32(meansInt8)}},
	contracts.SmallInt:     {physical: physicalInt32, annotation: fields{meaningField: i32(meansInt16)}},
	contracts.Int:          {physical: physicalInt32},
	contracts.BigInt:       {physical: physicalInt64},
	contracts.Float:        {physical: physicalFloat},
	contracts.Double:       {physical: physicalDouble},
	contracts.Decimal:      {physical: physicalInt64, annotation: fields{meaningField: i32(meansDecimal)}},
	contracts.String:       {physical: physicalBytes, annotation: fields{meaningField: i32(meansUTF8)}},
	contracts.Variant:      {physical: physicalBytes, annotation: fields{meaningField: i32(meansJSON)}},
	contracts.Binary:       {physical: physicalBytes},
	contracts.Date:         {physical: physicalInt32, annotation: fields{meaningField: i32(meansDate)}},
	contracts.Timestamp:    {physical: physicalInt64, annotation: instantFields},
	contracts.TimestampNTZ: {physical: physicalInt64, annotation: fields{logicalField: microseconds(false)}},
}

// instantFields have the converted type too, for readers that know no logical types.
var instantFields = fields{meaningField: i32(meansMicros), logicalField: microseconds(true)}

// physicalTypeOf is the type in scalars, except that a decimal's depends on its precision.
func physicalTypeOf(scalar contracts.Type) physicalType {
	switch {
	case scalar.Kind == contracts.Decimal && scalar.Precision <= intDigits:
		return physicalInt32
	case scalar.Kind == contracts.Decimal && scalar.Precision > longDigits:
		return physicalFixed
	default:
		return scalars[scalar.Kind].physical
	}
}

func microseconds(instant bool) value {
	const timestamp, adjustedToUTC, unit, micros = 8, 1, 2, 2
	inMicros := record(fields{micros: record(fields{})})
	return record(fields{timestamp: record(fields{adjustedToUTC: boolean(instant), unit: inMicros})})
}

func (f *Field) pathInSchema() value {
	names := make([]value, len(f.path))
	for i, name := range f.path {
		names[i] = text(name)
	}
	return list(names...)
}

// appendSchema appends the schema elements of the field and of all within it.
func (f *Field) appendSchema(elements []value) []value {
	own := scalars[f.dataType.Kind].annotation
	own[nameField] = text(f.path[len(f.path)-1])
	own[repetitionField] = i32(optional)
	if f.required {
		own[repetitionField] = i32(required)
	}
	var group []value
	switch t := f.dataType; t.Kind {
	case contracts.Struct:
		own[childrenField] = i32(len(f.Children))
	case contracts.Array, contracts.Map:
		own[childrenField] = i32(1)
		own[meaningField] = i32(meansList)
		if t.Kind == contracts.Map {
			own[meaningField] = i32(meansMap)
		}
		name := f.Children[0].path[len(f.path)]
		group = append(group,
			record(fields{repetitionField: i32(repeated), nameField: text(name), childrenField: i32(len(f.Children))}))
	default:
		describeScalar(&own, t)
	}
	elements = append(append(elements, record(own)), group...)
	for _, child := range f.Children {
		elements = child.appendSchema(elements)
	}
	return elements
}

func describeScalar(element *fields, scalar contracts.Type) {
	physical := physicalTypeOf(scalar)
	element[typeField] = i32(int(physical))
	if scalar.Kind == contracts.Decimal {
		element[scaleField] = i32(scalar.Scale)
		element[precisionField] = i32(scalar.Precision)
	}
	if physical == physicalFixed {
		element[lengthField] = i32(wideBytes)
	}
}

func rowGroup(entries []value, size, rows int64) value {
	const columns, byteCount, rowCount = 1, 2, 3
	return record(fields{columns: list(entries...), byteCount: i64(size), rowCount: i64(rows)})
}

func footer(columns []*Field, groups []value, rows int64) []byte {
	const version, schema, rowCount, rowGroups, createdBy, columnOrders, orderOfType = 1, 2, 3, 4, 6, 7, 1
	elements := []value{record(fields{nameField: text("schema"), childrenField: i32(len(columns))})}
	var orders []value // without which readers ignore the statistics
	for _, column := range columns {
		elements = column.appendSchema(elements)
		for range column.leaves {
			orders = append(orders, record(fields{orderOfType: record(fields{})}))
		}
	}
	encoded := record(fields{
		version: i32(1), schema: list(elements...), rowCount: i64(rows), rowGroups: list(groups...),
		createdBy: text("Millrace version 1.0.0 (build 0)"), columnOrders: list(orders...),
	}).bytes
	return withTrailer(encoded)
}

func withTrailer(footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
}

// levels holds the definition or repetition level of each value, run-length encoded.
type levels struct {
	runs   []byte
	level  byte
	length uint64 // of the run that is not in runs yet
}

func (l *levels) add(level byte) {
	if level != l.level {
		l.endRun()
		l.level = level
	}
	l.length++
}

func (l *levels) endRun() {
	if l.length > 0 {
		l.runs = append(binary.AppendUvarint(l.runs, l.length<<1), l.level)
		l.length = 0
	}
}

// appendTo moves the levels to a page.
func (l *levels) appendTo(page []byte) []byte {
	l.endRun()
	page = append(binary.LittleEndian.AppendUint32(page, uint32(len(l.runs))), l.runs...)
	l.runs = l.runs[:0]
	return page
}
