package jobfile

import (
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
)

// checkVersionKeys looks at the keys of a read that only a Delta or an Iceberg table takes.
func (f *File) checkVersionKeys(i int, read contracts.Read) error {
	var key string
	switch {
	case read.TimestampAsOf != "":
		key = "timestamp_as_of"
	case read.VersionAsOf != "":
		key = "version_as_of"
	case contracts.StorageFormat(read.Format).Versioned():
		key = "format"
	default:
		return nil
	}
	if read.File == "" && read.Path == "" && read.Table == "" {
		return f.StepError(i, "read."+key, "this `%s` is for a Delta or an Iceberg table, which a `path`, a `file` or a "+
			"`table` names; remove it", key)
	}
	if read.VersionAsOf != "" && strings.TrimSpace(read.VersionAsOf) == "" {
		return f.StepError(i, "read."+key, "`version_as_of` is empty; give a version, or remove it")
	}
	if _, err := versioned.At(read.AsOf, "UTC"); err != nil {
		return f.StepError(i, "read."+key, "%s", err)
	}
	return nil
}
