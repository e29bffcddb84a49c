package mysql

import (
	"context"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/database"
)

// longestBound keeps bounds well inside the bytes of a value that MySQL sorts by.
const longestBound = "64"

// Split asks an index where an integer key's rows lie. For any other key it samples the rows.
func (s *session) Split(ctx context.Context, source database.Source, key *database.Column, count int) (split database.Split, err error) {
	if key == nil {
		return database.Split{Ranges: []database.Range{{}}}, nil
	}
	indexed, err := s.hasIntegerIndex(ctx, source, *key)
	if err != nil {
		return split, err
	}
	var bounds []contracts.Param
	if indexed {
		bounds, err = s.indexBounds(ctx, source, *key, count)
	} else {
		bounds, err = s.sampledBounds(ctx, source, *key, count)
	}
	ranges := database.Between(syntax.Name(key.Name), bounds, source.SplitBy != "")
	return database.Split{By: key.Name, Ranges: ranges, Sampled: !indexed && len(ranges) > 1}, err
}

func (s *session) hasIntegerIndex(ctx context.Context, source database.Source, key database.Column) (bool, error) {
	if source.Table == nil || !strings.HasSuffix(key.Native, "INT") {
		return false, nil
	}
	leading, err := s.aboutTable(ctx, source, "SELECT column_name FROM information_schema.statistics", " AND seq_in_index = 1 AND index_type = 'BTREE'")
	return slices.Contains(slices.Concat(leading...), key.Name), err
}

func (s *session) indexBounds(ctx context.Context, source database.Source, key database.Column, count int) ([]contracts.Param, error) {
	cuts, err := balance(count, func(from, to *big.Int) (span, error) {
		return s.probe(ctx, source.From.Text, syntax.Name(key.Name), from, to)
	})
	bounds := make([]contracts.Param, len(cuts))
	for i, cut := range cuts {
		bounds[i] = contracts.Param{Type: key.Type, Text: cut.String()}
	}
	return bounds, err
}

// probe reads the ends of a stretch of the index, and the optimiser's estimate of what lies between.
func (s *session) probe(ctx context.Context, table, key string, from, to *big.Int) (found span, err error) {
	between := func(from, to *big.Int) string {
		return fmt.Sprintf(" FROM %s WHERE %s BETWEEN %s AND %s", table, key, from, to)
	}
	ends, err := s.texts(ctx, "SELECT MIN("+key+"), MAX("+key+")"+between(from, to))
	if err != nil || ends[0][0] == "" {
		return found, err
	}
	found.first, _ = new(big.Int).SetString(ends[0][0], 10)
	found.last, _ = new(big.Int).SetString(ends[0][1], 10)
	var plan estimate
	err = s.Run(ctx, database.Plain("EXPLAIN FORMAT=TRADITIONAL SELECT "+key+between(found.first, found.last)), &plan)
	found.rows = max(plan.rows, 1)
	return found, err
}

// estimate takes the rows from an answer to EXPLAIN.
type estimate struct {
	at   int
	rows int64
}

func (e *estimate) Columns(schema contracts.Schema) error {
	e.at = schema.Index("rows")
	return nil
}

func (e *estimate) Row(cells []*string) error {
	if e.at >= 0 && cells[e.at] != nil {
		e.rows, _ = strconv.ParseInt(*cells[e.at], 10, 64) // a poor estimate only makes the ranges uneven
	}
	return nil
}

func (s *session) sampledBounds(ctx context.Context, source database.Source, key database.Column, count int) ([]contracts.Param, error) {
	name := syntax.Name(key.Name)
	sample, err := database.Texts(ctx, s, database.Sample(source, "drawn", name, "LENGTH("+name+") <= "+longestBound, "RAND()"))
	switch key.Type.Kind {
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		sample = slices.DeleteFunc(sample, func(row []string) bool {
			_, _, exists := parseTime([]byte(row[0]))
			return !exists
		})
	}
	return database.Quantiles(sample, count, key.Type), err
}
