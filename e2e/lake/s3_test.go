// Package lake_test holds the lake to real S3 and real Spark.
package lake_test

import (
	"net/url"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestS3(t *testing.T) {
	server, err := servers.StartMinIO()
	connectortest.Must(t, err)
	t.Cleanup(server.Stop)
	laketest.Run(t, func(t *testing.T) objectstore.Store {
		bucket, err := server.NewBucket(t.Context())
		connectortest.Must(t, err)
		location, err := url.Parse(bucket)
		connectortest.Must(t, err)
		location.Path = "/data/lake"
		opened, err := objectstore.Open(location)
		connectortest.Must(t, err)
		return opened
	})
}
