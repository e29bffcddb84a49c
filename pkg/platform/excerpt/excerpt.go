// Package excerpt shortens the values that messages quote, and marks each cut. A cut may fall inside a secret, and the
// mark is how masking knows that what stands before it is only the beginning of something.
package excerpt

import (
	"fmt"
	"io"
)

// Mark follows a value that was cut.
const Mark = "…"

// Sprintf is fmt.Sprintf, except that a string which its precision cuts, as in %.80q, ends in Mark.
func Sprintf(format string, args ...any) string {
	marked := make([]any, len(args))
	for i, arg := range args {
		marked[i] = arg
		if value, isText := arg.(string); isText {
			marked[i] = Text(value)
		}
	}
	return fmt.Sprintf(format, marked...)
}

// Text is printed like a string, and ends in Mark if a precision cuts it.
type Text string

// Format implements fmt.Formatter.
func (t Text) Format(out fmt.State, verb rune) {
	text := string(t)
	if precision, limited := out.Precision(); limited {
		text = fmt.Sprintf("%.*s", precision, text)
	}
	if len(text) == len(t) {
		_, _ = fmt.Fprintf(out, fmt.FormatString(out, verb), text)
		return
	}
	_, _ = io.WriteString(out, fmt.Sprintf("%"+string(verb), text+Mark))
}
