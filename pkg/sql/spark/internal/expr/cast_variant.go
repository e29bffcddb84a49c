package expr

import "github.com/millrace-etl/millrace/contracts"

// CastVariant casts a variant, which is held as its JSON, by the type of the value inside. Whatever the job's
// mode, a value that does not fit is an error, or NULL under Try.
func (c *Call) CastVariant(variant Expr, to Type) Expr {
	if to.Kind == contracts.Variant {
		return variant
	}
	if !IsNumeric(to) && !IsDatetime(to) && !Is(to, contracts.String, contracts.Boolean) {
		c.Refuse("a variant cannot be read as %s here; read it as a string and use from_json", to)
	}
	return c.IfPresent([]Expr{c.Exact(String, "nullif($1, 'null')", variant)}, func(args []Expr) Expr {
		json := args[0]
		try := c.Try()
		text := try.Cast(c.Exact(String, "json_extract_string($1, '$$')", json), to)
		value := c.Exact(to, `CASE WHEN starts_with($1, '"') THEN $2 ELSE $3 END`, json, text,
			try.castVariantLiteral(json, to))
		if c.try {
			return value
		}
		return c.Exact(to, "coalesce($1, $2)", value, c.Raise(to, "INVALID_VARIANT_CAST",
			"%s cannot be read as "+to.String()+"; use try_variant_get for NULL instead", json))
	})
}

// castVariantLiteral casts any JSON but a string.
func (c *Call) castVariantLiteral(json Expr, to Type) Expr {
	number := c.Exact(Double, "TRY_CAST($1 AS DOUBLE)", json)
	switch {
	case to.Kind == contracts.String:
		return json
	case to.Kind == contracts.Timestamp:
		seconds := c.Exact(contracts.DecimalOf(38, 18), "TRY_CAST($1 AS DECIMAL(38,18))", json)
		return c.Cast(seconds, to)
	case IsDatetime(to):
		return Null(to)
	case to.Kind == contracts.Boolean:
		number = c.Cast(number, to)
	case IsIntegral(to):
		whole := c.Exact(String, "split_part($1, '.', 1)", json)
		number = c.Exact(to, "CASE WHEN contains($1, 'E') THEN $2 ELSE $3 END", json, c.Cast(number, to),
			c.Cast(whole, to))
	default:
		number = c.Cast(json, to)
	}
	return c.Exact(to, "CASE WHEN $1 IN ('true', 'false') THEN $2 ELSE $3 END",
		json, c.Cast(c.Exact(Boolean, "$1 = 'true'", json), to), number)
}
