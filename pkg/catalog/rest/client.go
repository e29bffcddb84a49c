// Package rest is the catalog behind Iceberg's REST protocol. A namespace of one level is a database.
package rest

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

const (
	defaultTimeout = 2 * time.Minute
	// maxReplyBytes leaves room for the metadata of a table with some hundred thousand snapshots.
	maxReplyBytes = 256 << 20
)

// options are all that a catalog's URL takes.
var options = []string{"credential", "oauth2-server-uri", "prefix", "scope", "timeout", "token", "warehouse"}

// Catalog is a catalog.Catalog. It asks the server for its configuration when it is first used.
type Catalog struct {
	catalog.OnlyIceberg
	// address is the URL without its credentials and options.
	address           string
	warehouse, prefix string
	http              *http.Client
	login             *login
	// root is the URL under which the namespaces lie.
	root atomic.Pointer[string]
	// spellings has the identifier of each table that has been found, which may have capital letters.
	spellings sync.Map
}

var (
	_ catalog.Catalog   = (*Catalog)(nil)
	_ catalog.Committer = (*Catalog)(nil)
)

// Open reads a URL such as https://client:secret@host/path?warehouse=sales. It does not connect.
func Open(location *url.URL) (*Catalog, error) {
	given, err := url.ParseQuery(location.RawQuery)
	if err != nil || location.Hostname() == "" {
		return nil, errors.New("write a REST catalog's URL as https://host/path?warehouse=NAME, with ; and % in its " +
			"options as %3B and %25")
	}
	for _, option := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(options, option) { // The name may be a piece of a secret.
			return nil, fmt.Errorf("a REST catalog's URL takes only the options %s", strings.Join(options, ", "))
		}
	}
	timeout, err := time.ParseDuration(cmp.Or(given.Get("timeout"), defaultTimeout.String()))
	if err != nil || timeout <= 0 {
		return nil, errors.New("the option timeout must be a length of time, such as 30s or 10m")
	}
	c := &Catalog{
		address: Address(location), warehouse: given.Get("warehouse"), prefix: given.Get("prefix"),
		http: &http.Client{
			Transport: netguard.Transport(), Timeout: timeout,
			// A redirect would take the credentials elsewhere, and turn a commit into a GET.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.login, err = newLogin(location, c.address, c.http)
	return c, err
}

// Address is the same for all URLs of one server.
func Address(location *url.URL) string {
	path := strings.TrimSuffix(strings.TrimRight(location.EscapedPath(), "/"), "/v1")
	return location.Scheme + "://" + strings.ToLower(location.Host) + path
}

// Close ends the idle connections.
func (c *Catalog) Close() error {
	c.http.CloseIdleConnections()
	return nil
}

// Ping checks that the catalog answers.
func (c *Catalog) Ping(ctx context.Context) (string, error) {
	_, err := c.Databases(ctx)
	return "an Iceberg REST catalog", err
}

// refusal is a reply whose status is no success.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string {
	text := strings.TrimSuffix(fmt.Sprintf("%d %s: %s", r.status, http.StatusText(r.status), r.message), ": ")
	switch r.status {
	case http.StatusUnauthorized:
		return text + "; check the URL's token, or its client id and secret"
	case http.StatusForbidden:
		return text + "; ask for the right to do this"
	default:
		return text
	}
}

// isTransient reports whether the same request may succeed later. It may also have taken effect.
func (r refusal) isTransient() bool {
	return r.status >= http.StatusInternalServerError && r.status != http.StatusNotImplemented ||
		r.status == http.StatusTooManyRequests || r.status == http.StatusRequestTimeout
}

func hasStatus(err error, statuses ...int) bool {
	refused, isRefusal := errors.AsType[refusal](err)
	return isRefusal && slices.Contains(statuses, refused.status)
}

func isMissing(err error) bool { return hasStatus(err, http.StatusNotFound) }

