package parquet

import (
	"encoding/binary"

	"github.com/millrace-etl/millrace/contracts"
)

// The numbers here, and those of the fields, are from the format's parquet.thrift.
const (
	magic = "PAR1"

	storedBoolean, storedInt32, storedInt64, storedFloat, storedDouble, storedBytes, storedFixed = 0, 1, 2, 4, 5, 6, 7
	meansUTF8, meansList, meansDecimal, meansDate, meansInt8, meansInt16                         = 0, 3, 5, 6, 15, 16

	optional, repeated = 1, 2
)

// The fields of a SchemaElement.
const typeField, lengthField, repetitionField, nameField, childrenField, meaningField, scaleField, precisionField, logicalField = 1, 2, 3, 4, 5, 6, 7, 8, 10

var scalars = map[contracts.Kind]fields{
	contracts.Void:         {typeField: i32(storedInt32)},
	contracts.Boolean:      {typeField: i32(storedBoolean)},
	contracts.TinyInt:      {typeField: i32(storedInt32), meaningField: i32(meansInt8)},
	contracts.SmallInt:     {typeField: i32(storedInt32), meaningField: i32(meansInt16)},
	contracts.Int:          {typeField: i32(storedInt32)},
	contracts.BigInt:       {typeField: i32(storedInt64)},
	contracts.Float:        {typeField: i32(storedFloat)},
	contracts.Double:       {typeField: i32(storedDouble)},
	contracts.Decimal:      {typeField: i32(storedInt64), meaningField: i32(meansDecimal)},
	contracts.String:       {typeField: i32(storedBytes), meaningField: i32(meansUTF8)},
	contracts.Binary:       {typeField: i32(storedBytes)},
	contracts.Date:         {typeField: i32(storedInt32), meaningField: i32(meansDate)},
	contracts.Timestamp:    {typeField: i32(storedInt64), logicalField: microseconds(true)},
	contracts.TimestampNTZ: {typeField: i32(storedInt64), logicalField: microseconds(false)},
}

func microseconds(instant bool) value {
	const timestamp, adjustedToUTC, unit, micros = 8, 1, 2, 2
	return record(fields{timestamp: record(fields{adjustedToUTC: boolean(instant), unit: record(fields{micros: record(fields{})})})})
}

// path names the column's schema elements, from the outermost.
func (c *Column) path() []value {
	if c.array {
		return []value{text(c.name), text("list"), text("element")}
	}
	return []value{text(c.name)}
}

func (c *Column) leaf() fields {
	leaf := scalars[c.scalar.Kind]
	if c.scalar.Kind == contracts.Decimal {
		leaf[scaleField], leaf[precisionField] = i32(c.scalar.Scale), i32(c.scalar.Precision)
		if c.scalar.Precision > longDigits {
			leaf[typeField], leaf[lengthField] = i32(storedFixed), i32(wideBytes)
		} else if c.scalar.Precision <= intDigits {
			leaf[typeField] = i32(storedInt32)
		}
	}
	return leaf
}

// stored is the number of the column's physical type.
func (c *Column) stored() int64 {
	number, _ := binary.Varint(c.leaf()[typeField].bytes)
	return number
}

func (c *Column) schemaElements() []value {
	path, leaf := c.path(), c.leaf()
	leaf[repetitionField], leaf[nameField] = i32(optional), path[len(path)-1]
	if !c.array {
		return []value{record(leaf)}
	}
	return []value{
		record(fields{repetitionField: i32(optional), nameField: path[0], childrenField: i32(1), meaningField: i32(meansList)}),
		record(fields{repetitionField: i32(repeated), nameField: path[1], childrenField: i32(1)}),
		record(leaf),
	}
}

func rowGroup(entries []value, size, rows int64) value {
	const columns, byteCount, rowCount = 1, 2, 3
	return record(fields{columns: list(entries...), byteCount: i64(size), rowCount: i64(rows)})
}

func footer(columns []*Column, groups []value, rows int64) []byte {
	const version, schema, rowCount, rowGroups = 1, 2, 3, 4
	elements := []value{record(fields{nameField: text("chunk"), childrenField: i32(len(columns))})}
	for _, column := range columns {
		elements = append(elements, column.schemaElements()...)
	}
	encoded := record(fields{version: i32(1), schema: list(elements...), rowCount: i64(rows), rowGroups: list(groups...)}).bytes
	return append(binary.LittleEndian.AppendUint32(encoded, uint32(len(encoded))), magic...)
}

// levels are small numbers, one for each value, kept as runs.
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
		l.runs, l.length = append(binary.AppendUvarint(l.runs, l.length<<1), l.level), 0
	}
}

// appendTo moves the levels to a page.
func (l *levels) appendTo(page []byte) []byte {
	l.endRun()
	page = append(binary.LittleEndian.AppendUint32(page, uint32(len(l.runs))), l.runs...)
	l.runs = l.runs[:0]
	return page
}
