// Package lake_test holds the lake to real S3 and real Spark.
package lake_test

import (
	"bytes"
	"context"
	"flag"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/builtin"
	"github.com/millrace-etl/millrace/pkg/catalog/catalogtest"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

var allSuites = flag.Bool("all-suites", false, "run every suite on both formats of versioned table")

func TestS3(t *testing.T) {
	server, err := servers.StartMinIO()
	connectortest.Must(t, err)
	t.Cleanup(server.Stop)
	newBucket := func(t *testing.T) *url.URL {
		bucket, err := server.NewBucket(t.Context())
		connectortest.Must(t, err)
		location, err := url.Parse(bucket)
		connectortest.Must(t, err)
		location.Path = "/data/lake"
		return location
	}
	laketest.Run(t, func(t *testing.T) objectstore.Store { return openStore(t, newBucket(t)) })
	for _, format := range []contracts.StorageFormat{contracts.DeltaTable, contracts.IcebergTable} {
		t.Run("upkeep of "+string(format), func(t *testing.T) {
			upkeepLeavesOneFile(t, laketest.Versioned{Lake: laketest.Lake{Tester: t, Store: openStore(t, newBucket(t))}, Format: format})
		})
	}
	for format, suites := range map[contracts.StorageFormat][]string{
		contracts.DeltaTable:   {"many writers"},
		contracts.IcebergTable: {"writer", "many writers"},
	} {
		if *allSuites {
			suites = nil
		}
		t.Run(string(format), func(t *testing.T) {
			laketest.RunVersioned(t, format, func(t *testing.T) objectstore.Store { return openStore(t, newBucket(t)) }, suites...)
		})
	}
	t.Run("the catalog", func(t *testing.T) {
		store := openStore(t, newBucket(t))
		location := objectstore.HadoopURL(store)
		subject := catalogtest.Subject{Open: func() catalog.Catalog { return builtin.New(store, location) }, Reach: catalogtest.ReachOnly(store, location)}
		catalogtest.Run(t, subject)
		catalogtest.RunChanges(t, subject)
	})
	t.Run("a late copy does not land", func(t *testing.T) { lateCopyDoesNotLand(t, newBucket) })
	t.Run("a late receipt is removed", func(t *testing.T) { lateReceiptIsRemoved(t, newBucket(t)) })
	t.Run("a download that stalls fails", func(t *testing.T) { stalledDownloadFails(t, newBucket(t)) })
}

func openStore(t *testing.T, location *url.URL) objectstore.Store {
	opened, err := objectstore.Open(location)
	connectortest.Must(t, err)
	return opened
}

// behindProxy returns the bucket's URL for requests that are to pass the handler, which is given the real server.
func behindProxy(t *testing.T, bucket *url.URL, handle func(http.ResponseWriter, *http.Request, http.Handler)) *url.URL {
	endpoint, err := url.Parse(bucket.Query().Get("endpoint"))
	connectortest.Must(t, err)
	upstream := httputil.NewSingleHostReverseProxy(endpoint)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, upstream) }))
	t.Cleanup(proxy.Close)
	proxied := *bucket
	proxied.RawQuery = "endpoint=" + proxy.URL
	return &proxied
}

// publishLate runs a publish through a store that waits at some point. Meanwhile it calls overtake.
func publishLate(t *testing.T, load *connectortest.Load, storeThat func(wait func()) objectstore.Store, overtake func()) {
	reached, resume := make(chan bool, 1), make(chan struct{})
	var waited atomic.Bool
	late := *load
	late.Target.Sink = lake.NewSink(storeThat(func() {
		if waited.CompareAndSwap(false, true) {
			reached <- true
			<-resume
		}
	}), nil)
	var publishing conc.WaitGroup
	defer publishing.Wait()
	defer close(resume)
	publishing.Go(func() {
		_, _ = late.Publish() // Nobody listens to a superseded attempt.
		close(reached)
	})
	if !<-reached {
		t.Fatal("the publish never got to that point")
	}
	overtake()
}

