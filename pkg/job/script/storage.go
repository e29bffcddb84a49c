package script

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/format/sparkfile"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// otherProviders are formats of Spark's that are not supported.
var otherProviders = []string{"orc", "avro", "xml", "binaryfile", "hudi"}

func isProvider(name string) bool {
	name = strings.ToLower(name)
	return catalog.Providers[name] != "" || slices.Contains(otherProviders, name)
}

func checkProvider(name string) *Problem {
	name = strings.ToLower(name)
	switch {
	case catalog.Providers[name] != "":
		return nil
	case strings.HasSuffix(name, "jdbc"):
		return refuse("format jdbc", "USING jdbc is not supported; add the database as a connection, "+
			"and name its table as CONNECTION.database.table")
	default:
		return unsupportedFormat(name)
	}
}

func unsupportedFormat(name string) *Problem {
	return refuse("format "+name, "the format %.100s is not supported; "+
		"use Parquet, Delta, Iceberg, CSV, JSON or delimited text", name)
}

// namesHiveFormat reports whether clauses ask for a table in Hive's form.
func namesHiveFormat(clauses statement.Storage) bool {
	return strings.EqualFold(clauses.Using, "hive") || clauses.RowFormat != nil || clauses.StoredAs != "" ||
		clauses.InputFormat != ""
}

// hiveStorage is the storage that ROW FORMAT and STORED AS, or the options of USING hive, describe.
func hiveStorage(clauses statement.Storage) (contracts.Storage, error) {
	options := maps.Clone(clauses.Options)
	if options == nil {
		options = map[string]string{}
	}
	storedAs := strings.ToLower(cmp.Or(takeOption(options, "fileFormat"), clauses.StoredAs, "textfile"))
	serde := takeOption(options, "serde")
	input := cmp.Or(takeOption(options, "inputFormat"), clauses.InputFormat)
	output := cmp.Or(takeOption(options, "outputFormat"), clauses.OutputFormat)
	if delimiter := takeOption(options, "fieldDelim"); delimiter != "" {
		options["field.delim"] = delimiter
	}
	if rows := clauses.RowFormat; rows != nil {
		serde = rows.Serde
		maps.Copy(options, rows.Properties)
		if serde == "" {
			delete(options, "serialization.null.format") // Spark ignores NULL DEFINED AS.
		}
	}
	at := slices.IndexFunc(catalog.HiveFormats, func(known catalog.HiveFormat) bool {
		if input != "" {
			return input == known.Input && output == known.Output
		}
		return storedAs == known.StoredAs || storedAs == "parquetfile" && known.Format == contracts.ParquetFiles
	})
	if at < 0 {
		return contracts.Storage{}, unsupportedFormat(cmp.Or(input, storedAs))
	}
	if input != "" {
		serde = cmp.Or(serde, catalog.HiveText.SerDe)
	}
	if serde == contracts.OpenCSVSerDe && catalog.HiveFormats[at] == catalog.HiveText {
		options[contracts.SerDeOption] = serde
	} else if serde != "" && serde != catalog.HiveFormats[at].SerDe {
		return contracts.Storage{}, unsupportedFormat(serde[strings.LastIndexByte(serde, '.')+1:])
	}
	return checkedStorage(catalog.HiveFormats[at].Format, options)
}

// sourceStorage is the storage that USING and OPTIONS describe.
func sourceStorage(provider string, options map[string]string) (contracts.Storage, error) {
	if problem := checkProvider(provider); problem != nil {
		return contracts.Storage{}, problem
	}
	return checkedStorage(catalog.Providers[strings.ToLower(provider)], maps.Clone(options))
}

func checkedStorage(format contracts.StorageFormat, options map[string]string) (contracts.Storage, error) {
	takeOption(options, "path")
	storage := contracts.Storage{Format: format}
	if len(options) > 0 {
		storage.Options = options
	}
	if format.Versioned() {
		return storage, checkVersionedOptions(format, options)
	}
	if err := sparkfile.Check(storage); err != nil {
		return storage, refuse("option of "+string(format), "%s", err)
	}
	return storage, nil
}

// takeOption removes an option, and returns its value.
func takeOption(options map[string]string, name string) string {
	value, _ := sparkfile.Option(options, name)
	maps.DeleteFunc(options, func(key, _ string) bool { return strings.EqualFold(key, name) })
	return value
}

// pathOf is the location that clauses give, or "".
func pathOf(clauses statement.Storage) (string, error) {
	inOptions, given := sparkfile.Option(clauses.Options, "path")
	if given && clauses.Location != "" {
		return "", invalid("", "the place is given twice, once as the option path; give it once")
	}
	return cmp.Or(clauses.Location, inOptions), nil
}

// filesOf is the files of a format at a path.
func filesOf(provider, where string, options map[string]string, dir string) (*contracts.FileSet, error) {
	storage, err := sourceStorage(provider, options)
	if err != nil {
		return nil, err
	}
	if base := takeOption(storage.Options, "basePath"); base != "" {
		if storage.Options["basePath"], err = absolute(base, dir); err != nil {
			return nil, err
		}
	}
	location, err := absolute(where, dir)
	return &contracts.FileSet{Locations: []string{location}, Storage: storage}, err
}

var startsAbsolute = regexp.MustCompile(`^(/|[A-Za-z][A-Za-z0-9+.-]*:/)`)

// absolute returns the location of a path, which starts at a folder if it is relative.
func absolute(where, folder string) (string, error) {
	switch {
	case where == "":
		return "", invalid("INVALID_EMPTY_LOCATION", "the place of the files is missing; give their path")
	case startsAbsolute.MatchString(where):
	case folder == "":
		return "", refuse("relative path", "the path %.200q is relative, and a server has no working directory; "+
			"write its whole URL, in a connection", where)
	default:
		where = catalog.Join(folder, where)
	}
	location, err := catalog.ParseLocation(where)
	if err != nil {
		return "", refuse("location", "%s", err)
	}
	return location.String(), nil
}

// beforeGlob is the folder in which all the matches of a location lie.
func beforeGlob(location string) string {
	at := strings.IndexAny(location, "*?[{")
	if at < 0 {
		return location
	}
	folder, _ := path.Split(location[:at])
	return folder
}

// unstorable reports whether a column of a query has a type that exists only inside queries.
func unstorable(column contracts.CatalogColumn) bool {
	if column.Declared == "" {
		return !column.Type.Storable()
	}
	declared, err := contracts.ParseType(sizedText.ReplaceAllString(column.Declared, "string"))
	return err != nil || !declared.Storable()
}

var sizedText = regexp.MustCompile(`(?i)\b(var)?char\(\d+\)`)

func checkStorable(schema contracts.Schema) error {
	if err := compile.CheckStorable(schema); err != nil {
		return refuse("column type", "%s", err)
	}
	return nil
}

// checkColumns refuses columns that files of a storage cannot hold.
func checkColumns(storage contracts.Storage, schema contracts.Schema) error {
	if err := checkStorable(schema); err != nil {
		return err
	}
	return sparkfile.CheckColumns(storage, schema)
}
