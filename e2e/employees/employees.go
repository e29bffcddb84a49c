// Package employees fills a MySQL or MariaDB database with the source of examples/employees.
package employees

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-sql-driver/mysql"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Full is how many employees the benchmark has.
const Full = 300_024

var (
	//go:embed write.sql
	write string
	//go:embed load.sql
	load string
)

// Load makes a new database on the server, with that many employees and their salaries.
func Load(ctx context.Context, server *servers.Database, count int) (*servers.Database, error) {
	dir, err := os.MkdirTemp("", "millrace-employees-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	session, err := duck.Open(ctx, duck.Config{Scratch: dir})
	if err != nil {
		return nil, err
	}
	defer session.Close()
	variables := fmt.Sprintf("SET VARIABLE employees = %d; SET VARIABLE dir = %s;\n", count, duck.Literal(dir))
	if _, err := session.ExecContext(ctx, variables+write); err != nil {
		return nil, err
	}
	for _, name := range []string{"employees.csv", "salaries.csv"} {
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		mysql.RegisterReaderHandler(name, func() io.Reader { return file }) // the driver closes it
	}
	database, err := server.NewDatabase(ctx)
	if err != nil {
		return nil, err
	}
	return database, database.Exec(ctx, load)
}
