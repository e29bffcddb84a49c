package syntax

import "github.com/millrace-etl/millrace/contracts"

// Values returns the values of a list as literals that stand where its parameter does.
func (p *Param) Values(list contracts.Param) []Expr {
	var values []Expr
	for _, item := range list.Items() {
		if kind := item.Type.Kind; kind == contracts.String || kind == contracts.Boolean {
			values = append(values, &Literal{p.exprNode, kind, item.Text})
			continue
		}
		values = append(values, &Number{p.exprNode, item.Text})
	}
	return values
}

// Array returns a list as an array of its own type, also if it is empty.
func (p *Param) Array(list contracts.Param) Expr {
	array := &Call{exprNode: p.exprNode, Name: "array", Args: p.Values(list)}
	return &Cast{exprNode: p.exprNode, Value: array, To: list.Type}
}

// MakeFalse turns an IN without values into what is false for every row, and still resolves its operand.
func (c *Call) MakeFalse() {
	isNull := &Call{exprNode: c.exprNode, Name: "isnull", Args: c.Args[:1]}
	c.Name = "and"
	c.Args = []Expr{&Literal{c.exprNode, contracts.Boolean, "false"}, isNull}
}
