package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// origin is a table's column that a read passes on unchanged.
type origin struct {
	table  string // with its database, and without quotes
	column string
}

// restoreTypes gives the columns of a read the types that were loaded into the columns they come from.
func (s *Server) restoreTypes(
	ctx context.Context, request connector.Request, query script.Statement, columns []fit.Column,
) error {
	origins, err := s.origins(ctx, request, query, columns)
	if err != nil {
		return err
	}
	comments := map[string]map[string]string{}
	for i, column := range columns {
		var restored []fit.Type
		for _, from := range origins[i] {
			if comments[from.table] == nil {
				if comments[from.table], err = s.columnComments(ctx, from.table); err != nil {
					return err
				}
			}
			comment := comments[from.table][from.column]
			restored = append(restored, withFarDates(asLabelled(column.Type, comment), comment, isOwn(comments[from.table])))
		}
		disagrees := func(t fit.Type) bool { return !t.Holder().Equal(restored[0].Holder()) }
		if len(restored) > 0 && !slices.ContainsFunc(restored, disagrees) {
			columns[i].Type = restored[0]
		}
	}
	return nil
}

func isOwn(comments map[string]string) bool {
	for _, comment := range comments {
		if strings.HasPrefix(comment, connector.CreatedComment) {
			return true
		}
	}
	return false
}

func (s *Server) columnComments(ctx context.Context, table string) (map[string]string, error) {
	comments := map[string]string{}
	query := fmt.Sprintf("SELECT name, comment FROM system.columns "+
		"WHERE startsWith(%[1]s, database) AND database || '.' || table = %[1]s", literal(table))
	err := s.eachRow(ctx, query, func(rows driver.Rows) error {
		var name, comment string
		err := rows.Scan(&name, &comment)
		comments[name] = comment
		return err
	})
	return comments, err
}

// origins lists where each column comes from. One from a UNION has several origins, and a computed one has none.
func (s *Server) origins(
	ctx context.Context, request connector.Request, query script.Statement, columns []fit.Column,
) ([][]origin, error) {
	origins := make([][]origin, len(columns))
	if database, table, err := connector.SplitTable(request.Read.Table); err == nil {
		err := s.queryRow(ctx, "SELECT "+databaseName(database), &database)
		for i, column := range columns {
			origins[i] = []origin{{database + "." + table, column.Name}}
		}
		return origins, err
	}
	lines, err := s.queryTexts(withJobTimezone(ctx, request), "EXPLAIN QUERY TREE "+query.SQL, arguments(query.Values)...)
	if errors.As(err, new(serverError)) && !retryable.Is(err) {
		return origins, nil // a server whose analyzer is turned off cannot explain a query so
	}
	tree := parseQueryTree(lines)
	for i := range columns {
		origins[i] = tree.originsOf(tree.nodes["0"], i)
	}
	return origins, err
}

// queryTree is the answer to EXPLAIN QUERY TREE, in which a line is indented under its parent.
type queryTree struct {
	nodes map[string]*treeNode // by id
}

type treeNode struct {
	text     string
	children []*treeNode
}

var (
	nodeLine   = regexp.MustCompile(`^(?:QUERY|UNION|TABLE) id: (\d+)`)
	tableLine  = regexp.MustCompile(`^TABLE id: .*?, table_name: (.*?)(?:, final: .*)?$`)
	columnLine = regexp.MustCompile(`^COLUMN id: .*?, column_name: (.*), result_type: (.*), source_id: (\d+)$`)
)

func parseQueryTree(lines []string) queryTree {
	tree := queryTree{nodes: map[string]*treeNode{}}
	var ancestors []*treeNode
	for _, line := range lines {
		node := &treeNode{text: strings.TrimLeft(line, " ")}
		depth := min((len(line)-len(node.text))/2, len(ancestors))
		if depth > 0 {
			ancestors[depth-1].children = append(ancestors[depth-1].children, node)
		}
		ancestors = append(ancestors[:depth], node)
		if id := nodeLine.FindStringSubmatch(node.text); id != nil {
			tree.nodes[id[1]] = node
		}
	}
	return tree
}

// section returns the lines under one of a node's headings, looking through a LIST.
func (n *treeNode) section(heading string) []*treeNode {
	for _, child := range n.children {
		if child.text != heading {
			continue
		}
		if len(child.children) == 1 && strings.HasPrefix(child.children[0].text, "LIST id: ") {
			return child.children[0].children
		}
		return child.children
	}
	return nil
}

// originsOf follows the column at that position of a query or a union down to its tables.
func (t queryTree) originsOf(query *treeNode, position int) (origins []origin) {
	if query == nil {
		return nil
	}
	for _, branch := range query.section("QUERIES") {
		more := t.originsOf(branch, position)
		if more == nil {
			return nil
		}
		origins = append(origins, more...)
	}
	selected := query.section("PROJECTION")
	if position < 0 || position >= len(selected) {
		return origins
	}
	column := columnLine.FindStringSubmatch(selected[position].text)
	if column == nil || t.nodes[column[3]] == nil {
		return nil
	}
	name, typeName, source := column[1], column[2], t.nodes[column[3]]
	if table := tableLine.FindStringSubmatch(source.text); table != nil {
		return []origin{{table[1], name}}
	}
	return t.originsOf(source, source.positionOf(name+" "+typeName))
}

// positionOf finds a column of a query by its name and type. Those of a union are its first query's.
func (n *treeNode) positionOf(column string) int {
	if branches := n.section("QUERIES"); len(branches) > 0 {
		return branches[0].positionOf(column)
	}
	return slices.IndexFunc(n.section("PROJECTION COLUMNS"), func(line *treeNode) bool { return line.text == column })
}
