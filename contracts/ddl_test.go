package contracts_test

import (
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

var schemaTexts = map[string]string{
	"id BIGINT, name STRING":                      "id bigint, name string",
	"a: long, b DEC, c numeric(5), d VARCHAR(10)": "a bigint, b decimal(10,0), c decimal(5,0), d string",
	"`a b` array<map<string, decimal(38, 2)>>":    "`a b` array<map<string,decimal(38,2)>>",
	"`x``y` struct<`é.f`: date, g timestamp_ntz>": "`x``y` struct<`é.f`:date,g:timestamp_ntz>",
}

func TestParseSchema(t *testing.T) {
	for text, want := range schemaTexts {
		if schema, err := contracts.ParseSchema(text); err != nil || schema.DDL() != want {
			t.Errorf("%s: got %s, %v; want %s", text, schema.DDL(), err, want)
		}
	}
	for text, want := range map[string]string{
		"":                "character 1: expected a column name",
		"a strng":         `"strng" is not a type`,
		"a decimal(39,0)": "precision from 1 to 38",
		"a int b int":     `character 7: unexpected "b int"`,
		"`a int":          "never closed",

		"a " + strings.Repeat("array<", 1_000_000): "nest at most 64 deep",
	} {
		if _, err := contracts.ParseSchema(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzSchemaSurvivesItsOwnText(f *testing.F) {
	for text := range schemaTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		schema, err := contracts.ParseSchema(text)
		if err != nil {
			return
		}
		if again, err := contracts.ParseSchema(schema.DDL()); err != nil || again.DDL() != schema.DDL() {
			t.Fatalf("%s came back as %s, %v", schema.DDL(), again.DDL(), err)
		}
	})
}

func TestDecodeRefusesALaterFormat(t *testing.T) {
	var run contracts.Run
	if err := contracts.Decode([]byte(`{"format":1,"id":"a"}`), &run); err != nil || run.ID != "a" {
		t.Errorf("got %+v, %v", run, err)
	}
	if err := contracts.Decode([]byte(`{"format":2}`), &run); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("got %v", err)
	}
}
