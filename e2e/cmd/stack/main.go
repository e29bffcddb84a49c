// Command stack runs ClickHouse, MinIO, NATS and Jaeger until Ctrl-C, and prints the variables that point at them.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/millrace-etl/millrace/e2e/servers"
)

func main() {
	log.SetFlags(0)
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

func serve() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	clickHouse, err := servers.StartClickHouse()
	if err != nil {
		return err
	}
	defer clickHouse.Stop()
	minIO, err := servers.StartMinIO()
	if err != nil {
		return err
	}
	defer minIO.Stop()
	bucket, err := minIO.NewBucket(ctx)
	if err != nil {
		return err
	}
	nats, err := servers.StartNATS()
	if err != nil {
		return err
	}
	defer nats.Stop()
	jaeger, err := servers.StartJaeger()
	if err != nil {
		return err
	}
	defer jaeger.Stop()

	fmt.Println("# To load ClickHouse and keep traces:")
	export("MILLRACE_CONNECTION_WAREHOUSE", clickHouse.Native.String())
	export("OTEL_EXPORTER_OTLP_ENDPOINT", jaeger.OTLP)
	fmt.Println("# For services in processes of their own:")
	export("MILLRACE_NATS_URL", nats.URL)
	export("MILLRACE_STORE_URL", bucket)
	fmt.Println("# For the tests and the benchmark:")
	export(servers.ClickHouseVariable, clickHouse.Native.String())
	export(servers.ClickHouseHTTPVariable, clickHouse.HTTP.String())
	export(servers.S3Variable, minIO.Endpoint.String())
	export(servers.OTLPVariable, jaeger.OTLP)
	export(servers.JaegerVariable, jaeger.Query)
	log.Printf("Traces are at %s/api/v3/traces/ID. Ctrl-C stops the servers and removes their data.", jaeger.Query)
	<-ctx.Done()
	return nil
}

func export(name, value string) { fmt.Printf("export %s='%s'\n", name, value) }
