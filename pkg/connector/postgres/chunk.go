package postgres

import (
	"bytes"
	"math"
	"math/big"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// wire is the form that a column's values have in COPY's binary format.
type wire int

const (
	asText wire = iota // none that we write
	asBoolean
	asInt2
	asInt4
	asInt8
	asNumeric
	asFloat4
	asFloat8
	asDate
	asMoment
	asBytes
	asString
	asJSONB
	asUUID
)

var wires = map[string]wire{
	"boolean": asBoolean, "smallint": asInt2, "integer": asInt4, "bigint": asInt8, "numeric": asNumeric,
	"real": asFloat4, "double precision": asFloat8, "date": asDate, "timestamp with time zone": asMoment,
	"timestamp without time zone": asMoment, "bytea": asBytes, "text": asString, "character varying": asString,
	"character": asString, "bpchar": asString, "json": asString, "jsonb": asJSONB, "uuid": asUUID,
}

func wireOf(t fit.Type) wire {
	if t.Labels != nil {
		return asString
	}
	bare, _, _ := splitType(t.Name)
	return wires[bare]
}

var wireKinds = map[wire][]contracts.Kind{
	asBoolean: {contracts.Boolean}, asFloat4: {contracts.Float}, asFloat8: {contracts.Float, contracts.Double},
	asDate: {contracts.Date}, asMoment: {contracts.Timestamp, contracts.TimestampNTZ}, asBytes: {contracts.Binary},
	asString: {contracts.String}, asJSONB: {contracts.String}, asUUID: {contracts.String}, asNumeric: {contracts.Decimal},
}

var epochs = map[wire]int64{asDate: epochDays, asMoment: epochMicros}

// takes reports whether values of a type can be written in the form.
func (w wire) takes(t contracts.Type) bool {
	isNumber := w == asInt2 || w == asInt4 || w == asInt8 || w == asNumeric
	return isNumber && drift.Integer(t) || slices.Contains(wireKinds[w], t.Kind)
}

// goesAsItIs reports whether a column is written straight from the chunk. In UTC an instant is its own wall time.
func goesAsItIs(m fit.Mapping) bool {
	name := duck.Ident(m.Source)
	return wireOf(m.Into).takes(m.Type) && (m.SQL == name || m.SQL == "timezone('UTC', "+name+")")
}

// chunk is a Parquet file with the columns of a plan, which holds the values of one row group at a time.
type chunk struct {
	file    *parquet.File
	columns []*chunkColumn
}

type chunkColumn struct {
	wire wire
	// next is the index of the value that is written next, and defined the lowest level of one that is not NULL.
	next    int
	defined byte
	// epoch is the number that the server takes for 0, and trims the answer of trimsZeros.
	epoch int64
	trims bool

	parquet.Values
	node *parquet.Node
	into fit.Type
}

// chunkColumns keep their buffers, since fresh memory costs more than filling it.
var chunkColumns = sync.Pool{New: func() any { return new(chunkColumn) }}

// openChunk fails with parquet.ErrUnreadable if the file does not have the columns in the plan's types.
func openChunk(plan *fit.Plan, path string) (*chunk, error) {
	file, err := parquet.OpenFile(path)
	if err != nil {
		return nil, err
	}
	c := &chunk{file: file}
	for _, m := range plan.Columns {
		at := slices.IndexFunc(file.Columns, func(node *parquet.Node) bool { return node.Name == m.Source })
		if at < 0 || !wireOf(m.Into).takes(file.Columns[at].Type) || file.Columns[at].Type.Scale != m.Type.Scale {
			c.close()
			return nil, parquet.ErrUnreadable
		}
		column := chunkColumns.Get().(*chunkColumn)
		column.node = file.Columns[at]
		column.into = m.Into
		column.wire = wireOf(m.Into)
		column.defined = column.node.Defined
		column.epoch = epochs[column.wire]
		column.trims = trimsZeros(m.Type, m.Into)
		c.columns = append(c.columns, column)
	}
	return c, nil
}

func (c *chunk) close() {
	for _, column := range slices.Backward(c.columns) { // so that each is likely to get the same column again
		chunkColumns.Put(column)
	}
	_ = c.file.Close() // It was only read.
}

func (c *chunk) read(group int) error {
	for _, column := range c.columns {
		column.next = 0
		if err := c.file.Read(group, column.node, &column.Values); err != nil {
			return err
		}
	}
	return nil
}

// SurelyFits has the rules of scalarFit once more, for the usual types. DuckDB takes three times as long to apply them.
func (dialect) SurelyFits(plan *fit.Plan, path string) bool {
	if plan.Changes != nil || slices.ContainsFunc(plan.Columns, func(m fit.Mapping) bool { return !goesAsItIs(m) }) {
		return false
	}
	c, err := openChunk(plan, path)
	if err != nil {
		return false
	}
	defer c.close()
	for group := range c.file.Groups {
		if c.read(group) != nil || slices.ContainsFunc(c.columns, func(column *chunkColumn) bool { return !column.fits() }) {
			return false
		}
	}
	return true
}

func (c *chunkColumn) fits() bool {
	if !c.into.Nullable && c.Count < len(c.Definitions) {
		return false
	}
	switch c.wire {
	case asInt2, asInt4, asInt8, asNumeric:
		return c.into.Unsized || c.into.Limits == nil && c.numbersFit()
	case asDate:
		return c.within(firstDay, lastDay, 1)
	case asMoment:
		return c.within(firstMoment, math.MaxInt64-1, tenTo(6-c.into.Scale).Int64())
	case asJSONB:
		return c.Count == 0
	case asString, asUUID:
		return !slices.ContainsFunc(c.Entries, func(at parquet.Span) bool { return !c.textFits(c.Text[at.Start:at.End]) })
	default:
		return true
	}
}

func tenTo(power int) *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(power)), nil)
}

func (c *chunkColumn) numbersFit() bool {
	from := c.node.Type
	inOwnUnits := func(bound *big.Int) *big.Int {
		scaled := new(big.Int).Mul(bound, tenTo(from.Scale))
		return scaled.Quo(scaled, tenTo(c.into.Scale))
	}
	lowest, highest := inOwnUnits(c.into.Min), inOwnUnits(c.into.Max)
	step := tenTo(max(from.Scale-c.into.Scale, 0))
	if from.Kind == contracts.Decimal && from.Scale <= c.into.Scale && highest.Cmp(fit.TypeOf(from).Max) >= 0 {
		return true
	}
	for i, high := range c.High {
		if high != c.Numbers[i]>>63 {
			return false
		}
	}
	if !highest.IsInt64() {
		lowest, highest = big.NewInt(math.MinInt64), big.NewInt(math.MaxInt64)
	}
	return step.IsInt64() && c.within(lowest.Int64(), highest.Int64(), step.Int64())
}

// within reports whether all numbers lie between two bounds, and are multiples of the step.
func (c *chunkColumn) within(lowest, highest, step int64) bool {
	for _, number := range c.Numbers {
		if number < lowest || number > highest || step != 1 && number%step != 0 {
			return false
		}
	}
	return true
}

func (c *chunkColumn) textFits(text []byte) bool {
	switch {
	case c.wire == asUUID:
		_, isValid := parseUUID(text)
		return isValid
	case c.into.Labels != nil:
		return slices.Contains(c.into.Labels, string(text))
	case c.into.Longest > 0 && len(text) > c.into.Longest && utf8.RuneCount(text) > c.into.Longest:
		return false
	default:
		return bytes.IndexByte(text, 0) < 0
	}
}
