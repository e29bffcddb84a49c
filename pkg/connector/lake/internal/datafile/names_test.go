package datafile

import "testing"

func TestEveryFormatKnowsItsOwnFiles(t *testing.T) {
	for _, format := range formats {
		name := "t/k=1/" + FileName("load", 3, 42, format)
		if rows, own := RowsInName(name); rows != 42 || !own || !LooksLikeData(name) {
			t.Errorf("%s: rows = %d, own = %t, data = %t", name, rows, own, LooksLikeData(name))
		}
		for _, other := range formats {
			if other.MatchesName(name) != (other.Name == format.Name) {
				t.Errorf("%s: matched as %s = %t", name, other.Name, other.MatchesName(name))
			}
		}
	}
}