// lateCopyDoesNotLand holds a copy that has read its source, until its load has ended and been overwritten.
func lateCopyDoesNotLand(t *testing.T, newBucket func(*testing.T) *url.URL) {
	for _, file := range []string{"/part-", "/_millrace.table", "/_millrace.publishing", "/receipt"} {
		bucket := newBucket(t)
		l := laketest.Lake{Tester: t, Store: openStore(t, bucket)}
		first := l.Sealed(contracts.Append, "SELECT 1, 'a'")
		holdsTheCopy := func(wait func()) objectstore.Store {
			return openStore(t, behindProxy(t, bucket, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				if r.Method == http.MethodPost && r.URL.Query().Has("uploadId") && strings.Contains(r.URL.Path, file) {
					wait()
				}
				server.ServeHTTP(w, r)
			}))
		}
		const wider = "n bigint, k string"
		publishLate(t, first, holdsTheCopy, func() {
			l.Load(contracts.Overwrite, wider, "k", "SELECT 2, 'b'").Run()
			connectortest.Must(t, first.Discard())
		})
		l.Expect("t", wider, "2|b")
		l.Target().ExpectTables(t, "t")
	}
}

// plainCopies renames as for an account that may not abort another's copy.
type plainCopies struct {
	objectstore.Store
	beforeLanding func(to string)
}

func (p plainCopies) Rename(ctx context.Context, from, to string) error {
	entry, err := p.Stat(ctx, from)
	if err != nil {
		return err
	}
	source, err := p.Open(ctx, entry, 0, entry.Size)
	if err != nil {
		return err
	}
	defer source.Close()
	content, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	p.beforeLanding(to)
	if _, err := p.Put(ctx, to, bytes.NewReader(content), entry.Size); err != nil {
		return err
	}
	return p.Delete(ctx, from)
}

func lateReceiptIsRemoved(t *testing.T, bucket *url.URL) {
	l := laketest.Lake{Tester: t, Store: openStore(t, bucket)}
	load := l.Sealed(contracts.Append, "SELECT 1, 'a'")
	holdsTheReceipt := func(wait func()) objectstore.Store {
		return plainCopies{Store: l.Store, beforeLanding: func(to string) {
			if strings.HasSuffix(to, "/receipt") {
				wait()
			}
		}}
	}
	publishLate(t, load, holdsTheReceipt, func() {
		_, err := load.Publish()
		connectortest.Must(t, err)
		connectortest.Must(t, load.Discard())
	})
	l.Target().ExpectTables(t, "t")
}

// halfBody sends the first bytes of a reply, and then nothing until its client has left.
type halfBody struct {
	http.ResponseWriter
	left <-chan struct{}
}

func (h halfBody) Write(body []byte) (int, error) {
	if _, err := h.ResponseWriter.Write(body[:1]); err != nil {
		return 0, err
	}
	if err := http.NewResponseController(h.ResponseWriter).Flush(); err != nil {
		return 0, err
	}
	<-h.left
	return len(body), nil
}

func stalledDownloadFails(t *testing.T, bucket *url.URL) {
	entry, err := openStore(t, bucket).Put(t.Context(), "file", strings.NewReader("rows"), 4)
	connectortest.Must(t, err)
	stalling := behindProxy(t, bucket, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(halfBody{ResponseWriter: w, left: r.Context().Done()}, r)
	})
	stalling.RawQuery += "&region=us-east-1&read_timeout=1s"
	// On a busy machine the header itself may come too late, which is the same failure.
	body, err := openStore(t, stalling).Open(t.Context(), entry, 0, entry.Size)
	if err == nil {
		defer body.Close()
		_, err = io.ReadAll(body)
	}
	connectortest.MustMention(t, err, "file", "timeout")
	if !retryable.Is(err) {
		t.Errorf("would not be tried again: %v", err)
	}
}
