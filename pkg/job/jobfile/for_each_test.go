package jobfile_test

import (
	"strings"
	"testing"
)

func TestWhereARowCannotStand(t *testing.T) {
	const parent = "  - {name: ids, sql: SELECT 1 AS id}\n"
	const each, fine = "for_each: ids", "url: http://127.0.0.1/${row.id}"
	for message, lines := range map[string][]string{
		"${row.link}: a row cannot choose the host":   {each, "url: ${row.link}"},
		"${row.host}: a row cannot choose the host":   {each, "url: http://${row.host}/a"},
		"${row.path}: a row cannot choose the host":   {each, "url: http://127.0.0.1${row.path}"},
		"${row.rest}: a row cannot choose the host":   {each, "url: ${secrets.base}${row.rest}"},
		"a row cannot choose this header":             {each, fine, "headers: {host: '${row.id}'}"},
		"can stand only in the `url`":                 {each, fine, "auth: {type: bearer, token: '${row.id}'}"},
		"${row.id} needs a row":                       {fine},
		"`keep` needs a row":                          {"url: http://127.0.0.1/", "keep: id"},
		"every row would make the same request":       {each, "url: http://127.0.0.1/"},
		"`not_found` is fail or skip":                 {each, fine, "not_found: ignore"},
		`step is named "idz"; did you mean "ids"?`:    {"for_each: idz", fine},
		"holds the noncharacter U+FDD0 or U+FDD1; re": {each, fine, "query: {a: '${params.p}'}"},
	} {
		_, err := parseSteps(parent+httpStep(lines...), map[string]string{"p": "\uFDD16964\uFDD1"})
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%q gives %v, and not %q", lines, err, message)
		}
	}
}
