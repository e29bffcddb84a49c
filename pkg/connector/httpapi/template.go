package httpapi

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	cut "github.com/millrace-etl/millrace/pkg/platform/excerpt"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// template is the first request of a `for_each` read, with its secrets resolved and its references to a row still open.
type template struct {
	base  *client
	url   string
	query map[string][]string
}

func newTemplate(base *client) (t template, err error) {
	t.base = base
	if t.url, err = base.secrets.Resolve(base.read.URL, InURL); err != nil {
		return t, err
	}
	t.query, err = base.resolveQuery(base.read.Query)
	return t, err
}

// aim makes a copy of the base client ask for one row's records.
func (t template) aim(c *client, row Row) (err error) {
	address, err := row.fill(t.url, rowInURL)
	if err != nil {
		return err
	}
	location, err := ParseURL(address)
	if err != nil {
		return err
	}
	c.first = call{method: t.base.first.method, url: *location, row: row}
	for _, name := range slices.Sorted(maps.Keys(t.query)) {
		values, err := row.fillParam(t.query[name])
		if err != nil {
			return err
		}
		c.first = c.first.withParam(name, values...)
	}
	c.params = t.credentialParams(c.first)
	if c.headers, err = t.headers(row); err != nil {
		return err
	}
	c.first.body, err = t.body(row)
	return err
}

func (t template) credentialParams(first call) url.Values {
	params := maps.Clone(t.base.params)
	for name, values := range params {
		if slices.ContainsFunc(values, MentionsRow) {
			params[name] = first.url.Query()[name]
		}
	}
	return params
}

func (t template) headers(row Row) (http.Header, error) {
	headers := maps.Clone(t.base.headers)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !MentionsRow(headers.Get(name)) {
			continue
		}
		value, err := row.fill(headers.Get(name), secret.Verbatim)
		if err != nil {
			return nil, err
		}
		if value != strings.Trim(value, " \t") {
			return nil, fmt.Errorf("the value for the header %s starts or ends with a space, which HTTP drops; "+
				"trim it in a sql step", name)
		}
		if err := setHeader(headers, name, value); err != nil {
			return nil, err
		}
	}
	return headers, nil
}

func (t template) body(row Row) (string, error) {
	read := t.base.read
	if sendsForm(read) {
		if err := row.checkFormValues(t.base.first.body); err != nil {
			return "", err
		}
	}
	body, err := row.fill(t.base.first.body, InBody(read))
	if err == nil && HasJSONBody(read) && !json.Valid([]byte(body)) {
		return "", errors.New("with this row's values `body` is not valid JSON; put quotes around a key")
	}
	return body, err
}

// describe names a row by the values that its request holds, such as " (id = 7)". It leaves out those that serve as
// credentials, and keeps them out of what the API says too.
func (t template) describe(row Row) string {
	var private []string
	for name, values := range t.base.headers {
		if credentialName.MatchString(name) {
			private = append(private, values...)
		}
	}
	for _, values := range t.base.params {
		private = append(private, values...)
	}
	hidden := ColumnsIn(private...)
	var values []string
	for _, column := range slices.Sorted(maps.Keys(row)) {
		if slices.Contains(hidden, column) || credentialName.MatchString(column) && !t.inPath(column) {
			t.base.secrets.HideInMessages(textOf(row[column]))
			continue
		}
		values = append(values, cut.Sprintf("%s = %.80s", column, string(row[column])))
	}
	if len(values) == 0 {
		return ""
	}
	return " (" + strings.Join(values, ", ") + ")"
}

// inPath tells a column that names a thing, as the key of a project does, from one that opens it.
func (t template) inPath(column string) bool {
	path, _, _ := strings.Cut(t.url, "?")
	return slices.Contains(ColumnsIn(path), column)
}
