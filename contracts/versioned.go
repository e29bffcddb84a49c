package contracts

// The formats of a versioned table, whose log names the files of each version. The files themselves are Parquet.
const (
	DeltaTable   StorageFormat = "delta"
	IcebergTable StorageFormat = "iceberg"
)

// Versioned reports whether the format is Delta's or Iceberg's.
func (f StorageFormat) Versioned() bool { return f == DeltaTable || f == IcebergTable }

// AsOf chooses a version of a versioned table. Its zero value is the newest, and at most one field is set.
type AsOf struct {
	VersionAsOf   string `json:"version_as_of,omitempty" jsonschema:"The version of a Delta table, or the snapshot id, branch or tag of an Iceberg table"`
	TimestampAsOf string `json:"timestamp_as_of,omitempty" jsonschema:"Reads a Delta or Iceberg table as it was at this time, in the job's time zone"`
}

// PartitionField is a value by which a versioned table's files are divided.
type PartitionField struct {
	// Name is the field's own, which for the Identity transform is that of its column.
	Name   string `json:"name"`
	Column string `json:"column"`
	// Transform is spelled as in Iceberg: identity, year, month, day, hour, bucket[N], truncate[N] or void.
	Transform string `json:"transform"`
}

// Identity is the transform that divides files by a column's own values. Delta has no other.
const Identity = "identity"
