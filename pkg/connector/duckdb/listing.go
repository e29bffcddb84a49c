package duckdb

import "github.com/millrace-etl/millrace/pkg/connector"

var _ connector.Lister = (*Warehouse)(nil)

const listingQuery = `SELECT * EXCLUDE (database_name) FROM (
	SELECT database_name, schema_name, table_name, '', estimated_size * 100, (schema_name = 'main')::INT, 0
	FROM duckdb_tables()
	UNION ALL SELECT database_name, schema_name, view_name, '', 0, (schema_name = 'main')::INT, 1
	FROM duckdb_views() WHERE NOT internal
	UNION ALL SELECT database_name, schema_name, table_name, column_name, 0,
		(NOT regexp_full_match(data_type, '[A-Z]*INT(EGER)?|DECIMAL[(][0-9,]*[)]|DATE|TIMESTAMP[A-Z_ ]*'))::INT, 0
	FROM duckdb_columns()
	UNION ALL SELECT database_name, schema_name, table_name, unnest(constraint_column_names),
		generate_subscripts(constraint_column_names, 1), 0, 0
	FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY')
WHERE database_name = current_database()`

// ListingQuery implements connector.Lister.
func (*Warehouse) ListingQuery(bool) string { return listingQuery }
