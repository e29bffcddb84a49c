package drift

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestWider(t *testing.T) {
	for _, c := range []struct{ table, rows, timezone, want string }{
		{"int", "bigint", "", "bigint"},
		{"bigint", "int", "", "bigint"},
		{"bigint", "decimal(18,2)", "", "decimal(21,2)"},
		{"decimal(18,2)", "decimal(18,3)", "", "decimal(19,3)"},
		{"decimal(18,2)", "decimal(38,20)", "", "decimal(38,20)"},
		{"decimal(18,2)", "decimal(38,0)", "", "decimal(38,2)"},
		{"decimal(38,2)", "decimal(38,4)", "", "decimal(38,2)"},
		{"int", "float", "", "double"},
		{"bigint", "double", "", "bigint"},
		{"decimal(5,2)", "double", "", "decimal(5,2)"},
		{"bigint", "string", "", "bigint"},
		{"date", "timestamp", "UTC", "timestamp"},
		{"date", "timestamp", "Europe/Berlin", "date"},
		{"date", "timestamp_ntz", "Europe/Berlin", "timestamp_ntz"},
		{"map<int,array<float>>", "map<bigint,array<double>>", "", "map<bigint,array<double>>"},
		{"struct<a:int>", "struct<b:void,A:bigint>", "", "struct<a:bigint,b:string>"},
	} {
		both, err := contracts.ParseSchema("a " + c.table + ", b " + c.rows)
		if err != nil {
			t.Fatal(err)
		}
		if got := wider(both[0].Type, both[1].Type, c.timezone).String(); got != c.want {
			t.Errorf("%s and %s: got %s, want %s", c.table, c.rows, got, c.want)
		}
	}
}
