package spark_test

import (
	_ "embed"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// outline writes a tree without its positions and its zero fields.
func outline(v reflect.Value) string {
	if v.CanInterface() {
		switch node := v.Interface().(type) {
		case statement.Source:
			return "«" + node.Text + "»"
		case statement.Name, contracts.Type:
			return fmt.Sprint(node)
		}
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.Kind() == reflect.Interface {
			return v.Elem().Elem().Type().Name() + outline(v.Elem())
		}
		return outline(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, outline(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case value.IsZero() || field.Name == "Start" || field.Name == "Position":
			case field.Anonymous:
				parts = append(parts, strings.Trim(outline(value), "{}"))
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			default:
				parts = append(parts, field.Name+":"+outline(value))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	default:
		return fmt.Sprint(v)
	}
}

// statementTrees has a statement and its tree on alternate lines. A tree that starts with ! is a part of a refusal.
//
//go:embed testdata/statement_trees.txt
var statementTrees string

func TestEachStatementGivesItsTreeOrItsRefusal(t *testing.T) {
	lines := strings.Split(strings.TrimSpace(statementTrees), "\n")
	for i := 0; i < len(lines); i += 2 {
		parsed, err := spark.Session{}.ParseStatement(statement.Source{Text: lines[i]})
		refusal, refused := strings.CutPrefix(lines[i+1], "!")
		switch {
		case refused && (err == nil || !strings.Contains(err.Error(), refusal)), !refused && err != nil:
			t.Errorf("%s\ngot  %v\nwant %s", lines[i], err, lines[i+1])
		case !refused && outline(reflect.ValueOf(&parsed).Elem()) != lines[i+1]:
			t.Errorf("%s\ngot  %s\nwant %s", lines[i], outline(reflect.ValueOf(&parsed).Elem()), lines[i+1])
		}
	}
}

// FuzzStatements wants, for any script at all, a tree or a refusal at a place in it for each statement. The query of
// an INSERT must be one on its own.
func FuzzStatements(f *testing.F) {
	lines := strings.Split(strings.TrimSpace(statementTrees), "\n")
	for i := 0; i < len(lines); i += 2 {
		f.Add(lines[i] + " -- ;\n; /* /* ; */ */ SELECT r'\\', '\\';', `;`")
	}
	for _, line := range strings.Split(changeTranscript, "\n> ") {
		text, _, _ := strings.Cut(line, "\n")
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, script string) {
		source, cursor, found := statement.Next(script, statement.Cursor{})
		for ; found; source, cursor, found = statement.Next(script, cursor) {
			parsed, err := spark.Session{}.CheckStatement(source)
			var refusal *spark.Error
			if (parsed == nil) != errors.As(err, &refusal) || err != nil && (refusal.Line < 1 || refusal.Line > cursor.Line) {
				t.Fatalf("%q gave %v and %#v", source.Text, parsed, err)
			}
			if change, isChange := parsed.(*statement.RowChange); isChange {
				checkTranslation(t, change.Text)
			}
			insert, isInsert := parsed.(*statement.Insert)
			if !isInsert || strings.Contains(strings.ToUpper(source.Text), "IDENTIFIER") {
				continue
			}
			for _, into := range insert.Into {
				if _, err := (spark.Session{}).Tables(into.Query); err != nil {
					t.Fatalf("%q gave the query %q: %v", source.Text, into.Query.Text, err)
				}
			}
		}
	})
}
