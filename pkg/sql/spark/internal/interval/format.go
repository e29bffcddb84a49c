package interval

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// String is the interval's literal, which is also what it casts to.
func (v Value) String() string { return string(v.Append(nil)) }

// Append adds what String gives to a text.
func (v Value) Append(text []byte) []byte {
	text = append(text, "INTERVAL '"...)
	rest := uint64(v.Count)
	if v.Count < 0 {
		text = append(text, '-')
		rest = -rest
	}
	for unit := v.Type.From; unit <= v.Type.To; unit++ {
		if unit > v.Type.From {
			text = append(text, " -  ::"[unit])
		}
		size := uint64(Size(unit))
		if unit > contracts.Day && rest/size < 10 {
			text = append(text, '0')
		}
		text = strconv.AppendUint(text, rest/size, 10)
		rest %= size
	}
	if v.Type.To == contracts.Second && rest > 0 {
		text = append(text, fraction(int64(rest))...)
	}
	text = append(append(text, "' "...), unitWords[v.Type.From]...)
	if v.Type.To > v.Type.From {
		text = append(append(text, " TO "...), unitWords[v.Type.To]...)
	}
	return text
}

var unitWords = strings.Fields(strings.ToUpper(strings.Join(contracts.UnitNames, " ")))

// Display is the interval as Spark's shell prints it, with all the fields of its kind: 1-2 or 1 02:03:04.000000000.
func (v Value) Display() string {
	sign := ""
	size := uint64(v.Count)
	if v.Count < 0 {
		sign = "-"
		size = -size
	}
	if v.Type.Kind == contracts.YearMonthInterval {
		return fmt.Sprintf("%s%d-%d", sign, size/12, size%12)
	}
	seconds := size / uint64(Second)
	return fmt.Sprintf("%s%d %02d:%02d:%02d.%06d000", sign, seconds/86400, seconds/3600%24, seconds/60%60, seconds%60,
		size%uint64(Second))
}

// fraction writes microseconds as the end of a decimal number.
func fraction(micros int64) string { return strings.TrimRight(fmt.Sprintf(".%06d", micros), ".0") }

// String writes the parts that are not zero, as in "1 years 2 days".
func (c Calendar) String() string {
	var parts []string
	amounts := []int64{c.Months / 12, c.Months % 12, c.Days, c.Micros / Hour, c.Micros % Hour / Minute}
	for unit, amount := range amounts {
		if amount != 0 {
			parts = append(parts, fmt.Sprintf("%d %ss", amount, contracts.Unit(unit)))
		}
	}
	if micros := c.Micros % Minute; micros != 0 || len(parts) == 0 {
		sign := ""
		if micros < 0 {
			sign, micros = "-", -micros
		}
		parts = append(parts, sign+strconv.FormatInt(micros/Second, 10)+fraction(micros%Second)+" seconds")
	}
	return strings.Join(parts, " ")
}
