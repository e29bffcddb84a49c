package scan_test

import (
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestRowsThatAStoredRunKeptAsTextAreRead(t *testing.T) {
	const text = `1,"[1,null]","{""a"":""x""}","",\N,2024-01-31 10:00:00` + "\n" + `2,\N,\N,"\N",ab,\N` + "\n"
	request := requestFor(t, contracts.FileOptions{}, save(t, "chunk", text))
	manifest := contracts.Manifest{
		Schema: must(contracts.ParseSchema("id bigint, list array<bigint>, nested struct<a: string>, note string, raw binary, at timestamp")),
		Chunks: []contracts.Chunk{{
			Object: request.Files[0].Object, Rows: 2, Text: &contracts.TextRange{Length: int64(len(text)), Rewritten: true},
		}},
	}
	want := []string{"1|[1, NULL]|{'a': x}||∅|2024-01-31 10:00:00+00", `2|∅|∅|\N|ab|∅`}
	if got := rowsOf(t, request, manifest); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
