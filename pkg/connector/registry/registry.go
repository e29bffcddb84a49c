// Package registry resolves connection names to the systems they stand for. No error or description
// from it holds a credential.
package registry

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog/hadoop"
	"github.com/millrace-etl/millrace/pkg/catalog/hive"
	"github.com/millrace-etl/millrace/pkg/catalog/rest"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
)

const variablePrefix = "MILLRACE_CONNECTION_"

// ErrUnknown is the error for a name that nothing defines.
var ErrUnknown = errors.New("unknown connection")

// Variable is the environment variable that defines a connection.
func Variable(name string) string {
	return variablePrefix + strings.ToUpper(contracts.ConnectionKey(name))
}

// lookUpTimeout is how long the object store may take to give a stored connection.
const lookUpTimeout = 30 * time.Second

// Registry resolves a process's connections: by its environment, else by what is stored at that moment,
// else by its defaults. It is safe for concurrent use once it is set up.
type Registry struct {
	environment, defaults map[string]string
	stored                *encrypted.Keyring
	own                   objectstore.Store
	confined, local       bool
	// temporary has the URLs that local programs have named, by the names that ConnectionFor gave them.
	temporary sync.Map

	mutex sync.Mutex
	// These hold what is open, by URL. When a connection's URL changes, the old system stays open, since a task may
	// still be using it.
	databases    map[string]database
	stores       map[string]objectstore.Store
	catalogs     map[string]openCatalog // by the URL of the store that holds each
	metastores   map[string]*hive.Metastore
	restCatalogs map[string]*rest.Catalog
}

// FromEnvironment takes the connections from variables in the form of os.Environ.
func FromEnvironment(variables []string) *Registry {
	r := &Registry{
		environment: map[string]string{}, databases: map[string]database{}, stores: map[string]objectstore.Store{},
		catalogs: map[string]openCatalog{}, metastores: map[string]*hive.Metastore{},
		restCatalogs: map[string]*rest.Catalog{}, defaults: map[string]string{},
	}
	for _, variable := range variables {
		key, value, _ := strings.Cut(variable, "=")
		if name, found := strings.CutPrefix(key, variablePrefix); found {
			r.environment[contracts.ConnectionKey(name)] = value
		}
	}
	return r
}

// Only returns a registry that has just one connection, with the given URL.
func Only(name, location string) *Registry {
	r := FromEnvironment(nil)
	r.defaults[contracts.ConnectionKey(name)] = location
	return r
}

// AddStored adds the connections of a keyring. Its store also keeps what all processes must know of a metastore.
func (r *Registry) AddStored(stored *encrypted.Keyring) {
	r.stored = stored
	r.own = stored.Store()
}

// AddLocalDefaults puts `warehouse` and `lake` in the data directory, unless they are defined. It calls AllowLocal.
func (r *Registry) AddLocalDefaults(dataDir string) {
	r.defaults["warehouse"] = (&url.URL{Scheme: "duckdb", Path: filepath.Join(dataDir, "warehouse.duckdb")}).String()
	r.defaults[lakeConnection] = (&url.URL{Scheme: "file", Path: filepath.Join(dataDir, "lake")}).String()
	r.AllowLocal()
}

// AllowLocal lets Reach go wherever this process can, as a command on the user's own machine may.
func (r *Registry) AllowLocal() { r.local = true }

// Confine keeps Reach to the connections, and a file:// connection from following a link out of its folder, as a server
// must.
func (r *Registry) Confine() {
	r.confined = true
	r.local = false
}

// ownBucket starts the name under which Reach opens a bucket that no connection covers.
const ownBucket = "s3://"

// definition is a connection's URL, and what to call it in a message.
type definition struct{ text, title string }

func titleOf(name string) string { return fmt.Sprintf("the connection %q", name) }

func (r *Registry) define(name string) (definition, error) {
	if r.local && strings.HasPrefix(name, ownBucket) {
		return definition{name, "the bucket"}, nil
	}
	if hadoop.IsConnection(name) {
		return definition{name, "the catalog's warehouse"}, nil
	}
	if text, found := r.temporary.Load(name); found {
		return definition{text.(string), "the option url"}, nil
	}
	key := contracts.ConnectionKey(name)
	if text, found := r.environment[key]; found {
		return definition{text, Variable(name)}, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lookUpTimeout)
	defer cancel()
	if r.stored != nil {
		// A connection that cannot be decrypted is an error. Falling back on a default would load the wrong target.
		if text, found, err := r.stored.Value(ctx, encrypted.Connection, name); found || err != nil {
			return definition{text, titleOf(name)}, err
		}
	}
	if text, found := r.defaults[key]; found {
		return definition{text, titleOf(name)}, nil
	}
	if key == contracts.CatalogConnection {
		return definition{defaultCatalog, titleOf(name)}, nil
	}
	return definition{}, r.unknown(ctx, name)
}

