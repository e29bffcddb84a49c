package jobfile

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
)

// bareValue is what stays unquoted in a JSON body, if the job file leaves it unquoted.
var bareValue = regexp.MustCompile(
	`^(true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?|\$\{(params\.\w+|row\.[^}"]+)\})$`)

// writeJSON spells the keys and lists of a request's body as JSON, in their order and with numbers as written.
func (d *decoder) writeJSON(out *strings.Builder, node ast.Node, at path, depth int) error {
	node, err := d.resolveAlias(node)
	if err != nil {
		return err
	}
	text, isScalar := scalarText(node)
	if err := d.spend(at, text); err != nil {
		return err
	}
	mapping, isMapping := node.(*ast.MappingNode)
	sequence, isSequence := node.(*ast.SequenceNode)
	style := node.GetToken().Type
	quoted := style == token.SingleQuoteType || style == token.DoubleQuoteType || node.Type() == ast.LiteralType
	switch {
	case depth > maxDepth:
		return d.errorIn(at, "a body nests at most %d deep", maxDepth)
	case isMapping:
		return d.writeObject(out, mapping, at, depth)
	case isSequence:
		return d.writeArray(out, sequence, at, depth)
	case !isScalar:
		return d.errorAt(startOf(node),
			"a body takes keys, lists and plain values; put text that starts with a sign in quotes")
	case node.Type() == ast.NullType:
		out.WriteString("null")
	case !quoted && bareValue.MatchString(text):
		out.WriteString(text)
	default:
		out.WriteString(httpapi.Quote(text))
	}
	return nil
}

func (d *decoder) writeObject(out *strings.Builder, mapping *ast.MappingNode, at path, depth int) error {
	out.WriteByte('{')
	for i, entry := range mapping.Values {
		name, isScalar := scalarText(entry.Key)
		if !isScalar || entry.Key.IsMergeKey() {
			return d.errorAt(startOf(entry.Key), "a key in a body is plain text")
		}
		if err := d.spend(at, name); err != nil {
			return err
		}
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(httpapi.Quote(name) + ":")
		if err := d.writeJSON(out, entry.Value, at, depth+1); err != nil {
			return err
		}
	}
	out.WriteByte('}')
	return nil
}

func (d *decoder) writeArray(out *strings.Builder, sequence *ast.SequenceNode, at path, depth int) error {
	out.WriteByte('[')
	for i, item := range sequence.Values {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := d.writeJSON(out, item, at, depth+1); err != nil {
			return err
		}
	}
	out.WriteByte(']')
	return nil
}
