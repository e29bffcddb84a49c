package scan_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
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
	dir := must(os.MkdirTemp("", "millrace-files-"))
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
		object := must(objectstore.LocalObject(context.Background(), must(filepath.Abs(path))))
		request.Files = append(request.Files, scan.File{Name: filepath.Base(path), Object: object})
	}
	return request
}

// openTable opens chunks as a transform would, after they have crossed the queue.
func openTable(t failer, request scan.Request, manifest contracts.Manifest) (*duck.Session, scan.Relation) {
	ctx := context.Background()
	scratch := tempDir(t)
	sent := decode[contracts.Manifest](must(json.Marshal(manifest)))
	relation := must(scan.Open(ctx, request.Objects, sent.Schema, sent.Chunks, scratch))
	session := must(duck.Open(ctx, duck.Config{Scratch: scratch, Inputs: relation.Paths, Threads: 2, Timezone: request.Timezone}))
	t.Cleanup(func() { _ = session.Close() })
	return session, relation
}

// rowsOf prints each row as cells joined by bars, with NULL as ∅. DuckDB's parser and ours must agree on them.
func rowsOf(t failer, request scan.Request, manifest contracts.Manifest) []string {
	t.Helper()
	session, relation := openTable(t, request, manifest)
	printed := printRows(t, session, manifest.Schema, relation.SQL)
	if int64(len(printed)) != manifest.Rows() {
		t.Fatalf("DuckDB read %d rows of %d\n%s", len(printed), manifest.Rows(), relation.SQL)
	}
	bridge := must(vector.Attach(session.Conn))
	defer bridge.Close()
	rest := printed
	for i, chunk := range manifest.Chunks[:min(len(manifest.Chunks), 4)] {
		want := rest[:chunk.Rows]
		rest = rest[chunk.Rows:]
		if !scan.CanHold(manifest.Chunks[i : i+1]) {
			continue
		}
		held := must(scan.Hold(context.Background(), request.Objects, manifest.Schema, chunk))
		defer held.Close()
		if got := printRows(t, session, manifest.Schema, held.Offer(bridge)); !slices.Equal(got, want) {
			t.Fatalf("held in memory, chunk %d reads %.200q, not %.200q", i, got, want)
		}
	}
	return printed
}

func printRows(t failer, session *duck.Session, schema contracts.Schema, query string) (printed []string) {
	t.Helper()
	var cells []string
	for _, column := range schema {
		name := duck.Ident(column.Name)
		cells = append(cells, "CASE WHEN typeof("+name+") = typeof(NULL::"+duck.TypeName(column.Type)+") THEN coalesce("+name+"::VARCHAR, '∅') END")
	}
	rows, err := session.QueryContext(context.Background(), "SELECT "+strings.Join(cells, " || '|' || ")+" FROM ("+query+")")
	if err != nil {
		t.Fatalf("%v\n%s", err, query)
	}
	defer rows.Close()
	for rows.Next() {
		var row sql.NullString
		if err := rows.Scan(&row); err != nil || !row.Valid {
			t.Fatalf("a column is not of its type: %v\n%s", err, query)
		}
		printed = append(printed, row.String)
	}
	if rows.Err() != nil {
		t.Fatalf("%v\n%s", rows.Err(), query)
	}
	return printed
}
