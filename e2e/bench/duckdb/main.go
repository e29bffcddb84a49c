// Command duckdb runs a file of SQL in DuckDB, with DuckDB's own settings. It stands for the DuckDB program in the
// benchmark, so that both sides of a comparison have the same build of the engine.
package main

import (
	"database/sql"
	"errors"
	"log"
	"os"

	_ "github.com/duckdb/duckdb-go/v2" // the driver "duckdb"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: duckdb SCRIPT")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	script, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	database, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	_, err = database.Exec(string(script))
	return errors.Join(err, database.Close())
}
