package hive

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
)

// opaque are the classes of a table that only Spark can read, and of a view.
var opaque = catalog.HiveFormat{
	SerDe:  catalog.HiveText.SerDe,
	Input:  "org.apache.hadoop.mapred.SequenceFileInputFormat",
	Output: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
}

const (
	// pathOption has the location of a table that was made with USING.
	pathOption = "path"
	// Every table has this option. Unless it is a delimiter it has this value, which says nothing.
	formatOption, plainFormat = "serialization.format", "1"
)

// hadoopForm writes a file's location with one slash, as Hadoop does. The top of a bucket needs a slash too.
func hadoopForm(location string) string {
	if rest, isFile := strings.CutPrefix(location, "file:///"); isFile {
		return "file:/" + rest
	}
	if parsed, err := catalog.ParseLocation(location); err == nil && parsed.Path == "/" {
		return parsed.String() + "/"
	}
	return location
}

// complete fills in the parts of a table that the metastore may leave out.
func complete(stored *hms.Table) *hms.Table {
	stored.Sd = completeStorage(stored.Sd)
	if stored.Parameters == nil {
		stored.Parameters = map[string]string{}
	}
	return stored
}

func completeStorage(stored *hms.StorageDescriptor) *hms.StorageDescriptor {
	if stored == nil {
		stored = &hms.StorageDescriptor{}
	}
	if stored.SerdeInfo == nil {
		stored.SerdeInfo = &hms.SerDeInfo{}
	}
	return stored
}

// cloneStorage returns a copy whose fields may be set, and those of its SerDe.
func cloneStorage(stored *hms.StorageDescriptor) *hms.StorageDescriptor {
	copied := *stored
	copied.SerdeInfo = new(*stored.SerdeInfo)
	return &copied
}

// optionsOf returns nil if there are none.
func optionsOf(stored *hms.StorageDescriptor) map[string]string {
	options := maps.Clone(stored.SerdeInfo.Parameters)
	maps.DeleteFunc(options, func(key, value string) bool {
		return strings.EqualFold(key, pathOption) || key == formatOption && value == plainFormat
	})
	if len(options) == 0 {
		return nil
	}
	return options
}

func setOptions(stored *hms.StorageDescriptor, options map[string]string) {
	stored.SerdeInfo.Parameters = map[string]string{formatOption: plainFormat}
	maps.Copy(stored.SerdeInfo.Parameters, options)
}

func setClasses(stored *hms.StorageDescriptor, classes catalog.HiveFormat) {
	stored.SerdeInfo.SerializationLib = classes.SerDe
	stored.InputFormat = classes.Input
	stored.OutputFormat = classes.Output
}

// hiveStorageOf names a format that Millrace cannot read after its class, as in orc or regex.
func hiveStorageOf(stored *hms.StorageDescriptor) contracts.Storage {
	storage := contracts.Storage{Options: optionsOf(stored)}
	serDe := stored.SerdeInfo.SerializationLib
	if serDe == contracts.OpenCSVSerDe && stored.InputFormat == catalog.HiveText.Input {
		storage.Options = map[string]string{contracts.SerDeOption: serDe}
		maps.Copy(storage.Options, optionsOf(stored))
		storage.Format = contracts.HiveTextFiles
		return storage
	}
	unknown := serDe
	for _, known := range catalog.HiveFormats {
		switch {
		case serDe != known.SerDe:
		case stored.InputFormat == known.Input:
			storage.Format = known.Format
			return storage
		default:
			unknown = stored.InputFormat
		}
	}
	name := strings.ToLower(strings.TrimPrefix(path.Ext("."+unknown), "."))
	name = strings.TrimSuffix(strings.TrimSuffix(name, "serde"), "inputformat")
	if isReadable(contracts.StorageFormat(name)) || name == "" { // Hive's JSON is not Spark's.
		name = "hive " + cmp.Or(name, "unknown")
	}
	storage.Format = contracts.StorageFormat(name)
	return storage
}

func setHiveStorage(stored *hms.StorageDescriptor, storage contracts.Storage) error {
	setOptions(stored, storage.Options)
	delete(stored.SerdeInfo.Parameters, contracts.SerDeOption)
	if found := hiveStorageOf(stored); storage.Format == found.Format && storage.IsOpenCSV() == found.IsOpenCSV() {
		return nil
	}
	for _, known := range catalog.HiveFormats {
		if known.Format == storage.Format {
			setClasses(stored, catalog.HiveFormatOf(storage))
			return nil
		}
	}
	return fmt.Errorf("a table in Hive's form cannot be stored as %s; use Parquet or delimited text", storage.Format)
}

func isReadable(format contracts.StorageFormat) bool {
	isProvided := catalog.Providers[string(format)] == format && format != ""
	return format == contracts.HiveTextFiles || isProvided && !format.Versioned()
}
