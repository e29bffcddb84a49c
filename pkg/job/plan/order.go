package plan

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// This file has the rules for which reads can see what a write or an exec does.

func sameConnection(a, b contracts.Step) bool {
	return contracts.ConnectionKey(a.Connection()) == contracts.ConnectionKey(b.Connection())
}

// sparkSystem is the Destination.System of a Spark cluster, any of whose statements may write files.
const sparkSystem = "sc"

// writesFiles matches the words by which a database's statement can write a file.
var writesFiles = regexp.MustCompile(`(?i)\b(copy|export|outfile|dumpfile|function|call)\b`)

// mayChange reports whether a write or an exec that takes effect at a destination may change what a read finds at
// the address source. It is false where either place is unknown.
func mayChange(effect contracts.Step, to *contracts.Destination, read contracts.Read, source string) bool {
	switch {
	case to == nil || source == "":
		return false
	case read.FromDatabase(): // One server can have many addresses, so only another kind of system is ruled out.
		return to.System == contracts.SystemOf(source)
	case effect.Exec != nil:
		return to.System == sparkSystem || writesFiles.MatchString(effect.Exec.SQL)
	case effect.Write.Path != "":
		return overlap(Location(to.Address, to.Table), Location(source, read.Path))
	default:
		return false
	}
}

// Location spells a path within the folder or bucket at an address in one way, however the connection divides the
// two and whichever symbolic links lead there.
func Location(address, within string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return path.Join(address, within)
	}
	whole := path.Join("/", parsed.Path, within)
	if parsed.Scheme == "file" {
		whole = followLinks(whole)
	}
	return parsed.Scheme + "://" + parsed.Host + whole
}

// followLinks resolves as much of a path as exists.
func followLinks(name string) string {
	resolved, err := filepath.EvalSymlinks(name)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(followLinks(parent), filepath.Base(name))
	}
	return name
}

// overlap reports whether a file, folder or glob may match anything in a table's folder.
func overlap(table, pattern string) bool {
	folders := strings.Split(strings.TrimSuffix(table, "/"), "/")
	for i, part := range strings.Split(strings.TrimSuffix(pattern, "/"), "/") {
		if i == len(folders) || strings.Contains(part, "**") || strings.Contains(part, "{") {
			return true
		}
		matches, _ := path.Match(part, folders[i]) // A malformed glob can only be a plain name.
		if !matches && part != folders[i] {
			return false
		}
	}
	return true
}
