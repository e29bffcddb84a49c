package httpsource

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// wholeReply is the `records` that takes a reply as it is.
const wholeReply = "$"

var errNotJSON = errors.New("the reply is not JSON (for CSV, Parquet or a workbook, set `format`)")

type reply struct {
	call   call // that got it, after any redirects
	status int
	header http.Header
	body   []byte
	// root is the JSON in the body, without white space. JSON Lines become a list.
	root *node
}

func (r *reply) parse(format string) error {
	var values [][]byte
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(r.body, []byte("\uFEFF"))))
	for {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			break
		} else if errors.Is(err, io.ErrUnexpectedEOF) {
			return passingError{errors.New("the reply ends in the middle of its JSON")}
		}
		compact := bytes.NewBuffer(make([]byte, 0, len(value)))
		if err != nil || json.Compact(compact, value) != nil {
			return errNotJSON
		}
		values = append(values, compact.Bytes())
	}
	kind := r.header.Get("Content-Type")
	lines := format == "jsonl" || strings.Contains(kind, "ndjson") || strings.Contains(kind, "jsonl")
	switch {
	case len(values) == 0 && !lines && r.status != http.StatusNoContent:
		return passingError{errors.New("the reply is empty")}
	case len(values) == 1 && !lines:
		r.root = &node{raw: values[0]}
	default:
		r.root = &node{raw: slices.Concat([]byte("["), bytes.Join(values, []byte(",")), []byte("]"))}
	}
	return nil
}

// node is a JSON value, whose members or items are parsed once and only when asked for.
type node struct {
	raw     json.RawMessage
	members map[string]*node
	items   []*node
}

// UnmarshalJSON is not called for null, which leaves a nil node.
func (n *node) UnmarshalJSON(data []byte) error {
	n.raw = bytes.Clone(data)
	return nil
}

func isList(value []byte) bool   { return len(value) > 0 && value[0] == '[' }
func isObject(value []byte) bool { return len(value) > 0 && value[0] == '{' }

func (n *node) bytes() []byte {
	if n == nil {
		return []byte("null")
	}
	return n.raw
}

func (n *node) object() map[string]*node {
	if !isObject(n.bytes()) {
		return nil
	}
	if n.members == nil {
		_ = json.Unmarshal(n.raw, &n.members) // valid since the reply was parsed
	}
	return n.members
}

func (n *node) list() []*node {
	if !isList(n.bytes()) {
		return nil
	}
	if n.items == nil {
		_ = json.Unmarshal(n.raw, &n.items) // valid since the reply was parsed
	}
	return n.items
}

// blank reports whether the value says "none" or "no".
func (n *node) blank() bool {
	return slices.Contains([]string{"null", "false", "0", `""`, "[]", "{}"}, string(n.bytes()))
}

// textOf is a string's content, or any other value's JSON.
func textOf(value []byte) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// find follows a path such as meta.next, data.-1.id or @odata.nextLink. Where that fails, it returns the
// last value reached and the key that it lacks.
func (n *node) find(path string) (found *node, lacks string) {
	if path == "" {
		return n, ""
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') { // a key may hold dots
		if member, has := n.object()[path[:end]]; has {
			return member.find(strings.TrimPrefix(path[end:], "."))
		}
	}
	key, rest, _ := strings.Cut(path, ".")
	if at, err := strconv.Atoi(key); err == nil && at >= -len(n.list()) && at < len(n.list()) {
		return n.items[(at+len(n.items))%len(n.items)].find(rest)
	}
	return n, "." + key
}

var indexForm = regexp.MustCompile(`\[(-?[0-9]+)\]`)

// at is the value of a key of the reply, or of a header if the locator says header:NAME.
func (r *reply) at(locator string) (value *node, found bool) {
	if name, isHeader := strings.CutPrefix(locator, "header:"); isHeader {
		text := r.header.Get(strings.TrimSpace(name))
		return &node{raw: []byte(Quote(text))}, text != ""
	}
	value, lacks := r.root.find(pathOf(locator))
	if lacks != "" {
		return nil, false
	}
	return value, true
}

func pathOf(locator string) string {
	if locator == wholeReply {
		return ""
	}
	return strings.TrimPrefix(indexForm.ReplaceAllString(strings.TrimPrefix(locator, "$."), ".$1"), ".")
}

// beside gives the key at which a locator fails, and the keys that the reply has there instead.
func (r *reply) beside(locator string) (key string, others []string) {
	if name, isHeader := strings.CutPrefix(locator, "header:"); isHeader {
		return name, slices.Sorted(maps.Keys(r.header))
	}
	last, lacks := r.root.find(pathOf(locator))
	return strings.TrimPrefix(lacks, "."), slices.Sorted(maps.Keys(last.object()))
}

var (
	linkForm = regexp.MustCompile(`<([^>]*)>((?:"[^"]*"|[^",<])*)`)
	linkPart = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*("[^"]*"|[^\s;]*)`)
)

// nextInHeader finds rel="next" among the Link headers.
func nextInHeader(header http.Header) string {
	for _, link := range linkForm.FindAllStringSubmatch(strings.Join(header.Values("Link"), ","), -1) {
		for _, part := range linkPart.FindAllStringSubmatch(link[2], -1) {
			if strings.EqualFold(part[1], "rel") && slices.Contains(strings.Fields(strings.ToLower(strings.Trim(part[2], `"`))), "next") {
				return link[1]
			}
		}
	}
	return ""
}

var (
	saysMore  = regexp.MustCompile(`(?i)^(@odata\.)?(next_?(page_?)?(url|link|cursor|token)?|has_?(more|next(_?page)?))$`)
	saysTotal = regexp.MustCompile(`(?i)^total_?(results|count|items|records)$`)
)

// signOfMore says what in a reply tells that its records are not all, or returns "".
func (r *reply) signOfMore(records int) string {
	if nextInHeader(r.header) != "" {
		return "a Link header to a next page"
	}
	if key := r.root.keyOfMore(records, 3); key != "" {
		return fmt.Sprintf("the key %q", key)
	}
	return ""
}

func (n *node) keyOfMore(records, depth int) string {
	for _, key := range slices.Sorted(maps.Keys(n.object())) {
		member := n.members[key]
		if saysMore.MatchString(key) && !member.blank() {
			return key
		}
		if saysTotal.MatchString(key) {
			if total, _ := strconv.Atoi(textOf(member.bytes())); total > records {
				return key
			}
		}
		if depth > 1 {
			if inner := member.keyOfMore(records, depth-1); inner != "" {
				return key + "." + inner
			}
		}
	}
	return ""
}
