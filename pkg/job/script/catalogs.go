package script

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/hadoop"
)

// A script for Iceberg defines its catalogs with settings, such as spark.sql.catalog.prod.type. Each of them stands for
// a connection here.

const (
	catalogSettings = "spark.sql.catalog."
	defaultCatalog  = "spark.sql.defaultCatalog"
	extensions      = "spark.sql.extensions"

	icebergCatalogClass = "org.apache.iceberg.spark.SparkCatalog"
)

var (
	// sessionCatalogClasses add Delta or Iceberg tables to spark_catalog, which has both here.
	sessionCatalogClasses = []string{
		"org.apache.spark.sql.delta.catalog.DeltaCatalog", "org.apache.iceberg.spark.SparkSessionCatalog",
	}
	extensionClasses = []string{
		"io.delta.sql.DeltaSparkSessionExtension", "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
	}
	// catalogTypes has the types of catalog by the classes that catalog-impl takes.
	catalogTypes = map[string]string{
		"org.apache.iceberg.hive.HiveCatalog": "hive", "org.apache.iceberg.hadoop.HadoopCatalog": "hadoop",
		"org.apache.iceberg.rest.RESTCatalog": "rest",
	}
	// restOptions are the options of a catalog that the URL of a REST catalog has under the same names.
	restOptions = strings.Fields(`warehouse prefix token credential scope oauth2-server-uri`)
	// harmlessCatalogOptions tune how Spark reaches a catalog or its files.
	harmlessCatalogOptions = strings.Fields(`cache-enabled cache.* clients client.pool.* io-impl io.manifest.*`)
)

// checkCatalogSetting refuses a setting that defines a catalog, unless Millrace can follow it.
func checkCatalogSetting(key, value string) *Problem {
	name, option, _ := strings.Cut(strings.TrimPrefix(key, catalogSettings), ".")
	isSession := name == sparkCatalog
	only := func(supported ...string) *Problem {
		if isAmong(value, supported) {
			return nil
		}
		return refuse("catalog "+value, "%.100s cannot be %.100q; Millrace follows only %s",
			key, value, strings.Join(supported, " and "))
	}
	switch {
	case option == "" && isSession:
		return only(sessionCatalogClasses...)
	case option == "":
		return only(icebergCatalogClass)
	case option == "type" && isSession:
		return only("hive")
	case option == "type":
		return only("hive", "hadoop", "rest")
	case option == "catalog-impl" && catalogTypes[value] != "":
		return checkCatalogSetting(catalogSettings+name+".type", catalogTypes[value])
	case option == "catalog-impl":
		return refuse("catalog "+value, "the catalog %.100s is not supported; use the type hive, hadoop or rest", value)
	case option == "uri", option == "default-namespace", slices.Contains(restOptions, option):
		return nil
	case matchesAny(harmlessCatalogOptions, option):
		return nil
	default:
		return refuse("catalog option "+option, "the setting %.100s is not supported; remove it, and give the address "+
			"and the credentials of a store to its connection", key)
	}
}

func checkExtensions(classes string) *Problem {
	for class := range strings.SplitSeq(classes, ",") {
		class = strings.TrimSpace(class)
		if class != "" && !slices.Contains(extensionClasses, class) {
			return refuse("extension "+class, "the extension %.100s is not supported; only Delta's and Iceberg's are", class)
		}
	}
	return nil
}

// definesCatalog reports whether the settings define an Iceberg catalog of this name.
func (s settings) definesCatalog(name string) bool {
	return strings.EqualFold(s.get(catalogSettings+name), icebergCatalogClass)
}

// definesCatalogs reports whether they define any.
func (s settings) definesCatalogs() bool {
	for _, given := range []map[string]string{s.set, s.params} {
		for key := range given {
			if name, found := strings.CutPrefix(key, catalogSettings); found && s.definesCatalog(name) {
				return true
			}
		}
	}
	return false
}

