package registry

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/alter"
	"github.com/millrace-etl/millrace/pkg/catalog/builtin"
	"github.com/millrace-etl/millrace/pkg/catalog/hadoop"
	"github.com/millrace-etl/millrace/pkg/catalog/hive"
	"github.com/millrace-etl/millrace/pkg/catalog/rest"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/named"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	// lakeConnection holds Millrace's own catalog, unless the connection `catalog` says otherwise.
	lakeConnection = "lake"
	// builtinScheme is followed by the name of the connection that holds the catalog.
	builtinScheme  = "builtin"
	defaultCatalog = builtinScheme + "://" + lakeConnection
	hiveScheme     = "thrift"
)

// openCatalog is a catalog with what the registry needs of it.
type openCatalog interface {
	catalog.Catalog
	Ping(ctx context.Context) (string, error)
}

func isCatalog(location *url.URL) bool {
	return location.Scheme == builtinScheme || location.Scheme == hiveScheme || isREST(location) ||
		hadoop.IsConnection(location.Scheme)
}

func isREST(location *url.URL) bool { return location.Scheme == "http" || location.Scheme == "https" }

// IsCatalog reports whether a connection is a catalog, whose tables are folders of files.
func (r *Registry) IsCatalog(name string) (bool, error) {
	location, err := r.locate(name)
	return err == nil && isCatalog(location), err
}

// Catalog opens a connection that is a catalog, such as contracts.CatalogConnection. It does not connect.
func (r *Registry) Catalog(name string) (catalog.Catalog, error) { return r.catalog(name) }

func (r *Registry) catalog(name string) (openCatalog, error) {
	location, err := r.locate(name)
	if err != nil {
		return nil, err
	}
	if !isCatalog(location) {
		return nil, fmt.Errorf("the connection %q is no catalog; a Hive metastore's URL is thrift://host:9083, "+
			"and an Iceberg REST catalog's https://host/path", name)
	}
	switch {
	case hadoop.IsConnection(location.Scheme):
		return hadoop.New(location, r.Reacher()), nil
	case isREST(location):
		return openOnce(r, r.restCatalogs, name, rest.Open)
	case location.Scheme == hiveScheme:
		return openOnce(r, r.metastores, name, func(location *url.URL) (*hive.Metastore, error) {
			return hive.Open(location, hive.Surroundings{Own: r.own, Reacher: r.Reacher})
		})
	}
	holder, err := r.Store(location.Host)
	if err != nil {
		return nil, fmt.Errorf("the tables of the connection %q lie in the connection %q: %w", name, location.Host, err)
	}
	return openOnce(r, r.catalogs, location.Host, func(*url.URL) (openCatalog, error) {
		return builtin.New(holder, objectstore.HadoopURL(holder)), nil
	})
}

// Apply carries out a statement's change of a catalog, as alter.Apply does, and returns notes for the user. An error is
// connector.ErrUnchanged if this attempt has changed nothing.
func (r *Registry) Apply(ctx context.Context, id string, change contracts.CatalogChange) (notes []string, err error) {
	outcome, err := r.apply(ctx, id, change)
	if err != nil && !outcome.Begun {
		err = unchanged{err}
	}
	return outcome.Notes, err
}

func (r *Registry) apply(ctx context.Context, id string, change contracts.CatalogChange) (alter.Outcome, error) {
	if named.ChangesLog(change) {
		return named.Apply(ctx, r, id, change)
	}
	target, err := r.Catalog(change.Connection)
	if err == nil {
		err = r.finishPublish(ctx, change.Before)
	}
	if err != nil {
		return alter.Outcome{}, err
	}
	return alter.Apply(ctx, target, r.Reacher(), id, change)
}

// CatalogFor is ConnectionFor for the URL of a metastore or a REST catalog. The connection `catalog` is preferred.
func (r *Registry) CatalogFor(location *url.URL) (string, error) {
	urls, err := r.urls()
	if err != nil {
		return "", err
	}
	for _, name := range slices.Concat([]string{contracts.CatalogConnection}, slices.Sorted(maps.Keys(urls))) {
		defined, err := definition{urls[name], titleOf(name)}.parse()
		if err == nil && sameCatalog(defined, location) {
			return name, nil
		}
	}
	if !r.local {
		return "", fmt.Errorf("no connection leads to the catalog at %s://%s%s with that warehouse; "+
			"add one with `millrace connection add`", location.Scheme, location.Host, location.Path)
	}
	return r.addTemporary("catalog", location), nil
}

func sameCatalog(a, b *url.URL) bool {
	if a.Scheme == hiveScheme && b.Scheme == hiveScheme {
		first, _ := hive.Addresses(a)
		second, _ := hive.Addresses(b)
		return slices.ContainsFunc(first, func(address string) bool { return slices.Contains(second, address) })
	}
	same := func(option string) bool { return a.Query().Get(option) == b.Query().Get(option) }
	return isREST(a) && rest.Address(a) == rest.Address(b) && same("warehouse") && same("prefix")
}

// unchanged adds connector.ErrUnchanged to an error, and nothing to its text.
type unchanged struct{ error }

func (e unchanged) Unwrap() []error { return []error{e.error, connector.ErrUnchanged} }
