package xmltree

import (
	"encoding/xml"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/antchfx/xmlquery"
)

// Reader reads one document after another in the same memory. Its zero value is ready.
//
// It scans a plain document itself, ten times as fast as the library: one with only elements, attributes and text,
// whose names are ASCII, and in which no character needs decoding.
type Reader struct {
	rest  string
	nodes []xmlquery.Node
}

// plainRoot is nil for any text but a plain document. The tree is valid until the next call.
func (r *Reader) plainRoot(text string) *xmlquery.Node {
	needsDecoding := func(c rune) bool { return c == '&' || c < ' ' && c != '\n' && c != '\t' || c >= utf8.RuneError }
	if strings.ContainsFunc(text, needsDecoding) || strings.Contains(text, "xmlns") || strings.Contains(text, "]]>") {
		return nil
	}
	r.rest = text
	r.nodes = r.nodes[:0]
	return r.element(maxDepth)
}

func (r *Reader) node(kind xmlquery.NodeType, data string) *xmlquery.Node {
	if len(r.nodes) == cap(r.nodes) { // the earlier nodes stay where they are, as they point to each other
		r.nodes = make([]xmlquery.Node, 0, 2*len(r.nodes)+16)
	}
	r.nodes = append(r.nodes, xmlquery.Node{Type: kind, Data: data})
	return &r.nodes[len(r.nodes)-1]
}

func (r *Reader) skip(prefix string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, prefix)
	return found
}

func (r *Reader) name() string {
	end := 0
	for ; end < len(r.rest); end++ {
		c := r.rest[end]
		if (c|0x20)-'a' >= 26 && c != '_' && (end == 0 || c-'0' > 9 && c != '.' && c != '-') {
			break
		}
	}
	name := r.rest[:end]
	r.rest = r.rest[end:]
	return name
}

func (r *Reader) element(levels int) *xmlquery.Node {
	if levels == 0 || !r.skip("<") {
		return nil
	}
	element := r.node(xmlquery.ElementNode, r.name())
	if element.Data == "" || !r.attributes(element) {
		return nil
	}
	if r.skip("/>") {
		return element
	}
	if !r.skip(">") || !r.children(element, levels-1) || !r.skip(element.Data) || !r.skip(">") {
		return nil
	}
	return element
}

func (r *Reader) attributes(element *xmlquery.Node) bool {
	for r.skip(" ") {
		name := xml.Name{Local: r.name()}
		if name.Local == "" {
			continue
		}
		repeated := slices.ContainsFunc(element.Attr, func(other xmlquery.Attr) bool { return other.Name == name })
		if repeated || !r.skip(`="`) {
			return false
		}
		value, rest, closed := strings.Cut(r.rest, `"`)
		if !closed || strings.Contains(value, "<") {
			return false
		}
		element.Attr = append(element.Attr, xmlquery.Attr{Name: name, Value: value})
		r.rest = rest
	}
	return true
}

// children reads up to the name in an element's end tag.
func (r *Reader) children(parent *xmlquery.Node, levels int) bool {
	for !r.skip("</") {
		var child *xmlquery.Node
		if end := strings.IndexByte(r.rest, '<'); end > 0 {
			child = r.node(xmlquery.TextNode, r.rest[:end])
			r.rest = r.rest[end:]
		} else {
			child = r.element(levels)
		}
		if child == nil {
			return false
		}
		xmlquery.AddChild(parent, child)
	}
	return true
}
