// Package servers runs the real servers that Millrace is tested against, without containers. Each is installed once
// into the user's cache, listens on free loopback ports, and ends with the process that started it.
package servers

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// The variables that name a running server, which is then used instead of a new one.
const (
	ClickHouseVariable     = "MILLRACE_TEST_CLICKHOUSE"      // clickhouse://default@127.0.0.1:9000
	ClickHouseHTTPVariable = "MILLRACE_TEST_CLICKHOUSE_HTTP" // clickhouse+http://default@127.0.0.1:8123
	S3Variable             = "MILLRACE_TEST_S3"              // http://key:secret@127.0.0.1:9000
	NATSVariable           = "MILLRACE_TEST_NATS"            // nats://127.0.0.1:4222
	OTLPVariable           = "MILLRACE_TEST_OTLP"            // http://127.0.0.1:4318
	JaegerVariable         = "MILLRACE_TEST_JAEGER"          // http://127.0.0.1:16686
)

// named reads two variables that name one server together.
func named(first, second string) (a, b string, err error) {
	a, b = os.Getenv(first), os.Getenv(second)
	if (a == "") != (b == "") {
		return "", "", fmt.Errorf("set both %s and %s, or neither", first, second)
	}
	return a, b, nil
}

func uniqueName() string { return "millrace" + strings.ToLower(rand.Text()[:12]) }

// MinIO is an S3 server.
type MinIO struct {
	*Process
	Endpoint *url.URL // with the key and the secret as its user
}

// StartMinIO starts MinIO with no buckets.
func StartMinIO() (server *MinIO, err error) {
	server = &MinIO{}
	if address := os.Getenv(S3Variable); address != "" {
		server.Endpoint, err = url.Parse(address)
		return server, err
	}
	program, err := installMinIO()
	if err != nil {
		return nil, err
	}
	key, secret := "millrace", rand.Text()
	server.Process, err = start("minio", 1, func(p *Process, ports []int) {
		server.Endpoint = &url.URL{Scheme: "http", User: url.UserPassword(key, secret), Host: loopback(ports[0])}
		p.command = []string{program, "server", "data", "--address", loopback(ports[0]), "--certs-dir", "certs", "--quiet"}
		p.environment = []string{
			"MINIO_ROOT_USER=" + key, "MINIO_ROOT_PASSWORD=" + secret, "MINIO_BROWSER=off", "MINIO_UPDATE=off",
		}
		p.ready = answers(ports[0], "/minio/health/cluster")
	})
	return server, err
}

// NewBucket makes an empty bucket and returns its s3:// URL, as MILLRACE_STORE_URL takes it.
func (m *MinIO) NewBucket(ctx context.Context) (string, error) {
	secret, _ := m.Endpoint.User.Password()
	client, err := minio.New(m.Endpoint.Host, &minio.Options{
		Creds: credentials.NewStaticV4(m.Endpoint.User.Username(), secret, ""), Secure: m.Endpoint.Scheme == "https",
	})
	if err != nil {
		return "", err
	}
	bucket := url.URL{
		Scheme:   "s3",
		User:     m.Endpoint.User,
		Host:     uniqueName(),
		RawQuery: "endpoint=" + m.Endpoint.Scheme + "://" + m.Endpoint.Host,
	}
	return bucket.String(), client.MakeBucket(ctx, bucket.Host, minio.MakeBucketOptions{})
}

// Jaeger keeps traces in memory. This build has the query API but no user interface.
type Jaeger struct {
	*Process
	OTLP  string // for OTEL_EXPORTER_OTLP_ENDPOINT; it speaks http/protobuf
	Query string // serves /api/v3/traces/ID
}

const jaegerConfig = `yaml:
service:
  extensions: [jaeger_storage, jaeger_query]
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
  telemetry:
    metrics: {level: none}
extensions:
  jaeger_storage:
    backends:
      memory: {memory: {max_traces: 10000}}
  jaeger_query:
    storage: {traces: memory}
    http: {endpoint: "%s"}
    grpc: {endpoint: "%s"}
receivers:
  otlp:
    protocols:
      http: {endpoint: "%s"}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
`

// StartJaeger starts Jaeger v2.
func StartJaeger() (server *Jaeger, err error) {
	server = &Jaeger{}
	if server.OTLP, server.Query, err = named(OTLPVariable, JaegerVariable); err != nil || server.OTLP != "" {
		return server, err
	}
	program, err := installJaeger()
	if err != nil {
		return nil, err
	}
	server.Process, err = start("jaeger", 3, func(p *Process, ports []int) {
		server.Query, server.OTLP = "http://"+loopback(ports[0]), "http://"+loopback(ports[2])
		p.command = []string{
			program, "--config", fmt.Sprintf(jaegerConfig, loopback(ports[0]), loopback(ports[1]), loopback(ports[2])),
		}
		p.environment = []string{"OTEL_TRACES_SAMPLER=always_off"} // or it traces itself, to a fixed port
		p.ready = func() error { return errors.Join(answers(ports[0], "/api/v3/services")(), listens(ports[2])) }
	})
	return server, err
}
