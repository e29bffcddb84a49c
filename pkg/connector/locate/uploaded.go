package locate

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/millrace-etl/millrace/contracts"
)

// Among matches a pattern as Local does, but against files that were found earlier and have since been uploaded.
func Among(files []contracts.NamedObject, pattern string) []contracts.NamedObject {
	pattern = filepath.Clean(pattern)
	for _, file := range files {
		if file.Name == pattern {
			return []contracts.NamedObject{file}
		}
	}
	if found := amongUnder(files, pattern, "**"); len(found) > 0 || !strings.ContainsAny(pattern, globSigns) {
		return found
	}
	base, glob := doublestar.SplitPattern(pattern)
	return amongUnder(files, base, glob)
}

func amongUnder(files []contracts.NamedObject, folder, glob string) (found []contracts.NamedObject) {
	for _, file := range files {
		name, err := filepath.Rel(folder, file.Name)
		if err == nil && filepath.IsLocal(name) && !isHidden(name, glob) && doublestar.MatchUnvalidated(glob, name) {
			found = append(found, file)
		}
	}
	return found
}
