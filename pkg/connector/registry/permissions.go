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

// Vet checks a URL that is to be stored or tested, without connecting, and returns the form to use. adminOnly says
// that the URL can reach the workers' own files, network or credentials. Anyone but an admin is then refused before a
// driver sees the URL.
func Vet(name, text string, admin bool) (vetted string, adminOnly bool, err error) {
	location, err := definition{text, titleOf(name)}.parse()
	if err != nil {
		return "", false, refusal.Invalidf("%w", err)
	}
	if location.Scheme == builtinScheme {
		return "", false, refusal.Invalidf("Millrace's own catalog needs no connection of its own; " +
			"it lies in the connection `lake`")
	}
	reason := adminOnlyReason(location)
	if reason != "" && !admin {
		return "", true, refusal.Forbiddenf("only an admin may use this URL, as %s", reason)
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
	if reason != "" && isPostgres(location) { // the files that it names are the workers', and need not be here
		return text, true, nil
	}
	trial := Only(name, text)
	defer trial.Close()
	if _, err := trial.open(name); err != nil {
		return "", false, refusal.Invalidf("%w", err)
	}
	return text, reason != "", nil
}

func isPostgres(location *url.URL) bool {
	return location.Scheme == "postgres" || location.Scheme == "postgresql"
}

var (
	// postgresOptions are the options that name no file, proxy or other host.
	postgresOptions = []string{
		"sslcertmode", // Vet sets it, so it is there when a stored URL is edited
		"sslmode", "sslsni", "sslnegotiation", "channel_binding", "connect_timeout", "application_name", "options",
		"search_path", "target_session_attrs", "statement_timeout",
	}
	// ClickHouse's driver sends unknown options to the server as settings, so this lists the ones to refuse instead.
	clickHouseRefused = []string{"http_proxy", "http_path", "hosts", "alt_hosts", "debug"}
)

// adminOnlyReason says why only an admin may use a URL, or returns "" if anyone may. A scheme that has no rule here
// is for admins only.
func adminOnlyReason(location *url.URL) string {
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
	case scheme == "s3", scheme == "mysql", scheme == "mariadb", scheme == hiveScheme: // their options reach nothing
		return ""
	case isREST(location): // It reaches no more than an `http` step does.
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
