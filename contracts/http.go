package contracts

import "slices"

// HTTPRead is a read step's API. Its strings may hold references to secrets, which pkg/secret resolves.
type HTTPRead struct {
	URL      string              `json:"url" jsonschema:"The address of the first page"`
	Method   string              `json:"method,omitempty" jsonschema:"GET, or POST, which is the default with a body"`
	Query    map[string][]string `json:"query,omitempty" jsonschema:"Query parameters; a list repeats one"`
	Headers  map[string]string   `json:"headers,omitempty" jsonschema:"Headers, sent to the host of url alone"`
	Body     HTTPBody            `json:"body,omitempty" jsonschema:"Keys or a list, sent as JSON; or text"`
	Auth     *HTTPAuth           `json:"auth,omitempty"`
	Records  string              `json:"records,omitempty" jsonschema:"The key of the reply that holds the rows, such as data.items; $ is the reply itself"`
	Paginate *Paginate           `json:"paginate,omitempty"`
	Rate     string              `json:"rate,omitempty" jsonschema:"The most requests, such as 5/s, 100/min or 1000/h"`
	Timeout  string              `json:"timeout,omitempty" jsonschema:"How long one request may take, such as 30s; 2m by default"`
	Retries  *int                `json:"retries,omitempty" jsonschema:"How often a failed request is repeated; 8 by default"`
	ForEach  string              `json:"for_each,omitempty" jsonschema:"An earlier step, for each of whose rows the API is read. ${row.id} is that row's id"`
	Keep     []string            `json:"keep,omitempty" jsonschema:"Columns of that row to add to its records, as parent_id and so on"`
	NotFound NotFound            `json:"not_found,omitempty" jsonschema:"With for_each: skip takes a 404 or a 410 for a row without records; fail by default"`
}

// NotFound says what becomes of a row of `for_each` that the API does not know.
type NotFound string

// The values of `not_found`.
const (
	FailNotFound NotFound = "fail"
	SkipNotFound NotFound = "skip"
)

// KeptPrefix starts the name of each column that `keep` adds.
const KeptPrefix = "parent_"

// WithKept returns the records' columns, followed by those of `keep` that they lack. parent must have all of these.
func (r HTTPRead) WithKept(records, parent Schema) Schema {
	all := slices.Clone(records)
	for _, name := range r.Keep {
		column := parent[parent.Index(name)]
		column.Name = KeptPrefix + column.Name
		if all.Index(column.Name) < 0 {
			all = append(all, column)
		}
	}
	return all
}

// ForEach names the step for each of whose rows this one reads an API, or is "".
func (s Step) ForEach() string {
	if s.Read == nil || s.Read.HTTP == nil {
		return ""
	}
	return s.Read.HTTP.ForEach
}

// HTTPBody is a request's body. Keys and lists in a job file become JSON text.
type HTTPBody string

// AuthType is a way to prove who is calling an API.
type AuthType string

// The types of auth.
const (
	BearerAuth AuthType = "bearer"
	BasicAuth  AuthType = "basic"
	APIKeyAuth AuthType = "api_key"
	OAuth2Auth AuthType = "oauth2"
)

// HTTPAuth holds the keys of its Type alone.
type HTTPAuth struct {
	Type         AuthType `json:"type" jsonschema:"bearer, basic, api_key or oauth2"`
	Token        string   `json:"token,omitempty" jsonschema:"bearer: the token"`
	Username     string   `json:"username,omitempty" jsonschema:"basic: the user"`
	Password     string   `json:"password,omitempty" jsonschema:"basic: the password"`
	Key          string   `json:"key,omitempty" jsonschema:"api_key: the key"`
	Header       string   `json:"header,omitempty" jsonschema:"api_key: the header that carries it; X-API-Key by default"`
	Param        string   `json:"param,omitempty" jsonschema:"api_key: the query parameter that carries it instead"`
	TokenURL     string   `json:"token_url,omitempty" jsonschema:"oauth2: where client credentials are exchanged for a token"`
	ClientID     string   `json:"client_id,omitempty" jsonschema:"oauth2: the client"`
	ClientSecret string   `json:"client_secret,omitempty" jsonschema:"oauth2: its secret"`
	Scopes       []string `json:"scopes,omitempty" jsonschema:"oauth2: the scopes to ask for"`
	Audience     string   `json:"audience,omitempty" jsonschema:"oauth2: the audience to ask for"`
}

// PagingType is how an API leads from one page to the next.
type PagingType string

// The types of paging.
const (
	OffsetPaging     PagingType = "offset"
	PagePaging       PagingType = "page"
	CursorPaging     PagingType = "cursor"
	NextLinkPaging   PagingType = "next_link"
	LinkHeaderPaging PagingType = "link_header"
	NoPaging         PagingType = "none"
)

// Paginate says how to get every page. Cursor, Next, Total and HasMore name a key of the reply, such as
// meta.total, or one of its headers, such as header:X-Total-Count.
type Paginate struct {
	Type      PagingType `json:"type" jsonschema:"offset, page, cursor, next_link, link_header or none"`
	Param     string     `json:"param,omitempty" jsonschema:"The parameter that carries the offset, page or cursor; the type's name by default"`
	In        string     `json:"in,omitempty" jsonschema:"Where param and size_param go: query, the default, or body"`
	First     *int       `json:"first,omitempty" jsonschema:"The first offset (0 by default) or page (1 by default)"`
	SizeParam string     `json:"size_param,omitempty" jsonschema:"The parameter that carries size"`
	Size      int        `json:"size,omitempty" jsonschema:"How many records to ask for at a time"`
	Cursor    string     `json:"cursor,omitempty" jsonschema:"Where the reply has the next cursor"`
	Next      string     `json:"next,omitempty" jsonschema:"Where the reply has the next page's link"`
	Total     string     `json:"total,omitempty" jsonschema:"Where the reply states the number of records, which is then checked"`
	HasMore   string     `json:"has_more,omitempty" jsonschema:"Where the reply says whether more pages follow"`
	MaxPages  int        `json:"max_pages,omitempty" jsonschema:"More pages than this fail the run; 100000 by default"`
}
