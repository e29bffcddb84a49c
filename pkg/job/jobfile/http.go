package jobfile

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const maxRetries = 100

// variant lists the keys that one `type` of auth or paging requires (needs) and allows (takes).
type variant struct{ needs, takes []string }

var (
	authKeys = map[contracts.AuthType]variant{
		contracts.BearerAuth: {needs: []string{"token"}},
		contracts.BasicAuth:  {needs: []string{"username"}, takes: []string{"password"}},
		contracts.APIKeyAuth: {needs: []string{"key"}, takes: []string{"header", "param"}},
		contracts.OAuth2Auth: {
			needs: []string{"token_url", "client_id", "client_secret"},
			takes: []string{"scopes", "audience"},
		},
	}
	anyPaging  = []string{"size_param", "size", "total", "has_more", "max_pages"}
	pagingKeys = map[contracts.PagingType]variant{
		contracts.OffsetPaging: {takes: append([]string{"param", "in", "first"}, anyPaging...)},
		contracts.PagePaging:   {takes: append([]string{"param", "in", "first"}, anyPaging...)},
		contracts.CursorPaging: {
			needs: []string{"cursor"},
			takes: append([]string{"param", "in"}, anyPaging...),
		},
		contracts.NextLinkPaging:   {needs: []string{"next"}, takes: anyPaging},
		contracts.LinkHeaderPaging: {takes: anyPaging},
		contracts.NoPaging:         {takes: []string{"total"}},
	}
)

func (f *File) checkHTTP(i int, read contracts.Read) error {
	api := *read.HTTP
	_, rateErr := httpapi.ParseRate(api.Rate)
	_, timeoutErr := httpapi.ParseTimeout(api.Timeout)
	paged := api.Paginate != nil && api.Paginate.Type != contracts.NoPaging
	switch method := strings.ToUpper(api.Method); {
	case method != "" && method != "GET" && method != "POST":
		return f.StepError(i, "read.http.method",
			"`method` is GET or POST; a read may be repeated, so it must change nothing")
	case rateErr != nil:
		return f.StepError(i, "read.http.rate", "%s", rateErr)
	case timeoutErr != nil:
		return f.StepError(i, "read.http.timeout", "%s", timeoutErr)
	case api.Retries != nil && *api.Retries > maxRetries:
		return f.StepError(i, "read.http.retries", "`retries` is at most %d", maxRetries)
	case httpapi.HasJSONBody(api) && !json.Valid([]byte(api.Body)):
		return f.StepError(i, "read.http.body",
			"`body` is not valid JSON; write it as keys and values, or give its Content-Type under `headers`")
	case read.Records != "":
		return f.StepError(i, "read.records", "`records` goes under `http`")
	case httpapi.IsDownload(read.Format) && (api.Records != "" || paged):
		return f.StepError(i, "read.format", "`records` and `paginate` need replies in JSON; remove them or `format`")
	}
	return cmp.Or(f.checkURL(i, "read.http.url", api.URL), f.checkHeaders(i, api.Headers), f.checkAuth(i, api.Auth),
		f.checkPaging(i, api), f.checkForEach(i, read))
}

// checkURL leaves a URL with a secret in it to the worker, which alone can see it whole.
func (f *File) checkURL(i int, key, text string) error {
	if _, err := httpapi.ParseURL(text); err != nil && secret.Plain(text) {
		return f.StepError(i, key, "%s", err)
	}
	return nil
}

