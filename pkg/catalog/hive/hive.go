// Package hive is the catalog in a Hive metastore. It keeps tables, partitions and views there in the forms that
// Spark 4.1 does, so that both can work on one warehouse.
package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os/user"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	defaultPort = "9083"
	// defaultTimeout is that of Hive's own client.
	defaultTimeout = 10 * time.Minute
	// maxIdle is how many connections are kept open. Each holds one of the metastore's threads.
	maxIdle = 2
)

// Metastore is a catalog.Catalog. It connects when it is used, and again after a connection has broken.
type Metastore struct {
	addresses []string // tried in order
	user      string
	timeout   time.Duration
	idle      chan *connection
	own       objectstore.Store
	reacher   func() catalog.Reach
	// conditional is nil until checksConditions knows its answer.
	conditional atomic.Pointer[bool]
}

// Surroundings are what a Metastore uses besides the server. A caller that only reads can leave them out.
type Surroundings struct {
	// Own keeps the journal of unanswered requests, and the index of locations. All processes that work together have
	// the same.
	Own objectstore.Store
	// Reacher leads to the folders of what is created.
	Reacher func() catalog.Reach
}

var _ catalog.Catalog = (*Metastore)(nil)

// Open reads a URL such as thrift://user@host:9083,other:9083?timeout=10m. It does not connect.
func Open(location *url.URL, around Surroundings) (*Metastore, error) {
	m := &Metastore{
		user: location.User.Username(), timeout: defaultTimeout, idle: make(chan *connection, maxIdle),
		own: around.Own, reacher: around.Reacher,
	}
	if _, hasPassword := location.User.Password(); hasPassword {
		return nil, errors.New("a metastore takes no password, and Millrace speaks neither SASL nor Kerberos; remove it")
	}
	if strings.Trim(location.Path, "/") != "" {
		return nil, errors.New("a metastore's URL has no path; write thrift://host:9083, or thrift://one:9083,two:9083")
	}
	var err error
	if m.addresses, err = Addresses(location); err != nil {
		return nil, err
	}
	for option, values := range location.Query() {
		if option != "timeout" {
			return nil, fmt.Errorf("a metastore's URL has no option %q; its only one is timeout", option)
		}
		timeout, err := time.ParseDuration(values[0])
		if err != nil || timeout <= 0 {
			return nil, errors.New("the option timeout must be a length of time, such as 30s or 10m")
		}
		m.timeout = timeout
	}
	if own, err := user.Current(); err == nil && m.user == "" {
		m.user = own.Username
	}
	m.user = cmp.Or(m.user, "millrace")
	return m, nil
}

// Addresses lists the hosts of a metastore's URL, each with its port.
func Addresses(location *url.URL) (addresses []string, err error) {
	for host := range strings.SplitSeq(location.Host, ",") {
		one := url.URL{Host: host}
		if one.Hostname() == "" {
			return nil, errors.New("a metastore's URL needs a host, as in thrift://host:9083")
		}
		addresses = append(addresses, net.JoinHostPort(one.Hostname(), cmp.Or(one.Port(), defaultPort)))
	}
	return addresses, nil
}

// name tells the metastore from others.
func (m *Metastore) name() string {
	return strings.Join(slices.Sorted(slices.Values(m.addresses)), ", ")
}

// Close ends the idle connections.
func (m *Metastore) Close() (err error) {
	for {
		select {
		case idle := <-m.idle:
			err = errors.Join(err, idle.Close())
		default:
			return err
		}
	}
}

// Ping checks that the metastore answers.
func (m *Metastore) Ping(ctx context.Context) (string, error) {
	_, err := m.Databases(ctx)
	return "a Hive metastore", err
}

// MovesFolders implements catalog.Catalog.
func (*Metastore) MovesFolders() bool { return true }

// Databases implements catalog.Reader.
func (m *Metastore) Databases(ctx context.Context) ([]string, error) {
	return ask(ctx, m, func(s *session) ([]string, error) { return s.Databases(ctx) })
}

// Database implements catalog.Reader.
func (m *Metastore) Database(ctx context.Context, name string) (contracts.CatalogDatabase, error) {
	return ask(ctx, m, func(s *session) (contracts.CatalogDatabase, error) { return s.Database(ctx, name) })
}

