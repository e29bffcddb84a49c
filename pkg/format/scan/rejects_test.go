package scan_test

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

func rejectsOf(table scan.Table) (rejects []contracts.Reject) {
	for line := range bytes.Lines(must(os.ReadFile(table.Report.Rejects.Key))) {
		rejects = append(rejects, decode[contracts.Reject](line))
	}
	return rejects
}

func TestRejectsKeepTheirPlaceInAnyChunk(t *testing.T) {
	paths := []string{
		save(t, "a.csv", "Title\n\nid,note\n1,\"two\nlines\"\n2.5,x\n3,y,z\n4,\"open\n5,ok\n"),
		save(t, "b.jsonl.gz", gzipped("{\"id\": 6}\n{\"id\": \n{\"id\": \"x\"}\n")),
	}
	want := []contracts.Reject{
		{File: "a.csv", Line: 6, Column: "id", Value: "2.5", Row: "2.5,x"},
		{File: "a.csv", Line: 7, Column: "_c2", Value: "z", Row: "3,y,z"},
		{File: "a.csv", Line: 8, Column: "note", Value: `"open`, Row: `4,"open`},
		{File: "b.jsonl.gz", Line: 2, Value: `{"id": `, Row: `{"id": `},
		{File: "b.jsonl.gz", Line: 3, Column: "id", Value: "x", Row: `{"id": "x"}`},
	}
	for _, size := range []int64{1, 10, 1000} {
		request := requestFor(t, options{Schema: "id INT, note STRING", MaxRejects: "5"}, paths...)
		request.ChunkBytes = size
		table := must(scan.Scan(t.Context(), request))
		if diff := cmp.Diff(want, rejectsOf(table), cmpopts.IgnoreFields(contracts.Reject{}, "Reason")); diff != "" || table.Report.Rejected != 5 {
			t.Fatalf("chunks of %d: %d rejected\n%s", size, table.Report.Rejected, diff)
		}
		if got := printed(t, request, table); got != "id int, note string\n1|two\nlines\n5|ok\n6|∅" {
			t.Fatalf("chunks of %d: got %s", size, got)
		}
	}
}

func TestAllowanceOfRejects(t *testing.T) {
	const text = "id,name\n1,Ann\nx,y,z\n2,Bo\n3\n"
	runExamples(t, "csv", map[string]example{
		"count":          {text: text, options: options{MaxRejects: "2"}, want: idAndName},
		"past the count": {text: text, options: options{MaxRejects: "1"}, error: "`max_rejects: 1`"},
		"share":          {text: text, options: options{MaxRejects: "50%"}, want: idAndName},
		"past the share": {text: text, options: options{MaxRejects: "49.9%"}, error: "line 5"},
	})
}

func TestCheckOptions(t *testing.T) {
	for key, o := range map[string]options{
		"format": {Format: "xml"}, "encoding": {Encoding: "klingon"}, "delimiter": {Delimiter: "ab"}, "quote": {Quote: "«"},
		"skip_lines": {SkipLines: new(-1)}, "decimal_mark": {DecimalMark: ";"}, "date_format": {DateFormat: "dd/mm/yyyy"},
		"timestamp_format": {TimestampFormat: "yyyy-MM-dd hh:mm"}, "schema": {Schema: "a NUMBER"}, "max_rejects": {MaxRejects: "101%"},
	} {
		var fault *scan.OptionError
		if err := scan.CheckOptions(o); !errors.As(err, &fault) || !strings.HasPrefix(err.Error(), key+": ") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
