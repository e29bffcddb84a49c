package datafile

import (
	"fmt"
	"path"
	"strings"
	"unicode"
)

// FileURI spells a file's path or URL as input_file_name() does, which is as a URI of Java's.
func FileURI(name string) string {
	if path.IsAbs(name) {
		name = "file://" + name
	}
	var uri strings.Builder
	for _, r := range name {
		if !unicode.IsControl(r) && !unicode.IsSpace(r) && !strings.ContainsRune("\"#%<>?[\\]^`{|}", r) {
			uri.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&uri, "%%%02X", b)
		}
	}
	return uri.String()
}
