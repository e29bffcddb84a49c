package scan_test

import (
	"bytes"
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func tempDir(t failer) string {
	dir := must(os.MkdirTemp(tempRoot, ""))
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// save writes a file in a new folder and returns its path.
func save(t failer, name, content string) string {
	path := filepath.Join(tempDir(t), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatalf("%v", err)
	}
	return path
}

func requestFor(t failer, options contracts.FileOptions, paths ...string) scan.Request {
	request := scan.Request{
		Options: options, ChunkBytes: 1 << 20, Parallelism: 2, Scratch: tempDir(t),
		Objects: objectstore.Objects{AllowLocal: true}, Keep: objectstore.LocalObject,
	}
	for _, path := range paths {
		if strings.HasPrefix(path, "testdata") { // the shared sessions cannot open it there
			path = save(t, filepath.Base(path), string(must(os.ReadFile(path))))
		}
		object := must(objectstore.LocalObject(context.Background(), must(filepath.Abs(path))))
		request.Files = append(request.Files, scan.File{Name: filepath.Base(path), Object: object})
	}
	return request
}

// rowsOf prints each row as cells joined by bars, with NULL as ∅. DuckDB's parser and ours must agree on them.
func rowsOf(t failer, request scan.Request, manifest contracts.Manifest) []string {
	t.Helper()
	relation := openRelation(t, request, manifest)
	session := borrowSession(request.Timezone)
	defer session.giveBack()
	printed := printRows(t, session.Session, manifest.Schema, relation.SQL)
	if int64(len(printed)) != manifest.Rows() {
		t.Fatalf("DuckDB read %d rows of %d\n%s", len(printed), manifest.Rows(), relation.SQL)
	}
	rest := printed
	for i, chunk := range manifest.Chunks[:min(len(manifest.Chunks), 4)] {
		want := rest[:chunk.Rows]
		rest = rest[chunk.Rows:]
		if !scan.CanHold(manifest.Chunks[i : i+1]) {
			continue
		}
		held := must(scan.Hold(context.Background(), request.Objects, manifest.Schema, chunk))
		defer held.Close()
		if got := printRows(t, session.Session, manifest.Schema, held.Offer(session.bridge)); !slices.Equal(got, want) {
			t.Fatalf("held in memory, chunk %d reads %.200q, not %.200q", i, got, want)
		}
	}
	return printed
}

// sameChunks reports whether two tables have one schema and the same chunks byte for byte, so that reading one
// tests both.
func sameChunks(a, b contracts.Manifest) bool {
	return a.Schema.DDL() == b.Schema.DDL() && slices.EqualFunc(a.Chunks, b.Chunks, func(a, b contracts.Chunk) bool {
		sameBytes := bytes.Equal(must(os.ReadFile(a.Object.Key)), must(os.ReadFile(b.Object.Key)))
		a.Object = b.Object
		return sameBytes && reflect.DeepEqual(a, b)
	})
}

// printRows also checks the names and types of the query's columns.
func printRows(t failer, session *duck.Session, schema contracts.Schema, query string) (printed []string) {
	t.Helper()
	var types []string
	for _, column := range schema {
		types = append(types, typeOf(session, column.Type))
	}
	rows, err := session.QueryContext(context.Background(), "SELECT COLUMNS(*)::VARCHAR, typeof(COLUMNS(*)) FROM ("+query+")")
	if err != nil {
		t.Fatalf("%v\n%s", err, query)
	}
	defer rows.Close()
	if names := must(rows.Columns()); !slices.Equal(names[:len(names)/2], schema.Names()) {
		t.Fatalf("got the columns %q\n%s", names, query)
	}
	values := make([]sql.NullString, 2*len(schema))
	places := make([]any, len(values))
	for i := range values {
		places[i] = &values[i]
	}
	for rows.Next() {
		must(0, rows.Scan(places...))
		cells := make([]string, len(schema))
		for i := range cells {
			if got := values[len(schema)+i].String; got != types[i] {
				t.Fatalf("column %d is of %s, not %s\n%s", i, got, types[i], query)
			}
			cells[i] = "∅"
			if values[i].Valid {
				cells[i] = values[i].String
			}
		}
		printed = append(printed, strings.Join(cells, "|"))
	}
	if rows.Err() != nil {
		t.Fatalf("%v\n%s", rows.Err(), query)
	}
	return printed
}

var spelledTypes sync.Map

// typeOf spells a type as DuckDB's typeof does.
func typeOf(session *duck.Session, dataType contracts.Type) (spelled string) {
	name := duck.TypeName(dataType)
	if known, found := spelledTypes.Load(name); found {
		return known.(string)
	}
	must(0, session.QueryRowContext(context.Background(), "SELECT typeof(NULL::"+name+")").Scan(&spelled))
	spelledTypes.Store(name, spelled)
	return spelled
}
