package servers

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// MetastoreVariable names a running Hive metastore, as in thrift://127.0.0.1:9083. Its warehouse must be a folder of
// this machine, and it must see the temporary folder.
const MetastoreVariable = "MILLRACE_TEST_METASTORE"

// Metastore is Hive 2.3's metastore. The location of its default database is its warehouse.
type Metastore struct {
	*Process
	URL string
}

// StartMetastore starts an empty metastore, which forgets its tables when it is restarted.
func StartMetastore() (*Metastore, error) {
	server := &Metastore{URL: os.Getenv(MetastoreVariable)}
	if server.URL != "" {
		return server, nil
	}
	python, environment, err := Spark()
	root, rootErr := Root()
	if err := errors.Join(err, rootErr); err != nil {
		return nil, err
	}
	prefix := filepath.Dir(filepath.Dir(python))
	jars, err := filepath.Glob(filepath.Join(prefix, "lib", "python3*", "site-packages", "pyspark", "jars"))
	if len(jars) == 0 {
		return nil, errors.Join(errors.New("PySpark has no folder of jars"), err)
	}
	server.Process, err = start("metastore", 1, func(p *Process, ports []int) {
		server.URL = "thrift://" + loopback(ports[0])
		p.command = []string{
			filepath.Join(prefix, "lib", "jvm", "bin", "java"), "-cp", filepath.Join(jars[0], "*"),
			filepath.Join(root, "e2e", "servers", "metastore", "Metastore.java"), strconv.Itoa(ports[0]),
		}
		p.environment = slices.Concat(environment,
			[]string{"LC_ALL=C.UTF-8", "HOME=" + p.Dir, "JDK_JAVA_OPTIONS=" + quickJVM})
		p.ready = func() error { return listens(ports[0]) }
	})
	return server, err
}
