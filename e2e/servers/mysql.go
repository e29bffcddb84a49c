package servers

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os/user"
	"path/filepath"
)

const mysqlUser = `printf '%s\n' "CREATE USER IF NOT EXISTS millrace@'127.0.0.1' IDENTIFIED BY '$PASSWORD';" ` +
	`"GRANT ALL ON *.* TO millrace@'127.0.0.1' WITH GRANT OPTION;" > init.sql`

// StartMySQL starts MySQL 9.6.
func StartMySQL() (*Database, error) {
	return startDatabase(MySQLVariable, func(server *Database) (*Process, error) {
		prefix, err := installMySQL()
		if err != nil {
			return nil, err
		}
		return startMySQLFamily(server, "mysql", prefix,
			`"$1" --no-defaults --initialize-insecure --user="$OWNER" --datadir="$PWD/data"`, "bin/mysqld", "--mysqlx=OFF",
			"--skip-log-bin", "--performance-schema=OFF")
	})
}

// StartMariaDB starts the MariaDB of this machine's Debian or Ubuntu release.
func StartMariaDB() (*Database, error) {
	return startDatabase(MariaDBVariable, func(server *Database) (*Process, error) {
		prefix, err := installMariaDB()
		if err != nil {
			return nil, err
		}
		return startMySQLFamily(server, "mariadb", prefix,
			`"$PREFIX/bin/mariadb-install-db" --no-defaults --basedir="$PREFIX" --datadir="$PWD/data" `+
				`--skip-test-db --skip-name-resolve`,
			"sbin/mariadbd", "--character-set-server=utf8mb4")
	})
}

func startMySQLFamily(server *Database, name, prefix, setUp, program string, options ...string) (*Process, error) {
	owner, err := user.Current()
	if err != nil {
		return nil, err
	}
	password := rand.Text()
	return start(name, 1, func(p *Process, ports []int) {
		server.URL = &url.URL{
			Scheme: "mysql",
			User:   url.UserPassword("millrace", password),
			Host:   loopback(ports[0]),
			Path:   "/mysql",
		}
		p.command = append(afterFirstSetUp(mysqlUser+" && "+setUp, filepath.Join(prefix, program), "--no-defaults",
			"--basedir="+prefix, "--datadir="+p.Dir+"/data", "--user="+owner.Username, "--init-file="+p.Dir+"/init.sql",
			"--bind-address=127.0.0.1", fmt.Sprintf("--port=%d", ports[0]), "--socket=server.sock", "--skip-name-resolve",
			"--local-infile=1", "--innodb-buffer-pool-size=512M", "--innodb-flush-log-at-trx-commit=2"), options...)
		// A server that starts deletes the temporary tables in TMPDIR, also those of another server, which may crash.
		p.environment = []string{"PASSWORD=" + password, "OWNER=" + owner.Username, "PREFIX=" + prefix, "TMPDIR=" + p.Dir}
		if libraries, _ := filepath.Glob(filepath.Join(prefix, "lib", "*-linux-gnu")); len(libraries) > 0 {
			p.environment = append(p.environment, "LD_LIBRARY_PATH="+libraries[0])
		}
		p.ready = server.answers
	})
}

// MySQLClient returns the path of the program mysql.
func MySQLClient() (string, error) {
	prefix, err := installMySQL()
	return filepath.Join(prefix, "bin", "mysql"), err
}

func installMySQL() (string, error) {
	return cached("mysql-9.6", "bin/mysqld",
		func(dir string) error { return conda(dir, "mysql-server=9.6", "mysql-client=9.6") })
}

// installMariaDB unpacks Debian's packages, as conda-forge has no MariaDB server.
func installMariaDB() (string, error) {
	if exists("/usr/sbin/mariadbd") && exists("/usr/bin/my_print_defaults") {
		return "/usr", nil
	}
	dir, err := cached("mariadb", "usr/sbin/mariadbd", func(dir string) error {
		return unpackWithLibraries(dir, "mariadb-server-core", "mariadb-client-core")
	})
	return filepath.Join(dir, "usr"), err
}

// MariaDBJDBC returns the jar of MariaDB's JDBC driver, from Debian, for Spark.
func MariaDBJDBC() (string, error) {
	const jar = "usr/share/java/mariadb-java-client.jar"
	dir, err := cached("mariadb-jdbc", jar, func(dir string) error { return unpackDebian(dir, "libmariadb-java") })
	return filepath.Join(dir, jar), err
}
