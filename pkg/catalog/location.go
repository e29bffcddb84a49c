package catalog

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Location is where a file or a folder lies, as Hadoop writes it. It looks like a URL, but nothing in it is escaped:
// a %, a ? or a space stands for itself.
type Location struct {
	// Scheme is in lower case. S3 has three: s3, s3a and s3n.
	Scheme string
	// Host is the bucket, and is empty for a file.
	Host string
	// Path is clean and starts with a slash.
	Path string
}

// ParseLocation reads an absolute location, such as s3a://bucket/t, file:/t, file:///t or /t.
func ParseLocation(text string) (Location, error) {
	scheme, rest, _ := strings.Cut(text, ":")
	if strings.HasPrefix(text, "/") {
		scheme = "file"
		rest = path.Clean(text)
	}
	location := Location{Scheme: strings.ToLower(scheme)}
	if authority, found := strings.CutPrefix(rest, "//"); found {
		location.Host, rest, _ = strings.Cut(authority, "/")
		rest = "/" + rest
	}
	location.Path = path.Clean(rest)
	switch {
	case location.IsS3() && strings.ContainsAny(location.Host, ":@"): // The text is not repeated, as it has a secret.
		return Location{}, fmt.Errorf("an %s:// location has a key or a port before its bucket; "+
			"give those to a connection instead", location.Scheme)
	case !strings.HasPrefix(rest, "/"), strings.Contains(scheme, "/"), location.IsS3() && location.Host == "":
		return Location{}, fmt.Errorf("%.300q is not an absolute location, such as s3://bucket/path or /path", text)
	case strings.ContainsFunc(text, unicode.IsControl):
		return Location{}, fmt.Errorf("the location %.300q has a control character; remove it", text)
	}
	return location, nil
}

// String has three slashes before the path of a file, and none at the end.
func (l Location) String() string {
	if l.Path == "/" && l.Host != "" {
		return l.Scheme + "://" + l.Host
	}
	return l.Scheme + "://" + l.Host + l.Path
}

// IsS3 reports whether the scheme is one of S3's.
func (l Location) IsS3() bool { return l.Scheme == "s3" || l.Scheme == "s3a" || l.Scheme == "s3n" }

// Within returns the location's path below a folder, which is "" for the folder itself, and reports whether it has one.
func (l Location) Within(folder Location) (string, bool) {
	sameScheme := l.Scheme == folder.Scheme || l.IsS3() && folder.IsS3()
	if !sameScheme || l.Host != folder.Host {
		return "", false
	}
	if l.Path == folder.Path {
		return "", true
	}
	below, found := strings.CutPrefix(l.Path, strings.TrimSuffix(folder.Path, "/")+"/")
	if !found {
		return "", false
	}
	return below, true
}

// Within is Location.Within for two texts. What is no location lies within nothing.
func Within(location, folder string) (string, bool) {
	inner, innerErr := ParseLocation(location)
	outer, outerErr := ParseLocation(folder)
	if innerErr != nil || outerErr != nil {
		return "", false
	}
	return inner.Within(outer)
}

// SameLocation reports whether two texts are spellings of one location.
func SameLocation(a, b string) bool {
	below, found := Within(a, b)
	return found && below == ""
}

// Normalise returns a location in the form of Location.String, and any other text as it is.
func Normalise(location string) string {
	parsed, err := ParseLocation(location)
	if err != nil {
		return location
	}
	return parsed.String()
}

// RealLocation is Normalise, and also follows the symbolic links in the location of a file.
func RealLocation(location string) string {
	parsed, err := ParseLocation(location)
	if err != nil || parsed.Scheme != "file" {
		return Normalise(location)
	}
	parsed.Path = objectstore.FollowLinks(parsed.Path)
	return parsed.String()
}

// Join returns the location of a clean path below a folder. An empty path is the folder.
func Join(folder, below string) string {
	if below == "" {
		return folder
	}
	return strings.TrimSuffix(folder, "/") + "/" + below
}

// DatabaseLocation is where a database lies unless it is told another place. The warehouse is the location of the
// default database.
func DatabaseLocation(warehouse, name string) string { return Join(warehouse, name+".db") }

// TableLocation is where a managed table lies.
func TableLocation(database contracts.CatalogDatabase, name string) string {
	return Join(database.Location, name)
}

// RenamedLocation is where a table lies once it has a new name. Only a managed table that lies at its TableLocation
// moves, unless it is versioned: its log and its readers name its files where they are.
func RenamedLocation(database contracts.CatalogDatabase, table contracts.CatalogTable, name string) string {
	database.Location = cmp.Or(table.Warehouse, database.Location)
	mayMove := table.Kind == contracts.ManagedTable && !table.Versioned()
	if mayMove && SameLocation(table.Location, TableLocation(database, table.Name)) {
		return TableLocation(database, name)
	}
	return table.Location
}

// Place is a location as this process reaches it.
type Place struct {
	Store objectstore.Store
	// Key is the path in the store, with no slash at either end. It is "" for the whole store.
	Key string
	// Connection opens the store again. It is "" if the store is this machine's whole file system.
	Connection string
}

// Folder is the prefix of the keys of the files under the place.
func (p Place) Folder() string {
	if p.Key == "" {
		return ""
	}
	return p.Key + "/"
}

// Object refers to a file of the place's store.
func (p Place) Object(entry objectstore.Entry) contracts.Object {
	object := objectstore.ObjectOf(entry)
	object.Connection = p.Connection
	if p.Connection == "" {
		object.Local = true
		object.Key = "/" + entry.Key
	}
	return object
}

// Reach finds the place of a location, or refuses it.
type Reach func(location string) (Place, error)
