package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// call is a request for one page, without its headers.
type call struct {
	method string
	url    url.URL
	body   string
	// row is set for a read with `for_each`.
	row Row
}

// withParam gives a query parameter these values and no others. The rest of the query keeps its spelling.
func (c call) withParam(name string, values ...string) call {
	pairs := slices.DeleteFunc(strings.Split(c.url.RawQuery, "&"), func(pair string) bool {
		written, _, _ := strings.Cut(pair, "=")
		key, _ := url.QueryUnescape(written)
		return pair == "" || key == name
	})
	for _, value := range values {
		pairs = append(pairs, escapeQuery(name)+"="+escapeQuery(value))
	}
	c.url.RawQuery = strings.Join(pairs, "&")
	return c
}

// escapeQuery spells a space as %20, which every server reads as one.
func escapeQuery(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

var unfitForQuery = regexp.MustCompile(`[^!-~]|["<>]`)

// address escapes what people and APIs leave bare in a query, and a request line cannot hold.
func (c call) address() string {
	c.url.RawQuery = unfitForQuery.ReplaceAllStringFunc(c.url.RawQuery, escapeQuery)
	c.url.User = nil
	return c.url.String()
}

// toLink is the same call to a link in its reply.
func (c call) toLink(link string) (call, error) {
	target, err := c.url.Parse(strings.TrimSpace(link))
	if err != nil || target.Hostname() == "" || target.Scheme != "http" && target.Scheme != "https" {
		return c, errors.New("the API gave a link that is no http or https URL")
	}
	// An API behind a proxy often does not know that it is reached by https.
	if c.url.Scheme == "https" && strings.EqualFold(target.Host, c.url.Host) {
		target.Scheme = "https"
	}
	c.url = *target
	return c, nil
}

// withKey sets a key of a JSON object, which may be nested, as in variables.after.
func withKey(object json.RawMessage, path string, value json.RawMessage) (json.RawMessage, error) {
	var members map[string]json.RawMessage
	if len(object) > 0 && json.Unmarshal(object, &members) != nil {
		return nil, fmt.Errorf("`body` has no object in which to set %q", path)
	}
	if members == nil {
		members = map[string]json.RawMessage{}
	}
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		var err error
		if value, err = withKey(members[key], rest, value); err != nil {
			return nil, err
		}
	}
	members[key] = value
	return json.Marshal(members)
}

// asForm spells a JSON object as a form, in which a list repeats its key.
func asForm(body string) (string, error) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(body), &members) != nil {
		return "", errors.New("a form's `body` takes keys and values")
	}
	form := url.Values{}
	for name, value := range members {
		items := []json.RawMessage{value}
		if isList(value) {
			_ = json.Unmarshal(value, &items) // a valid list
		}
		for _, item := range items {
			form.Add(name, textOf(item))
		}
	}
	return form.Encode(), nil
}
