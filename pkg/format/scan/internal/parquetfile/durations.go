package parquetfile

import (
	"context"
	"database/sql"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Duration is an integer column or field that Arrow wrote from durations.
type Duration struct{ Path, Unit string }

// readDurations finds the durations among the wanted columns. Only the Arrow schema in the footer knows of them.
func (f *File) readDurations(ctx context.Context, session *duck.Session, path string) error {
	var encoded []byte
	query := "SELECT value FROM parquet_kv_metadata(" + duck.Files(path) + ") WHERE key = 'ARROW:schema'::BLOB"
	err := session.QueryRowContext(ctx, query).Scan(&encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err != nil {
		return err
	}
	message, _ := base64.StdEncoding.DecodeString(string(encoded)) // a damaged schema names no durations
	f.Durations = durationsIn(message, f.wants)
	return nil
}

// These are the positions of members in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageHeader = 2
	schemaFields  = 1
	fieldName     = 0
	fieldTypeKind = 2
	fieldType     = 3
	fieldChildren = 5
	durationUnit  = 0

	durationKind = 18
)

var timeUnits = []string{"seconds", "milliseconds", "microseconds", "nanoseconds"}

// durationsIn walks an Arrow schema message. Arrow's own reader would follow a damaged one without bound.
func durationsIn(message []byte, wanted func(column string) bool) (found []Duration) {
	// FlatBuffers panics at an offset outside the message. The Parquet file is whole without it.
	defer func() { _ = recover() }()
	const lengthBytes = 4
	message = message[lengthBytes:]
	if flatbuffers.GetUint32(message) == uint32(len(message)-lengthBytes) { // what came first was a continuation mark
		message = message[lengthBytes:]
	}
	budget := len(message) // no field takes less than a byte
	var walk func(parent flatTable, member int, path []string)
	walk = func(parent flatTable, member int, path []string) {
		for i := 0; i < parent.length(member) && budget > 0 && len(path) <= 2*contracts.MaxTypeDepth; i++ {
			budget--
			field := parent.item(member, i)
			name := field.text(fieldName)
			if len(path) == 0 && !wanted(name) {
				continue
			}
			if name == "item" { // writers differ in what they call a list's items
				name = "element"
			}
			own := append(slices.Clip(path), name)
			if field.GetByteSlot(slot(fieldTypeKind), 0) == durationKind {
				unit := field.child(fieldType).GetInt16Slot(slot(durationUnit), 1)
				found = append(found, Duration{Path: strings.ToLower(strings.Join(own, ".")), Unit: timeUnits[unit]})
			}
			walk(field, fieldChildren, own)
		}
	}
	root := flatTable{&flatbuffers.Table{Bytes: message, Pos: flatbuffers.GetUOffsetT(message)}}
	walk(root.child(messageHeader), schemaFields, nil)
	return found
}

// flatTable reads a FlatBuffers table by the positions of its members.
type flatTable struct{ *flatbuffers.Table }

func slot(member int) flatbuffers.VOffsetT {
	return flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + member) * flatbuffers.SizeVOffsetT)
}

func (t flatTable) offset(member int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(member)))
}

func (t flatTable) at(position flatbuffers.UOffsetT) flatTable {
	return flatTable{&flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(position)}}
}

func (t flatTable) child(member int) flatTable { return t.at(t.Pos + t.offset(member)) }

func (t flatTable) item(member, i int) flatTable {
	return t.at(t.Vector(t.offset(member)) + flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
}

func (t flatTable) length(member int) int {
	if t.offset(member) == 0 {
		return 0
	}
	return t.VectorLen(t.offset(member))
}

// text is cut short, since many fields may share one long name.
func (t flatTable) text(member int) string {
	const longest = 1 << 10
	if t.offset(member) == 0 {
		return ""
	}
	name := t.ByteVector(t.Pos + t.offset(member))
	return string(name[:min(len(name), longest)])
}
