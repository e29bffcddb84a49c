package cell

import (
	"bytes"
	"strconv"
)

// number is a numeral taken apart under one decimal mark. Its value is 0.digits × 10^point.
type number struct {
	negative bool
	count    int // of digits, which have no leading zeros
	digits   [maxDigits]byte
	point    int
	traits   traits
}

const (
	maxDigits   = 80
	maxExponent = 9999
)

var groupMarks = []string{",", ".", " ", "\u00a0", "\u202f", "\u2009", "'", "’"}

func (n *number) parse(text []byte, mark Mark) bool {
	n.negative = false
	n.count = 0
	n.point = 0
	n.traits = 0
	rest := n.sign(text)
	whole := leadingDigits(rest)
	if whole > 1 && rest[0] == '0' {
		n.traits |= code
	}
	if !n.push(rest[:whole]) {
		return false
	}
	rest = rest[whole:]
	if len(rest) > 0 && rest[0] != byte(mark) && whole <= 3 && n.count == whole && whole > 0 {
		var ok bool
		rest, ok = n.groups(rest)
		if !ok {
			return false
		}
	}
	n.point = n.count
	grouped := n.count > whole
	if len(rest) > 0 && rest[0] == byte(mark) {
		places := leadingDigits(rest[1:])
		before := n.count
		if places == 0 || !n.push(rest[1:1+places]) {
			return false
		}
		n.point -= places - (n.count - before)
		n.traits |= fraction
		rest = rest[1+places:]
	} else if whole == 0 {
		return false
	}
	if text[0] == '+' && n.isPhoneNumber() {
		n.traits |= code
	}
	return len(rest) == 0 || !grouped && n.exponent(rest)
}

// isPhoneNumber reports whether digits after a plus sign could be 15550100 or 1.5550100.
func (n *number) isPhoneNumber() bool {
	const shortest = 7
	if n.traits.has(fraction) {
		return n.point >= 1 && n.point <= 3 && n.count-n.point >= shortest
	}
	return n.count >= shortest
}

func (n *number) sign(text []byte) []byte {
	switch {
	case len(text) == 0:
	case text[0] == '-':
		n.negative = true
		return text[1:]
	case text[0] == '+':
		n.traits |= doubtful | needsRewrite // +12.50 is an amount, but +49 may be a code
		return text[1:]
	case bytes.HasPrefix(text, []byte("−")):
		n.negative = true
		n.traits |= needsRewrite
		return text[len("−"):]
	}
	return text
}

func (n *number) push(digits []byte) bool {
	for n.count == 0 && len(digits) > 0 && digits[0] == '0' {
		digits = digits[1:]
	}
	copied := copy(n.digits[n.count:], digits)
	n.count += copied
	return copied == len(digits)
}

// groups reads thousands, and the Indian 12,34,567.
func (n *number) groups(rest []byte) ([]byte, bool) {
	for _, separator := range groupMarks {
		groups, size, pairs := 0, 0, false
		for bytes.HasPrefix(rest, []byte(separator)) {
			previous := size
			rest = rest[len(separator):]
			size = leadingDigits(rest)
			pair := size == 2 && separator == "," && (pairs || groups == 0 && n.count <= 2)
			if size != 3 && !pair || pairs && previous == 3 || !n.push(rest[:size]) {
				return nil, false
			}
			rest = rest[size:]
			groups++
			pairs = pairs || pair
		}
		if groups > 0 {
			n.traits |= needsRewrite
			if separator == " " || separator == "." && groups == 3 && n.isAddress() { // the first may be a phone number
				n.traits |= doubtful
			}
			return rest, size == 3
		}
	}
	return rest, true
}

// isAddress reports whether four groups could be those of an IP address.
func (n *number) isAddress() bool {
	for end := n.count; end >= 3; end -= 3 {
		if string(n.digits[end-3:end]) > "255" {
			return false
		}
	}
	return true
}

func (n *number) exponent(rest []byte) bool {
	if rest[0]|0x20 != 'e' || len(rest) < 2 || len(rest) > 6 {
		return false
	}
	digits := bytes.TrimLeft(rest[1:], "+-")
	if leadingDigits(digits) != len(digits) {
		return false
	}
	power, err := strconv.Atoi(string(rest[1:]))
	if n.traits&fraction == 0 && isDigit(rest[1]) {
		n.traits |= doubtful // 12E3 is as likely a seat or a digest
	} else {
		n.traits |= fraction
	}
	n.point += power
	n.traits |= scientific | needsRewrite
	return err == nil && power <= maxExponent && power >= -maxExponent
}

// whole and scale count the digits before and after the mark, as written.
func (n *number) whole() int {
	if n.count == 0 {
		return 0
	}
	return max(n.point, 0)
}

func (n *number) scale() int {
	if n.traits&scientific != 0 {
		return n.places()
	}
	return max(n.count-n.point, 0)
}

func (n *number) significant() int { return len(bytes.TrimRight(n.digits[:n.count], "0")) }

// places is the least scale that holds the value.
func (n *number) places() int {
	if n.count == 0 {
		return 0
	}
	return max(n.significant()-n.point, 0)
}

// fitsBits reports whether a whole number is in the range of a signed integer.
func (n *number) fitsBits(bits int) bool {
	if n.whole() > 19 {
		return false
	}
	var size uint64
	for i := range n.whole() {
		size = size*10 + uint64(n.digit(i)-'0')
	}
	return size < 1<<(bits-1) || n.negative && size == 1<<(bits-1)
}

func (n *number) digit(i int) byte {
	if i < 0 || i >= n.count {
		return '0'
	}
	return n.digits[i]
}

func (n *number) appendPlain(out []byte) []byte {
	if n.count == 0 {
		return append(out, '0')
	}
	if n.negative {
		out = append(out, '-')
	}
	if n.point <= 0 {
		out = append(out, '0')
	}
	for i := range n.whole() {
		out = append(out, n.digit(i))
	}
	if places := n.places(); places > 0 {
		out = append(out, '.')
		for i := range places {
			out = append(out, n.digit(n.point+i))
		}
	}
	return out
}

func (n *number) appendScientific(out []byte) []byte {
	if n.negative {
		out = append(out, '-')
	}
	out = append(append(out, "0."...), n.digits[:n.count]...)
	return strconv.AppendInt(append(out, "0e"...), int64(n.point), 10)
}

// nonFinite gives the plain spelling of NaN or an infinity, and "" for other text.
func nonFinite(text []byte) string {
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	switch {
	case string(text) == "NaN", string(text) == "nan":
		return "NaN"
	case !isWord(unsigned, "inf") && !isWord(unsigned, "infinity"):
		return ""
	case len(unsigned) < len(text):
		return "-Infinity"
	default:
		return "Infinity"
	}
}
