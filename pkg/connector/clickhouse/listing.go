package clickhouse

import "github.com/millrace-etl/millrace/pkg/connector"

var _ connector.Lister = (*Server)(nil)

// listingQuery names no key, since ClickHouse keeps none unique. Only a table that stores rows itself is not derived:
// to read a queue such as Kafka would take its rows away.
const listingQuery = `SELECT database, name, '' AS column_name, total_bytes, toUInt8(database = currentDatabase()),
	toUInt8(NOT match(engine, 'MergeTree$|Log$|^Memory$') OR engine = 'FileLog' OR startsWith(name, '.inner'))
FROM system.tables WHERE NOT is_temporary AND lower(database) NOT IN ('system', 'information_schema')`

// ListingQuery implements connector.Lister.
func (*Server) ListingQuery(bool) string { return listingQuery }
