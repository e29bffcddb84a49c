package parquet

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// ErrNotParquet says that a file does not end in a Parquet footer.
var ErrNotParquet = errors.New("it is not a whole Parquet file")

// Layout is what the footer of any valid file says of its columns. Unlike File, it does not help to read them.
type Layout struct {
	Rows    int64
	Columns []Element
	// Digest is the same for files that have the same columns.
	Digest string
	// Properties are the writer's own notes.
	Properties map[string]string
}

// Element is a column, or a place within a nested column.
type Element struct {
	Name string
	// ID is its field id, if it has one.
	ID *int
	// Type holds its values. It leaves out what Children say, and has no Kind if none of Spark's types will do.
	Type contracts.Type
	// Oddity is set if it is not stored as a Writer would store that type.
	Oddity Oddity
	// Children are the fields of a struct, the element of an array, or the key and the value of a map.
	Children []Element
}

// Oddity is a way to store values that DuckDB reads in a type of its own.
type Oddity string

// The oddities that need more than a cast, and one for all the others.
const (
	Nanoseconds Oddity = "nanoseconds"
	TimeOfDay   Oddity = "time"
	UUID        Oddity = "uuid"
	OtherOddity Oddity = "other"
	// Unwrapped is a struct of one field that is itself repeated. DuckDB gives that field in its place.
	Unwrapped Oddity = "unwrapped"
)

// ReadLayout reads the footer of a file. tail returns at least so many of its last bytes, or all if it has fewer.
func ReadLayout(tail func(bytes int64) ([]byte, error)) (layout Layout, err error) {
	const schema, rowCount, properties, key, text = 2, 3, 5, 1, 2
	const trailer = lengthBytes + len(magic)
	end, err := tail(int64(trailer))
	if err != nil {
		return layout, err
	}
	if len(end) < trailer || string(end[len(end)-len(magic):]) != magic {
		return layout, ErrNotParquet
	}
	size := int(binary.LittleEndian.Uint32(end[len(end)-trailer:])) + trailer
	if size > len(end) {
		if end, err = tail(int64(size)); err != nil {
			return layout, err
		}
	}
	if size > len(end) {
		return layout, ErrNotParquet
	}
	in := input{rest: end[len(end)-size:]}
	about := in.thrift(thriftStruct, 0)
	tree := schemaReader{elements: about.field(schema).items}
	layout = Layout{Rows: about.field(rowCount).number, Properties: map[string]string{}}
	layout.Digest = hex.EncodeToString(digestOf(about.field(schema))[:12])
	layout.Columns = tree.elementsOf(tree.next(), 0)
	for _, property := range about.field(properties).items {
		layout.Properties[string(property.field(key).bytes)] = string(property.field(text).bytes)
	}
	if in.broken || tree.broken || layout.Rows < 0 {
		return layout, ErrNotParquet
	}
	return layout, nil
}

func digestOf(d decoded) []byte {
	sum := sha256.Sum256(d.appendTo(nil))
	return sum[:]
}

func (d decoded) appendTo(out []byte) []byte {
	for _, number := range [...]int64{int64(d.kind), int64(d.id), d.number, int64(len(d.bytes)), int64(len(d.items))} {
		out = binary.AppendVarint(out, number)
	}
	out = append(out, d.bytes...)
	for _, item := range d.items {
		out = item.appendTo(out)
	}
	return out
}

func (r *schemaReader) elementsOf(group decoded, nesting int) (elements []Element) {
	r.broken = r.broken || nesting > 2*contracts.MaxTypeDepth
	for left := group.int(childrenField); left > 0 && !r.broken; left-- {
		own := r.next()
		element := r.element(own, nesting)
		if own.int(repetitionField) == repeated { // Early writers spell an array so.
			if element.Type.Kind == contracts.Struct && len(element.Children) == 1 {
				element.Oddity = Unwrapped
			}
			items := []Element{element}
			element = Element{Name: element.Name, ID: element.ID, Type: contracts.Of(contracts.Array), Children: items}
		}
		elements = append(elements, element)
	}
	return elements
}

func (r *schemaReader) element(own decoded, nesting int) Element {
	const idField, logicalMap, logicalList, meansMapEntries = 9, 2, 3, 2
	element := Element{Name: string(own.field(nameField).bytes)}
	if own.field(idField).isSet() {
		element.ID = new(own.int(idField))
	}
	if own.int(childrenField) <= 0 {
		element.Type, element.Oddity = leafType(own)
		return element
	}
	element.Type = contracts.Of(contracts.Struct)
	element.Children = r.elementsOf(own, nesting+1)
	if len(element.Children) != 1 || element.Children[0].Type.Kind != contracts.Array {
		return element
	}
	item := element.Children[0].Children[0]
	meaning := meaningOf(own)
	logical := own.field(logicalField)
	isMap := meaning == meansMap || meaning == meansMapEntries || logical.field(logicalMap).isSet()
	switch {
	case meaning == meansList || logical.field(logicalList).isSet():
		element.Type = contracts.Of(contracts.Array)
		element.Children = []Element{item}
		if item.Oddity == Unwrapped && item.Name != "array" && !strings.HasSuffix(item.Name, "_tuple") {
			element.Children = item.Children
		}
	case isMap && len(item.Children) == 2:
		element.Type = contracts.Of(contracts.Map)
		element.Children = item.Children
	}
	return element
}

// oddMeanings has the converted types that scalarType leaves out.
var oddMeanings = map[int]contracts.Type{
	4:         contracts.Of(contracts.String),    // an enum
	9:         contracts.Of(contracts.Timestamp), // in milliseconds
	11:        contracts.Of(contracts.SmallInt),  // unsigned, as are the next three
	12:        contracts.Of(contracts.Int),
	13:        contracts.Of(contracts.BigInt),
	14:        contracts.Of(contracts.BigInt), // A cast fails on a value that is too large.
	meansJSON: contracts.Of(contracts.String),

	meansMicros: contracts.Of(contracts.Timestamp),
}

func leafType(element decoded) (contracts.Type, Oddity) {
	const physicalInt96, meansTimeMillis, meansTimeMicros = 3, 7, 8
	const logicalTime, logicalTimestamp, logicalNull, logicalUUID, unit, nanos = 7, 8, 11, 14, 2, 3
	logical := element.field(logicalField)
	meaning := meaningOf(element)
	physical := physicalType(element.int(typeField))
	switch usual := scalarType(element); {
	case usual.Kind != "":
		return usual, ""
	case logical.field(logicalTimestamp).field(unit).field(nanos).isSet():
		return contracts.Of(contracts.Timestamp), Nanoseconds
	case logical.field(logicalTimestamp).isSet(), physical == physicalInt96:
		return contracts.Of(contracts.Timestamp), OtherOddity
	case logical.field(logicalTime).isSet(), meaning == meansTimeMillis, meaning == meansTimeMicros:
		return contracts.Of(contracts.String), TimeOfDay
	case logical.field(logicalUUID).isSet():
		return contracts.Of(contracts.String), UUID
	case logical.field(logicalNull).isSet():
		return contracts.Of(contracts.Void), OtherOddity
	case meaning == meansDecimal && element.int(precisionField) <= contracts.MaxPrecision:
		return contracts.DecimalOf(element.int(precisionField), element.int(scaleField)), ""
	case physical == physicalFixed && meaning == meansNothing && !logical.isSet():
		return contracts.Of(contracts.Binary), ""
	default:
		return oddMeanings[meaning], OtherOddity
	}
}
