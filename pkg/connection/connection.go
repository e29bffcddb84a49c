// Package connection resolves connection names to the systems they stand for. No error or description
// from it holds a credential.
package connection

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/store"
	"github.com/millrace-etl/millrace/pkg/suggest"
)

const variablePrefix = "MILLRACE_CONNECTION_"

// ErrUnknown is the error for a name that nothing defines.
var ErrUnknown = errors.New("unknown connection")

// Variable is the environment variable that defines a connection.
func Variable(name string) string {
	return variablePrefix + strings.ToUpper(contracts.ConnectionKey(name))
}

// Registry holds a process's connections and keeps each open once used. It is safe for concurrent use.
type Registry struct {
	urls      map[string]string
	mutex     sync.Mutex
	databases map[string]Database
	stores    map[string]store.Store
}

// FromEnvironment takes the connections from variables in the form of os.Environ.
func FromEnvironment(variables []string) *Registry {
	r := &Registry{urls: map[string]string{}, databases: map[string]Database{}, stores: map[string]store.Store{}}
	for _, variable := range variables {
		key, value, _ := strings.Cut(variable, "=")
		if name, found := strings.CutPrefix(key, variablePrefix); found {
			r.urls[contracts.ConnectionKey(name)] = value
		}
	}
	return r
}

// AddLocalDefaults puts `warehouse` and `lake` in the data directory, unless they are defined.
func (r *Registry) AddLocalDefaults(dataDir string) {
	for name, location := range map[string]url.URL{
		"warehouse": {Scheme: "duckdb", Path: filepath.Join(dataDir, "warehouse.duckdb")},
		"lake":      {Scheme: "file", Path: filepath.Join(dataDir, "lake")},
	} {
		if _, defined := r.urls[name]; !defined {
			r.urls[name] = location.String()
		}
	}
}

// Names lists the connections in order.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.urls)) }

// ParseURL is url.Parse with an error that does not repeat the URL, and so its password.
func ParseURL(variable, text string) (*url.URL, error) {
	location, err := url.Parse(strings.TrimSpace(text))
	// An unescaped / ? or # in a password ends the host early, and leaves the rest of it in another part.
	if err != nil || location.Scheme == "" || location.Opaque != "" || location.Fragment != "" ||
		location.Scheme != "file" && location.Scheme != "duckdb" && strings.Contains(location.EscapedPath()+location.RawQuery, "@") {
		return nil, fmt.Errorf("%s is not a URL such as scheme://user:password@host/path; in a password write / as %%2F, @ as %%40, # as %%23, ? as %%3F and %% as %%25", variable)
	}
	return location, nil
}

func (r *Registry) locate(name string) (*url.URL, error) {
	text, defined := r.urls[contracts.ConnectionKey(name)]
	if !defined {
		hint := ""
		if nearest := suggest.Nearest(name, r.Names()); nearest != "" {
			hint = fmt.Sprintf(", or did you mean %q?", nearest)
		}
		return nil, fmt.Errorf("%w %q; set %s where the workers run%s", ErrUnknown, name, Variable(name), hint)
	}
	location, err := ParseURL(Variable(name), text)
	if err == nil && databases[location.Scheme] == nil && location.Scheme != "s3" && location.Scheme != "file" {
		schemes := append(slices.Sorted(maps.Keys(databases)), "s3", "file")
		return nil, fmt.Errorf("%s starts with no scheme that Millrace knows; choose from %s", Variable(name), strings.Join(schemes, ", "))
	}
	return location, err
}

// Address is a connection's URL without its credentials and options.
func (r *Registry) Address(name string) (string, error) {
	location, err := r.locate(name)
	if err != nil {
		return "", err
	}
	return location.Scheme + "://" + location.Host + location.Path, nil
}

// Store opens a connection that holds files.
func (r *Registry) Store(name string) (store.Store, error) {
	return once(r, r.stores, name, store.Open)
}

func once[T any](r *Registry, opened map[string]T, name string, open func(*url.URL) (T, error)) (T, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	system, found := opened[contracts.ConnectionKey(name)]
	if found {
		return system, nil
	}
	location, err := r.locate(name)
	if err != nil {
		return system, err
	}
	if system, err = open(location); err != nil {
		return system, fmt.Errorf("%s: %w", Variable(name), err)
	}
	opened[contracts.ConnectionKey(name)] = system
	return system, nil
}

// Close ends every open connection.
func (r *Registry) Close() (err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, database := range r.databases {
		err = errors.Join(err, database.Close())
	}
	return err
}
