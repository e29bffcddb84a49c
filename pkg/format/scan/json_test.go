package scan_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	const ann, bo = `{"id": 1, "name": "Ann"}`, `{"name": "Bo", "id": 2}`
	runExamples(t, "json", map[string]example{
		"lines":            {text: "\ufeff" + ann + "\r\n\n  \n" + bo + "\r", want: idAndName},
		"array on a line":  {text: "[" + ann + "," + bo + "]", want: idAndName},
		"a record a line":  {text: "[\n" + ann + ",\n" + bo + "\n]\n", want: idAndName},
		"arrays in a row":  {text: "[" + ann + "]\n[]\n[" + bo + "]\n", want: idAndName},
		"indented objects": {text: "{\n \"id\": 1,\n \"name\": \"Ann\"\n}\n" + bo, want: idAndName},
		"joined objects":   {text: ann + bo, want: idAndName},
		"under a key": {
			text: `{"n": [1], "data": {"items": [` + ann + "," + bo + `], "x": "]"}, "z": null}`, options: options{Records: "data.items"}, want: idAndName,
		},
		"no such key":   {text: `{"rows": []}`, options: options{Records: "data"}, error: `no key "data", which ` + "`records`" + ` names; it has ["rows"]`},
		"one document":  {text: `{"data": [{"a": 1}]}`, want: "data array<struct<a:bigint>>\n[{'a': 1}]", note: "`records: data`"},
		"single values": {text: "[1, 2.5, null]", want: "value decimal(18,1)\n1.0\n2.5\n∅"},
		"lists":         {text: "[1,2]\n[3]\n", want: "value array<bigint>\n[1, 2]\n[3]"},
		"no records":    {text: "[]", options: options{Schema: "id INT"}, want: "id int"},
		"empty records": {text: "{}\n" + `{"a": 1}`, want: "a bigint\n∅\n1"},

		"money": {
			text: `{"a": 812345678901234.57, "b": [0.1, 1234567890123456789.25], "c": 1.234}`,
			want: "a decimal(18,2), b array<decimal(38,2)>, c decimal(18,3)\n812345678901234.57|[0.10, 1234567890123456789.25]|1.234",
		},
		"exponents": {
			text: `{"a": 1e3, "b": {"c": 1e-300}, "d": NaN}` + "\n" + `{"d": 1}`, want: "a bigint, b struct<c:double>, d double\n1000|{'c': 1e-300}|nan\n∅|∅|1.0",
		},
		"strings stay": {
			text: `{"a": "1", "b": "true", "c": "", "d": "\\N", "e": " x "}`, want: "a string, b string, c string, d string, e string\n1|true||\\N| x ",
		},
		"escapes": {text: `{"a\u00e9": "\"\n\ud83d\ude00\/", "b": ["\u0001\\\""]}`, want: "`aé` string, b array<string>\n\"\n😀/|['\x01\\\\\"']"},
		"dates": {
			text: `{"a": "2024-01-31", "b": {"c": "2024-01-31T10:00:00+02:00"}}`, want: "a date, b struct<c:timestamp>\n2024-01-31|{'c': '2024-01-31 08:00:00+00'}",
		},
		"a date or empty": {text: `{"a": "2024-01-31"}` + "\n" + `{"a": ""}`, want: "a string\n2024-01-31\n"},
		"mixed kinds":     {text: `{"a": 1.50, "b": [1]}` + "\n" + `{"a": "x", "b": {"c": 2}}`, want: "a string, b string\n1.50|[1]\nx|{\"c\": 2}"},
		"late field": {
			text: `{"a": {"x": 1}}` + "\n" + `{"a": {"y": true}}` + "\n" + `{"a": {}}`,
			want: "a struct<x:bigint,y:boolean>\n{'x': 1, 'y': NULL}\n{'x': NULL, 'y': true}\n{'x': NULL, 'y': NULL}",
		},
		"nothing inside": {text: `{"a": {}, "b": [], "c": null}`, want: "a string, b array<string>, c string\n{}|[]|∅"},
		"keys by case": {
			text: `{"id": 1, "ID": 2, "": {"a": 3, "A": 4}}`, want: "id bigint, ID_2 bigint, _c2 struct<a:bigint,A_2:bigint>\n1|2|{'a': 3, 'A_2': 4}",
		},
		"given schema": {
			text:    `{"ID": "1", "m": {"1": 2}, "x": 0}`,
			options: options{Schema: "id INT, m MAP<INT,DOUBLE>, z DATE"},
			want:    "id int, m map<int,double>, z date\n1|{1=2.0}|∅",
		},
		"a nested misfit": {text: "\n" + `{"a": [1, 2.5]}`, options: options{Schema: "a ARRAY<INT>"}, error: `line 2: column "a", value "2.5"`},

		"repeated key":    {text: ann + "\n" + `{"id": 1, "\u0069d": 2}`, error: `line 2: value`},
		"half a pair":     {text: `{"a": "\ud83d"}`, error: "line 1"},
		"first line cut":  {text: `{"id": 1, "na` + "\n" + bo + "\n", error: "line 1"},
		"last line cut":   {text: ann + "\n" + `{"id": 2`, error: "line 2"},
		"not an object":   {text: ann + "\n5\n", error: "line 2"},
		"array left open": {text: "[\n" + ann + ",\n" + bo + "\n", error: "incomplete"},
		"missing comma":   {text: "[\n" + ann + "\n" + bo + "\n]", error: "line 3"},
		"trailing comma":  {text: "[\n" + ann + ",\n]", error: "line 3"},
		"fault within":    {text: "[{\n\"id\": 1,\n\"n\": 01\n}]", error: "line 3"},
		"text after it":   {text: "[" + ann + "]\nend", error: "line 2"},
	})
}

func TestObjectWithManyKeysIsAMap(t *testing.T) {
	e := example{want: "seen map<string,bigint>"}
	var lines strings.Builder
	for i := range 600 {
		fmt.Fprintf(&lines, `{"seen": {"u%d": %[1]d}}`+"\n", i)
		e.want += fmt.Sprintf("\n{u%d=%[1]d}", i)
	}
	e.text = lines.String()
	runExamples(t, "jsonl", map[string]example{"users": e})
}
