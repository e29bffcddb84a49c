package clickhouse

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// minutesOfDay reads a time of day from its text, in a form that both systems take.
const minutesOfDay = "coalesce(CAST(substring(%[1]s, 12, 2) AS %[2]s) * 60 + CAST(substring(%[1]s, 15, 2) AS %[2]s), 0)"

// wallTimeSums has the checksums of the times that were sent as text, by the SQL that gives each in ClickHouse.
type wallTimeSums map[string]int64

func checksumsOf(m fit.Mapping) []wallTimes {
	return wallTimes{duckDB: m.SQL, clickHouse: ident(m.Target)}.checksums(m.Type, m.Into, 0)
}

func (sums wallTimeSums) add(ctx context.Context, c chunk, plan *fit.Plan) error {
	for _, m := range plan.Columns {
		for _, sum := range checksumsOf(m) {
			var sent int64
			query := "SELECT coalesce(sum(" + sum.duckDB + "), 0)::BIGINT FROM " + plan.From(c.files...)
			if err := c.session.QueryRowContext(ctx, query).Scan(&sent); err != nil {
				return err
			}
			sums[sum.clickHouse] += sent
		}
	}
	return nil
}

// checkWallTimes fails if the server moved a time that was sent to it as text. It does so without a word
// where its own rules for the column's zone, unlike DuckDB's, have the clocks skip that time.
func (s *destination) checkWallTimes(ctx context.Context, table string, plan *fit.Plan, sent wallTimeSums) error {
	for _, m := range plan.Columns {
		for _, sum := range checksumsOf(m) {
			var stored int64
			query := "SELECT toInt64(sum(" + sum.clickHouse + ")) FROM " + s.qualified(table)
			if s.changesRows() { // The table also has the rows of the other actions.
				query += " WHERE " + plan.Where
			}
			if err := s.queryRow(ctx, query, &stored); err != nil {
				return err
			}
			if sent[sum.clickHouse] != stored {
				return fmt.Errorf("column %q holds a time that the clocks skip in %s, by the server's rules for that zone; "+
					"correct the value, or give the column the time zone UTC", m.Target, sum.zone)
			}
		}
	}
	return nil
}

// wallTimes is one expression in the SQL of both systems.
type wallTimes struct{ duckDB, clickHouse, zone string }

// checksums has an expression for each place in the value that is sent as text and read in a zone. It sums the
// minutes of the day there, and so changes if a time is moved.
func (v wallTimes) checksums(sent contracts.Type, into fit.Type, depth int) (sums []wallTimes) {
	items := func(duckDB, clickHouse string, sent contracts.Type, into fit.Type) {
		item := fmt.Sprint("_millrace_time", depth)
		for _, sum := range (wallTimes{duckDB: item, clickHouse: item}).checksums(sent, into, depth+1) {
			sum.duckDB = fmt.Sprintf("list_sum(list_transform(%s, lambda %s: %s))", duckDB, item, sum.duckDB)
			sum.clickHouse = fmt.Sprintf("arraySum(%s -> %s, %s)", item, sum.clickHouse, clickHouse)
			sums = append(sums, sum)
		}
	}
	switch into.Class {
	case fit.Instant:
		if sent.Kind == contracts.String {
			return []wallTimes{{
				duckDB:     fmt.Sprintf(minutesOfDay, v.duckDB, "BIGINT"),
				clickHouse: fmt.Sprintf(minutesOfDay, "toString("+v.clickHouse+")", "Nullable(Int64)"),
				zone:       into.Zone,
			}}
		}
	case fit.Array:
		items(v.duckDB, v.clickHouse, *sent.Elem, *into.Elem)
	case fit.Map:
		items("map_keys("+v.duckDB+")", "mapKeys("+v.clickHouse+")", *sent.Key, *into.Key)
		items("map_values("+v.duckDB+")", "mapValues("+v.clickHouse+")", *sent.Elem, *into.Elem)
	case fit.Struct:
		for i, field := range sent.Fields {
			inner := wallTimes{
				duckDB:     fmt.Sprintf("struct_extract(%s, %s)", v.duckDB, duck.Literal(field.Name)),
				clickHouse: fmt.Sprintf("tupleElement(%s, %d)", v.clickHouse, i+1),
			}
			sums = append(sums, inner.checksums(field.Type, into.Fields[i].Type, depth)...)
		}
	}
	return sums
}