func (f *File) checkHeaders(i int, headers map[string]string) error {
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		switch key := "read.http.headers." + name; {
		case !httpguts.ValidHeaderFieldName(name):
			return f.StepError(i, key, "a header's name takes letters, digits and -")
		case !httpguts.ValidHeaderFieldValue(headers[name]):
			return f.StepError(i, key, "the header %s holds a line break or a control character; remove it", name)
		case seen[strings.ToLower(name)]:
			return f.StepError(i, key, "the header %s is given twice (case is ignored); remove one", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

func (f *File) checkAuth(i int, auth *contracts.HTTPAuth) error {
	if auth == nil {
		return nil
	}
	if err := checkVariant(f, i, "read.http.auth", reflect.ValueOf(*auth), auth.Type, authKeys); err != nil {
		return err
	}
	switch {
	case auth.Header != "" && auth.Param != "":
		return f.StepError(i, "read.http.auth.param", "a key goes in a `header` or in a `param`; remove one")
	case auth.Header != "" && !httpguts.ValidHeaderFieldName(auth.Header):
		return f.StepError(i, "read.http.auth.header",
			"`header` is the header's name, such as X-API-Key; the key goes in `key`")
	case !secret.Plain(auth.Param):
		return f.StepError(i, "read.http.auth.param",
			"`param` is the parameter's name, such as api_key; the key goes in `key`")
	case auth.Type == contracts.OAuth2Auth:
		return f.checkURL(i, "read.http.auth.token_url", auth.TokenURL)
	default:
		return nil
	}
}

func (f *File) checkPaging(i int, api contracts.HTTPRead) error {
	paging := api.Paginate
	if paging == nil {
		return nil
	}
	if err := checkVariant(f, i, "read.http.paginate", reflect.ValueOf(*paging), paging.Type, pagingKeys); err != nil {
		return err
	}
	switch {
	case (paging.Size == 0) != (paging.SizeParam == ""):
		return f.StepError(i, "read.http.paginate.size",
			"`size` and `size_param` go together, as in `size_param: limit, size: 100`")
	case paging.In != "" && paging.In != "query" && paging.In != "body":
		return f.StepError(i, "read.http.paginate.in", "`in` is query or body")
	case paging.In == "body" && (!httpapi.HasJSONBody(api) || strings.TrimSpace(string(api.Body))[0] != '{'):
		return f.StepError(i, "read.http.paginate.in",
			"`in: body` needs a `body` of keys and values; `body: {}` will do")
	default:
		return nil
	}
}

// checkVariant checks that a struct has the keys of its `type`, and no others.
func checkVariant[T ~string](f *File, i int, at string, value reflect.Value, kind T, variants map[T]variant) error {
	wanted, known := variants[kind]
	if !known {
		return f.StepError(i, at+".type", "unknown `type`%s", suggest.Hint(string(kind), choices[reflect.TypeFor[T]()]))
	}
	allowed := slices.Concat(wanted.needs, wanted.takes)
	for _, key := range keysOf(value.Type()) {
		if !key.required && !value.FieldByIndex(key.index).IsZero() && !slices.Contains(allowed, key.name) {
			return f.StepError(i, at+"."+key.name, "`type: %s` takes no `%s`; it takes %s",
				kind, key.name, strings.Join(allowed, ", "))
		}
	}
	for _, key := range keysOf(value.Type()) {
		if value.FieldByIndex(key.index).IsZero() && slices.Contains(wanted.needs, key.name) {
			return f.StepError(i, at+"."+key.name, "`type: %s` needs `%s`", kind, key.name)
		}
	}
	return nil
}

func (f *File) checkEnv(i int, key string, env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if !identifier.MatchString(name) || strings.ContainsRune(env[name], 0) {
			return f.StepError(i, key+"."+name,
				"a variable's name takes letters, digits and _, and its value no NUL character")
		}
	}
	return nil
}

var (
	sourceKey     = regexp.MustCompile(`\b(http|command|env|args)["']?\s*:(\s|[{\[]|$)`)
	credentialKey = regexp.MustCompile(`\b(url|query|headers|body|auth|command|env|args)["']?\s*:|://`)
)

// mayHoldCredential reports whether a line is, or stands under, a key of an API or a command where someone
// may have written a credential. It goes by indentation, since the text may not be valid YAML.
func mayHoldCredential(source string, line int) bool {
	lines := strings.Split(source, "\n")
	inSource := false
	inCredentials := false
	indent := len(source) + 1
	for _, text := range slices.Backward(lines[:max(0, min(line, len(lines)))]) {
		content := strings.TrimLeft(text, " \t-")
		if depth := len(text) - len(content); content != "" && content[0] != '#' && depth < indent {
			indent = depth
			inSource = inSource || sourceKey.MatchString(content)
			inCredentials = inCredentials || credentialKey.MatchString(content)
		}
	}
	return inSource && inCredentials
}
