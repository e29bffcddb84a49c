// Command employees runs a MariaDB with the source of examples/employees until Ctrl-C, and prints its connection.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/millrace-etl/millrace/e2e/employees"
	"github.com/millrace-etl/millrace/e2e/servers"
)

func main() {
	count := flag.Int("employees", employees.Full, "how many employees; each has nine or ten salaries")
	flag.Parse()
	log.SetFlags(0)
	if err := serve(*count); err != nil {
		log.Fatal(err)
	}
}

func serve(count int) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server, err := servers.StartMariaDB()
	if err != nil {
		return err
	}
	defer server.Stop()
	database, err := employees.Load(ctx, server, count)
	if err != nil {
		return err
	}
	fmt.Printf("export MILLRACE_CONNECTION_HR='%s'\n", database.URL)
	log.Print("Ctrl-C stops the server and removes its data.")
	<-ctx.Done()
	return nil
}
