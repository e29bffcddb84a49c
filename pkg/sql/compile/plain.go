package compile

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// Plain is a query in DuckDB's SQL that Millrace has written itself, and whose columns it knows.
func Plain(sql string, schema contracts.Schema) Compiled {
	return Compiled{Dialect: contracts.DuckDB, Query: spark.Query{SQL: sql, Schema: schema}}
}
