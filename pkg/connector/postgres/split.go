package postgres

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

const (
	// tableTreeQuery lists a table with its partitions and child tables: its pages, bytes and rows, and whether
	// ranges of pages can be read alone.
	tableTreeQuery = `WITH RECURSIVE family(member) AS (
	SELECT pg_catalog.to_regclass($1)::oid
	UNION SELECT inhrelid FROM family JOIN pg_catalog.pg_inherits ON inhparent = member)
SELECT pg_catalog.pg_relation_size(c.oid) / current_setting('block_size')::int, pg_catalog.pg_table_size(c.oid),
	reltuples::bigint,
	relkind = 'p' OR amname = 'heap' AND current_setting('server_version_num')::int >= 140000, relkind IN ('r', 'm', 'p')
FROM family JOIN pg_catalog.pg_class c ON c.oid = member LEFT JOIN pg_catalog.pg_am am ON am.oid = relam`
	visibleQuery = `SELECT table_name FROM information_schema.tables
WHERE table_schema = $1 OR $1 = '' AND table_schema = ANY(current_schemas(false))`
)

// The columns of tableTreeQuery.
const (
	pagesAt = iota
	bytesAt
	rowsAt
	pagedAt
	storedAt
)

func (s *session) Survey(ctx context.Context, source rdbms.Source) (survey rdbms.Survey, err error) {
	unknown := rdbms.Survey{Bytes: contracts.Unknown, Rows: contracts.Unknown}
	if source.Table == nil {
		return unknown, nil
	}
	family, err := s.texts(ctx, tableTreeQuery, source.From.Text)
	if err != nil {
		return survey, err
	}
	if len(family) == 0 {
		visible, _ := s.texts(ctx, visibleQuery, strings.Join(source.Table[:len(source.Table)-1], ""))
		return survey, source.Missing(visible)
	}
	survey.Paged = !slices.ContainsFunc(family, func(member []string) bool { return member[pagedAt] != "true" })
	for _, member := range family {
		if member[storedAt] != "true" {
			return unknown, nil
		}
		survey.Bytes += integer(member[bytesAt])
		survey.Rows += max(integer(member[rowsAt]), 0)
		if member[pagedAt] != "true" && source.SplitBy == "" {
			survey.Obstacle = "ranges of pages need PostgreSQL 14 and a heap table; name an indexed column in split_by"
		}
	}
	return survey, nil
}

func (s *session) PrimaryKey(ctx context.Context, source rdbms.Source) ([]string, error) {
	names, err := s.texts(ctx, "SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid "+
		"AND attnum = ANY (conkey) WHERE contype = 'p' AND conrelid = to_regclass($1)", source.From.Text)
	return slices.Concat(names...), err
}

// Split cuts a table by its pages, which needs no key or index and is even however the keys lie.
// A key that the job chose is sampled.
func (s *session) Split(ctx context.Context, source rdbms.Source, key *rdbms.Column, count int) (rdbms.Split, error) {
	asText := contracts.Of(contracts.String)
	if key != nil {
		name := syntax.Name(key.Name)
		sample, err := rdbms.Texts(ctx, s, rdbms.Sample(source, "drawn::text", name, name+" IS NOT NULL", "random()"))
		ranges := rdbms.Between(name, rdbms.Quantiles(sample, count, asText), true)
		return rdbms.Split{By: key.Name, Ranges: ranges, Sampled: len(ranges) > 1}, err
	}
	family, err := s.texts(ctx, tableTreeQuery, source.From.Text)
	pages := make([]int64, len(family))
	for i, member := range family {
		pages[i] = integer(member[pagesAt])
	}
	var bounds []contracts.Param
	for _, page := range pageCuts(pages, count) {
		bounds = append(bounds, contracts.Param{Type: asText, Text: fmt.Sprintf("(%d,0)", page)})
	}
	return rdbms.Split{By: "pages", Ranges: rdbms.Between("ctid", bounds, false)}, err
}

// pageCuts returns ascending page numbers that cut tables of these sizes into count even ranges, where
// a range takes the same pages of every table.
func pageCuts(sizes []int64, count int) (cuts []int64) {
	below := func(page int64) (pages int64) {
		for _, size := range sizes {
			pages += min(size, page)
		}
		return pages
	}
	all := below(math.MaxInt64)
	for part := 1; part < count; part++ {
		cut := sort.Search(int(all), func(page int) bool { return below(int64(page))*int64(count) >= all*int64(part) })
		cuts = append(cuts, int64(cut))
	}
	return slices.Compact(cuts)
}
