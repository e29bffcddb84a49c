package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
)

// ErrUnreadable says that a file is damaged, or has a type, an encoding or a size that File does not read. DuckDB
// reads all that is valid, and says what is wrong with the rest.
var ErrUnreadable = errors.New("the file is not in one of Parquet's common forms")

// File reads the columns of a Parquet file, for a caller that passes them on in another columnar form.
type File struct {
	Columns []*Node
	// Groups has the number of rows in each row group.
	Groups []int

	file     source
	size     int64
	footerAt int64
	footer   decoded
	leaves   []*Node
	chunks   [][]decoded // of each group, by leaf
}

// source is an open file, or its content in memory.
type source interface {
	io.ReaderAt
	io.ReadSeekCloser
}

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }

// Node is a column of a File, or a place within a nested column.
type Node struct {
	Name string
	// ID is its field id, or 0.
	ID int
	// Type has no Kind where the file's type is not exactly one of Spark's. It leaves out what Children say.
	Type contracts.Type
	// Children are the fields of a struct, the element of an array, or the key and the value of a map.
	Children []*Node
	// Defined is the lowest definition level at which the value is not NULL. Reached is the one at which the value
	// that holds it is not, and Placed the one at which the innermost array or map around it has an item.
	Defined, Reached, Placed byte
	// Depth is how many arrays and maps lie around it.
	Depth byte

	element  int // its place in the footer's schema
	leaf     int
	physical physicalType
	length   int // of a physicalFixed
}

// FirstLeaf returns the first scalar within the node, whose levels also describe the node.
func (n *Node) FirstLeaf() *Node {
	for len(n.Children) > 0 {
		n = n.Children[0]
	}
	return n
}

// OpenFile reads a file's footer. The caller closes the file.
func OpenFile(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return open(file)
}

// OpenBytes is OpenFile for a file in memory, which need not be closed.
func OpenBytes(content []byte) (*File, error) { return open(inMemory{bytes.NewReader(content)}) }

