package versioned_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newLake(t *testing.T) laketest.Lake {
	return laketest.Lake{Tester: t, Store: objectstore.NewFolder(connectortest.Scratch(t))}
}

// listed is a table of one version whose log is given as it is, so that a test can have any file that either format allows.
type listed struct {
	tablelog.Log
	lake       laketest.Lake
	definition tablelog.Definition
	files      []tablelog.File
	deleted    map[string]tablelog.Deleted
}

// newListed numbers the fields from 1, each before its children.
func newListed(t *testing.T, ddl string, byID bool) *listed {
	schema, err := contracts.ParseSchema(ddl)
	connectortest.Must(t, err)
	fields := tablelog.NewField("", contracts.StructOf(schema...)).Children
	var last int
	var number func(fields []tablelog.Field)
	number = func(fields []tablelog.Field) {
		for i := range fields {
			last++
			fields[i].ID = last
			number(fields[i].Children)
		}
	}
	number(fields)
	return &listed{lake: newLake(t), definition: tablelog.Definition{Fields: fields, ByID: byID}, deleted: map[string]tablelog.Deleted{}}
}

func (*listed) Format() contracts.StorageFormat                                { return contracts.IcebergTable }
func (l *listed) Open(context.Context, tablelog.At) (tablelog.Snapshot, error) { return l, nil }
func (*listed) Version() tablelog.Version                                      { return tablelog.Version{ID: 7} }
func (*listed) Pin() string                                                    { return "7" }
func (l *listed) Definition() tablelog.Definition                              { return l.definition }
func (*listed) CheckWrite(tablelog.Operation) error                            { return nil }

func (l *listed) Files(context.Context, tablelog.Filter) ([]tablelog.File, error) {
	return l.files, nil
}

func (l *listed) Deleted(_ context.Context, file tablelog.File) (tablelog.Deleted, error) {
	return l.deleted[file.Deletes], nil
}

// store saves a DuckDB query's rows. The options are further ones of COPY.
func (l *listed) store(query, options string) tablelog.File {
	key := fmt.Sprintf("t/%d.parquet", len(l.lake.Keys("t/")))
	l.lake.Put(key, "")
	path := l.lake.Store.Path(objectstore.Entry{Key: key})
	_, err := connectortest.AskDuckDB(l.lake.Context(), "", "COPY ("+query+") TO "+duck.Literal(path)+" (FORMAT parquet"+options+")")
	connectortest.Must(l.lake, err)
	return tablelog.File{Location: "file://" + path, Bytes: int64(len(l.lake.Get(key))), Rows: tablelog.Unknown}
}

func (l *listed) add(query, options string) *tablelog.File {
	l.files = append(l.files, l.store(query, options))
	return &l.files[len(l.files)-1]
}

func (l *listed) delete(file *tablelog.File, deleted tablelog.Deleted) {
	file.Deletes = file.Location
	l.deleted[file.Deletes] = deleted
}

// read needs all columns unless it names some.
func (l *listed) read(request connector.Request, need connector.Need) (connector.Result, error) {
	table, err := versioned.AtPath(nil, l.lake.Store, "lake", "t", contracts.DeltaTable)
	connectortest.Must(l.lake, err)
	table.Log = l
	source := versioned.NewSource(table)
	described, err := source.Describe(l.lake.Context(), request)
	if err != nil {
		return connector.Result{}, err
	}
	if need.Columns == nil {
		need.Columns = described.Schema.Names()
	}
	return source.Extract(l.lake.Context(), request, described, need)
}

// expect reads the files both merged and each in its place.
func (l *listed) expect(read contracts.Read, need connector.Need, want ...string) {
	l.lake.Helper()
	slices.Sort(want)
	for _, chunkBytes := range []int64{0, 1} {
		request := l.lake.Request(read)
		request.ChunkBytes = chunkBytes
		request.Timezone = "Asia/Kathmandu"
		result, err := l.read(request, need)
		connectortest.Must(l.lake, err)
		if got := l.lake.Lines(request.Objects, result.Manifest); !slices.Equal(got, want) {
			l.lake.Fatalf("in chunks of %d bytes:\n got %s\nwant %s", chunkBytes, strings.Join(got, "\n     "), strings.Join(want, "\n     "))
		}
	}
}

func (l *listed) refuses(read contracts.Read, words ...string) {
	l.lake.Helper()
	_, err := l.read(l.lake.Request(read), connector.Need{})
	connectortest.MustMention(l.lake, err, words...)
}

func identity(column string) contracts.PartitionField {
	return contracts.PartitionField{Name: column, Column: column, Transform: contracts.Identity}
}
