package httpapi

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// node is a value in valid JSON without white space; nil is null. Its members or items are found once,
// when asked for, and share its bytes.
type node struct {
	raw     []byte
	members map[string]*node
	items   []*node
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
		n.findParts()
	}
	return n.members
}

func (n *node) list() []*node {
	if !isList(n.bytes()) {
		return nil
	}
	if n.items == nil {
		n.findParts()
	}
	return n.items
}

// markWay marks the values that hold one which was found in this one, and reports whether this one does.
func (n *node) markWay(inner *node, way map[*node]bool) bool {
	if n == nil || n == inner {
		return n != nil
	}
	holds := func(part *node) bool { return part.markWay(inner, way) }
	if slices.ContainsFunc(n.items, holds) || slices.ContainsFunc(slices.Collect(maps.Values(n.members)), holds) {
		way[n] = true
	}
	return way[n]
}

// longestList finds the list with the most items among an object's members, or theirs.
func (n *node) longestList(depth int) (longest *node) {
	for _, key := range slices.Sorted(maps.Keys(n.object())) {
		list := n.members[key]
		if depth > 1 && isObject(list.bytes()) {
			list = list.longestList(depth - 1)
		}
		if len(list.list()) > len(longest.list()) {
			longest = list
		}
	}
	return longest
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
