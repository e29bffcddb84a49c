package hive

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// nullFolder is Hive's spelling of NULL in a folder's name.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// escape is Hive's escaping, which unlike a URL's keeps spaces, + and all that is not ASCII.
func escape(text string) string {
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || strings.IndexByte("\"#%'*/:=?\\{[]^\x7f", b) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

var escapedByte = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)

// unescape leaves a % that starts no escape, as Hive does.
func unescape(text string) string {
	return escapedByte.ReplaceAllStringFunc(text, func(code string) string {
		b, _ := strconv.ParseUint(code[1:], 16, 8)
		return string([]byte{byte(b)})
	})
}

// partition is the values that the folders above a file give it. A nil value is NULL.
type partition struct {
	names  []string
	values []*string
}

// partitionOf reads the name=value folders of a file's path, and reports whether it has no others.
func partitionOf(file string) (p partition, only bool) {
	folders := strings.Split(file, "/")
	for _, folder := range folders[:len(folders)-1] {
		if !isPartitionFolder(folder) {
			continue
		}
		name, value, _ := strings.Cut(folder, "=")
		p.names = append(p.names, unescape(name))
		p.values = append(p.values, nil)
		if value != nullFolder {
			p.values[len(p.values)-1] = new(unescape(value))
		}
	}
	return p, len(p.names) == len(folders)-1
}

func isPartitionFolder(name string) bool { return strings.IndexByte(name, '=') > 0 }

// folder is the partition's path in its table: "", or ending in a slash.
func (p partition) folder() string {
	var folder strings.Builder
	for i, name := range p.names {
		value := nullFolder
		if p.values[i] != nil {
			value = escape(*p.values[i])
		}
		folder.WriteString(escape(name) + "=" + value + "/")
	}
	return folder.String()
}

func sameNames(a, b []string) bool { return slices.EqualFunc(a, b, strings.EqualFold) }

// isHidden is Spark's rule for what is no part of a table's rows.
func isHidden(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
	})
}

// containsName ignores case, as the names of columns do.
func containsName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
