// Package xmltree reads XML as Spark's XML functions do: by XPath, or as a record of a schema.
package xmltree

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/antchfx/xmlquery"
	"github.com/antchfx/xpath"
)

// maxDepth keeps the walks of a tree, which recurse, within bounds.
const maxDepth = 1000

var (
	// ErrMalformed marks text that is not one XML document.
	ErrMalformed = errors.New("the text is not well-formed XML")
	// ErrUnsupported marks a document that Spark reads and this package does not.
	ErrUnsupported = errors.New("not supported")
)

// parse returns a document and its root element. The parser fetches nothing and expands no entity but XML's own.
func parse(text string) (document, root *xmlquery.Node, err error) {
	var plain Reader
	root = plain.plainRoot(text)
	if root != nil && plain.rest == "" {
		document = plain.node(xmlquery.DocumentNode, "")
		xmlquery.AddChild(document, root)
		return document, root, nil
	}
	if strings.Contains(text, "<!DOCTYPE") || strings.Contains(text, "xmlns") {
		return nil, nil, fmt.Errorf("a DOCTYPE or a namespace is %w", ErrUnsupported)
	}
	asGiven := func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // a string is UTF-8 already
	options := xmlquery.ParserOptions{Decoder: &xmlquery.DecoderOptions{Strict: true, CharsetReader: asGiven}}
	document, err = xmlquery.ParseWithOptions(strings.NewReader(text), options)
	if err != nil {
		return nil, nil, ErrMalformed
	}
	roots := elements(document)
	if len(roots) != 1 || ownText(document) != "" || !strings.HasPrefix(strings.TrimSpace(text), "<") {
		return nil, nil, ErrMalformed
	}
	if isDeeperThan(roots[0], maxDepth) {
		return nil, nil, fmt.Errorf("nesting more than %d deep is %w", maxDepth, ErrUnsupported)
	}
	return document, roots[0], nil
}

func isDeeperThan(node *xmlquery.Node, levels int) bool {
	return levels == 0 || slices.ContainsFunc(elements(node), func(child *xmlquery.Node) bool {
		return isDeeperThan(child, levels-1)
	})
}

func elements(parent *xmlquery.Node) []*xmlquery.Node {
	var found []*xmlquery.Node
	for child := parent.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == xmlquery.ElementNode {
			found = append(found, child)
		}
	}
	return found
}

func hasElements(parent *xmlquery.Node) bool {
	child := parent.FirstChild
	for child != nil && child.Type != xmlquery.ElementNode {
		child = child.NextSibling
	}
	return child != nil
}

// ownText is the text directly inside an element, without the white space around it.
func ownText(parent *xmlquery.Node) string {
	if only := parent.FirstChild; only != nil && only.NextSibling == nil && only.Type == xmlquery.TextNode {
		return trim(only.Data)
	}
	var text strings.Builder
	for child := parent.FirstChild; child != nil; child = child.NextSibling {
		if child.Type == xmlquery.TextNode || child.Type == xmlquery.CharDataNode {
			text.WriteString(child.Data)
		}
	}
	return trim(text.String())
}

func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

// The part of XPath 1.0 on which the library is tested to agree with Java.
const (
	pathName      = `[A-Za-z_][\w.-]*`
	pathConstant  = `(?:\d+(?:\.\d+)?|"[^"]*"|'[^']*')`
	pathPredicate = `\[(?:\d+|@?` + pathName + `(?:\s*=\s*(?:"[^"]*"|'[^']*'))?)\]`
	pathStep      = `(?:\*|` + pathName + `)(?:` + pathPredicate + `)?`
	pathForm      = `/{0,2}(?:(?:` + pathStep + `/{1,2})*(?:@` + pathName + `|` + pathStep + `(?:/text\(\))?))`
)

var supportedPath = regexp.MustCompile(`^\s*(?:(sum|count)\((` + pathForm + `)\)|(` + pathForm + `))(?:\s*=\s*(` +
	pathConstant + `))?\s*$`)

// Path is an XPath expression: a path, perhaps inside sum or count, and perhaps compared with a constant.
type Path struct {
	nodes, aggregate, equals string
}

