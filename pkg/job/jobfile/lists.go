package jobfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const maxListItems = 10_000

// list decodes a parameter whose default is a list.
func (d *decoder) list(nodes []ast.Node, target *contracts.Param, at path) (err error) {
	var items []contracts.Param
	if err := d.items(nodes, reflect.ValueOf(&items).Elem(), at); err != nil {
		return err
	}
	if *target, err = listOf(items); err != nil {
		return d.errorIn(at, "%s", err)
	}
	return nil
}

// listOf gives the items one type: the narrowest number that holds them all, or boolean, or else text as written.
// A list without items has the type of NULL, which goes with any other.
func listOf(items []contracts.Param) (contracts.Param, error) {
	if len(items) > maxListItems {
		return contracts.Param{}, fmt.Errorf("a list holds at most %d values; read more from a file or a table", maxListItems)
	}
	common := contracts.Of(contracts.Void)
	texts := make([]string, len(items))
	for i, item := range items {
		if item.IsList() {
			return contracts.Param{}, errors.New("a list holds text, numbers or booleans, and no other list")
		}
		texts[i] = item.Text
		common = commonType(common, item.Type)
	}
	return contracts.ListOf(common, texts), nil
}

var integerDigits = map[contracts.Kind]int{contracts.Int: 10, contracts.BigInt: 19}

func commonType(a, b contracts.Type) contracts.Type {
	wholeDigits := func(t contracts.Type) int {
		return cmp.Or(integerDigits[t.Kind], t.Precision-t.Scale)
	}
	whole := max(wholeDigits(a), wholeDigits(b))
	scale := max(a.Scale, b.Scale)
	switch {
	case a.Kind == contracts.Void, a.Equal(b):
		return b
	case sortOf(a) != sortOf(b), whole+scale > contracts.MaxPrecision:
		return contracts.Of(contracts.String)
	case a.Kind != contracts.Decimal && b.Kind != contracts.Decimal:
		return contracts.Of(contracts.BigInt)
	default:
		return contracts.DecimalOf(whole+scale, scale)
	}
}

// sortOf is the kind of a parameter's type, which is the same for all numbers.
func sortOf(t contracts.Type) contracts.Kind {
	if t.Kind == contracts.Int || t.Kind == contracts.BigInt {
		return contracts.Decimal
	}
	return t.Kind
}

// overrideList gives a list new values, which must be of the sort of its default's, if that has any.
func overrideList(fallback contracts.Param, text string) (contracts.Param, error) {
	items, err := parseList(text)
	if err != nil {
		return contracts.Param{}, err
	}
	elem := *fallback.Type.Elem
	if len(items) == 0 {
		return contracts.ListOf(elem, nil), nil
	}
	for i := 0; i < len(items) && elem.Kind != contracts.Void; i++ {
		if items[i], err = override(contracts.Param{Type: elem, Text: fallback.Text}, items[i].Text); err != nil {
			return contracts.Param{}, err
		}
	}
	list, err := listOf(items)
	if err == nil && elem.Kind != contracts.Void && sortOf(*list.Type.Elem) != sortOf(elem) {
		err = fmt.Errorf("no type of number holds all the values, which need more than %d digits", contracts.MaxPrecision)
	}
	return list, err
}

var errListForm = errors.New(
	`write a list as a,b or, for values with commas, quotes or brackets, as JSON: ["a,b", "c"]`)

// parseList takes a JSON array, or values with commas between them and perhaps brackets around.
func parseList(text string) (items []contracts.Param, err error) {
	var spelled []json.RawMessage
	text = strings.TrimSpace(text)
	bracketed := strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
	if bracketed && json.Unmarshal([]byte(text), &spelled) == nil {
		return itemsOfJSON(spelled)
	}
	if bracketed {
		text = text[1 : len(text)-1]
	}
	if text == "" {
		return nil, nil
	}
	for item := range strings.SplitSeq(text, ",") {
		item = strings.TrimSpace(item)
		if item == "" || strings.ContainsAny(item[:1], `"'[`) {
			return nil, errListForm
		}
		items = append(items, TypedParam(item))
	}
	return items, nil
}

func itemsOfJSON(spelled []json.RawMessage) ([]contracts.Param, error) {
	items := make([]contracts.Param, len(spelled))
	for i, item := range spelled {
		switch {
		case bytes.ContainsAny(item[:1], "n[{"):
			return nil, errors.New("a list holds text, numbers or booleans, and no null, list or object")
		case item[0] == '"':
			items[i].Type = contracts.Of(contracts.String)
			_ = json.Unmarshal(item, &items[i].Text) // It is a valid string.
		default:
			items[i] = TypedParam(string(item))
		}
	}
	return items, nil
}

// listNamed returns the list parameter that text refers to, if it is one reference and nothing else.
func (f *File) listNamed(text string) (list contracts.Param, isList bool) {
	named := namedReference.FindStringSubmatch(text)
	if named == nil || named[1] != "params" {
		return list, false
	}
	list = f.Job.Params[named[2]]
	return list, list.IsList()
}

// fillTexts fills a key that takes a list of texts. A list parameter that stands alone there adds all its values.
func (f *File) fillTexts(texts *[]string, at path) error {
	filled := (*texts)[:0:0]
	for i, text := range *texts {
		list, isList := f.listNamed(text)
		if !isList {
			text, err := f.fillText(text, at.item(i), secret.Verbatim)
			if err != nil {
				return err
			}
			filled = append(filled, text)
			continue
		}
		if err := f.admitList(list, at.item(i)); err != nil {
			return err
		}
		for _, item := range list.Items() {
			filled = append(filled, item.Text)
		}
	}
	*texts = filled
	return nil
}

// admitList checks a list that is filled in whole.
func (f *File) admitList(list contracts.Param, at path) error {
	err := f.countFilled(list.Text)
	if !isPlain(list.Text) {
		err = errNotPlain
	}
	if err != nil {
		return f.errorIn(at, "%s", err)
	}
	return nil
}

// joinItems spells a list within text, with commas between its values.
func joinItems(list contracts.Param, before string, place secret.Placer) (string, error) {
	var texts []string
	for _, item := range list.Items() {
		if strings.Contains(item.Text, ",") {
			return "", errors.New("within text a list has commas between its values, so none of them may hold one")
		}
		text, err := place(before, item.Text)
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	if len(texts) == 0 {
		return "", errors.New("the list is empty, so nothing would stand here; give it a value")
	}
	return strings.Join(texts, ","), nil
}
