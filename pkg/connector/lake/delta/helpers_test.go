package delta

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// fixture is a table in a folder. Its data files are only names, since the log never opens one.
type fixture struct {
	testing.TB
	*deltaLog
	dir   string
	loads int
}

func newFixture(t testing.TB) *fixture {
	root := t.TempDir()
	refuse := func(location string) (catalog.Place, error) {
		return catalog.Place{}, errors.New("no connection covers " + location)
	}
	dir := filepath.Join(root, "a table")
	log := &deltaLog{location: "file://" + dir, folder: catalog.Place{Store: objectstore.NewFolder(root), Key: "a table"}, reach: refuse}
	return &fixture{TB: t, deltaLog: log, dir: dir}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) refuses(err error, parts ...string) {
	f.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			f.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Fatalf("-want +got:\n%s", difference)
	}
}

func (f *fixture) logPath(name string) string { return filepath.Join(f.dir, LogFolder, name) }

func (f *fixture) put(name, content string) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.logPath(name)), 0o750))
	f.must(os.WriteFile(f.logPath(name), []byte(content), 0o600))
}

func (f *fixture) content(name string) string {
	f.Helper()
	content, err := os.ReadFile(f.logPath(name))
	f.must(err)
	return string(content)
}

// write stores a commit as another program would.
func (f *fixture) write(version int64, lines ...string) {
	f.put(commitName(version), strings.Join(lines, "\n"))
}

func (f *fixture) dropCommits(first, last int64) {
	for version := first; version <= last; version++ {
		f.must(os.Remove(f.logPath(commitName(version))))
	}
}

const (
	basicLine = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`
	idColumn  = `{"name":"id","type":"long","nullable":true,"metadata":{}}`
)

// featuresLine lists the features for writers, and for readers too those that start with a plus.
func featuresLine(names ...string) string {
	listed := protocol{MinReaderVersion: 3, MinWriterVersion: 7}
	for _, name := range names {
		name, isForReaders := strings.CutPrefix(name, "+")
		listed.WriterFeatures = append(listed.WriterFeatures, name)
		if isForReaders {
			listed.ReaderFeatures = append(listed.ReaderFeatures, name)
		}
	}
	return `{"protocol":` + toJSON(listed.complete()) + "}"
}

func column(name, dataType, metadata string) string {
	if !strings.HasPrefix(dataType, "{") {
		dataType = `"` + dataType + `"`
	}
	return fmt.Sprintf(`{"name":%q,"type":%s,"nullable":true,"metadata":{%s}}`, name, dataType, metadata)
}

func metadataLine(columns string, configuration properties, partitionBy ...string) string {
	schema := `{"type":"struct","fields":[` + columns + "]}"
	described := metadata{ID: "the-id", SchemaString: schema, Configuration: configuration, PartitionColumns: partitionBy}
	return `{"metaData":` + toJSON(described.complete()) + "}"
}

// addLine takes further fields, which replace the usual ones.
func addLine(path string, more ...string) string {
	usual := fmt.Sprintf(`"path":%q,"partitionValues":{},"size":1,"modificationTime":1,"dataChange":true`, path)
	return `{"add":{` + strings.Join(append([]string{usual}, more...), ",") + "}}"
}

func removeLine(path string, more ...string) string {
	return `{"remove":{` + strings.Join(append([]string{fmt.Sprintf(`"path":%q,"dataChange":true`, path)}, more...), ",") + "}}"
}

func statsField(stats string) string { return `"stats":` + toJSON(stats) }

func (f *fixture) at(at tablelog.At) *snapshot {
	f.Helper()
	opened, err := f.openAt(f.Context(), at)
	f.must(err)
	return opened
}

func (f *fixture) latest() *snapshot {
	f.Helper()
	return f.at(tablelog.At{})
}

func (f *fixture) openError(at tablelog.At) error {
	opened, err := f.Open(f.Context(), at)
	if err == nil {
		_, err = opened.Files(f.Context(), nil)
	}
	return err
}

func (f *fixture) filesOf(s *snapshot) []tablelog.File {
	f.Helper()
	files, err := s.Files(f.Context(), nil)
	f.must(err)
	return files
}

func (f *fixture) files() []tablelog.File {
	f.Helper()
	return f.filesOf(f.latest())
}

// names gives the last part of each file's location, in order of name.
func names(files []tablelog.File) string {
	var all []string
	for _, file := range files {
		all = append(all, path.Base(file.Location))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func definitionOf(t testing.TB, columns string, configuration properties, partitionBy ...string) tablelog.Definition {
	schema, err := contracts.ParseSchema(columns)
	if err != nil {
		t.Fatal(err)
	}
	definition := tablelog.Definition{Fields: tablelog.NewField("", contracts.StructOf(schema...)).Children, Properties: maps.Clone(configuration)}
	for _, name := range partitionBy {
		definition.Partitions = append(definition.Partitions, contracts.PartitionField{Name: name, Column: name, Transform: contracts.Identity})
	}
	return definition
}

// try commits a change on the newest version, and plans its definition first, through JSON as a load's record does.
func (f *fixture) try(change tablelog.Change) error {
	base, err := f.Open(f.Context(), tablelog.At{})
	if err != nil && !errors.Is(err, tablelog.ErrNoTable) {
		return err
	}
	if change.Definition != nil {
		planned, err := f.Plan(base, *change.Definition)
		if err != nil {
			return err
		}
		change.Definition = nil
		f.must(json.Unmarshal([]byte(toJSON(planned)), &change.Definition))
	}
	if change.Load == "" {
		f.loads++
		change.Load = fmt.Sprint("load-", f.loads)
	}
	_, err = f.Commit(f.Context(), base, change)
	return err
}

func (f *fixture) create(columns string, configuration properties, partitionBy ...string) {
	f.Helper()
	f.must(f.try(tablelog.Change{Operation: tablelog.Define, Definition: new(definitionOf(f, columns, configuration, partitionBy...))}))
}

func (f *fixture) alter(edit func(*tablelog.Definition)) error {
	definition := f.latest().Definition()
	edit(&definition)
	return f.try(tablelog.Change{Operation: tablelog.Define, Definition: &definition})
}

func (f *fixture) set(key, value string) error {
	return f.alter(func(d *tablelog.Definition) { d.Properties[key] = value })
}

func (f *fixture) newFile(name string, values ...tablelog.Value) tablelog.File {
	return tablelog.File{Location: f.location + "/" + name, Bytes: 100, Rows: 10, Values: values}
}

func (f *fixture) append(files ...tablelog.File) {
	f.Helper()
	f.must(f.try(tablelog.Change{Operation: tablelog.Append, Add: files}))
}

// appendMany makes one commit for each of so many files.
func (f *fixture) appendMany(count int) {
	f.Helper()
	for range count {
		f.append(f.newFile(fmt.Sprintf("f%02d", f.loads)))
	}
}

func (f *fixture) commitHas(version int64, parts ...string) {
	f.Helper()
	content := f.content(commitName(version))
	for _, part := range parts {
		if !strings.Contains(content, part) {
			f.Fatalf("commit %d lacks %s:\n%s", version, part, content)
		}
	}
}

func deleteAll(f *fixture) tablelog.Change {
	return tablelog.Change{Operation: tablelog.Delete, Remove: f.files()}
}
