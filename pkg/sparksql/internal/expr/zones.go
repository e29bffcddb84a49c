package expr

// ToLocal is the wall-clock time, a timestamp_ntz, of an instant in the job's time zone.
func (c *Call) ToLocal(instant Expr) Expr {
	if c.Timezone == "UTC" {
		return c.Exact(TimestampNTZ, "make_timestamp(epoch_us($1))", instant)
	}
	return c.SQL(TimestampNTZ, "$1", instant)
}

// ToInstant is the timestamp of a wall-clock time in the job's time zone.
func (c *Call) ToInstant(local Expr) Expr {
	if c.Timezone == "UTC" {
		return c.Exact(Timestamp, "make_timestamptz(epoch_us($1))", local)
	}
	return c.SQL(Timestamp, "$1", local)
}
