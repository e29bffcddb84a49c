package httpapi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// shortestKey is the length below which a text of unknown purpose is not taken for a credential.
const shortestKey = 8

var (
	headerPart     = regexp.MustCompile(`[ =]"?([^ =;,"]{4,})`)
	credentialName = regexp.MustCompile(
		`(?i)key$|token|secret|passw|pwd|signature|^sig$|^auth$|authoriz|credential|cookie|session|^appid$`)
	tokenLike     = regexp.MustCompile(`[\w:.~+=-]{20,}`)
	jsonMember    = regexp.MustCompile(`(` + JSONString.String() + `)\s*:\s*(` + JSONString.String() + `)`)
	publicHeaders = []string{"Accept", "Accept-Language", "Content-Type", "User-Agent", "Host"}
)

// credentials are all that goes to the job's own host and to no other.
type credentials struct {
	home    url.URL
	headers http.Header
	params  url.Values // those of the query that are credentials, which links often leave out
	oauth   *tokenSource
	secrets *secret.Keeper
	// written are the credentials that may stand in the job file itself.
	written []string
}

// resolve gives the call for the first page, with its secrets filled in.
func (c *credentials) resolve(read contracts.HTTPRead) (first call, err error) {
	address, err := c.resolveURL("url", read.URL)
	if err != nil {
		return first, err
	}
	c.home = *address
	c.headers = http.Header{}
	c.params = url.Values{}
	first = call{method: strings.ToUpper(read.Method), url: *address}
	if first.method == "" && read.Body != "" {
		first.method = http.MethodPost
	}
	query, err := c.resolveQuery(read.Query)
	if err != nil {
		return first, err
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		first = first.withParam(name, query[name]...)
		if !secret.Plain(strings.Join(read.Query[name], "")) {
			c.params[name] = query[name]
		}
	}
	for name, values := range first.url.Query() {
		if joined := strings.Join(values, ""); credentialName.MatchString(name) || c.secrets.Echoed(joined) {
			c.params[name] = values
			c.hide(values...)
		}
	}
	if first.body, err = c.resolveBody(read); err != nil {
		return first, err
	}
	// Both run even if one fails, so that every credential is hidden from the error.
	headersErr := c.resolveHeaders(read.Headers)
	authErr := c.resolveAuth(read.Auth)
	return first, cmp.Or(headersErr, authErr)
}

func (c *credentials) resolveQuery(written map[string][]string) (map[string][]string, error) {
	query := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		query[name] = nil // An empty list takes the parameter out of the URL's own query.
		for _, text := range written[name] {
			value, err := c.secrets.Resolve(text, secret.Verbatim)
			if err != nil {
				return nil, err
			}
			query[name] = append(query[name], value)
		}
	}
	return query, nil
}

func (c *credentials) hide(values ...string) {
	for _, value := range values {
		c.secrets.HideInMessages(value)
		c.written = append(c.written, value)
	}
}

func (c *credentials) resolveURL(key, text string) (*url.URL, error) {
	text, err := c.secrets.Resolve(text, InURL)
	if err != nil {
		return nil, err
	}
	address, err := ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("`%s`: %w", key, err)
	}
	password, _ := address.User.Password()
	c.hide(cmp.Or(password, address.User.Username()))
	for _, segment := range tokenLike.FindAllString(address.Path, -1) {
		c.secrets.HideInMessages(segment)
	}
	return address, nil
}

func (c *credentials) resolveBody(read contracts.HTTPRead) (string, error) {
	body, err := c.secrets.Resolve(string(read.Body), InBody(read))
	for _, member := range jsonMember.FindAllStringSubmatch(body, -1) {
		if credentialName.MatchString(textOf([]byte(member[1]))) {
			c.hide(textOf([]byte(member[2])))
		}
	}
	if sendsForm(read) && !HasJSONBody(read) {
		form, _ := url.ParseQuery(body) // the body is sent as it is, whatever of it parses
		for name, values := range form {
			if credentialName.MatchString(name) {
				c.hide(values...)
			}
		}
	}
	return body, err
}

