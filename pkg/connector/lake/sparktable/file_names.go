package sparktable

import (
	"path"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
)

// addFileNames gives a listing the column contracts.FileNameColumn, by making each file a partition of its own.
func addFileNames(l *datafile.SparkListing) {
	column := contracts.Column{Name: contracts.FileNameColumn, Type: contracts.Of(contracts.String)}
	l.Partitions = slices.Concat(l.Partitions, contracts.Schema{column})
	values := make([][]*string, len(l.Files))
	for i, file := range l.Files {
		values[i] = slices.Concat(l.Values[file.Partition], []*string{new(inputFileName(file.Name, l.Storage.Format))})
		l.Files[i].Partition = i
	}
	l.Values = values
}

// inputFileName spells a file's path or URL as Spark does: as a URI of Java's, but for Hive's text as Hadoop's path.
func inputFileName(name string, format contracts.StorageFormat) string {
	folder, base := path.Split(name)
	name = folder + sparkName(base)
	switch {
	case format != contracts.HiveTextFiles:
		return datafile.FileURI(name)
	case path.IsAbs(name):
		return "file:" + name
	default:
		return name
	}
}
