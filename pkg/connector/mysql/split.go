package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

// longestBound keeps bounds well inside the bytes of a value that MySQL sorts by.
const longestBound = "64"

// Split asks an index where an integer key's rows lie. For any other key it samples the rows.
func (s *session) Split(
	ctx context.Context, source rdbms.Source, key *rdbms.Column, count int,
) (split rdbms.Split, err error) {
	if key == nil {
		return rdbms.Split{Ranges: []rdbms.Range{{}}}, nil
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
	ranges := rdbms.Between(syntax.Name(key.Name), bounds, source.SplitBy != "")
	return rdbms.Split{By: key.Name, Ranges: ranges, Sampled: !indexed && len(ranges) > 1}, err
}

func (s *session) hasIntegerIndex(ctx context.Context, source rdbms.Source, key rdbms.Column) (bool, error) {
	if source.Table == nil || !strings.HasSuffix(key.Native, "INT") {
		return false, nil
	}
	name := syntax.Name(key.Name)
	found, err := s.planOf(ctx, "SELECT "+name+" FROM "+source.From.Text+" ORDER BY "+name+" LIMIT 1")
	return !strings.Contains(found["Extra"], "filesort"), err
}

func (s *session) indexBounds(
	ctx context.Context, source rdbms.Source, key rdbms.Column, count int,
) ([]contracts.Param, error) {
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
	keys := func(from, to *big.Int) string {
		if from == nil {
			return fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL", key, table)
		}
		return fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s BETWEEN %[3]s AND %s", key, table, from, to)
	}
	ends, err := s.texts(ctx, fmt.Sprintf("SELECT (%s ORDER BY 1 LIMIT 1), (%[1]s ORDER BY 1 DESC LIMIT 1)",
		keys(from, to)))
	if err != nil || ends[0][0] == "" {
		return found, err
	}
	found.first, _ = new(big.Int).SetString(ends[0][0], 10)
	found.last, _ = new(big.Int).SetString(ends[0][1], 10)
	estimate, err := s.planOf(ctx, keys(found.first, found.last))
	rows, _ := strconv.ParseInt(estimate["rows"], 10, 64) // a poor estimate only makes the ranges uneven
	found.rows = max(rows, 1)
	return found, err
}

// planOf returns the fields of EXPLAIN for a query of one table.
func (s *session) planOf(ctx context.Context, query string) (map[string]string, error) {
	fields := map[string]string{}
	var names []string
	return fields, s.stream(ctx, rdbms.Plain("EXPLAIN FORMAT=TRADITIONAL "+query), func(rows result) error {
		names = rows.Columns()
		return nil
	}, func(cells []driver.Value) error {
		for i, cell := range cells {
			fields[names[i]] = text(cell, rdbms.Column{})
		}
		return nil
	})
}

func (s *session) sampledBounds(
	ctx context.Context, source rdbms.Source, key rdbms.Column, count int,
) ([]contracts.Param, error) {
	name := syntax.Name(key.Name)
	sample, err := rdbms.Texts(ctx, s, rdbms.Sample(source, "drawn", name, "LENGTH("+name+") <= "+longestBound, "RAND()"))
	switch key.Type.Kind {
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		sample = slices.DeleteFunc(sample, func(row []string) bool {
			_, _, exists := parseTime([]byte(row[0]))
			return !exists
		})
	}
	return rdbms.Quantiles(sample, count, key.Type), err
}
