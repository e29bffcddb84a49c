package plan_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
)

// Package replace makes the regions. They are tested here, which spares it a test program of its own.
func regionOf(t *testing.T, where string) *contracts.Region {
	schema, _ := contracts.ParseSchema("n int, day date, seen timestamp, s string, price decimal(5,2)")
	load := connector.Load{Write: contracts.Write{Where: where}, Schema: schema, Timezone: "Asia/Kolkata"}
	region, err := replace.RegionOf(t.Context(), load)
	if err != nil {
		t.Fatal(err)
	}
	return region
}

func TestRegionsAreApartOnlyIfNoRowCanMeetBoth(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		apart bool
	}{
		{"day > '2024-01-01'", "day < '2024-01-02'", true},
		{"day >= '2024-01-01'", "day <= '2024-01-01'", false},
		{"n IN (-5, 7)", "n BETWEEN -4 AND 6", true},
		{"n != 3", "n = 3 OR n IS NULL", true},
		{"n = 1 OR s = 'a'", "n = 2", false},
		{"n = 1 AND s = 'a'", "n = 1 AND s > 'a'", true},
		{"s < 'b'", "s = 'ab'", false},
		{"to_date(seen) = '2024-01-01'", "seen >= '2024-01-02'", true},
		{"to_date(seen) = '2024-01-01'", "seen <= '2024-01-01'", false},
		{"year(day) = 2023", "day = '2024-01-01'", true},
		{"date_format(day, 'yyyy-MM') = '2024-01'", "date_format(day, 'yyyy-MM') IN ('2024-02', '2024-03')", true},
		{"month(day) = 1", "month(day) = 2", true},
		{"month(day) = 1", "day(day) = 2", false},
		{"price = 1", "price = 1.0", false},
		{"price = 1", "price = 1.5", true},
		{"true", "n = 1", false},
	} {
		a, b := regionOf(t, c.a), regionOf(t, c.b)
		if a.Disjoint(b) != c.apart || b.Disjoint(a) != c.apart || a.Equal(b) {
			t.Errorf("%s and %s: %+v and %+v", c.a, c.b, a, b)
		}
	}
}

// The record of a long backfill joins its oldest loads, and must still let the one date that failed be retried.
func TestAUnionOfManyNumbersKeepsItsGap(t *testing.T) {
	union := regionOf(t, "n = 0")
	for n := 1; n < 40; n++ {
		if n != 35 {
			union = union.Union(regionOf(t, fmt.Sprint("n = ", n)))
		}
	}
	same := union
	if !union.Disjoint(regionOf(t, "n = 35")) || union.Disjoint(regionOf(t, "n = 39")) || union.Equal(same) {
		t.Errorf("got %+v", union)
	}
}
