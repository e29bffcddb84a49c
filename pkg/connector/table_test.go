package connector

import "testing"

func TestSplitTable(t *testing.T) {
	for text, want := range map[string][2]string{
		"t": {"", "t"}, "db.t": {"db", "t"}, "my table": {"", "my table"}, "it's`": {"", "it's`"},
		"`t`": {"", "t"}, "`my-db`.`t`": {"my-db", "t"}, `"a.b"`: {"", "a.b"}, `db."say ""hi"""`: {"db", `say "hi"`},
	} {
		if database, table, err := SplitTable(text); err != nil || [2]string{database, table} != want {
			t.Errorf("%s: got %q, %q, %v; want %q", text, database, table, err, want)
		}
	}
	for _, text := range []string{"", ".t", "db.", "a.b.c", "`t", `""`, "`a`b"} {
		if _, _, err := SplitTable(text); err == nil {
			t.Errorf("%s was taken for a name", text)
		}
	}
}
