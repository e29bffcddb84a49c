package increment

import (
	"crypto/md5"
	"encoding/binary"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Targets keep digests for good. If a new DuckDB spelled a value differently, every loaded row would look new.
func TestTheDigestOfARowNeverChanges(t *testing.T) {
	session, err := duck.Open(t.Context(), duck.Config{Scratch: t.TempDir(), Threads: 1, Memory: 256 << 20, Timezone: "Asia/Tokyo"})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, c := range []struct{ ddl, value, text string }{
		{"bigint", "-7", "-7"},
		{"int", "NULL", ""},
		{"boolean", "true", "true"},
		{"decimal(9,2)", "0.5", "0.50"},
		{"double", "1e21", "1e+21"},
		{"float", "0.1", "0.1"},
		{"date", "'2024-02-29'", "2024-02-29"},
		{"timestamp", "'1970-01-01 00:00:01.5+00'", "1500000"},
		{"timestamp_ntz", "'1970-01-01 00:00:01'", "1000000"},
		{"string", "'é,'", "3:é,"},
		{"string", "''", "0:"},
		{"string", "NULL", ":"},
		{"binary", `'\x00a'`, `5:\x00a`},
		{"array<string>", "['a,b', NULL]", "13:['a,b', NULL]"},
		{"map<string,int>", "MAP {'a': 1}", "5:{a=1}"},
		{"struct<a:int>", "{'a': 1}", "8:{'a': 1}"},
	} {
		schema, err := contracts.ParseSchema("v " + c.ddl)
		if err != nil {
			t.Fatal(err)
		}
		rows := table{schema: schema, column: func(int) string { return "CAST(" + c.value + " AS " + duck.TypeName(schema[0].Type) + ")" }}
		var got int64
		err = session.QueryRowContext(t.Context(), "SELECT "+identity{columns: schema}.digest(rows, nil)).Scan(&got)
		sum := md5.Sum([]byte(c.text))
		if want := int64(binary.LittleEndian.Uint64(sum[8:]) >> 1); err != nil || got != want {
			t.Errorf("%s %s has the digest %d, not that of %q, %d: %v", c.ddl, c.value, got, c.text, want, err)
		}
	}
}
