package objectstore

import "strings"

// URL implements Store.
func (f Folder) URL() string { return "file://" + f.root }

func (s s3Store) URL() string { return "s3://" + s.bucket + "/" + s.prefix }

// HadoopURL is where Spark finds a store, with no slash at the end and no credentials.
func HadoopURL(store Store) string {
	url := strings.TrimSuffix(store.URL(), "/")
	if rest, isS3 := strings.CutPrefix(url, "s3://"); isS3 {
		return "s3a://" + rest
	}
	return url
}
