package registry

import (
	"context"
	"errors"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/connector/lake/sparktable"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// FindCatalog returns the connection `catalog`. It reports none if that is Millrace's own and there is no lake for it.
func (r *Registry) FindCatalog() (_ catalog.Catalog, found bool, _ error) {
	opened, err := r.Catalog(contracts.CatalogConnection)
	if errors.Is(err, ErrUnknown) {
		return nil, false, nil
	}
	return opened, err == nil, err
}

// Tops has the name of each connection that is a folder, a bucket or a DuckDB file, by its location.
func (r *Registry) Tops() (map[string]string, error) {
	urls, err := r.urls()
	tops := map[string]string{}
	for name, text := range urls {
		parsed, unparsed := ParseURL(name, text)
		switch {
		case unparsed != nil:
		case holdsFiles(parsed):
			tops[locationOf(parsed).String()] = name
		case parsed.Scheme == "duckdb":
			tops[catalog.Normalise(parsed.Path)] = name
		}
	}
	return tops, err
}

// InFiles reports whether a step names files with Spark's meaning: a file set, or a table of a catalog.
func (r *Registry) InFiles(connection string, files *contracts.FileSet) bool {
	if files != nil {
		return true
	}
	isCatalog, _ := r.IsCatalog(connection) // Whoever opens the connection reports a fault in it.
	return isCatalog
}

// IsPlainTable reports whether a write's target is a lake table that has no log, and so cannot be upserted. Of faults
// it returns only those that are worth a repeat, as the sink reports the others.
func (r *Registry) IsPlainTable(ctx context.Context, write contracts.Write) (bool, error) {
	if write.Path != "" || !r.InFiles(write.Connection, nil) {
		return write.Path != "" && !contracts.StorageFormat(write.Format).Versioned(), nil
	}
	isVersioned, err := named.IsVersioned(ctx, r, write)
	if retryable.Is(err) {
		return false, err
	}
	return !isVersioned, context.Cause(ctx)
}

// finishPublish completes a write to the table that a statement is to change. One that can never be completed, and a
// table that cannot be reached, must not keep a statement such as DROP from running.
func (r *Registry) finishPublish(ctx context.Context, table *contracts.CatalogTable) error {
	if table == nil || table.Kind == contracts.ViewTable || table.Versioned() {
		return nil
	}
	if err := sparktable.FinishPublish(ctx, r, *table); retryable.Is(err) {
		return err
	}
	return context.Cause(ctx)
}
