package catalog

import "github.com/millrace-etl/millrace/contracts"

// Providers has the formats by the names that USING takes, in lower case.
var Providers = map[string]contracts.StorageFormat{
	"parquet": contracts.ParquetFiles, "csv": contracts.CSVFiles, "json": contracts.JSONFiles,
	"text": contracts.TextFiles, "delta": contracts.DeltaTable, "iceberg": contracts.IcebergTable,

	"org.apache.spark.sql.parquet": contracts.ParquetFiles, "org.apache.spark.sql.json": contracts.JSONFiles,
	"com.databricks.spark.csv": contracts.CSVFiles,
}

// HiveFormat is one of Hive's formats, with the classes that stand for it.
type HiveFormat struct {
	Format contracts.StorageFormat
	// StoredAs is its name after STORED AS, in lower case.
	StoredAs             string
	SerDe, Input, Output string
}

// The formats of Hive's that Millrace reads and writes.
var (
	HiveText = HiveFormat{
		Format: contracts.HiveTextFiles, StoredAs: "textfile",
		SerDe:  "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe",
		Input:  "org.apache.hadoop.mapred.TextInputFormat",
		Output: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
	}
	HiveParquet = HiveFormat{
		Format: contracts.ParquetFiles, StoredAs: "parquet",
		SerDe:  "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe",
		Input:  "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
		Output: "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
	}
	HiveFormats = []HiveFormat{HiveText, HiveParquet}
)
