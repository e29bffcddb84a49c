package jobfile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// oddSpace matches a line up to a space that YAML takes for a letter, where the syntax needs a plain one: in the
// indentation, after a dash or a key, or after a comma or a key in brackets. Web pages and chats put them there.
var oddSpace = regexp.MustCompile(
	`^(?:[ -]*|[^#"']*?(?:\w:|[\[{].*?,) *|[ -]*\w+)([\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}])`)

// blameOddSpace replaces the error of a file that cannot be decoded, if the file has such a space. It does not show
// the line, since the broken indentation hides whether that holds a credential.
func (f *File) blameOddSpace(err error) error {
	if err == nil {
		return nil
	}
	for i, line := range strings.Split(f.Source, "\n") {
		found := oddSpace.FindStringSubmatchIndex(line)
		if found == nil {
			continue
		}
		space, _ := utf8.DecodeRuneInString(line[found[2]:])
		name := "an unusual space"
		if space == '\u00a0' || space == '\u202f' {
			name = "a no-break space"
		}
		return &Error{
			File: f.Name, Position: Position{i + 1, utf8.RuneCountInString(line[:found[2]]) + 1},
			Message: fmt.Sprintf("this is %s (%U), which YAML takes for a letter; replace each with a plain space", name, space),
		}
	}
	return err
}