// catalogConnection returns the connection of the catalog that a name stands for, which is "" for the session's own.
// It reports false if the name is no catalog's.
func (e *execution) catalogConnection(name string) (connection string, found bool, err error) {
	switch {
	case e.settings.definesCatalog(name):
		connection, err = e.definedCatalog(name)
	case isCatalog(name):
		connection, err = e.definedCatalog(sparkCatalog)
		if connection != "" {
			err = refuse("another metastore", "%s%s.uri is not the URL of the connection `catalog`; remove it, or "+
				"give that connection the same", catalogSettings, sparkCatalog)
		}
	default:
		other, err := e.world.OtherCatalog(name)
		return name, other != nil, err
	}
	return connection, true, err
}

// definedCatalog returns the connection that the settings of a catalog lead to.
func (e *execution) definedCatalog(name string) (string, error) {
	option := func(key string) string { return e.settings.get(catalogSettings + name + "." + key) }
	kind := strings.ToLower(cmp.Or(catalogTypes[option("catalog-impl")], option("type"), "hive"))
	if kind == "hadoop" {
		if option("warehouse") == "" {
			return "", invalid("", "the catalog %s has no folder; SET %s%[1]s.warehouse", name, catalogSettings)
		}
		warehouse, err := absolute(option("warehouse"), e.options.Dir)
		return hadoop.Connection(warehouse), err
	}
	if kind == "hive" && option("uri") == "" {
		return "", nil
	}
	// Hive repeats the scheme before each host.
	location, err := url.Parse(strings.ReplaceAll(option("uri"), ",thrift://", ","))
	if err != nil || location.Host == "" || (kind == "hive") != (location.Scheme == "thrift") {
		return "", invalid("", "%s%s.uri is not the URL of a catalog of the type %s; write thrift://host:9083 or "+
			"https://host/path", catalogSettings, name, kind)
	}
	options := location.Query()
	for _, key := range restOptions {
		if kind == "rest" && option(key) != "" {
			options.Set(key, option(key))
		}
	}
	location.RawQuery = options.Encode()
	connection, err := e.world.ConnectionFor(location)
	if contracts.IsCatalogConnection(connection) {
		connection = ""
	}
	return connection, err
}

// current returns the session's catalog, which is "" for spark_catalog, and its database there.
func (s *Session) current() (catalogName, database string) {
	settings := s.options.settings(s.state.Settings)
	name := cmp.Or(s.state.Catalog, settings.get(defaultCatalog))
	switch {
	case isCatalog(name):
		return "", s.state.Database
	case s.state.Catalog == "": // No USE has chosen a database in it.
		return name, settings.firstDatabase(name)
	default:
		return name, s.state.Database
	}
}

// firstDatabase is the one that a session has when it comes into a catalog.
func (s settings) firstDatabase(catalogName string) string {
	return cmp.Or(s.get(catalogSettings+catalogName+".default-namespace"), contracts.DefaultDatabase)
}

// useCatalog makes a catalog the session's, or fails if the name is none.
func (e *execution) useCatalog(name string) error {
	if _, err := e.namedCatalog(name); err != nil {
		return err
	}
	if before, _ := e.current(); before == name || before == "" && isCatalog(name) {
		return nil
	}
	e.state.Catalog = name
	e.state.Database = e.settings.firstDatabase(name)
	return nil
}

// namedCatalog is inCatalog for a catalog's name in a statement.
func (e *execution) namedCatalog(name string) (*execution, error) {
	connection, found, err := e.catalogConnection(cmp.Or(name, sparkCatalog))
	if err == nil && !found {
		err = refuse("another catalog", "%.100s cannot be the session's catalog, and its databases cannot be "+
			"changed; name a connection's tables as CONNECTION.database.table", name)
	}
	return e.inCatalog(connection), err
}

// inCatalog returns the execution that looks databases and tables up in a connection. It is not for planning queries.
func (e *execution) inCatalog(connection string) *execution {
	other := *e
	other.connection = connection
	return &other
}

// catalog opens the catalog in which the execution looks names up.
func (e *execution) catalog() (catalog.Catalog, error) {
	if e.connection == "" {
		return e.Session.catalog()
	}
	return e.world.OtherCatalog(e.connection)
}

// databaseKey is the key of a database of that catalog in state.Emptied.
func (e *execution) databaseKey(name string) string {
	if e.connection == "" {
		return name
	}
	return e.connection + "/" + name
}
