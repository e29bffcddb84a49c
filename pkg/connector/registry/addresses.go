package registry

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
)

// ConnectionFor returns the connection through which a program reaches a database that it names by its URL. A local
// run uses the URL itself, if that has a user or no connection covers it. A server needs a connection to the same
// server and database, and logs in as that says.
func (r *Registry) ConnectionFor(location *url.URL) (string, error) {
	urls, err := r.urls()
	if err != nil {
		return "", err
	}
	wanted := databaseOf(location)
	var covering []string
	for _, name := range slices.Sorted(maps.Keys(urls)) {
		defined, err := definition{urls[name], titleOf(name)}.parse()
		if err != nil || databaseOf(defined) != wanted {
			continue
		}
		// Another user may see other tables under the same names, so the program's own is preferred.
		if defined.User.Username() == location.User.Username() {
			covering = slices.Insert(covering, 0, name)
		} else {
			covering = append(covering, name)
		}
	}
	switch {
	case r.local && (covering == nil || location.User != nil):
		return r.addTemporary("jdbc", location), nil
	case covering == nil:
		return "", fmt.Errorf("no connection covers %s://%s%s; add one with `millrace connection add`",
			location.Scheme, location.Host, location.Path)
	default:
		return covering[0], nil
	}
}

// addTemporary defines a connection for as long as the process lasts. Its name tells nothing of the password.
func (r *Registry) addTemporary(kind string, location *url.URL) string {
	public := *location
	public.User = url.User(location.User.Username())
	if isREST(location) {
		options := location.Query()
		options.Del("token")
		options.Del("credential")
		public.RawQuery = options.Encode()
	}
	system, _, _ := strings.Cut(location.Scheme, "+")
	name := fmt.Sprintf("%s_%s_%.4x", kind, system, sha256.Sum256([]byte(public.String())))
	r.temporary.Store(name, location.String())
	return name
}

// usualPorts are those on which each system listens unless it is told otherwise. They all lead to one server.
var usualPorts = map[string][]string{
	"mysql": {"3306"}, "postgres": {"5432"}, "clickhouse": {"8123", "8443", "9000", "9440"},
}

// databaseOf is the same for two URLs if the same names mean the same tables in both.
func databaseOf(location *url.URL) string {
	system, _, _ := strings.Cut(location.Scheme, "+")
	system = strings.NewReplacer("mariadb", "mysql", "postgresql", "postgres").Replace(system)
	port := location.Port()
	if slices.Contains(usualPorts[system], port) {
		port = ""
	}
	database := strings.Trim(location.Path, "/")
	if system == "clickhouse" {
		database = cmp.Or(database, "default")
	}
	server := net.JoinHostPort(strings.ToLower(location.Hostname()), port)
	return strings.Join([]string{system, server, database, location.Query().Get("search_path")}, "/")
}
