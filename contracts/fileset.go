package contracts

// StorageFormat is a format of data files that is read and written with Spark's meaning.
type StorageFormat string

// The formats. All but the last are named as after USING.
const (
	ParquetFiles StorageFormat = "parquet"
	CSVFiles     StorageFormat = "csv"
	JSONFiles    StorageFormat = "json"
	TextFiles    StorageFormat = "text"
	// HiveTextFiles is Hive's delimited text: STORED AS TEXTFILE.
	HiveTextFiles StorageFormat = "hive-text"
)

// Storage says how files hold rows.
type Storage struct {
	Format StorageFormat `json:"format"`
	// Options are Spark's, such as sep, or the properties of Hive's SerDe, such as field.delim. They do not include path.
	Options map[string]string `json:"options,omitempty"`
}

// FileSet is files that a script names by their place, as in parquet.`path`. Spark's rules apply to them.
type FileSet struct {
	// Locations are the absolute URLs of files, folders or globs. A write has one folder.
	Locations []string `json:"locations"`
	Storage   Storage  `json:"storage"`
	// Columns are inferred from the files if there are none.
	Columns Schema `json:"columns,omitempty"`
	// PartitionBy names those of the columns that lie in the names of folders. A read discovers them if it is empty.
	PartitionBy []string `json:"partition_by,omitempty"`
	// Pinned makes a read take the files that there were when it was described, as a DataFrame does.
	Pinned bool `json:"pinned,omitempty"`
}

// TableInsert is what a statement asks of a write beyond the keys of a job file. The rows have exactly the target's
// columns, in its order and types.
type TableInsert struct {
	// Create is a table that the write makes as part of publishing. No table may have its name yet.
	Create *CatalogTable `json:"create,omitempty"`
	// Replaces is the exception: a table or a view that the overwrite drops as it creates the other.
	Replaces *CatalogTable `json:"replaces,omitempty"`
	// Target is the table as the session found it. The write fails if its columns or its place have changed since.
	Target *CatalogTable `json:"target,omitempty"`
	// Files is the target if that is no table.
	Files *FileSet `json:"files,omitempty"`
	// Static has the values that the statement gives to partition columns, spelled as in PartitionValues. An overwrite
	// replaces only the partitions that have them.
	Static map[string]*string `json:"static,omitempty"`
	// Settings are those of the session that bear on files, such as spark.sql.parquet.compression.codec.
	Settings map[string]string `json:"settings,omitempty"`
	// OneFile asks for one file in each folder, whatever its size.
	OneFile bool `json:"one_file,omitempty"`
	// OverwriteSchema makes an overwrite of a versioned table give it the rows' columns, and the write's partitions.
	OverwriteSchema bool `json:"overwrite_schema,omitempty"`
	// OmitsColumns says that the rows lack columns of a database's table, which gives those their defaults.
	OmitsColumns bool `json:"omits_columns,omitempty"`
	// Load, if set, has files that the target gets as they are. There are no rows then.
	Load *LoadedFiles `json:"load,omitempty"`

	// The rest follow Spark where it treats a folder in an unusual way.

	// AdoptsFolder lets the table of Create lie in a folder that holds files.
	AdoptsFolder bool `json:"adopts_folder,omitempty"`
	// KeepsFiles makes an overwrite delete no file. It still drops the partitions that get no rows.
	KeepsFiles bool `json:"keeps_files,omitempty"`
	// ClearsNewPartitions makes an append delete the files in the folder of a partition that it registers.
	ClearsNewPartitions bool `json:"clears_new_partitions,omitempty"`
}

// LoadedFiles is the source of LOAD DATA.
type LoadedFiles struct {
	// Location is the absolute URL of a file, a folder or a glob.
	Location string `json:"location"`
	// Move deletes the files there as part of publishing.
	Move bool `json:"move,omitempty"`
}

// FileNameColumn is a column that a read of a catalog's table or a FileSet has beyond those that it describes. It holds
// the URL of each row's file, as input_file_name() spells it.
const FileNameColumn = "_millrace_file_name"

// SerDeOption is the option of HiveTextFiles that names a SerDe other than the default. It can only be OpenCSVSerDe.
const (
	SerDeOption  = "serialization.lib"
	OpenCSVSerDe = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
)

// IsOpenCSV reports whether the files are Hive's text in the form of OpenCSVSerDe.
func (s Storage) IsOpenCSV() bool {
	return s.Format == HiveTextFiles && s.Options[SerDeOption] == OpenCSVSerDe
}
