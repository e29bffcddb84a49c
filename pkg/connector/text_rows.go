package connector

import "github.com/millrace-etl/millrace/contracts"

// TextRows is the Answer that passes on each row as text, with "" for NULL.
type TextRows func(row []string)

// Columns implements Answer.
func (TextRows) Columns(contracts.Schema) error { return nil }

// Row implements Answer.
func (add TextRows) Row(cells []*string) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if cell != nil {
			row[i] = *cell
		}
	}
	add(row)
	return nil
}
