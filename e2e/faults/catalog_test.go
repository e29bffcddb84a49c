package faults_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/faults/wire"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/catalog/builtin"
	"github.com/millrace-etl/millrace/pkg/catalog/hive"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// metastore is shared by all clusters, each of which has a database in it.
var (
	metastore = sync.OnceValue(func() *servers.Metastore {
		startedMetastore = must(servers.StartMetastore())
		return startedMetastore
	})
	startedMetastore = &servers.Metastore{}
)

var (
	hiveCatalog   = system{name: "metastore", open: metastoreOver(openFolderLake), place: "table"}
	hiveCatalogS3 = system{name: "metastore-s3", open: metastoreOver(openS3Lake), place: "table"}
	ownCatalog    = system{name: "catalog", open: ownCatalogIn(openFolderLake), place: "table"}
	ownCatalogS3  = system{name: "catalog-s3", open: ownCatalogIn(openS3Lake), place: "table"}
)

// catalogScenarios write the tables of a catalog. TestCatalogWrites has the first in CI.
var catalogScenarios = []scenario{
	{hiveCatalog, contracts.Overwrite, plain},
	{hiveCatalog, contracts.Append, newByScript},
	{hiveCatalog, contracts.Append, plain},
	{hiveCatalog, contracts.Append, newTable},
	{hiveCatalog, contracts.Append, byCursor},
	{hiveCatalog, contracts.OverwritePartitions, plain},
	{hiveCatalog, contracts.Append, byScript},
	{hiveCatalog, contracts.Overwrite, byScript},
	{hiveCatalog, contracts.OverwritePartitions, byScript},
	{hiveCatalog, contracts.OverwritePartitions, staticByScript},
	{hiveCatalog, contracts.Append, alteredByScript},
	{hiveCatalog, contracts.Append, rebuiltByScript},
	{hiveCatalog, contracts.Append, renamedByScript},
	{hiveCatalogS3, contracts.Overwrite, byScript},
	{hiveCatalogS3, contracts.Append, renamedByScript},
	{ownCatalog, contracts.Append, alteredByScript},
	{ownCatalogS3, contracts.Overwrite, byScript},
	{ownCatalogS3, contracts.Append, rebuiltByScript},
	{ownCatalogS3, contracts.Append, renamedByScript},
	{ownCatalogS3, contracts.ReplaceWhere, plain},
}

func (s system) hasMetastore() bool {
	return s.name == hiveCatalog.name || s.name == hiveCatalogS3.name
}

// catalogTarget is a database whose tables lie at the top of a lake.
type catalogTarget struct {
	lakeTarget
	client   catalog.Reader
	database string
}

func metastoreOver(openLake func(*cluster) (target, *url.URL)) func(*cluster) (target, *url.URL) {
	return func(c *cluster) (target, *url.URL) {
		lake, location := openLake(c)
		address := must(url.Parse(metastore().URL))
		client := must(hive.Open(address, hive.Surroundings{}))
		c.t.Cleanup(func() { _ = client.Close() })
		t := catalogTarget{lake.(lakeTarget), client, "faults_" + strings.ToLower(rand.Text())}
		check(client.CreateDatabase(c.t.Context(), contracts.CatalogDatabase{Name: t.database, Location: objectstore.HadoopURL(t.files)}))
		c.qualifier = t.database + "."
		proxied := &url.URL{Scheme: "thrift", Host: c.proxy(metastoreServer, address.Host, wire.Thrift, nil).Address()}
		return t, c.useCatalog(proxied, location)
	}
}

func ownCatalogIn(openLake func(*cluster) (target, *url.URL)) func(*cluster) (target, *url.URL) {
	return func(c *cluster) (target, *url.URL) {
		lake, location := openLake(c)
		files := lake.(lakeTarget).files
		t := catalogTarget{lake.(lakeTarget), builtin.New(files, objectstore.HadoopURL(files)), contracts.DefaultDatabase}
		return t, c.useCatalog(&url.URL{Scheme: "builtin", Host: "files"}, location)
	}
}

func (c *cluster) useCatalog(address, files *url.URL) *url.URL {
	c.catalogConnections = []string{"MILLRACE_CONNECTION_CATALOG=" + address.String(), "MILLRACE_CONNECTION_FILES=" + files.String()}
	return address
}

