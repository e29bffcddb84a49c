package iceberg

import (
	"crypto/rand"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// fixture is a table in a folder. Its data files need not exist.
type fixture struct {
	testing.TB
	tablelog.Log
	dir string
}

func reachFolder(location string) (catalog.Place, error) {
	parsed, err := catalog.ParseLocation(location)
	return catalog.Place{Store: objectstore.NewFolder("/"), Key: strings.TrimPrefix(parsed.Path, "/")}, err
}

func at(t testing.TB, dir string) fixture {
	place, _ := reachFolder(dir)
	return fixture{TB: t, dir: dir, Log: AtPath(dir, place, reachFolder)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Fatalf("got the error %v, want one with %q", err, part)
	}
}

func wantText(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
}

// definitionOf takes partitions as transform:column.
func definitionOf(columns string, partitions ...string) (definition tablelog.Definition) {
	for _, column := range must(contracts.ParseSchema(columns)) {
		definition.Fields = append(definition.Fields, tablelog.NewField(column.Name, column.Type))
	}
	definition.Partitions = partitionsOf(partitions...)
	definition.Properties = map[string]string{}
	return definition
}

func partitionsOf(partitions ...string) (fields []contracts.PartitionField) {
	for _, partition := range partitions {
		name, column, _ := strings.Cut(partition, ":")
		fields = append(fields, contracts.PartitionField{Column: column, Transform: name})
	}
	return fields
}

func create(t testing.TB, wanted tablelog.Definition) fixture {
	f := at(t, t.TempDir())
	must(f.Commit(t.Context(), nil, tablelog.Change{Load: "create", Operation: tablelog.Define, Definition: new(must(f.Plan(nil, wanted)))}))
	return f
}

func (f fixture) open() tablelog.Snapshot { return must(f.Open(f.Context(), tablelog.At{})) }

func (f fixture) files() []tablelog.File { return must(f.open().Files(f.Context(), nil)) }

func (f fixture) url(name string) string { return "file://" + f.dir + "/data/" + name }

// file has ten rows. The value NULL stands for itself.
func (f fixture) file(name string, values ...string) tablelog.File {
	file := tablelog.File{Location: f.url(name), Rows: 10, Bytes: 100, Partitions: f.open().Definition().Partitions}
	for _, value := range values {
		file.Values = append(file.Values, &value)
		if value == "NULL" {
			file.Values[len(file.Values)-1] = nil
		}
	}
	return file
}

func (f fixture) add(files ...tablelog.File) tablelog.Version {
	return must(f.Commit(f.Context(), f.open(), tablelog.Change{Load: rand.Text(), Operation: tablelog.Append, Add: files}))
}

func (f fixture) remove(names ...string) tablelog.Version {
	files := slices.DeleteFunc(f.files(), func(file tablelog.File) bool { return !slices.Contains(names, path.Base(file.Location)) })
	return must(f.Commit(f.Context(), f.open(), tablelog.Change{Load: rand.Text(), Operation: tablelog.Delete, Remove: files}))
}

func (f fixture) alter(edit func(*tablelog.Definition)) error {
	wanted := f.open().Definition()
	edit(&wanted)
	planned, err := f.Plan(f.open(), wanted)
	if err != nil {
		return err
	}
	if _, err := f.Commit(f.Context(), f.open(), tablelog.Change{Load: rand.Text(), Operation: tablelog.Define, Definition: &planned}); err != nil {
		return err
	}
	wantText(f.TB, string(encode(f.open().Definition())), string(encode(planned)))
	return nil
}

func (f fixture) mustAlter(edit func(*tablelog.Definition)) {
	f.Helper()
	if err := f.alter(edit); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) table() *table { return must(f.Log.(*log).load(f.Context())) }

// edit changes the metadata as another writer would.
func (f fixture) edit(change func(document)) {
	d := f.Log.(*log).newDraft(f.table())
	change(d.document)
	f.check(d.swap(f.Context()))
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) metadataPath(name string) string { return filepath.Join(f.dir, MetadataFolder, name) }

func (f fixture) put(name string, content []byte) string {
	f.check(os.MkdirAll(f.metadataPath(""), 0o750))
	f.check(os.WriteFile(f.metadataPath(name), content, 0o600))
	return "file://" + f.metadataPath(name)
}

func text(value tablelog.Value) string {
	if value == nil {
		return "NULL"
	}
	return *value
}

func describe(files []tablelog.File) string {
	var names []string
	for _, file := range files {
		name := path.Base(file.Location)
		for _, value := range file.Values {
			name += "/" + text(value)
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func describeRange(r tablelog.Range) string {
	return fmt.Sprintf("%s..%s nulls %d nans %d", text(r.Min), text(r.Max), r.Nulls, r.NaNs)
}
