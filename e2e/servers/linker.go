package servers

import (
	"os"
	"path/filepath"
)

// QuickBuilds is a variable for the go command, with which the compiler and the linker trade memory for a quarter of
// their time. It is not for the programs under test.
const QuickBuilds = "GOGC=400"

// UseFastLinker installs mold, and has the Go commands that this process starts link with it. Some fifty test programs
// link DuckDB, which takes the system's linker four times as long.
func UseFastLinker() error {
	dir, err := cached("mold-2.40.4", "bin/mold", func(dir string) error { return conda(dir, "mold=2.40.4") })
	if err != nil {
		return err
	}
	return os.Setenv("COMPILER_PATH", filepath.Join(dir, "libexec", "mold")) // where gcc looks first for `ld`
}
