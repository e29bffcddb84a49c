package contracts

import (
	"bytes"
	"encoding/json"
	"strings"
)

// ListOf makes a parameter that is a list. Its type is an array of elem, and its text is JSON, in which only text has
// quotes.
func ListOf(elem Type, items []string) Param {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	spelled := make([]string, len(items))
	for i, item := range items {
		spelled[i] = item
		if elem.Kind == String {
			text.Reset()
			_ = encoder.Encode(item) // A string always encodes.
			spelled[i] = strings.TrimSuffix(text.String(), "\n")
		}
	}
	return Param{Type: Type{Kind: Array, Elem: &elem}, Text: "[" + strings.Join(spelled, ", ") + "]"}
}

// IsList reports whether the parameter is a list.
func (p Param) IsList() bool { return p.Type.Kind == Array }

// Items are the values of a list.
func (p Param) Items() []Param {
	var spelled []json.RawMessage
	_ = json.Unmarshal([]byte(p.Text), &spelled) // ListOf wrote it.
	items := make([]Param, len(spelled))
	for i, item := range spelled {
		items[i] = Param{Type: *p.Type.Elem, Text: string(item)}
		if p.Type.Elem.Kind == String {
			_ = json.Unmarshal(item, &items[i].Text)
		}
	}
	return items
}
