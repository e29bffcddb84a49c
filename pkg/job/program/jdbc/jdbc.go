// Package jdbc reads the options of Spark's format jdbc as a read or a write of Millrace's own connectors. No error
// from it holds a password.
package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// System is a kind of database.
type System string

// The systems, by the names that people know.
const (
	MySQL      System = "MySQL"
	PostgreSQL System = "PostgreSQL"
	ClickHouse System = "ClickHouse"
)

var systems = map[string]System{
	"mysql": MySQL, "mariadb": MySQL, "postgresql": PostgreSQL, "clickhouse": ClickHouse, "ch": ClickHouse,
}

// Database is what the options of a read or a write name.
type Database struct {
	System System
	// URL is that of a connection to it, with the password.
	URL *url.URL
	// options go by their names in lower case.
	options map[string]string
}

var urlStart = regexp.MustCompile(`^jdbc:([a-z0-9]{1,20}):(?:(https?):)?`)

// Parse checks the options.
func Parse(given map[string]string) (Database, error) {
	d := Database{options: map[string]string{}}
	for name, value := range given {
		d.options[strings.ToLower(name)] = value
	}
	text := strings.TrimSpace(d.options["url"])
	start := urlStart.FindStringSubmatch(text)
	if start == nil {
		return d, errors.New("the format jdbc needs the option url, such as jdbc:postgresql://host/database")
	}
	d.System = systems[start[1]]
	if d.System == "" {
		return d, fmt.Errorf("jdbc:%s is not supported; use MySQL, MariaDB, PostgreSQL or ClickHouse", start[1])
	}
	address, properties, _ := strings.Cut(text[len(start[0]):], "?")
	location, err := url.Parse(address)
	if err != nil || location.Hostname() == "" || location.Fragment != "" || strings.Contains(location.Host, ",") ||
		strings.ContainsAny(location.Path, "@;=") {
		return d, errors.New("the option url is not of the form jdbc:system://host:port/database?name=value")
	}
	if err := d.addProperties(properties); err != nil {
		return d, err
	}
	d.URL = location
	if user := d.options["user"]; user != "" {
		location.User = url.UserPassword(user, d.options["password"])
	}
	return d, d.chooseTransport(start[2] == "https")
}

var login = regexp.MustCompile(`[^/]*@|[?;].*`)

// WithoutLogin returns a JDBC URL without the parts that may hold a password.
func WithoutLogin(text string) string { return login.ReplaceAllString(text, "") }

// addProperties adds those of the URL to the options, and checks all their names.
func (d Database) addProperties(query string) error {
	properties, err := url.ParseQuery(query)
	if err != nil {
		return errors.New("the properties in the option url cannot be told apart; write ; and % in them as %3B and %25")
	}
	known := slices.Clone(harmless)
	for _, option := range followed {
		known = append(known, option.name)
	}
	isKnown := func(name string) bool {
		return slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(name, other) })
	}
	for _, name := range slices.Sorted(maps.Keys(d.options)) {
		if !isKnown(name) {
			return fmt.Errorf("the option %.60q of jdbc is not supported, and might change an answer%s",
				name, suggest.Hint(name, known))
		}
	}
	for name := range properties {
		if !isKnown(name) { // It is not named, since it may be the rest of a password that holds an ampersand.
			return errors.New("a property in the option url is not supported, and might change an answer; " +
				"docs/pyspark-io.md lists those that are")
		}
		d.options[strings.ToLower(name)] = cmp.Or(d.options[strings.ToLower(name)], properties.Get(name))
	}
	return nil
}

func (d Database) is(option, value string) bool {
	return strings.EqualFold(d.options[strings.ToLower(option)], value)
}

// mySQLModes has the connector's mode of TLS for each sslMode of MySQL's and MariaDB's drivers.
var mySQLModes = map[string]string{
	"disabled": "false", "disable": "false", "preferred": "preferred", "required": "skip-verify", "trust": "skip-verify",
	"verify_ca": "true", "verify-ca": "true", "verify_identity": "true", "verify-full": "true",
}

// chooseTransport gives the URL its scheme and its options.
func (d Database) chooseTransport(https bool) error {
	mode := strings.ToLower(d.options["sslmode"])
	options := url.Values{}
	set := func(name, value string) {
		if value != "" {
			options.Set(name, value)
		}
	}
	switch d.System {
	case MySQL:
		d.URL.Scheme = "mysql"
		switch {
		case mode != "" && mySQLModes[mode] == "":
			return fmt.Errorf("the option sslMode cannot be %.30q", mode)
		case mode != "":
			set("tls", mySQLModes[mode])
		case d.is("useSSL", "false"):
			set("tls", "false")
		case d.is("verifyServerCertificate", "true") || d.is("ssl", "true"):
			set("tls", "true")
		case d.is("requireSSL", "true"):
			set("tls", "skip-verify")
		}
	case PostgreSQL:
		d.URL.Scheme = "postgres"
		if d.is("ssl", "true") {
			mode = cmp.Or(mode, "verify-full")
		}
		set("sslmode", mode)
		set("sslrootcert", d.options["sslrootcert"])
		set("search_path", d.options["currentschema"])
	case ClickHouse:
		d.URL.Scheme = "clickhouse+http"
		if https || d.is("ssl", "true") {
			d.URL.Scheme = "clickhouse+https"
		}
	}
	d.URL.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
	return nil
}
