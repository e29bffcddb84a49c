package expr

// castInterval casts to or from any kind of interval. The types differ, and e is not void.
func (c *Call) castInterval(e Expr, to Type) Expr {
	c.Refuse("a cast from %s to %s is not supported", e.Type, to)
	return e
}