func (c *credentials) resolveHeaders(headers map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		value, err := c.secrets.Resolve(headers[name], secret.Verbatim)
		if err != nil {
			return err
		}
		if err := setHeader(c.headers, name, value); err != nil {
			return err
		}
		if credentialName.MatchString(name) ||
			len(value) >= shortestKey && !slices.Contains(publicHeaders, http.CanonicalHeaderKey(name)) {
			c.hide(value)
			// The parts of "Bearer KEY" or "a=KEY; b=KEY" are echoed on their own.
			for _, part := range headerPart.FindAllStringSubmatch(value, -1) {
				c.hide(part[1])
			}
		}
	}
	c.headers.Del("Accept-Encoding") // the transport decompresses only what it asked for itself
	return nil
}

func setHeader(headers http.Header, name, value string) error {
	if !httpguts.ValidHeaderFieldValue(value) {
		return fmt.Errorf("the value for the header %s holds a line break or a control character; remove it", name)
	}
	headers.Set(name, value)
	return nil
}

func (c *credentials) resolveAuth(auth *contracts.HTTPAuth) error {
	if auth == nil {
		if c.home.User != nil {
			password, _ := c.home.User.Password()
			return c.setBasic(c.home.User.Username(), password)
		}
		return nil
	}
	proof, err := c.secrets.Resolve(cmp.Or(auth.Token, auth.Password, auth.Key, auth.ClientSecret), secret.Verbatim)
	if err != nil {
		return err
	}
	c.hide(proof)
	resolveName := c.secrets.ResolveName
	if proof == "" { // some APIs take their key as the user's name
		resolveName = func(text string) (string, error) { return c.secrets.Resolve(text, secret.Verbatim) }
	}
	name, err := resolveName(cmp.Or(auth.Username, auth.ClientID))
	switch {
	case err != nil:
		return err
	case auth.Type == contracts.BasicAuth:
		return c.setBasic(name, proof)
	case auth.Type == contracts.OAuth2Auth:
		c.oauth, err = newTokenSource(c, *auth, name, proof)
		return err
	case auth.Type == contracts.BearerAuth:
		return setHeader(c.headers, "Authorization", "Bearer "+proof)
	case auth.Param != "":
		c.params.Set(auth.Param, proof)
		return nil
	default:
		return setHeader(c.headers, cmp.Or(auth.Header, "X-API-Key"), proof)
	}
}

func (c *credentials) setBasic(user, password string) error {
	c.hide(cmp.Or(password, user))
	return setHeader(c.headers, "Authorization", "Basic "+c.hideBasic(user, password))
}

func (c *credentials) hideBasic(user, password string) string {
	pair := base64.StdEncoding.EncodeToString([]byte(user + ":" + password))
	c.secrets.Hide(pair)
	return pair
}

// isOwnHost reports whether a URL has the job's own scheme, host and port, or is its step up to https.
func (c *credentials) isOwnHost(target url.URL) bool {
	port := func(u url.URL) string {
		return u.Scheme + ":" + cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return strings.EqualFold(target.Hostname(), c.home.Hostname()) &&
		(port(target) == port(c.home) || port(c.home) == "http:80" && port(target) == "https:443")
}

// forOwnHost puts back the credentials that a link has left out of its query.
func (c *credentials) forOwnHost(next call) call {
	given := next.url.Query()
	for _, name := range slices.Sorted(maps.Keys(c.params)) {
		if !given.Has(name) {
			next = next.withParam(name, c.params[name]...)
		}
	}
	return next
}

// forOtherHost takes out the credentials that the API has copied into a link to another host.
func (c *credentials) forOtherHost(next call) (call, error) {
	for name, values := range next.url.Query() {
		if slices.ContainsFunc(values, func(value string) bool {
			return value != "" && (slices.Contains(c.params[name], value) || slices.Contains(c.written, value))
		}) {
			next = next.withParam(name)
		}
	}
	address := next.address()
	plain, _ := url.PathUnescape(address)
	holdsCredential := slices.ContainsFunc(c.written, func(value string) bool {
		return len(value) >= shortestKey && strings.Contains(plain, value)
	})
	switch {
	case next.body != "":
		return next, errors.New("the API leads to another host, which is not sent the `body`; " +
			"put that host in `url` if you trust it")
	case c.secrets.Echoed(address), holdsCredential:
		return next, errors.New("the API leads to another host by a link that holds a credential; " +
			"put that host in `url` if you trust it")
	default:
		return next, nil
	}
}