// readerBehind returns the reader that makes a call to a target, as one does for a script, or else nil.
func (c *cluster) readerBehind(call *wire.Call) *service {
	reader, known := c.readersByPort.Load(call.ClientPort())
	if !known {
		reader = (*service)(nil)
		for _, s := range c.serving(contracts.ReaderRole) {
			if s.dialsFrom(call.ClientPort()) {
				reader = s
			}
		}
		c.readersByPort.Store(call.ClientPort(), reader)
	}
	return reader.(*service)
}

// checksum fails unless the catalog has a partition for just those folders that have files.
func (t catalogTarget) checksum(ctx context.Context, name string) (checksum, error) {
	var registered, filled []string
	table, err := t.client.Table(ctx, contracts.TableName{Database: t.database, Name: name})
	if errors.Is(err, catalog.ErrNoTable) {
		err = nil
	} else if err == nil {
		for _, partition := range must(catalog.AllPartitions(ctx, t.client, table)) {
			folder, _ := catalog.Within(partition.Location, objectstore.HadoopURL(t.files))
			registered = append(registered, folder)
		}
		if len(registered) == 0 {
			err = fmt.Errorf("%w: %s exists, but is empty", errWrongRows, name)
		}
	}
	if err != nil {
		return checksum{}, err
	}
	for _, entry := range must(t.files.List(ctx, name+"/", objectstore.AnyDepth)) {
		if path.Ext(entry.Key) == ".parquet" {
			filled = append(filled, path.Dir(entry.Key))
		}
	}
	filled = slices.Compact(filled)
	if !slices.Equal(registered, filled) {
		return checksum{}, fmt.Errorf("%w: the partitions are %q, and the files lie in %q", errWrongRows, registered, filled)
	}
	if len(filled) == 0 {
		return checksum{}, nil
	}
	return t.lakeTarget.checksum(ctx, name)
}

// folder is "" because the staging changes it too. The tests of package sparktable stop at each change of a file.
func (catalogTarget) folder(string) string { return "" }

// TestCatalogWrites loses the metastore's reply to each call that changes it, and kills the writer there. Every run must
// succeed. With -everycall it loses the other calls too, and freezes the writer until the run has ended. A lost request
// may stop a script at a statement that it could undo.
func TestCatalogWrites(t *testing.T) {
	t.Parallel()
	lanes := newLanes(t)
	for i, s := range catalogScenarios {
		if i > 0 && !*everyCall || !s.system.hasMetastore() {
			continue
		}
		lanes.run(s.String(), func(t *testing.T) {
			c := startCluster(t, setup{scenario: s, shape: smallest, binary: millrace, rows: smallFile})
			// Each load has a table of its own, so that it makes the same calls.
			try := func(faults ...fault) result {
				if !s.variant.incremental() {
					c.table = ""
				}
				got, err := c.tryNext(faults)
				mayStop := len(faults) > 0 && faults[0].at.moment == before && strings.Contains(got.failure, catalog.ErrUnsettled.Error())
				if err != nil || got.outcome != exact && !mayStop || len(got.missed) > 0 && !s.variant.incremental() {
					t.Fatalf("%s: the run %s %s, and missed %s: %v", faults, got.outcome, got.failure, got.missed, err)
				}
				return got
			}
			faults := metastoreFaults(try().passed)
			if len(faults) < 2 {
				t.Fatalf("the metastore got too few calls for more than %s", faults)
			}
			for _, f := range faults {
				try(f)
			}
		})
	}
	lanes.Wait()
}

func metastoreFaults(passed []point) (faults []fault) {
	for _, p := range passed {
		changes := p.changesMetastore()
		if p.server != metastoreServer || !changes && !*everyCall {
			continue
		}
		faults = append(faults, fault{kind: cutCall, at: trigger{after, p}})
		if changes && (*everyCall || len(faults) == 1) {
			faults = append(faults, fault{kind: killCaller, at: trigger{after, p}})
		}
		if changes && *everyCall {
			faults = append(faults, fault{kind: cutCall, at: trigger{before, p}}, fault{kind: freezeCaller, at: trigger{after, p}})
		}
	}
	return faults
}
