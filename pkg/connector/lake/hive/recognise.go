package hive

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// table is a table as a read step found it.
type table struct {
	files      []foundFile
	definition *definition // nil unless Millrace created the table
	passedOver []string    // the names of files that hold no rows
}

type foundFile struct {
	contracts.NamedObject
	partition.Path
}

// Recognise returns the table of the files that a read step found. It returns nil unless they are under name=value
// folders, or in a table that Millrace created.
func (Format) Recognise(
	ctx context.Context, request connector.Request, found []contracts.NamedObject,
) (datafile.Table, error) {
	pattern := request.Read.File + request.Read.Sandbox + request.Read.Path
	if pattern == "" {
		return nil, nil
	}
	var t table
	for _, file := range found {
		p, _ := partition.Of(below(pattern, file.Name))
		t.files = append(t.files, foundFile{NamedObject: file, Path: p})
	}
	if err := t.findDefinition(ctx, request.Objects); err != nil {
		return nil, err
	}
	partitioned := slices.IndexFunc(t.files, func(file foundFile) bool { return len(file.Names) > 0 })
	if t.definition == nil && len(found) > 0 {
		if file := found[max(partitioned, 0)]; datafile.IsParquet(file.Name) && file.Name != path.Clean(pattern) {
			if err := refuseHudi(ctx, request.Objects, file); err != nil {
				return nil, err
			}
		}
	}
	if partitioned < 0 && t.definition == nil {
		return nil, nil
	}
	if err := t.keepData(); err != nil {
		return nil, err
	}
	return t, nil
}

// below is the part of a file's name that the pattern leaves open. As in Spark, the folders that a path
// spells out make no columns.
func below(pattern, name string) string {
	fixed := strings.Split(strings.TrimLeft(path.Clean(pattern), "/"), "/")
	names := strings.Split(strings.TrimLeft(name, "/"), "/")
	for len(fixed) > 0 && len(names) > 1 && fixed[0] == names[0] {
		fixed, names = fixed[1:], names[1:]
	}
	return strings.Join(names, "/")
}

// inTableOf looks for a name at the top of the table that holds a file.
func inTableOf(
	ctx context.Context, objects objectstore.Objects, file contracts.Object, name string,
) (_ contracts.Object, found bool, err error) {
	object, err := objects.Beside(ctx, file, path.Join(partition.TableOf(file.Key), name))
	if errors.Is(err, objectstore.ErrNotFound) {
		return object, false, nil
	}
	return object, err == nil, err
}

// findDefinition reads the definition, if all the files are in tables that Millrace created alike. It refuses a table
// that shows part of a write.
func (t *table) findDefinition(ctx context.Context, objects objectstore.Objects) error {
	var samples []foundFile // one of each table
	written := map[string]bool{}
	for _, file := range t.files {
		if _, isOwn := datafile.RowsInName(file.Object.Key); !isOwn || written[partition.TableOf(file.Object.Key)] {
			continue
		}
		samples = append(samples, file)
		written[partition.TableOf(file.Object.Key)] = true
		if err := refuseUnfinished(ctx, objects, file); err != nil {
			return err
		}
	}
	outside := func(file foundFile) bool {
		return datafile.LooksLikeData(file.Name) && !written[partition.TableOf(file.Object.Key)]
	}
	if slices.ContainsFunc(t.files, outside) {
		return nil
	}
	var shared *definition
	for _, file := range samples {
		stored, found, err := inTableOf(ctx, objects, file.Object, commit.DefinitionFile)
		if !found {
			return err
		}
		d, err := readDefinition(ctx, objects, stored)
		if err != nil || shared != nil && shared.fingerprint() != d.fingerprint() {
			return err
		}
		shared = &d
	}
	t.definition = shared
	return nil
}

// refuseUnfinished refuses a file's table while a write is published in it.
func refuseUnfinished(ctx context.Context, objects objectstore.Objects, file foundFile) error {
	folder := strings.TrimPrefix(partition.TableOf(file.Object.Key)+"/", "./")
	names, err := objects.NamesBeside(ctx, file.Object, folder, commit.OwnPrefix)
	if err != nil || !commit.Busy(names) {
		return err
	}
	return retryable.Mark(fmt.Errorf("the table %s shows part of a write; read it once that is published, "+
		"or if that run has ended, write to the table, which finishes it first", partition.TableOf(file.Name)))
}

// refuseHudi keeps a Hudi table's old versions from being read as rows.
func refuseHudi(ctx context.Context, objects objectstore.Objects, file contracts.NamedObject) error {
	_, found, err := inTableOf(ctx, objects, file.Object, ".hoodie/hoodie.properties")
	if !found {
		return err
	}
	return fmt.Errorf("the log in .hoodie decides which files of %s hold its rows, and Millrace does not read it; "+
		"export the table as plain Parquet", partition.TableOf(file.Name))
}

// keepData drops what lies among the table's files but holds none of its rows, such as a README.
func (t *table) keepData() error {
	isParquet := t.isParquet()
	t.files = slices.DeleteFunc(t.files, func(file foundFile) bool {
		stray := !datafile.LooksLikeData(file.Name) && (len(file.Names) == 0 || isParquet && path.Ext(file.Name) != "")
		if t.definition != nil {
			stray = !t.definition.fileFormat().MatchesName(file.Name)
		}
		if stray {
			t.passedOver = append(t.passedOver, file.Name)
		}
		return stray
	})
	for _, file := range t.files {
		if first := t.files[0]; !partition.SameNames(file.Names, first.Names) {
			return fmt.Errorf("%s and %s are not partitioned alike, so they are not one table; narrow the path",
				first.Name, file.Name)
		}
		for i, name := range file.Names {
			if containsName(file.Names[:i], name) {
				return fmt.Errorf("%s has two values for the partition column %q; narrow the path", file.Name, name)
			}
		}
	}
	return nil
}

func (t table) isParquet() bool {
	if t.definition != nil {
		return t.definition.Format == datafile.Parquet
	}
	return slices.ContainsFunc(t.files, func(file foundFile) bool {
		return path.Ext(file.Name) == ".parquet" && len(file.Names) > 0
	})
}