func (r *Registry) unknown(ctx context.Context, name string) error {
	names := slices.Concat(slices.Sorted(maps.Keys(r.environment)), slices.Sorted(maps.Keys(r.defaults)))
	if r.stored != nil {
		names = append(names, r.stored.Names(ctx, encrypted.Connection)...)
	}
	hint := ""
	if nearest := suggest.Nearest(name, names); nearest != "" {
		hint = fmt.Sprintf(", or did you mean %q?", nearest)
	}
	return fmt.Errorf("%w %q; add it with `millrace connection add`, or set %s where the workers run%s",
		ErrUnknown, name, Variable(name), hint)
}

// These match only where no @ follows the host, so that it cannot be the start of a password.
var (
	badPort    = regexp.MustCompile(`://([^/?#]*@)?[^/?#@:\[]*:\d*[^\d/?#@:][^@]*$`)
	spacedHost = regexp.MustCompile(`://([^/?#]*@)?[^/?#@ ]* [^@]*[^@\s][^@]*$`)
)

// ParseURL is url.Parse with an error that does not repeat the URL, and so its password.
func ParseURL(variable, text string) (*url.URL, error) {
	location, err := url.Parse(strings.TrimSpace(text))
	if err != nil && badPort.MatchString(text) {
		return nil, fmt.Errorf("%s has a port that is not a number; write it in digits alone, as in host:9000", variable)
	}
	if err != nil && spacedHost.MatchString(text) {
		return nil, fmt.Errorf("%s has a space in its host; remove it", variable)
	}
	if err != nil || location.Scheme == "" || location.Opaque != "" || hasStrayPassword(location) {
		return nil, fmt.Errorf("%s is not a URL such as scheme://user:password@host/path; "+
			"in a password write / as %%2F, @ as %%40, # as %%23, ? as %%3F and %% as %%25", variable)
	}
	return location, nil
}

// hasStrayPassword reports whether an unescaped / ? or # in a password may have ended the host early, which leaves
// the rest of the password in another part of the URL.
func hasStrayPassword(location *url.URL) bool {
	if location.Fragment != "" {
		return true
	}
	local := location.Scheme == "file" || location.Scheme == "duckdb"
	return !local && strings.Contains(location.EscapedPath()+location.RawQuery, "@")
}

func holdsFiles(location *url.URL) bool { return location.Scheme == "s3" || location.Scheme == "file" }

func (d definition) parse() (*url.URL, error) {
	location, err := ParseURL(d.title, d.text)
	if err == nil && databases[location.Scheme] == nil && !holdsFiles(location) && !isCatalog(location) {
		schemes := append(slices.Sorted(maps.Keys(databases)), "s3", "file", hiveScheme, "http", "https")
		return nil, fmt.Errorf("%s starts with no scheme that Millrace knows; choose from %s",
			d.title, strings.Join(schemes, ", "))
	}
	return location, err
}

func (d definition) address() (string, error) {
	location, err := d.parse()
	if err != nil {
		return "", err
	}
	if location.Scheme == "sc" { // its path is its options, the token among them
		location.Path = ""
	}
	return location.Scheme + "://" + location.Host + location.Path, nil
}

func (r *Registry) locate(name string) (*url.URL, error) {
	defined, err := r.define(name)
	if err != nil {
		return nil, err
	}
	return defined.parse()
}

// Address is a connection's URL without its credentials and options.
func (r *Registry) Address(name string) (string, error) {
	defined, err := r.define(name)
	if err != nil {
		return "", err
	}
	return defined.address()
}

// Store opens a connection that holds files.
func (r *Registry) Store(name string) (objectstore.Store, error) {
	holder, err := openOnce(r, r.stores, name, objectstore.Open)
	if folder, isFolder := holder.(objectstore.Folder); isFolder && r.confined {
		return folder.Confined(), err
	}
	return holder, err
}

// openOnce returns the system that is already open for the connection's URL, or else opens and remembers it.
func openOnce[T any](
	r *Registry, opened map[string]T, name string, open func(*url.URL) (T, error),
) (system T, err error) {
	defined, err := r.define(name)
	if err != nil {
		return system, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	system, found := opened[defined.text]
	if found {
		return system, nil
	}
	location, err := defined.parse()
	if err != nil {
		return system, err
	}
	system, err = open(location)
	if err != nil {
		var none T // a failed open may return interfaces that hold a nil pointer
		return none, fmt.Errorf("%s: %w", defined.title, err)
	}
	opened[defined.text] = system
	return system, nil
}

// Close ends every open connection.
func (r *Registry) Close() (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, database := range r.databases {
		err = errors.Join(err, database.querier.Close())
	}
	for _, metastore := range r.metastores {
		err = errors.Join(err, metastore.Close())
	}
	for _, remote := range r.restCatalogs {
		err = errors.Join(err, remote.Close())
	}
	return err
}
