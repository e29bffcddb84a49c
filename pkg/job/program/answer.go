package program

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/interpret"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
)

// answer is the rows of a statement such as SHOW, or of a call of spark.catalog. A cell is text, or nil for NULL. That
// of a nested value is JSON.
type answer struct {
	schema contracts.Schema
	rows   [][]*string
}

// newAnswer has columns of strings.
func newAnswer(columns ...string) (made answer) {
	for _, name := range columns {
		made.schema = append(made.schema, contracts.Column{Name: name, Type: contracts.Of(contracts.String)})
	}
	return made
}

// typed gives the columns at some positions another kind of type. An array is one of strings.
func (a answer) typed(kind contracts.Kind, positions ...int) answer {
	for _, at := range positions {
		a.schema[at].Type = contracts.Of(kind)
		if kind == contracts.Array {
			a.schema[at].Type = contracts.ArrayOf(contracts.Of(contracts.String))
		}
	}
	return a
}

// with adds a row. The cells that it leaves out at its end are NULL.
func (a answer) with(cells ...string) answer {
	row := make([]*string, len(a.schema))
	for i := range cells {
		row[i] = &cells[i]
	}
	a.rows = append(a.rows, row)
	return a
}

// answering is the World of a session's script.
type answering struct {
	interpret.World
	session *Session
}

// Answer implements script.World.
func (a answering) Answer(schema contracts.Schema, rows [][]*string) error {
	if given := a.session.answer; given != nil {
		*given = answer{schema, rows}
	}
	return nil
}

// noAnswer has neither columns nor rows.
var noAnswer = &pb.Relation{RelType: &pb.Relation_LocalRelation{
	LocalRelation: &pb.LocalRelation{Schema: new(`{"type": "struct", "fields": []}`)},
}}

// relation returns the answer as local rows.
func (a answer) relation() *pb.Relation {
	if len(a.schema) == 0 {
		return noAnswer
	}
	presence := make([]spark.Presence, len(a.schema))
	for i := range presence {
		presence[i].Required = !slices.ContainsFunc(a.rows, func(row []*string) bool { return row[i] == nil })
	}
	schema, _ := dataframe.ArrowSchema(spark.Query{Schema: a.schema, Presence: presence}, "UTC") // Arrow has its types.
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for _, row := range a.rows {
		for i, cell := range row {
			appendCell(builder.Field(i), cell)
		}
	}
	var data bytes.Buffer
	writer := ipc.NewWriter(&data, ipc.WithSchema(builder.Schema()))
	_ = writer.Write(builder.NewRecordBatch()) // A buffer takes any bytes.
	_ = writer.Close()
	return &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: data.Bytes()}}}
}

func appendCell(column array.Builder, cell *string) {
	texts, isText := column.(*array.StringBuilder)
	switch {
	case cell == nil:
		column.AppendNull()
	case isText:
		texts.Append(*cell)
	default:
		_ = column.AppendValueFromString(*cell) // The session has written it.
	}
}
