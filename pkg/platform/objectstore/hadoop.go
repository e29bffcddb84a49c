package objectstore

import "strings"

// HadoopURL is where Spark finds a store, with no slash at the end and no credentials.
func HadoopURL(store Store) string {
	switch at := store.(type) {
	case Folder:
		return strings.TrimSuffix("file://"+at.root, "/")
	case s3Store:
		return strings.TrimSuffix("s3a://"+at.bucket+"/"+at.prefix, "/")
	default:
		return ""
	}
}
