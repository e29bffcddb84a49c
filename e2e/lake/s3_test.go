// Package lake_test holds the lake to real S3 and real Spark.
package lake_test

import (
	"net/url"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/sink/sinktest"
	"github.com/millrace-etl/millrace/pkg/store"
)

func TestS3(t *testing.T) {
	server, err := servers.StartMinIO()
	sinktest.Must(t, err)
	t.Cleanup(server.Stop)
	laketest.Run(t, func(t *testing.T) store.Store {
		bucket, err := server.NewBucket(t.Context())
		sinktest.Must(t, err)
		location, err := url.Parse(bucket)
		sinktest.Must(t, err)
		location.Path = "/data/lake"
		opened, err := store.Open(location)
		sinktest.Must(t, err)
		return opened
	})
}
