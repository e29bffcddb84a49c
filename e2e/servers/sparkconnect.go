package servers

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// SparkVariable names a running Spark Connect server with a Hive metastore, as in sc://127.0.0.1:15002. It
// must see this machine's temporary folder.
const SparkVariable = "MILLRACE_TEST_SPARK"

// SparkConnect is Spark in local mode, behind its Connect server.
type SparkConnect struct {
	*Process
	URL string
}

// StartSparkConnect starts Spark with a Hive metastore of its own, and any further NAME=VALUE settings.
func StartSparkConnect(settings ...string) (*SparkConnect, error) {
	server := &SparkConnect{URL: os.Getenv(SparkVariable)}
	if server.URL != "" {
		return server, nil
	}
	python, environment, err := Spark()
	if err != nil {
		return nil, err
	}
	server.Process, err = start("spark", 1, func(p *Process, ports []int) {
		server.URL = "sc://" + loopback(ports[0])
		p.command = []string{
			filepath.Join(filepath.Dir(python), "spark-submit"), "--master", "local[2]", "--class",
			"org.apache.spark.sql.connect.service.SparkConnectServer",
		}
		for _, setting := range slices.Concat(settings, []string{
			"spark.connect.grpc.binding.address=127.0.0.1", "spark.connect.grpc.binding.port=" + strconv.Itoa(ports[0]),
			"spark.sql.catalogImplementation=hive", "spark.ui.enabled=false", "spark.driver.host=127.0.0.1",
			"spark.sql.shuffle.partitions=2",
			"spark.driver.extraJavaOptions=" + quickJVM,
		}) {
			p.command = append(p.command, "--conf", setting)
		}
		p.command = append(p.command, "spark-internal")
		p.environment = slices.Concat(environment, []string{"LC_ALL=C.UTF-8", "HOME=" + p.Dir})
		p.ready = func() error { return listens(ports[0]) }
	})
	return server, err
}
