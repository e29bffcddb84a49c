package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
)

const (
	childRows     = million / 2
	rowsPerParent = 50
)

// childRequests makes one request for each of many parents. Only Millrace also adds the parent's id to its rows.
var childRequests = load{
	data:    copied("children", childRows, "FROM orders", "FORMAT json").converted(inPagesOf(rowsPerParent)),
	columns: orderColumns,
	parents: func(t *trial) string {
		return sqlStep("parents", fmt.Sprintf("SELECT explode(sequence(1, %d)) AS id", parentCount(t)))
	},
	source:   serveChildren,
	settings: ", glob_expansion_max_elements = 1000000",
}

func parentCount(t *trial) int { return (t.scaled(childRows) + rowsPerParent - 1) / rowsPerParent }

func serveChildren(_ context.Context, t *trial, l load) (source, error) {
	server := httptest.NewServer(http.FileServer(http.Dir(t.path(l.data.name))))
	t.started.stops = append(t.started.stops, server.Close)
	return source{
		keys: fmt.Sprintf(`http: {for_each: parents, url: "%s/${row.id}.json", keep: [id]}`, server.URL),
		function: fmt.Sprintf("url('%s/{1..%d}.json', JSONEachRow, %s)", server.URL, parentCount(t),
			quoted(structure(l.columns))),
	}, nil
}
