package lake

import (
	"crypto/sha256"
	"fmt"
	"path"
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
		p.names, p.values = append(p.names, unescape(name)), append(p.values, nil)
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

// fileName carries the file's row count, so that neither replacing nor planning has to open it.
func fileName(load string, index int, rows int64, format string) string {
	tag := sha256.Sum256([]byte(load))
	return fmt.Sprintf("part-%05d-%x-%drows.%s", index, tag[:8], rows, format)
}

var (
	ownName  = regexp.MustCompile(`^part-\d+-[0-9a-f]{16}-(\d{1,18})rows\.(parquet|csv|jsonl)$`)
	textName = regexp.MustCompile(`(?i)\.(csv|tsv|json|jsonl|ndjson)(\.(gz|bz2|zst|xz))?$`)
	// Hive and Trino give their files no extension.
	parquetName = regexp.MustCompile(`(?i)\.(parquet|parq|pq)$|^(\d+_\d+|part-)[^.]*$`)
	otherName   = regexp.MustCompile(`(?i)\.(orc|avro)$`)
)

// ownRows reads the row count from the name of a file that Millrace wrote.
func ownRows(file string) (rows int64, own bool) {
	match := ownName.FindStringSubmatch(path.Base(file))
	if match == nil {
		return 0, false
	}
	rows, _ = strconv.ParseInt(match[1], 10, 64)
	return rows, true
}

// holdsRows reports whether a file is named like the data of a table of any format.
func holdsRows(file string) bool {
	name := path.Base(file)
	return parquetName.MatchString(name) || textName.MatchString(name) || otherName.MatchString(name)
}

// hasFormat reports whether a file is named like the data of a table of that format.
func hasFormat(file, format string) bool {
	if format == parquet {
		return parquetName.MatchString(path.Base(file))
	}
	return path.Ext(file) == "."+format
}
