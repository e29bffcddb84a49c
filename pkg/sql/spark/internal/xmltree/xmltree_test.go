package xmltree_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/xmltree"
)

// FuzzDocuments wants an error or valid JSON for any document, and no panic for any path.
func FuzzDocuments(f *testing.F) {
	f.Add(`<?xml version="1.0"?><p id="1"><a>1</a><a>2</a><s k="v">t<![CDATA[<]]></s></p>`, `sum(//a)`)
	f.Add(`<p><a><b/></a></p><q/>`, `p/a[@k='v']/text() = 1`)
	f.Add("<p id=\"1\" ><a>1</a>\n<a/><s  k=\" é>\"> t </s><x-1.y>u<b/></x-1.y></p><", `p`)
	schema, err := contracts.ParseType("struct<_id:int,a:array<int>,s:struct<_k:string,_VALUE:string>>")
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text, expression string) {
		asWritten := func(text string, _ contracts.Type) (string, bool) { return text, true }
		record, recordErr := new(xmltree.Reader).Record(text, schema, asWritten)
		// A declaration in front leaves the document to the library.
		want, wantErr := new(xmltree.Reader).Record(`<?xml version="1.0"?>`+text, schema, asWritten)
		if recordErr == nil && strings.HasPrefix(text, "<p") && (wantErr != nil || !reflect.DeepEqual(record, want)) {
			t.Errorf("the record is %v, and the library's %v (%v)", record, want, wantErr)
		}
		if recordErr == nil && !json.Valid(record.AppendJSON(nil)) {
			t.Errorf("the record is %s", record.AppendJSON(nil))
		}
		path, err := xmltree.ParsePath(expression)
		if err != nil {
			return
		}
		if result, err := path.Evaluate(text); err == nil && result.IsNodes && result.Boolean != (len(result.Values) > 0) {
			t.Errorf("the path is %t with %d nodes", result.Boolean, len(result.Values))
		}
	})
}

func TestEntitiesAndDeepNestingAreRefused(t *testing.T) {
	path, _ := xmltree.ParsePath("a")
	for _, text := range []string{`<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>`, strings.Repeat("<a>", 2000) + strings.Repeat("</a>", 2000)} {
		if _, err := path.Evaluate(text); !errors.Is(err, xmltree.ErrUnsupported) {
			t.Errorf("%.40s gives %v", text, err)
		}
	}
}
