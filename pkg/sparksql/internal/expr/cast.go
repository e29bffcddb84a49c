package expr

// Cast is Spark's CAST in the call's mode; c.Try().Cast is try_cast.
func (c *Call) Cast(e Expr, to Type) Expr {
	if e.Type.Equal(to) {
		return e
	}
	if IsInterval(to) {
		return c.castInterval(e, to)
	}
	cast := c.SQL(to, "$1", e)
	cast.Name, cast.Field = e.Name, e.Field
	return cast
}
