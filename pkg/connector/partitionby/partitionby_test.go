package partitionby_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
)

func TestParse(t *testing.T) {
	schema := contracts.Schema{{Name: "Day"}, {Name: "size (cm"}, {Name: "a `b"}}
	items := []string{"size (cm", "day", "toYYYYMM( day )", "date_trunc('WEEK'", "`a ``b`)", "toDate(seen", "'Asia/Tokyo')", "toMonth(day)", "id % 10", "typo"}
	want := []partitionby.Term{
		{Text: "size (cm", Column: "size (cm"},
		{Text: "day", Column: "Day"},
		{Text: "toYYYYMM( day )", Column: "Day", Grain: partitionby.Month, Function: "toYYYYMM"},
		{Text: "date_trunc('WEEK', `a ``b`)", Column: "a `b", Grain: partitionby.Week, Function: "date_trunc"},
		{Text: "toDate(seen, 'Asia/Tokyo')", Column: "seen", Grain: partitionby.Day, Function: "toDate", Zone: "Asia/Tokyo"},
		{Text: "toMonth(day)"},
		{Text: "id % 10"},
		{Text: "typo", Column: "typo"},
	}
	if got := partitionby.Parse(items, schema); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestSame(t *testing.T) {
	groups := [][]string{
		{"(a + b) % 10", "((a+b)) % (10)"},
		{"a + b % 10", "a + (b % 10)"},
		{"abs(a) + b"},
		{"abs(a + b)"},
		{"a % 3 > 1 and b >= 2", "((a % 3) > 1) AND (b >= 2)"},
		{"toYYYYMM(day)", "months(DAY)", "month(`day`)", "date_trunc('month', day)", "trunc(day, 'MM')", "date_format(day, 'yyyy-MM')", "toStartOfMonth(day, 'UTC')"},
		{"toMonth(day)"}, {"date_format(day, 'MM')"}, {"toYYYYMM(other)"}, {"day", "DAY"}, {"days(day)", "to_date(day)"}, {"to_date(day, 'yyyy')"},
		{"a + b*2", "`a` + (b * 2)"}, {"a + b * 3"},
		{"shop;toYear(day)", "years(day);shop", "(toYear(day), `shop`)", "(shop;toYear(day))", "tuple(shop, toYear(day))"},
		{"(shop, toYear(day)) + 1"}, {"(shop, toYear(day)"}, {"(f(a, ','), b)", "b;f(a, ',')"},
	}
	for i, group := range groups {
		for j, others := range groups {
			for _, a := range group {
				for _, b := range others {
					if partitionby.Same(strings.Split(a, ";"), strings.Split(b, ";")) != (i == j) {
						t.Errorf("Same(%s, %s) is not %t", a, b, i == j)
					}
				}
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("toYYYYMM(`a``b`", "'UTC')")
	f.Add("`", "f('\\")
	f.Fuzz(func(t *testing.T, first, second string) {
		items := []string{first, second}
		if !partitionby.Same(items, partitionby.Texts(partitionby.Parse(items, nil))) {
			t.Errorf("%q differs from its own terms", items)
		}
	})
}