// ParsePath reads an expression.
func ParsePath(text string) (Path, error) {
	parts := supportedPath.FindStringSubmatch(text)
	if parts == nil || parts[1] != "" && parts[4] != "" {
		return Path{}, fmt.Errorf("the XPath %.100q is %w; write one such as a/b[@id='1']/text() or sum(//b)", text,
			ErrUnsupported)
	}
	return Path{nodes: parts[2] + parts[3], aggregate: parts[1], equals: parts[4]}, nil
}

// Result is what a path finds, in each of the forms that XPath converts it to.
type Result struct {
	// Values has the text of each text node or attribute, and nil for each element.
	Values  []*string
	IsNodes bool
	Text    string
	Number  float64
	Boolean bool
}

// Evaluate applies the path to a document.
func (p Path) Evaluate(text string) (Result, error) {
	document, _, err := parse(text)
	if err != nil {
		return Result{}, err
	}
	found, err := p.find(text, document)
	if err != nil {
		return Result{}, err
	}
	result := Result{IsNodes: true, Values: make([]*string, len(found))}
	texts := make([]string, len(found))
	for i, node := range found {
		texts[i] = node.InnerText()
		if node.Type != xmlquery.ElementNode {
			result.Values[i] = &texts[i]
		}
	}
	switch {
	case p.aggregate != "":
		return p.aggregated(texts), nil
	case p.equals != "":
		return p.compared(texts), nil
	case len(texts) > 0:
		result.Text = texts[0]
		result.Boolean = true
	}
	result.Number = number(result.Text)
	return result, nil
}

// find lists the nodes of the path. It finds text nodes itself, because the library skips those that are blank.
func (p Path) find(text string, document *xmlquery.Node) ([]*xmlquery.Node, error) {
	path, wantsText := strings.CutSuffix(p.nodes, "/text()")
	if strings.Contains(text[1:], "<?") || wantsText && strings.Contains(text, "<![CDATA[") {
		return nil, fmt.Errorf("a processing instruction, or text() beside CDATA, is %w", ErrUnsupported)
	}
	compiled, err := xpath.Compile(path) // a compiled path is not safe for concurrent use
	if err != nil {
		return nil, err
	}
	found := xmlquery.QuerySelectorAll(document, compiled)
	if len(found) == 0 || found[0].Type != xmlquery.ElementNode {
		return found, nil
	}
	matched := map[*xmlquery.Node]bool{}
	for _, node := range found {
		matched[node] = true
	}
	return inDocumentOrder(nil, document, func(node *xmlquery.Node) bool {
		if wantsText {
			return node.Type == xmlquery.TextNode && matched[node.Parent]
		}
		return matched[node]
	}), nil
}

func inDocumentOrder(found []*xmlquery.Node, parent *xmlquery.Node, wanted func(*xmlquery.Node) bool) []*xmlquery.Node {
	for child := parent.FirstChild; child != nil; child = child.NextSibling {
		if wanted(child) {
			found = append(found, child)
		}
		found = inDocumentOrder(found, child, wanted)
	}
	return found
}

func (p Path) aggregated(texts []string) Result {
	total := float64(len(texts))
	if p.aggregate == "sum" {
		total = 0
		for _, text := range texts {
			total += number(text)
		}
	}
	return Result{
		Number: total, Text: strconv.FormatFloat(total, 'f', -1, 64), Boolean: total != 0 && !math.IsNaN(total),
	}
}

func (p Path) compared(texts []string) Result {
	equal := slices.ContainsFunc(texts, func(text string) bool {
		if strings.ContainsAny(p.equals[:1], `"'`) {
			return text == p.equals[1:len(p.equals)-1]
		}
		return number(text) == number(p.equals)
	})
	if equal {
		return Result{Boolean: true, Text: "true", Number: 1}
	}
	return Result{Text: "false"}
}

var numberForm = regexp.MustCompile(`^-?(?:\d+\.?\d*|\.\d+)$`)

func number(text string) float64 {
	text = trim(text)
	if !numberForm.MatchString(text) {
		return math.NaN()
	}
	value, _ := strconv.ParseFloat(text, 64) // infinite if too large
	return value
}
