package lake

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/hive"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
)

// Source reads a table. Describe needs a Source from NewSource. Extract works on the zero Source too, because the
// description lists all the files.
type Source struct{ table datafile.Table }

var _ connector.Source = Source{}

// NewSource returns a source for the files that a read step found, or nil if they are not a lake table.
func NewSource(
	ctx context.Context, request connector.Request, found []contracts.NamedObject,
) (connector.Source, error) {
	table, err := hive.Format{}.Recognise(ctx, request, found)
	if err != nil || table == nil {
		return nil, err
	}
	return Source{table}, nil
}

// IsOwnCSV reports whether a file is named like the CSV files of Millrace's tables, wherever it lies. It suits
// scan.Request.Exact.
func IsOwnCSV(name string) bool { return datafile.IsOwnCSV(name) }

// OwnFiles returns the names of the data files that Millrace wrote.
func OwnFiles(found []contracts.NamedObject) (names []string) {
	for _, file := range found {
		if _, own := datafile.RowsInName(file.Name); own {
			names = append(names, file.Name)
		}
	}
	return names
}

// Describe implements connector.Source.
func (s Source) Describe(ctx context.Context, request connector.Request) (contracts.Manifest, error) {
	listing, err := s.table.List(ctx, request)
	if err != nil {
		return contracts.Manifest{}, err
	}
	return listing.Describe()
}

// Extract implements connector.Source.
func (Source) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (connector.Result, error) {
	return datafile.Extract(ctx, request, described, need)
}