func open(file source) (*File, error) {
	f := &File{file: file}
	if err := f.readFooter(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

func (f *File) readFooter() error {
	const schema, rowGroups, groupColumns, groupRows = 2, 4, 1, 3
	var err error
	if f.size, err = f.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	tailSize := int64(lengthBytes + len(magic))
	tail, err := f.appendRange(nil, f.size-tailSize, tailSize)
	if err != nil {
		return err
	}
	if string(tail[lengthBytes:]) != magic {
		return ErrUnreadable
	}
	size := int64(binary.LittleEndian.Uint32(tail))
	encoded, err := f.appendRange(nil, f.size-tailSize-size, size)
	if err != nil {
		return err
	}
	in := input{rest: encoded}
	about := in.thrift(thriftStruct, 0)
	f.footer = about
	f.footerAt = f.size - tailSize - size
	tree := schemaReader{elements: about.field(schema).items}
	f.Columns = tree.children(tree.next(), Node{}, 0)
	f.leaves = tree.leaves
	if in.broken || tree.broken {
		return ErrUnreadable
	}
	for _, group := range about.field(rowGroups).items {
		chunks := group.field(groupColumns).items
		if len(chunks) != len(tree.leaves) || group.int(groupRows) < 0 {
			return ErrUnreadable
		}
		f.chunks = append(f.chunks, chunks)
		f.Groups = append(f.Groups, group.int(groupRows))
	}
	return nil
}

func (f *File) appendRange(buffer []byte, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > f.size-offset {
		return buffer, ErrUnreadable
	}
	buffer, room := extend(buffer, int(length))
	_, err := f.file.ReadAt(room, offset)
	return buffer, err
}

// schemaReader builds the tree of nodes from a footer's flat list.
type schemaReader struct {
	elements []decoded
	taken    int // of the elements
	leaves   []*Node
	broken   bool
}

func (r *schemaReader) next() decoded {
	if len(r.elements) == 0 {
		r.broken = true
		return decoded{}
	}
	first := r.elements[0]
	r.elements = r.elements[1:]
	r.taken++
	return first
}

func (r *schemaReader) children(group decoded, parent Node, nesting int) (nodes []*Node) {
	const deepest = 100 // so that levels fit a byte
	r.broken = r.broken || nesting > deepest
	for left := group.int(childrenField); left > 0 && !r.broken; left-- {
		nodes = append(nodes, r.node(parent, nesting))
	}
	return nodes
}

func (r *schemaReader) node(parent Node, nesting int) *Node {
	const logicalMap, logicalList = 2, 3
	own := r.next()
	n := &Node{
		Name: string(own.field(nameField).bytes), ID: own.int(idField), element: r.taken - 1,
		Defined: parent.Defined, Reached: parent.Defined, Placed: parent.Placed, Depth: parent.Depth,
	}
	if own.int(repetitionField) == optional {
		n.Defined++
	}
	// The lists of early writers repeat the element itself.
	r.broken = r.broken || own.int(repetitionField) == repeated
	logical := own.field(logicalField)
	switch meaning := meaningOf(own); {
	case own.int(childrenField) <= 0:
		n.Type = scalarType(own)
		n.physical = physicalType(own.int(typeField))
		n.length = own.int(lengthField)
		n.leaf = len(r.leaves)
		r.leaves = append(r.leaves, n)
	case meaning == meansList || logical.field(logicalList).isSet():
		n.Type.Kind = contracts.Array
		n.Children = r.items(own, n, 1, nesting)
	case meaning == meansMap || logical.field(logicalMap).isSet():
		n.Type.Kind = contracts.Map
		n.Children = r.items(own, n, 2, nesting)
	default:
		n.Type.Kind = contracts.Struct
		n.Children = r.children(own, *n, nesting+1)
	}
	return n
}

// items reads the repeated group of an array or a map, which must have so many fields.
func (r *schemaReader) items(own decoded, n *Node, count, nesting int) []*Node {
	group := r.next()
	if own.int(childrenField) != 1 || group.int(repetitionField) != repeated || group.int(childrenField) != count {
		r.broken = true
	}
	return r.children(group, Node{Defined: n.Defined + 1, Placed: n.Defined + 1, Depth: n.Depth + 1}, nesting+1)
}

const meansNothing = -1

func meaningOf(element decoded) int {
	if !element.field(meaningField).isSet() {
		return meansNothing
	}
	return element.int(meaningField)
}

// stored is a physical type with a converted type.
type stored struct {
	physical physicalType
	meaning  int
}

const (
	meansInt32 = 17
	meansInt64 = 18
)

var storedKinds = map[stored]contracts.Kind{
	{physicalBoolean, meansNothing}: contracts.Boolean,
	{physicalInt32, meansInt8}:      contracts.TinyInt,
	{physicalInt32, meansInt16}:     contracts.SmallInt,
	{physicalInt32, meansInt32}:     contracts.Int,
	{physicalInt32, meansNothing}:   contracts.Int,
	{physicalInt32, meansDate}:      contracts.Date,
	{physicalInt32, meansDecimal}:   contracts.Decimal,
	{physicalInt64, meansInt64}:     contracts.BigInt,
	{physicalInt64, meansNothing}:   contracts.BigInt,
	{physicalInt64, meansDecimal}:   contracts.Decimal,
	{physicalFixed, meansDecimal}:   contracts.Decimal,
	{physicalFloat, meansNothing}:   contracts.Float,
	{physicalDouble, meansNothing}:  contracts.Double,
	{physicalBytes, meansUTF8}:      contracts.String,
	{physicalBytes, meansNothing}:   contracts.Binary,
}

func scalarType(element decoded) contracts.Type {
	const timestamp, adjustedToUTC, unit, micros = 8, 1, 2, 2
	as := stored{physicalType(element.int(typeField)), meaningOf(element)}
	logical := element.field(logicalField)
	times := logical.field(timestamp)
	if as.physical == physicalInt64 && times.field(unit).field(micros).isSet() {
		if times.field(adjustedToUTC).kind == thriftTrue {
			return contracts.Of(contracts.Timestamp)
		}
		return contracts.Of(contracts.TimestampNTZ)
	}
	length := element.int(lengthField)
	hasOddLength := as.physical == physicalFixed && (length < 1 || length > wideBytes)
	if logical.isSet() && as.meaning == meansNothing || hasOddLength {
		return contracts.Type{}
	}
	if storedKinds[as] == contracts.Decimal {
		return contracts.DecimalOf(element.int(precisionField), element.int(scaleField))
	}
	return contracts.Of(storedKinds[as])
}
