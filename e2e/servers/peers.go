package servers

import (
	"path/filepath"
	"sync"
)

// DuckDB builds the benchmark's program that runs a script in Millrace's version of DuckDB, and returns its path.
var DuckDB = sync.OnceValues(func() (string, error) { return build("./e2e/bench/duckdb") })

// FastExcel installs the workbook reader that the benchmark compares with, and returns the Python that has it.
func FastExcel() (python string, err error) {
	dir, err := cached("fastexcel-0.18.0", "bin/python", func(dir string) error {
		return conda(dir, "fastexcel=0.18.0", "pyarrow-core=25.0.0")
	})
	return filepath.Join(dir, "bin", "python"), err
}

// PyIceberg installs an independent reader and writer of Iceberg tables, and returns the Python that has it.
func PyIceberg() (python string, err error) {
	dir, err := cached("pyiceberg-0.11.1", "bin/python", func(dir string) error {
		return conda(dir, "python=3.13", "pyiceberg=0.11.1", "pyarrow", "sqlalchemy", "thrift")
	})
	return filepath.Join(dir, "bin", "python"), err
}

// DeltaRS installs an independent reader and writer of Delta tables, and returns the Python that has it.
func DeltaRS() (python string, err error) { return deltaRS("1.5.0") }

// OptimisedDeltaRS is DeltaRS for a benchmark. It is older, because the packages of 1.x are debug builds.
func OptimisedDeltaRS() (python string, err error) { return deltaRS("0.18.2") }

func deltaRS(version string) (python string, err error) {
	dir, err := cached("deltalake-"+version, "bin/python", func(dir string) error {
		return conda(dir, "python=3.11", "deltalake="+version, "pyarrow")
	})
	return filepath.Join(dir, "bin", "python"), err
}

// quickJVM are the options of a JVM that is short-lived, and whose speed is not measured.
const quickJVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions " +
	"-XX:-BytecodeVerificationRemote -Dderby.language.statementCacheSize=2000"
