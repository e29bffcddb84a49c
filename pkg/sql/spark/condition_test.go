package spark_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

func spellCondition(c *contracts.Condition) string {
	if c == nil {
		return ""
	}
	if c.Column != "" {
		return strings.TrimSpace(c.Column + " " + string(c.Operator) + " " + c.Value)
	}
	var parts []string
	for _, part := range c.Parts {
		parts = append(parts, spellCondition(part))
	}
	return "(" + strings.Join(parts, " "+string(c.Operator)+" ") + ")"
}

func TestConditionsSayWhetherTheyAreExact(t *testing.T) {
	schema, err := contracts.ParseSchema("n int, day date, seen timestamp, wall timestamp_ntz, s string")
	if err != nil {
		t.Fatal(err)
	}
	for where, want := range map[string]string{
		"n = 1 AND (s IS NULL OR 2 < n)":          "exactly (n = 1 AND (s IS NULL OR n > 2))",
		"n = 1 AND n % 2 = 1":                     "n = 1",
		"n = 2 OR n = 1 AND upper(s) = 'A'":       "(n = 2 OR n = 1)",
		"n BETWEEN 1 AND length(s)":               "n >= 1",
		"n = 1 AND false":                         "n = 1",
		"n = 1 AND EXISTS (SELECT 1 WHERE false)": "n = 1",
		"n = 1 AND n = NULL":                      "n = 1",
		"wall < TIMESTAMP '2024-01-01'":           "wall < 2024-01-01 00:00:00",
		"year(day) = 2024":                        "exactly (day >= 2024-01-01 AND day < 2025-01-01)",
		"year(day) != 2024":                       "exactly (day < 2024-01-01 OR day >= 2025-01-01)",
		"2024 < year(wall)":                       "exactly wall >= 2025-01-01 00:00:00",
		"year(day) IN (2023)":                     "exactly (day >= 2023-01-01 AND day < 2024-01-01)",
		"to_date(seen) = '2024-03-31'":            "exactly (seen >= 2024-03-31 00:00:00+01 AND seen < 2024-04-01 00:00:00+02)",
		"CAST(seen AS DATE) <= DATE '2024-01-01'": "exactly seen < 2024-01-02 00:00:00+01",
		"date(wall) < '2024-01-01'":               "exactly wall < 2024-01-01 00:00:00",
		"to_date(seen) = '2005-10-30'":            "",
		"to_date(seen) = TIMESTAMP '2024-01-01'":  "",
		"to_date(s) = '2024-01-01'":               "",
		"year(day) < 2024.5":                      "",
		"year(day) = 0":                           "",
	} {
		query, err := spark.Translate("SELECT n FROM t WHERE "+where, spark.Options{
			Tables: map[string]contracts.Schema{"t": schema}, Databases: []string{"t"}, Timezone: "Europe/Berlin", ANSI: true,
		})
		got := spellCondition(query.Conditions["t"])
		if query.ExactConditions {
			got = "exactly " + got
		}
		if err != nil || got != want {
			t.Errorf("%s gives %q, %v; want %q", where, got, err, want)
		}
	}
}
