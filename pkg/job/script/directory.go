package script

import (
	"path"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

func checkDirectories(insert *statement.Insert, dir string) error {
	for _, into := range insert.Into {
		if into.Directory == nil {
			continue
		}
		if _, err := directoryFiles(into.Directory.Storage, dir); err != nil {
			return problemOf(err, into.Position)
		}
	}
	return nil
}

// directoryFiles is the target of INSERT OVERWRITE DIRECTORY. Without USING, it is in Hive's form.
func directoryFiles(clauses statement.Storage, dir string) (*contracts.FileSet, error) {
	where, err := pathOf(clauses)
	if err != nil {
		return nil, err
	}
	if versionedFormat(clauses.Using) != "" {
		return nil, invalid("", "a DIRECTORY holds plain files; write CREATE OR REPLACE TABLE %s.`path` AS", clauses.Using)
	}
	if clauses.Using != "" {
		return filesOf(clauses.Using, where, clauses.Options, dir)
	}
	storage, err := hiveStorage(clauses)
	if err != nil {
		return nil, err
	}
	location, err := absolute(where, dir)
	return &contracts.FileSet{Locations: []string{location}, Storage: storage}, err
}

func (e *execution) insertDirectory(into statement.Insertion, then sequel) (*plan.Batch, error) {
	files, err := directoryFiles(into.Directory.Storage, e.options.Dir)
	if err != nil {
		return nil, err
	}
	return e.withQuery(into.Query, func(b *builder, source statement.Source) (*plan.Batch, error) {
		selection, err := b.translator().Select(source)
		if err != nil {
			return nil, err
		}
		files.Columns = selection.Schema
		if err := checkDistinct(selection.Columns); err != nil {
			return nil, err
		}
		if err := checkColumns(files.Storage, files.Columns); err != nil {
			return nil, err
		}
		write := e.filesWrite(*files)
		write.Mode = contracts.Overwrite
		return b.write(path.Base(files.Locations[0]), source, selection.Query, write, false, then)
	})
}
