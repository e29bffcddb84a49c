package httpapi

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// A filled job holds a ${row.NAME} as the name in hexadecimal, so that it has no character that means something in a
// URL or in JSON, between two Unicode noncharacters. Secrets are resolved before a row's values are put in, and the
// result is never searched again, so a value can refer to nothing.
const rowMark = "\uFDD1"

// rowReference matches either a reference that is a whole JSON value, with the quotes that keep the template valid, or
// one within text.
var rowReference = regexp.MustCompile(
	`"` + rowMark + `=([0-9a-f]+)` + rowMark + `"|` + rowMark + `([0-9a-f]+)` + rowMark)

// RowText stands for a column's value within text.
func RowText(column string) string { return rowMark + hex.EncodeToString([]byte(column)) + rowMark }

// RowJSON stands for a column's value as a whole JSON value of its own type.
func RowJSON(column string) string {
	return `"` + rowMark + "=" + hex.EncodeToString([]byte(column)) + rowMark + `"`
}

// MentionsRow reports whether text has a reference to a row, or a part of one.
func MentionsRow(text string) bool { return strings.Contains(text, rowMark) }

// ColumnsIn lists the columns that texts refer to, each once.
func ColumnsIn(texts ...string) (columns []string) {
	for _, found := range rowReference.FindAllStringSubmatch(strings.Join(texts, "\n"), -1) {
		column := columnOf(found[1] + found[2])
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func columnOf(digits string) string {
	name, _ := hex.DecodeString(digits) // RowText and RowJSON wrote them.
	return string(name)
}

// RowTemplates returns the texts that may refer to a row, by their keys under `http`.
func RowTemplates(read contracts.HTTPRead) map[string]string {
	texts := map[string]string{"url": read.URL, "body": string(read.Body)}
	for name, values := range read.Query {
		texts["query."+name] = strings.Join(values, "\n")
	}
	for name, value := range read.Headers {
		texts["headers."+name] = value
	}
	return texts
}

// RowColumns lists the columns that a read's requests refer to.
func RowColumns(read contracts.HTTPRead) []string {
	return slices.Sorted(slices.Values(ColumnsIn(slices.Collect(maps.Values(RowTemplates(read)))...)))
}

// Row has a row's values as JSON, under the names that RowColumns gives.
type Row map[string]json.RawMessage

var errNull = errors.New("it is NULL; leave such rows out, or give it a value, in a sql step")

// fill puts the row's values into a template.
func (r Row) fill(template string, place secret.Placer) (string, error) {
	var filled strings.Builder
	done := 0
	for _, span := range rowReference.FindAllStringSubmatchIndex(template, -1) {
		filled.WriteString(template[done:span[0]])
		done = span[1]
		if isWholeValue := span[2] >= 0; isWholeValue {
			filled.Write(r[columnOf(template[span[2]:span[3]])])
			continue
		}
		column := columnOf(template[span[4]:span[5]])
		text, err := asText(r[column])
		if err == nil {
			text, err = place(filled.String(), text)
		}
		if err != nil {
			return "", fmt.Errorf("${row.%s}: %w", column, err)
		}
		filled.WriteString(text)
	}
	return filled.String() + template[done:], nil
}

func asText(value json.RawMessage) (string, error) {
	switch {
	case string(value) == "null":
		return "", errNull
	case isList(value), isObject(value):
		return "", errors.New("an array, a map or a struct cannot stand within text; make text of it in a sql step")
	default:
		return textOf(value), nil
	}
}

// fillParam gives the values of a query parameter. An array that stands alone repeats the parameter.
func (r Row) fillParam(templates []string) (values []string, err error) {
	for _, template := range templates {
		columns := ColumnsIn(template)
		if len(columns) != 1 || template != RowText(columns[0]) || !isList(r[columns[0]]) {
			value, err := r.fill(template, secret.Verbatim)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
			continue
		}
		items, err := itemTexts(r[columns[0]])
		if err != nil {
			return nil, fmt.Errorf("${row.%s}: %w", columns[0], err)
		}
		values = append(values, items...)
	}
	return values, nil
}

// itemTexts refuses an empty array, since a request that lacks a filter would ask for the records of all rows.
func itemTexts(array json.RawMessage) (texts []string, err error) {
	var items []json.RawMessage
	_ = json.Unmarshal(array, &items) // It is a valid list.
	if len(items) == 0 {
		return nil, errors.New("the array is empty, so the request would lack the parameter; " +
			"leave such rows out in a sql step")
	}
	for _, item := range items {
		text, err := asText(item)
		if err != nil {
			return nil, fmt.Errorf("an item: %w", err)
		}
		texts = append(texts, text)
	}
	return texts, nil
}

// checkFormValues fails unless each value that a form refers to makes at least one field.
func (r Row) checkFormValues(template string) (err error) {
	for _, column := range ColumnsIn(template) {
		switch value := r[column]; {
		case string(value) == "null":
			err = errNull
		case isList(value):
			_, err = itemTexts(value)
		}
		if err != nil {
			return fmt.Errorf("${row.%s}: %w", column, err)
		}
	}
	return nil
}

// CheckRowPlace fails unless a row's value may follow this start of a URL. No row chooses where credentials are sent.
func CheckRowPlace(before string) error {
	if !inPath(before) && !inQuery(before) {
		return errors.New("a row cannot choose the host; write the host and a / before it, " +
			"as in https://host/${row.id}")
	}
	return nil
}

// rowInURL is InURL for a row's value.
func rowInURL(before, value string) (string, error) {
	if err := CheckRowPlace(before); err != nil {
		return "", err
	}
	if inQuery(before) {
		_, err := InURL(before, value)
		return escapeQuery(value), err
	}
	if value == "" {
		return "", errors.New("it is empty, so the path would name something else; leave such rows out in a sql step")
	}
	return InURL(before, value)
}
