package expr

import (
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatime"
)

// Zone is the job's time zone.
func (c *Call) Zone() javatime.Zone {
	zone, err := javatime.ParseZone(c.Timezone)
	if err != nil {
		c.Refuse("[INVALID_TIMEZONE] %s", err)
	}
	return zone
}

// ToLocal is the wall-clock time, a timestamp_ntz, of an instant in the job's time zone.
func (c *Call) ToLocal(instant Expr) Expr { return c.LocalIn(c.Zone(), instant) }

// ToInstant is the timestamp of a wall-clock time in the job's time zone.
func (c *Call) ToInstant(local Expr) Expr { return c.InstantIn(c.Zone(), local) }

// LocalIn is ToLocal in any zone. A fixed offset stays clear of ICU, which is many times slower than adding.
func (c *Call) LocalIn(zone javatime.Zone, instant Expr) Expr {
	switch offset := zone.OffsetMicros(0); {
	case zone.Region() != "":
		return c.Exact(TimestampNTZ, "timezone($1, $2)", StringOf(zone.Region()), instant)
	case offset != 0:
		return c.Exact(TimestampNTZ, "make_timestamp(epoch_us($1) + $2)", instant, BigIntOf(offset))
	}
	return c.Exact(TimestampNTZ, "make_timestamp(epoch_us($1))", instant)
}

// InstantIn is ToInstant in any zone.
func (c *Call) InstantIn(zone javatime.Zone, local Expr) Expr {
	switch offset := zone.OffsetMicros(0); {
	case zone.Region() != "":
		// Of a time that a clock change repeats, Java takes the first and ICU the second. The first has the
		// offset of the day before.
		return c.Let(local, func(local Expr) Expr {
			const dayBefore = "make_timestamptz(epoch_us(timezone($1, $2 - INTERVAL 1 DAY)) + 86400000000)"
			region := StringOf(zone.Region())
			return c.Exact(Timestamp, "CASE WHEN timezone($1, $3) = $2 THEN $3 ELSE timezone($1, $2) END",
				region, local, c.Exact(Timestamp, dayBefore, region, local))
		})
	case offset != 0:
		return c.Exact(Timestamp, "make_timestamptz(epoch_us($1) - $2)", local, BigIntOf(offset))
	}
	return c.Exact(Timestamp, "make_timestamptz(epoch_us($1))", local)
}
