package duck

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// Options is the connection string of an in-memory DuckDB with one thread. Without it, DuckDB would start a thread for
// every core, and keep copies of the files that it has read.
const Options = "?threads=1&enable_external_file_cache=false" +
	"&autoload_known_extensions=false&autoinstall_known_extensions=false"

// instance is one DuckDB. It serves one session at a time.
type instance struct {
	connector *duckdb.Connector
	access    access
	confined  bool
	threads   int
	memory    int64
	bridge    *vector.Bridge // nil until a session asks for it
}

func startInstance() (*instance, error) {
	connector, err := duckdb.NewConnector(Options, nil)
	return &instance{connector: connector, threads: 1}, err
}

// connect returns a connection that ends when it is closed, with its temporary tables and its transaction.
func (i *instance) connect(ctx context.Context) (*sql.Conn, error) {
	// The wrapper hides the connector's Close, which the pool would call.
	pool := sql.OpenDB(struct{ driver.Connector }{i.connector})
	conn, err := pool.Conn(ctx)
	return conn, errors.Join(err, pool.Close())
}

// bound returns the statements that give the instance these limits.
func (i *instance) bound(threads int, memory int64) (statements []string) {
	switch threads {
	case i.threads:
	case 0:
		statements = append(statements, "RESET threads")
	default:
		statements = append(statements, fmt.Sprintf("SET threads = %d", threads))
	}
	switch memory {
	case i.memory:
	case 0:
		statements = append(statements, "RESET memory_limit")
	default:
		statements = append(statements, fmt.Sprintf("SET memory_limit = '%dB'", memory))
	}
	i.threads = threads
	i.memory = memory
	return statements
}

// confine returns the statements that fix the instance's settings and access, unless that has been done.
func (i *instance) confine() []string {
	if i.confined {
		return nil
	}
	i.confined = true
	return append([]string{
		"SET GLOBAL Calendar = 'gregorian'", // the default follows the machine's locale
		// The first would hoist an expression that can fail out of the COALESCE or TRY that guards it.
		// The second would hand a query's casts to the CSV parser, whose rules differ.
		"SET disabled_optimizers = 'common_subexpressions,type_pushdown'",
		"SET GLOBAL max_expression_depth = 5000", // one Spark operator becomes several levels
	}, i.access.settings()...)
}

// moveBridge gives the bridge to the next session, without the tables of the last.
func (i *instance) moveBridge(conn *sql.Conn) {
	if i.bridge != nil {
		i.bridge.Reset(conn)
	}
}

// detach removes the database of a session that has ended.
func (i *instance) detach(name string) error {
	ctx := context.Background() // a session that was cancelled must be cleared too
	conn, err := i.connect(ctx)
	if err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "DETACH "+name)
	return errors.Join(err, conn.Close())
}

func (i *instance) close() error {
	err := i.connector.Close()
	if i.bridge != nil {
		i.bridge.Close()
	}
	return err
}
