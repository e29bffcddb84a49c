package compile

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// node is an object in the output of json_serialize_sql. It stays untyped so that a walk reaches
// every part of a query, also the kinds that a later DuckDB adds.
type node map[string]any

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) child(key string) node {
	child, _ := n[key].(map[string]any)
	return child
}

func (n node) list(key string) []node { return nodesIn(n[key]) }

// children are the nodes directly under n, but for those under the key to skip.
func (n node) children(skip string) []node {
	var children []node
	for _, key := range slices.Sorted(maps.Keys(n)) {
		if key != skip {
			children = append(children, nodesIn(n[key])...)
		}
	}
	return children
}

func nodesIn(value any) []node {
	var nodes []node
	switch v := value.(type) {
	case map[string]any:
		nodes = append(nodes, v)
	case []any:
		for _, item := range v {
			nodes = append(nodes, nodesIn(item)...)
		}
	}
	return nodes
}

// offset is where the node starts in the query, in bytes, or 0 if DuckDB does not say.
func (n node) offset() int {
	const unsaid = 1 << 32
	if at, _ := n["query_location"].(float64); at < unsaid {
		return int(at)
	}
	return 0
}

// source is a query's text.
type source string

func (s source) name(name string, offset int) spark.Name {
	before := string(s[:min(offset, len(s))])
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return spark.Name{Name: name, Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1}
}

func (s source) errorAt(offset int, format string, args ...any) error {
	at := s.name("", offset)
	return &Error{Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
}

// parse returns the tree of a text that holds one query. It neither binds nor runs anything.
func (s source) parse(ctx context.Context, session *duck.Session) (node, error) {
	var serialized string
	row := session.QueryRowContext(ctx, "SELECT json_serialize_sql(?::VARCHAR)::VARCHAR", string(s))
	if err := row.Scan(&serialized); err != nil {
		return nil, s.errorAt(0, "%s", duck.WithoutExcerpt(err))
	}
	var reply node
	if err := json.Unmarshal([]byte(serialized), &reply); err != nil {
		return nil, s.errorAt(0, "the query cannot be read (%s); write it more simply", err)
	}
	if reply.text("error_type") == "parser" {
		offset, _ := strconv.Atoi(reply.text("position"))
		return nil, s.errorAt(offset, "%s", reply.text("error_message"))
	}
	statements := reply.list("statements")
	if len(statements) != 1 {
		return nil, s.errorAt(0, "expected exactly one SELECT query (a PIVOT must list its values with IN)")
	}
	return statements[0].child("node"), nil
}
