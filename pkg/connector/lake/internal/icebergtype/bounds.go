package icebergtype

import (
	"slices"
	"unicode/utf8"

	ice "github.com/apache/iceberg-go"
)

// Above returns a string or bytes greater than all that start with the prefix, and no longer. It is nil if none is.
func Above(prefix ice.Literal) ice.Literal {
	switch prefix := prefix.(type) {
	case ice.StringLiteral:
		letters := []rune(prefix)
		for i, letter := range slices.Backward(letters) {
			if utf8.ValidRune(letter + 1) {
				return ice.StringLiteral(append(letters[:i], letter+1))
			}
		}
	case ice.BinaryLiteral:
		for i, last := range slices.Backward(prefix) {
			if last < 0xff {
				return append(prefix[:i:i], last+1)
			}
		}
	}
	return nil
}
