package jdbc

// option is an option of the format jdbc, or a property of a driver, which may also stand in the URL.
type option struct {
	name, meaning string
}

// followed are the options that mean what they do in Spark.
var followed = []option{
	{"url", "`jdbc:mysql://…`, `jdbc:mariadb://…`, `jdbc:postgresql://…`, or `jdbc:clickhouse://…` with its HTTP port"},
	{"user", "Who logs in, in a local run"},
	{"password", "That user's password"},
	{"dbtable", "A table, or a subquery in brackets with an alias"},
	{"query", "A query in the database's own dialect"},
	{"partitionColumn", "The column by whose ranges a query is read in parallel. A table is split without it"},
	{"customSchema", "Other types for some columns, to which they are cast"},
	{"preferTimestampNTZ", "Reads a time that has no zone as `TIMESTAMP_NTZ`"},
	{"serverTimezone", "The zone of such a time otherwise. The default is the job's"},
	{"connectionTimeZone", "Another name of `serverTimezone`"},
	{"tinyInt1isBit", "With `false`, MySQL's `TINYINT(1)` is a number"},
	{"yearIsDateType", "With `false`, MySQL's `YEAR` is a number"},
	{"currentSchema", "PostgreSQL's search path"},
	{"ssl", "With `true`, needs TLS and a valid certificate"},
	{"sslMode", "The driver's own modes of TLS"},
	{"useSSL", "With `false`, uses no TLS for MySQL"},
	{"requireSSL", "With `true`, needs TLS for MySQL"},
	{"verifyServerCertificate", "With `true`, needs a valid certificate for MySQL"},
	{"sslRootCert", "The file of PostgreSQL's certificate authority"},
	{"createTableOptions", "For a new table of ClickHouse: `ENGINE = MergeTree`, with columns in `ORDER BY` and " +
		"`PARTITION BY`. Of MySQL: `ENGINE = InnoDB` and `CHARSET = utf8mb4`"},
	{"createTableColumnTypes", "Nothing for a table that exists. A write that would create the table is refused"},
}

// harmless are the options that change no row.
var harmless = []string{
	"driver", "lowerBound", "upperBound", "numPartitions", "fetchsize", "batchsize", "queryTimeout", "isolationLevel",
	"truncate", "cascadeTruncate", "tableComment", "pushDownPredicate", "pushDownAggregate", "pushDownLimit",
	"pushDownOffset", "pushDownTableSample", "header", "inferSchema", "allowPublicKeyRetrieval", "ApplicationName",
	"autoReconnect", "characterEncoding", "compress", "connectTimeout", "connection_timeout", "defaultFetchSize",
	"defaultRowFetchSize", "loginTimeout", "permitMysqlScheme", "reWriteBatchedInserts", "rewriteBatchedStatements",
	"socketTimeout", "socket_timeout", "stringtype", "tcpKeepAlive", "useCompression", "useCursorFetch",
	"useServerPrepStmts", "useUnicode", "zeroDateTimeBehavior",
}
