// Package clickhouse loads ClickHouse over its native and HTTP protocols.
package clickhouse

import (
	"errors"
	"net/url"

	"github.com/millrace-etl/millrace/pkg/sink"
)

// Open takes a clickhouse://, clickhouse+http:// or clickhouse+https:// URL. It does not connect.
func Open(*url.URL) (sink.Database, error) {
	return nil, errors.New("this build cannot load ClickHouse")
}
