package servers

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
)

// prerequisite is something that the tests need of the machine and cannot install.
type prerequisite struct {
	met    func() bool
	remedy string
}

func programs(names ...string) func() bool {
	return func() bool {
		return !slices.ContainsFunc(names, func(name string) bool { return !onPath(name) })
	}
}

var prerequisites = []prerequisite{
	{
		met:    func() bool { return runtime.GOOS == "linux" && runtime.GOARCH == "amd64" },
		remedy: "Linux on x86-64, which the servers are built for",
	},
	{
		met:    programs("gcc", "g++"),
		remedy: "a C and C++ toolchain, to link DuckDB: `sudo apt-get install build-essential`",
	},
	{
		met:    programs("micromamba"),
		remedy: "micromamba on PATH, to install MinIO, MySQL, PostgreSQL and Spark: see https://mamba.readthedocs.io",
	},
	{
		met: func() bool {
			hasBrowser := onPath(headlessShell) || os.Getenv(ChromiumVariable) != ""
			return programs("apt-get", "dpkg-deb")() || hasBrowser && os.Getenv(MariaDBVariable) != ""
		},
		remedy: fmt.Sprintf("Debian's apt-get, to unpack MariaDB and Chromium; elsewhere set %s and %s",
			MariaDBVariable, ChromiumVariable),
	},
	{
		met: func() bool {
			_, err := run("", nil, "unshare", "--user", "--map-root-user", "--mount", "true")
			return err == nil
		},
		remedy: "user namespaces, for the test of a full disk: `unshare --user --map-root-user --mount true` must work",
	},
}

// CheckMachine names, in one error, all that the tests need and Install cannot provide.
func CheckMachine() error {
	var lacking []string
	for _, needed := range prerequisites {
		if !needed.met() {
			lacking = append(lacking, "  - "+needed.remedy)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return fmt.Errorf("the tests need what this machine lacks:\n%s\n`go test ./...` runs those that need no server",
		strings.Join(lacking, "\n"))
}

// Install fetches or builds every server and program that the tests need and the environment does not name.
func Install() error {
	installers := map[string]func() (string, error){
		ClickHouseVariable: installClickHouse,
		S3Variable:         installMinIO,
		OTLPVariable:       installJaeger,
		MySQLVariable:      installMySQL,
		MariaDBVariable:    installMariaDB,
		PostgreSQLVariable: installPostgreSQL,
		ChromiumVariable:   Chromium,
	}
	_, launcherErr := launcher()
	_, _, sparkErr := Spark()
	_, clientErr := PySpark()
	_, icebergErr := PyIceberg()
	_, deltaErr := DeltaRS()
	_, _, toolsErr := DeployTools()
	failures := []error{launcherErr, sparkErr, clientErr, deltaErr, icebergErr, toolsErr, AddNodeToPath()}
	for variable, install := range installers {
		if os.Getenv(variable) == "" {
			_, err := install()
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
