package javatext

import (
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// uriText matches letters, digits, marks, escapes, the given punctuation and what is neither ASCII, a space nor a
// control.
func uriText(punctuation string) string {
	return `(?:[\w!~*'().` + punctuation + `-]|%[[:xdigit:]]{2}|[^\x00-\x{9F}\p{Z}])*`
}

var (
	uriParts  = regexp.MustCompile(`(?s)^(?:([^:/?#]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$`)
	uriScheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*$`)
	uriPath   = regexp.MustCompile(`^` + uriText(`:@&=+$,;/`) + `$`)
	uriAny    = regexp.MustCompile(`^` + uriText(`:@&=+$,;/?\[\]`) + `$`)
	uriServer = regexp.MustCompile(`^(?:(` + uriText(`;:&=+$,`) + `)@)?([a-zA-Z0-9.-]+|\[[^\]]+\])(?::(\d*))?$`)
	hostName  = regexp.MustCompile(`^(?:[[:alnum:]](?:[a-zA-Z0-9-]*[[:alnum:]])?|` +
		`(?:[[:alnum:]](?:[a-zA-Z0-9-]*[[:alnum:]])?\.)+[[:alpha:]](?:[a-zA-Z0-9-]*[[:alnum:]])?)\.?$`)
	ipv4 = regexp.MustCompile(`^(?:0*(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$`)
)

// URI holds the parts that a reference has, under the names that parse_url gives them.
type URI map[string]string

// ParseURI is java.net.URI's reading, which follows RFC 2396. It is false where that fails.
func ParseURI(text string) (URI, bool) {
	at := uriParts.FindStringSubmatchIndex(text)
	uri := URI{}
	for i, name := range []string{"PROTOCOL", "AUTHORITY", "PATH", "QUERY", "REF"} {
		if start := at[2*i+2]; start >= 0 {
			uri[name] = text[start:at[2*i+3]]
		}
	}
	scheme, absolute := uri["PROTOCOL"]
	authority, hasAuthority := uri["AUTHORITY"]
	query, hasQuery := uri["QUERY"]
	if absolute && !uriScheme.MatchString(scheme) || !uriAny.MatchString(query) || !uriAny.MatchString(uri["REF"]) {
		return nil, false
	}
	// such as mailto:ada@example.com
	if path := uri["PATH"]; absolute && !hasAuthority && !strings.HasPrefix(path, "/") {
		delete(uri, "PATH")
		delete(uri, "QUERY")
		return uri, (path != "" || hasQuery) && uriAny.MatchString(path)
	}
	uri["FILE"] = uri["PATH"]
	if hasQuery {
		uri["FILE"] += "?" + query
	}
	if authority == "" {
		delete(uri, "AUTHORITY")
		return uri, uriPath.MatchString(uri["PATH"]) && (!hasAuthority || at[5] < len(text))
	}
	return uri, uriPath.MatchString(uri["PATH"]) && (uri.readServer(authority) || uriPath.MatchString(authority))
}

// readServer adds the host and the user, if the authority is of that form.
func (u URI) readServer(authority string) bool {
	parts := uriServer.FindStringSubmatch(authority)
	if parts == nil {
		return false
	}
	host := parts[2]
	valid := hostName.MatchString(host) || ipv4.MatchString(host) && !strings.HasSuffix(host, ".")
	if strings.HasPrefix(host, "[") {
		address, err := netip.ParseAddr(host[1 : len(host)-1])
		valid = err == nil && address.Is6()
	}
	if _, err := strconv.ParseInt("0"+parts[3], 10, 32); err != nil || !valid {
		return false
	}
	u["HOST"] = host
	if strings.Contains(authority, "@") {
		u["USERINFO"] = parts[1]
	}
	return true
}
