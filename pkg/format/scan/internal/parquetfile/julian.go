package parquetfile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// legacyKeys finds the marks of a file that Spark wrote in the Julian calendar and old zone rules.
const legacyKeys = `SELECT count(*) > 0 FROM parquet_kv_metadata(%s) WHERE key IN ` +
	`('org.apache.spark.legacyDateTime'::BLOB, ` +
	`'org.apache.spark.legacyINT96'::BLOB) OR key = 'org.apache.spark.version'::BLOB AND value < '3.1'::BLOB`

// ancient matches the printed dates before November 1582 and timestamps before 1900, which such a file holds shifted.
const ancient = `(^|\D)((0\d\d\d|1[0-4]\d\d|15[0-7]\d|158[01])-\d\d-\d\d|1582-(0\d|10)-\d\d|1[5-8]\d\d-\d\d-\d\d \d\d:)`

func (f File) refuseJulian(ctx context.Context, session *duck.Session, path string) error {
	var legacy bool
	query := fmt.Sprintf(legacyKeys, duck.Files(path))
	if err := session.QueryRowContext(ctx, query).Scan(&legacy); err != nil || !legacy {
		return err
	}
	for i, column := range f.columns {
		hasTimes := strings.Contains(column.duckType, "DATE") || strings.Contains(column.duckType, "TIMESTAMP")
		if !hasTimes || !f.wants(f.Schema[i].Name) {
			continue
		}
		var value string
		const firstAncient = "SELECT CAST(%s AS VARCHAR) AS v FROM %s " +
			"WHERE regexp_matches(CAST(%[1]s AS VARCHAR), '%[3]s') LIMIT 1"
		query := fmt.Sprintf(firstAncient, duck.Ident(f.Schema[i].Name), From(path), ancient)
		err := session.QueryRowContext(ctx, query).Scan(&value)
		if err == nil {
			return fmt.Errorf("the value %.200s in column %q was written in Spark's legacy calendar and would be read shifted; "+
				"write the file again with spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED",
				value, f.Schema[i].Name)
		}
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	return nil
}
