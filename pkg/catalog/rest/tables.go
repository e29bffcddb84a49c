package rest

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// identifier is a table's name as the server spells it.
type identifier struct {
	Namespace []string `json:"namespace"`
	Name      string   `json:"name"`
}

func (i identifier) path() string {
	return namespace{Levels: i.Namespace}.path() + "/tables/" + url.PathEscape(i.Name)
}

// loaded is what the server gives out of a table.
type loaded struct {
	Location string          `json:"metadata-location"`
	Metadata json.RawMessage `json:"metadata"`
}

// identity is the part of the metadata that tells which table it is.
type identity struct {
	UUID     string `json:"table-uuid"`
	Location string `json:"location"`
}

func (l loaded) identity() (found identity, err error) {
	if json.Unmarshal(l.Metadata, &found) != nil || found.Location == "" {
		return found, errors.New("the REST catalog gives a table whose metadata has no location")
	}
	return found, nil
}

// identify returns the server's spelling of a table's name as far as it is known.
func (c *Catalog) identify(name contracts.TableName) identifier {
	if spelled, known := c.spellings.Load(name); known {
		return spelled.(identifier)
	}
	return identifier{Namespace: []string{name.Database}, Name: name.Name}
}

// load finds a table in any case.
func (c *Catalog) load(ctx context.Context, name contracts.TableName, query string) (loaded, error) {
	missing := fmt.Errorf("%s: %w", name, catalog.ErrNoTable)
	if catalog.CheckName(name.Database) != nil || catalog.CheckName(name.Name) != nil {
		return loaded{}, missing
	}
	found, err := get[loaded](ctx, c, c.identify(name).path()+query)
	if !isMissing(err) {
		return found, err
	}
	c.spellings.Delete(name)
	database, spellings, err := c.tablesIn(ctx, name.Database)
	if errors.Is(err, catalog.ErrNoDatabase) || err == nil && spellings[name.Name] == "" {
		return found, missing
	}
	if err != nil {
		return found, err
	}
	spelled := identifier{Namespace: database.Levels, Name: spellings[name.Name]}
	c.spellings.Store(name, spelled)
	found, err = get[loaded](ctx, c, spelled.path()+query)
	if isMissing(err) {
		return found, missing
	}
	return found, err
}

func (c *Catalog) tablesIn(ctx context.Context, name string) (namespace, map[string]string, error) {
	database, err := c.namespace(ctx, name)
	if err != nil {
		return database, nil, err
	}
	spellings, err := c.list(ctx, database.path()+"/tables")
	return database, spellings, err
}

// Tables implements catalog.Reader. The entries have no locations, as each would take a request.
func (c *Catalog) Tables(ctx context.Context, database string) (entries []catalog.Entry, err error) {
	_, spellings, err := c.tablesIn(ctx, database)
	for _, name := range slices.Sorted(maps.Keys(spellings)) {
		entries = append(entries, catalog.Entry{
			TableName: contracts.TableName{Database: database, Name: name}, Kind: contracts.ExternalTable,
		})
	}
	return entries, err
}

// IndexedTables implements catalog.Indexed. It knows where no table lies, and spares a write to a path the listing.
func (*Catalog) IndexedTables(context.Context, func(catalog.Entry) bool) ([]catalog.Entry, error) {
	return nil, nil
}

// Table implements catalog.Reader.
func (c *Catalog) Table(ctx context.Context, name contracts.TableName) (contracts.CatalogTable, error) {
	found, err := c.load(ctx, name, "?snapshots=refs")
	if err != nil {
		return contracts.CatalogTable{}, err
	}
	table, err := found.identity()
	return contracts.CatalogTable{
		TableName: name, ID: table.UUID, Kind: contracts.ExternalTable, Location: catalog.Normalise(table.Location),
		Storage: contracts.Storage{Format: contracts.IcebergTable}, CommitsInCatalog: true,
	}, err
}

// Metadata implements catalog.Committer.
func (c *Catalog) Metadata(ctx context.Context, name contracts.TableName) (catalog.Metadata, error) {
	found, err := c.load(ctx, name, "")
	return catalog.Metadata{Location: found.Location, JSON: found.Metadata}, err
}

// creation asks for a table. With Staged, the server only says how it would make it.
type creation struct {
	Name       string            `json:"name"`
	Location   string            `json:"location,omitempty"`
	Schema     json.RawMessage   `json:"schema"`
	Spec       json.RawMessage   `json:"partition-spec,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Staged     bool              `json:"stage-create"`
}

const anySchema = `{"type":"struct","schema-id":0,"fields":[{"id":1,"name":"a","type":"int","required":false}]}`

// NewLocation implements catalog.Committer.
func (c *Catalog) NewLocation(ctx context.Context, name contracts.TableName, seed string) (string, error) {
	database, err := c.namespace(ctx, name.Database)
	if err != nil {
		return "", err
	}
	staged, err := call[loaded](ctx, c, http.MethodPost, database.path()+"/tables",
		creation{Name: name.Name, Schema: json.RawMessage(anySchema), Staged: true})
	if hasStatus(err, http.StatusConflict) { // Another writer has just created it.
		return "", retryable.Mark(fmt.Errorf("%s: %w", name, catalog.ErrExists))
	}
	if err != nil {
		return "", err
	}
	table, err := staged.identity()
	if err != nil {
		return "", err
	}
	location := catalog.Normalise(table.Location)
	if strings.HasSuffix(location, "/"+name.Name) {
		return location, nil
	}
	// This server chooses another folder each time.
	parent := location[:strings.LastIndexByte(location, '/')+1]
	return fmt.Sprintf("%s%s-%.8x", parent, name.Name, sha256.Sum256([]byte(seed))), nil
}

// CreateTable implements catalog.Catalog. A new table comes from CommitMetadata instead.
func (*Catalog) CreateTable(_ context.Context, table contracts.CatalogTable) error {
	return fmt.Errorf("a REST catalog cannot adopt the table at %s; register it with another program, "+
		"or copy its rows with CREATE TABLE … AS", table.Location)
}

// AlterTable implements catalog.Catalog. Only the name can change.
func (c *Catalog) AlterTable(ctx context.Context, before, after contracts.CatalogTable) error {
	if due, err := catalog.AlterIsDue(ctx, c, before, after); !due {
		return err
	}
	var rename struct {
		Source      identifier `json:"source"`
		Destination identifier `json:"destination"`
	}
	rename.Source = c.identify(before.TableName)
	rename.Destination = identifier{Namespace: rename.Source.Namespace, Name: after.Name}
	_, err := call[none](ctx, c, http.MethodPost, "/tables/rename", rename)
	if hasStatus(err, http.StatusConflict) {
		return fmt.Errorf("%s: %w", after, catalog.ErrExists)
	}
	return err
}

// DropTable implements catalog.Catalog.
func (c *Catalog) DropTable(ctx context.Context, table contracts.CatalogTable) error {
	_, err := catalog.Current(ctx, c, table)
	if errors.Is(err, catalog.ErrNoTable) {
		return nil
	}
	if err != nil {
		return err
	}
	_, err = call[none](ctx, c, http.MethodDelete, c.identify(table.TableName).path()+"?purgeRequested=false", none{})
	if isMissing(err) {
		return nil
	}
	return err
}
