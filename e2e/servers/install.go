package servers

import (
	"crypto/sha512"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	module = "github.com/millrace-etl/millrace"

	clickHousePackage = "@chdb/lib-linux-x64-gnu" // ClickHouse's own npm package of its engine
	clickHouseVersion = "26.7.3-stable.1"
)

// cached returns a folder of the user's cache, which fill has filled unless it already held the file named proof.
func cached(name, proof string, fill func(dir string) error) (string, error) {
	return locked(name, func(dir string) error {
		unfinished := dir + ".unfinished"
		if exists(filepath.Join(dir, proof)) && !exists(unfinished) {
			return nil
		}
		log.Printf("installing %s in %s", name, dir)
		if err := errors.Join(os.WriteFile(unfinished, nil, 0o600), os.RemoveAll(dir)); err != nil {
			return err
		}
		if err := fill(dir); err != nil {
			return fmt.Errorf("install %s: %w", name, err)
		}
		return os.Remove(unfinished)
	})
}

// locked runs work on a folder of the user's cache while no other process does.
func locked(name string, work func(dir string) error) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "millrace", name)
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	return dir, work(dir)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// run returns what the command prints, and on failure says what it complained of.
func run(dir string, environment []string, command ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), environment...), &complaints
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, complaints.String())
	}
	return strings.TrimSpace(string(output)), nil
}

// Root is the folder of the repository that holds the working directory.
var Root = sync.OnceValues(func() (string, error) {
	return run("", nil, "go", "list", "-m", "-f", "{{.Dir}}", module)
})

// build compiles a command of this repository. Go links it again only if its sources changed.
func build(pkg string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	checkout := sha512.Sum512_256([]byte(root))
	program := filepath.Base(pkg)
	dir, err := locked(fmt.Sprintf("build/%x-%s", checkout[:6], program), func(dir string) error {
		built := filepath.Join(dir, program+".built")
		if _, err := run(root, []string{QuickBuilds}, "go", "build", "-ldflags=-w", "-o", built, pkg); err != nil {
			return err
		}
		return replaceIfChanged(built, filepath.Join(dir, program))
	})
	return filepath.Join(dir, program), err
}

// replaceIfChanged makes program a copy of built, in one step. Go writes its output in place when its temporary
// files lie in memory, and another test that started the file in that moment would fail with "text file busy".
func replaceIfChanged(built, program string) error {
	if _, err := run("", nil, "cmp", "--silent", built, program); err == nil {
		return nil
	}
	if _, err := run("", nil, "cp", built, program+".new"); err != nil {
		return err
	}
	return os.Rename(program+".new", program)
}

// Millrace builds the millrace binary from this checkout, once, and returns its path.
var Millrace = sync.OnceValues(func() (string, error) { return build("./cmd/millrace") })

var launcher = sync.OnceValues(func() (string, error) { return build("./e2e/servers/launcher") })

func conda(dir string, packages ...string) error {
	command := []string{"micromamba", "create", "-y", "-q", "-p", dir, "-c", "conda-forge"}
	_, err := run("", nil, append(command, packages...)...)
	return err
}

func installClickHouse() (string, error) {
	dir, err := cached("clickhouse-"+clickHouseVersion, "package/libchdb.so", func(dir string) error {
		if err := AddNodeToPath(); err != nil {
			return err
		}
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		archive, err := run(dir, nil, "npm", "pack", "--silent", clickHousePackage+"@"+clickHouseVersion)
		if err != nil {
			return err
		}
		defer os.Remove(filepath.Join(dir, archive))
		_, err = run(dir, nil, "tar", "-xzf", archive, "package/libchdb.so")
		return err
	})
	return filepath.Join(dir, "package", "libchdb.so"), err
}

// AddNodeToPath installs Node.js if the machine has none, and puts it on this process's PATH.
func AddNodeToPath() error {
	if onPath("npm") {
		return nil
	}
	dir, err := cached("nodejs", "bin/npm", func(dir string) error { return conda(dir, "nodejs") })
	if err != nil {
		return err
	}
	return os.Setenv("PATH", filepath.Join(dir, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func installMinIO() (string, error) {
	dir, err := cached("minio", "bin/minio", func(dir string) error { return conda(dir, "minio-server") })
	return filepath.Join(dir, "bin", "minio"), err
}

func installJaeger() (string, error) {
	dir, err := cached("jaeger-1.75.0", "jaeger", func(dir string) error {
		root, err := Root()
		if err != nil {
			return err
		}
		_, err = run(filepath.Join(root, "e2e", "servers", "jaeger"), []string{"GOWORK=off"},
			"go", "build", "-o", filepath.Join(dir, "jaeger"), "github.com/jaegertracing/jaeger/cmd/jaeger")
		return err
	})
	return filepath.Join(dir, "jaeger"), err
}

// Spark installs Spark 4.1.2 with Java and Python, and returns that Python and the environment to run it in.
func Spark() (python string, environment []string, err error) {
	dir, err := cached("spark-4.1.2", "bin/pyspark", func(dir string) error {
		return conda(dir, "pyspark=4.1.2", "openjdk=17", "numpy")
	})
	python = filepath.Join(dir, "bin", "python")
	return python, []string{
		"JAVA_HOME=" + filepath.Join(dir, "lib", "jvm"), "PYSPARK_PYTHON=" + python, "SPARK_LOCAL_IP=127.0.0.1",
		"PATH=" + filepath.Join(dir, "bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
	}, err
}

// PySpark installs a Python with PySpark's Connect client and no Java, and returns that Python.
func PySpark() (python string, err error) {
	dir, err := cached("pyspark-client-4.1.2", "bin/pyspark", func(dir string) error {
		return conda(dir, "python=3.11", "pyspark=4.1.2", "grpcio", "grpcio-status", "googleapis-common-protos",
			"pandas<3", "pyarrow", "zstandard")
	})
	return filepath.Join(dir, "bin", "python"), err
}
