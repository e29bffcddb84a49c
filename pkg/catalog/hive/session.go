package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// A metastore has few conditional changes, and the same exception for a lost race as for a bad request. So each change
// reads first, and decides for itself whether it is due, done or impossible. If the metastore then refuses it, it is
// tried again from the reading, which shows what a rival has done.

const (
	mostTries = 5
	// sendWithin is how long a confirmation is good for. It is shorter than it takes for another attempt to take over.
	sendWithin = 5 * time.Second
	// batchSize is how many tables or partitions a request names, as in Hive's own client.
	batchSize = 300
	// noLimit asks for all the names that there are.
	noLimit = -1
)

// session is one try at one call. It reads each table once, so that all its decisions rest on the same definition.
type session struct {
	*connection
	user    string
	name    func() string
	own     objectstore.Store
	reacher func() catalog.Reach
	tables  map[contracts.TableName]*hms.Table // nil for one that is missing
	// unanswered says that it has sent a change which may yet arrive.
	unanswered bool
}

var _ catalog.Reader = (*session)(nil)

func ask[T any](ctx context.Context, m *Metastore, read func(*session) (T, error)) (result T, err error) {
	err = m.do(ctx, func(s *session) error {
		result, err = read(s)
		return err
	})
	return result, err
}

func (m *Metastore) do(ctx context.Context, call func(*session) error) error {
	for try := 1; ; try++ {
		c, reused, err := m.take(ctx)
		if err != nil {
			return m.explain(ctx, err)
		}
		err = call(&session{
			connection: c, user: m.user, name: m.name, own: m.own, reacher: m.reacher,
			tables: map[contracts.TableName]*hms.Table{},
		})
		broken := c.broken
		m.release(c)
		switch {
		case broken != nil:
			// A connection that lay idle may have been closed long ago.
			mayMend := reused && !errors.Is(broken, os.ErrDeadlineExceeded) || errors.Is(broken, errStale)
			if !mayMend || try == mostTries || ctx.Err() != nil {
				return m.explain(ctx, broken)
			}
		case refusalIn(err) == "":
			return err
		case try == mostTries:
			return fmt.Errorf("the Hive metastore refuses: %.1000s", refusalIn(err))
		default:
			time.Sleep(rand.N(time.Duration(try) * 50 * time.Millisecond))
		}
	}
}

// refusalIn returns the message of an exception that the metastore has thrown, or "".
func refusalIn(err error) string {
	var exception interface {
		thrift.TException
		GetMessage() string
	}
	if !errors.As(err, &exception) {
		return ""
	}
	return cmp.Or(exception.GetMessage(), "it gives no reason")
}

func isMissing(err error) bool { return errors.As(err, new(*hms.NoSuchObjectException)) }

// take returns an idle connection, or else a new one.
func (m *Metastore) take(ctx context.Context) (c *connection, reused bool, err error) {
	select {
	case c = <-m.idle:
		return c, true, nil
	default:
	}
	if c, err = m.dial(ctx); err != nil {
		return nil, false, err
	}
	// The metastore makes folders under this name, and checks its rights.
	if _, err := c.client.SetUgi(ctx, m.user, []string{}); err != nil {
		return nil, false, errors.Join(err, c.Close())
	}
	return c, false, nil
}

func (m *Metastore) release(c *connection) {
	c.sendBy = time.Time{}
	if c.broken == nil {
		select {
		case m.idle <- c:
			return
		default:
		}
	}
	_ = c.Close()
}

// explain names the likely cause of a failed connection, and marks the retryable ones.
func (m *Metastore) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err = fmt.Errorf("the Hive metastore at %s: %w", m.name(), err)
	var exception thrift.TApplicationException
	switch {
	case errors.Is(err, netguard.ErrRefused):
		return err
	case errors.As(err, &exception) && exception.TypeId() == thrift.UNKNOWN_METHOD:
		return fmt.Errorf("%w; check that the port is a metastore's, and not HiveServer2's", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return retryable.Mark(fmt.Errorf("%w; it did not answer within the URL's `timeout` of %s", err, m.timeout))
	default:
		return retryable.Mark(fmt.Errorf("%w; check that it is up, and asks for neither Kerberos nor TLS", err))
	}
}