// Tables implements catalog.Reader.
func (m *Metastore) Tables(ctx context.Context, database string) ([]catalog.Entry, error) {
	return ask(ctx, m, func(s *session) ([]catalog.Entry, error) { return s.Tables(ctx, database) })
}

// Table implements catalog.Reader.
func (m *Metastore) Table(ctx context.Context, name contracts.TableName) (contracts.CatalogTable, error) {
	return ask(ctx, m, func(s *session) (contracts.CatalogTable, error) { return s.Table(ctx, name) })
}

// ListPartitions implements catalog.Reader.
func (m *Metastore) ListPartitions(
	ctx context.Context, table contracts.CatalogTable,
) ([]contracts.PartitionValues, error) {
	return ask(ctx, m, func(s *session) ([]contracts.PartitionValues, error) { return s.ListPartitions(ctx, table) })
}

// Partitions implements catalog.Reader.
func (m *Metastore) Partitions(
	ctx context.Context, table contracts.CatalogTable, values []contracts.PartitionValues,
) ([]contracts.CatalogPartition, error) {
	return ask(ctx, m, func(s *session) ([]contracts.CatalogPartition, error) { return s.Partitions(ctx, table, values) })
}

// CreateDatabase implements catalog.Catalog.
func (m *Metastore) CreateDatabase(ctx context.Context, database contracts.CatalogDatabase) error {
	return m.do(ctx, func(s *session) error { return s.createDatabase(ctx, database) })
}

// AlterDatabase implements catalog.Catalog.
func (m *Metastore) AlterDatabase(ctx context.Context, database contracts.CatalogDatabase) error {
	return m.do(ctx, func(s *session) error { return s.alterDatabase(ctx, database) })
}

// DropDatabase implements catalog.Catalog.
func (m *Metastore) DropDatabase(ctx context.Context, name string) error {
	return m.do(ctx, func(s *session) error { return s.dropDatabase(ctx, name) })
}

// CreateTable implements catalog.Catalog.
func (m *Metastore) CreateTable(ctx context.Context, table contracts.CatalogTable) error {
	return m.do(ctx, func(s *session) error { return s.createTable(ctx, table) })
}

// AlterTable implements catalog.Catalog.
func (m *Metastore) AlterTable(ctx context.Context, before, after contracts.CatalogTable) error {
	alter := func(ctx context.Context, s *session) error { return s.alterTable(ctx, before, after) }
	if before.CommitsInCatalog { // The request names the current metadata too.
		return m.exclusively(ctx, before, alter)
	}
	return m.do(ctx, func(s *session) error { return alter(ctx, s) })
}

// DropTable implements catalog.Catalog.
func (m *Metastore) DropTable(ctx context.Context, table contracts.CatalogTable) error {
	return m.do(ctx, func(s *session) error { return s.dropTable(ctx, table) })
}

// AddPartitions implements catalog.Catalog.
func (m *Metastore) AddPartitions(
	ctx context.Context, table contracts.CatalogTable, partitions []contracts.CatalogPartition,
) error {
	return m.do(ctx, func(s *session) error { return s.addPartitions(ctx, table, partitions) })
}

// AlterPartition implements catalog.Catalog.
func (m *Metastore) AlterPartition(
	ctx context.Context, table contracts.CatalogTable, from contracts.PartitionValues, to contracts.CatalogPartition,
) error {
	return m.do(ctx, func(s *session) error { return s.alterPartition(ctx, table, from, to) })
}

// DropPartitions implements catalog.Catalog.
func (m *Metastore) DropPartitions(
	ctx context.Context, table contracts.CatalogTable, values []contracts.PartitionValues,
) error {
	return m.do(ctx, func(s *session) error { return s.dropPartitions(ctx, table, values) })
}

// BeginWrite implements catalog.Catalog.
func (m *Metastore) BeginWrite(
	ctx context.Context, table contracts.CatalogTable, written []contracts.CatalogPartition,
	toDrop []contracts.PartitionValues,
) error {
	return m.do(ctx, func(s *session) error { return s.beginWrite(ctx, table, written, toDrop) })
}

// DropStatistics implements catalog.Catalog.
func (m *Metastore) DropStatistics(
	ctx context.Context, table contracts.CatalogTable, values []contracts.PartitionValues,
) error {
	return m.do(ctx, func(s *session) error {
		_, err := s.dropStatistics(ctx, table, values)
		return err
	})
}
