package rest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// These properties of a namespace are fields of a database.
const (
	locationKey = "location"
	commentKey  = "comment"
)

// page is a part of a listing of namespaces or of tables.
type page struct {
	Next        string       `json:"next-page-token"`
	Namespaces  [][]string   `json:"namespaces"`
	Identifiers []identifier `json:"identifiers"`
}

// list has the server's spelling of each name at a path, by the name in lower case.
func (c *Catalog) list(ctx context.Context, path string) (map[string]string, error) {
	spellings := map[string]string{}
	add := func(spelled string) {
		name := strings.ToLower(spelled)
		if catalog.CheckName(name) == nil && (spellings[name] == "" || name == spelled) {
			spellings[name] = spelled
		}
	}
	// An empty token asks for the first page.
	for token, seen := "", map[string]bool{}; !seen[token]; {
		seen[token] = true
		found, err := get[page](ctx, c, path+"?pageToken="+url.QueryEscape(token))
		if err != nil {
			return nil, err
		}
		for _, levels := range found.Namespaces {
			if len(levels) == 1 {
				add(levels[0])
			}
		}
		for _, table := range found.Identifiers {
			add(table.Name)
		}
		token = found.Next
	}
	return spellings, nil
}

// Databases implements catalog.Reader.
func (c *Catalog) Databases(ctx context.Context) ([]string, error) {
	spellings, err := c.list(ctx, "/namespaces")
	return slices.Sorted(maps.Keys(spellings)), err
}

type namespace struct {
	Levels     []string          `json:"namespace"`
	Properties map[string]string `json:"properties"`
}

func (n namespace) path() string { return "/namespaces/" + url.PathEscape(n.Levels[0]) }

// namespace finds a database in any case.
func (c *Catalog) namespace(ctx context.Context, name string) (namespace, error) {
	load := func(spelled string) (namespace, error) {
		found, err := get[namespace](ctx, c, namespace{Levels: []string{spelled}}.path())
		found.Levels = []string{spelled}
		return found, err
	}
	missing := fmt.Errorf("%s: %w", name, catalog.ErrNoDatabase)
	if catalog.CheckName(name) != nil {
		return namespace{}, missing
	}
	found, err := load(name)
	if !isMissing(err) {
		return found, err
	}
	spellings, err := c.list(ctx, "/namespaces")
	if err != nil {
		return found, err
	}
	if spellings[name] == "" {
		return found, missing
	}
	return load(spellings[name])
}

// Database implements catalog.Reader.
func (c *Catalog) Database(ctx context.Context, name string) (contracts.CatalogDatabase, error) {
	found, err := c.namespace(ctx, name)
	database := contracts.CatalogDatabase{
		Name: name, Location: catalog.Normalise(found.Properties[locationKey]), Comment: found.Properties[commentKey],
		Properties: found.Properties,
	}
	delete(database.Properties, locationKey)
	delete(database.Properties, commentKey)
	return database, err
}

func propertiesOf(database contracts.CatalogDatabase) map[string]string {
	properties := map[string]string{locationKey: database.Location, commentKey: database.Comment}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	maps.Copy(properties, database.Properties)
	return properties
}

// CreateDatabase implements catalog.Catalog.
func (c *Catalog) CreateDatabase(ctx context.Context, database contracts.CatalogDatabase) error {
	wanted := namespace{Levels: []string{database.Name}, Properties: propertiesOf(database)}
	_, err := call[none](ctx, c, http.MethodPost, "/namespaces", wanted)
	if !hasStatus(err, http.StatusConflict) {
		return err
	}
	// A repeat finds what it asked for, and whatever the server has added.
	stored, err := c.Database(ctx, database.Name)
	if err != nil {
		return err
	}
	found := propertiesOf(stored)
	for key, value := range wanted.Properties {
		if found[key] != value {
			return fmt.Errorf("the database %s: %w", database.Name, catalog.ErrExists)
		}
	}
	return nil
}

// AlterDatabase implements catalog.Catalog.
func (c *Catalog) AlterDatabase(ctx context.Context, database contracts.CatalogDatabase) error {
	stored, err := c.namespace(ctx, database.Name)
	if err != nil {
		return err
	}
	var change struct {
		Removals []string          `json:"removals"`
		Updates  map[string]string `json:"updates"`
	}
	change.Updates, change.Removals = catalog.Difference(stored.Properties, propertiesOf(database))
	delete(change.Updates, locationKey) // It differs only in its spelling.
	_, err = call[none](ctx, c, http.MethodPost, stored.path()+"/properties", change)
	return err
}

// DropDatabase implements catalog.Catalog.
func (c *Catalog) DropDatabase(ctx context.Context, name string) error {
	stored, err := c.namespace(ctx, name)
	if err == nil {
		err = catalog.CheckDroppable(ctx, c, name)
	}
	if err == nil {
		_, err = call[none](ctx, c, http.MethodDelete, stored.path(), none{})
	}
	switch {
	case errors.Is(err, catalog.ErrNoDatabase) || isMissing(err):
		return nil
	case hasStatus(err, http.StatusConflict):
		return fmt.Errorf("%s: %w", name, catalog.ErrNotEmpty)
	default:
		return err
	}
}