// none is the body of a request that has none, and the reply of one whose reply says nothing.
type none struct{}

// get asks for what lies at a path below the root.
func get[Reply any](ctx context.Context, c *Catalog, path string) (Reply, error) {
	return call[Reply](ctx, c, http.MethodGet, path, none{})
}

// call sends a request to a path below the root. One that changes something calls catalog.Confirm first.
func call[Reply, Body any](ctx context.Context, c *Catalog, method, path string, body Body) (reply Reply, err error) {
	root, err := c.configure(ctx)
	if err != nil {
		return reply, err
	}
	var sent []byte
	if method == http.MethodPost {
		if sent, err = json.Marshal(body); err != nil {
			return reply, err
		}
	}
	if method != http.MethodGet {
		if err := catalog.Confirm(ctx); err != nil {
			return reply, err
		}
	}
	return exchange[Reply](ctx, c, method, root+path, sent)
}

func (c *Catalog) configure(ctx context.Context) (root string, err error) {
	if known := c.root.Load(); known != nil {
		return *known, nil
	}
	query := ""
	if c.warehouse != "" {
		query = "?warehouse=" + url.QueryEscape(c.warehouse)
	}
	type settings struct {
		Prefix string `json:"prefix"`
	}
	config, err := exchange[struct{ Defaults, Overrides settings }](
		ctx, c, http.MethodGet, c.address+"/v1/config"+query, nil)
	if isMissing(err) { // Callers would take this status for a missing table.
		return "", fmt.Errorf("%s; check the URL's path and its warehouse", err.Error())
	}
	if err != nil {
		return "", err
	}
	prefix := strings.Trim(cmp.Or(config.Overrides.Prefix, c.prefix, config.Defaults.Prefix), "/")
	root = strings.TrimSuffix(c.address+"/v1/"+prefix, "/")
	c.root.Store(&root)
	return root, nil
}

func exchange[Reply any](ctx context.Context, c *Catalog, method, target string, body []byte) (reply Reply, err error) {
	var data []byte
	peer := stall.Peer{Name: "the REST catalog", LikelyCause: "it may be busy, or waiting for its store"}
	err = stall.Watch(ctx, peer, func(ctx context.Context) error {
		data, err = c.send(ctx, method, target, body)
		if hasStatus(err, http.StatusUnauthorized, tokenExpired) && c.login.forget() {
			data, err = c.send(ctx, method, target, body)
		}
		return err
	})
	if _, ignores := any(reply).(none); err == nil && !ignores && json.Unmarshal(data, &reply) != nil {
		err = errors.New("its reply is not what Iceberg's protocol describes; check the URL's path")
	}
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil:
		return reply, context.Cause(ctx)
	default:
		return reply, fmt.Errorf("the REST catalog at %s: %w", c.address, err)
	}
}

// tokenExpired is a status of Iceberg's own.
const tokenExpired = 419

// send makes one request, and returns the body of a successful reply.
func (c *Catalog) send(ctx context.Context, method, target string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	token, err := c.login.token(ctx)
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, unreachable(err)
	case len(data) > maxReplyBytes:
		return nil, fmt.Errorf("a reply has over %d MiB; expire some of the table's snapshots", maxReplyBytes>>20)
	case response.StatusCode < http.StatusMultipleChoices:
		return data, nil
	}
	var reply struct{ Error struct{ Message string } }
	_ = json.Unmarshal(data, &reply) // A proxy's reply has no such message.
	return nil, refused(response.StatusCode, c.login.hide(reply.Error.Message, token))
}

func refused(status int, message string) error {
	err := refusal{status: status, message: fmt.Sprintf("%.1000s", message)}
	if err.isTransient() {
		return retryable.Mark(err)
	}
	return err
}

// unreachable leaves the URL out of the error of a request that got no reply.
func unreachable(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if isUntrusted || errors.Is(err, netguard.ErrRefused) {
		return err
	}
	return retryable.Mark(err)
}
