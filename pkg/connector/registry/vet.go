package registry

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
)

// Vet checks a URL that is to be stored or tested, without connecting, and returns the form to use. adminOnly
// says that it reaches what is the workers' own, and anyone but an admin is then refused before a driver sees it.
func Vet(name, text string, admin bool) (vetted string, adminOnly bool, err error) {
	location, err := definition{text, titleOf(name)}.parse()
	if err != nil {
		return "", false, refusal.Invalidf("%w", err)
	}
	reach := reachOf(location)
	if reach != "" && !admin {
		return "", true, refusal.Forbiddenf("only an admin may use this URL, as %s", reach)
	}
	if !admin && isPostgres(location) {
		// The driver would fill these from the workers' home folder and environment.
		options := location.Query()
		options.Set("sslcertmode", "disable")
		options.Set("options", options.Get("options"))
		options.Set("application_name", options.Get("application_name"))
		location.RawQuery = strings.ReplaceAll(options.Encode(), "+", "%20")
		text = location.String()
	}
	if reach != "" && isPostgres(location) { // the files that it names are the workers', and need not be here
		return text, true, nil
	}
	trial := Only(name, text)
	defer trial.Close()
	if _, err := trial.open(name); err != nil {
		return "", false, refusal.Invalidf("%w", err)
	}
	return text, reach != "", nil
}

func isPostgres(location *url.URL) bool {
	return location.Scheme == "postgres" || location.Scheme == "postgresql"
}

// The options that name no file, proxy or other host.
var (
	postgresOptions = []string{
		"sslmode", "sslsni", "sslnegotiation", "channel_binding", "connect_timeout", "application_name", "options", "search_path",
		"target_session_attrs", "statement_timeout",
	}
	clickHouseRefused = []string{"http_proxy", "http_path", "hosts", "alt_hosts", "debug"} // it sends unknown ones to the server
)

// reachOf says what of the workers' own a URL can reach, or "". A scheme that it has no rule for is an admin's.
func reachOf(location *url.URL) string {
	options, err := url.ParseQuery(location.RawQuery)
	password, _ := location.User.Password()
	hasLogin := location.User.Username() != "" && password != ""
	var allowed func(option string) bool
	switch scheme, _, _ := strings.Cut(location.Scheme, "+"); {
	case scheme == "file" || scheme == "duckdb":
		return "it reaches the workers' own files"
	case err != nil:
		return "its options cannot be told apart; write ; and % in them as %3B and %25"
	case netguard.CheckHost(location.Hostname()) != nil:
		return "its host is a link-local address"
	case scheme == "s3" && !hasLogin:
		return "without a key and its secret it would use the workers' own AWS settings"
	case scheme == "s3", scheme == "mysql", scheme == "mariadb": // their options reach nothing
		return ""
	case scheme == "clickhouse":
		allowed = func(option string) bool { return !slices.Contains(clickHouseRefused, option) }
	case !isPostgres(location):
		return scheme + ":// is given the workers' own data"
	case !hasLogin || location.Hostname() == "" || strings.ContainsAny(location.Host, ",%/") || len(location.Path) < 2:
		return "without one host, a user, a password and a database it would use the workers' own PostgreSQL settings"
	default:
		allowed = func(option string) bool { return slices.Contains(postgresOptions, option) }
	}
	for _, option := range slices.Sorted(maps.Keys(options)) {
		if !allowed(option) {
			return fmt.Sprintf("its option %q may reach the workers' own files or network", option)
		}
	}
	return ""
}
