package servers

import (
	"crypto/rand"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

const (
	postgresName  = "postgresql-18"
	postgresSetUp = `echo "$PASSWORD" > password && "${1%/*}/initdb" -D data -U postgres -A scram-sha-256 ` +
		`--pwfile password -E UTF8 --no-locale --no-sync >&2`
	// PostgreSQL refuses to run as root, so root runs it as nobody, from a folder that nobody can read.
	asNobody    = `chown 65534 .; exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"`
	publicCache = "/var/cache/millrace"
)

// StartPostgreSQL starts PostgreSQL 18.
func StartPostgreSQL() (*Database, error) {
	return startDatabase(PostgreSQLVariable, func(server *Database) (*Process, error) {
		prefix, err := installPostgreSQL()
		if err != nil {
			return nil, err
		}
		password := rand.Text()
		return start("postgres", 1, func(p *Process, ports []int) {
			server.URL = &url.URL{
				Scheme: "postgres",
				User:   url.UserPassword("postgres", password),
				Host:   loopback(ports[0]),
				Path:   "/postgres",
			}
			p.command = afterFirstSetUp(postgresSetUp, filepath.Join(prefix, "bin", "postgres"), "-D", "data", "-h", "127.0.0.1",
				"-p", strconv.Itoa(ports[0]), "-k", "", "-c", "fsync=off", "-c", "dynamic_shared_memory_type=mmap")
			if os.Geteuid() == 0 {
				p.command = append([]string{"sh", "-ec", asNobody, "sh"}, p.command...)
			}
			p.environment = []string{"PASSWORD=" + password}
			p.ready = server.answers
		})
	})
}

// PSQL returns the path of PostgreSQL's own client.
func PSQL() (string, error) {
	prefix, err := installPostgreSQL()
	return filepath.Join(prefix, "bin", "psql"), err
}

func installPostgreSQL() (string, error) {
	dir, err := cached(postgresName, "bin/postgres", func(dir string) error {
		if os.Geteuid() != 0 {
			return conda(dir, "postgresql=18")
		}
		public := filepath.Join(publicCache, postgresName)
		if err := conda(public, "postgresql=18"); err != nil {
			return err
		}
		return os.Symlink(public, dir)
	})
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
