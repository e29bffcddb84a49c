// Command test installs the servers and the browser, and runs all tests. Its arguments go to `go test`.
package main

import (
	"errors"
	"log"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/e2e/servers"
)

// concurrent matches the packages that are tested with the race detector: those whose own code shares memory between
// goroutines. The others spend their time in DuckDB or in servers, where it finds nothing and costs minutes.
var concurrent = regexp.MustCompile(`/millrace/(services/|pkg/(run/|schedule|platform/|secret|duck|sql/execute|` +
	`connector/(httpapi|command)|format/parquet))`)

func main() {
	log.SetFlags(0)
	if err := test(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func test(arguments []string) error {
	if err := servers.CheckMachine(); err != nil {
		return err
	}
	if err := servers.UseFastLinker(); err != nil {
		return err
	}
	if err := servers.Install(); err != nil {
		return err
	}
	if err := servers.KeepFilesInMemory(); err != nil {
		return err
	}
	root, err := servers.Root()
	if err != nil {
		return err
	}
	if err := os.Chdir(root); err != nil {
		return err
	}
	// The slow packages come first, so that the others run while those wait.
	listing, err := exec.Command("go", "list", "./e2e/...", "./pkg/sql/...", "./...").Output()
	if err != nil {
		return err
	}
	var plain, raced []string
	for name := range strings.FieldsSeq(string(listing)) {
		if concurrent.MatchString(name) {
			raced = append(raced, name)
		} else {
			plain = append(plain, name)
		}
	}
	plainErr := goTest(slices.Concat(arguments, plain))
	racedErr := goTest(slices.Concat([]string{"-race"}, arguments, raced))
	return errors.Join(plainErr, racedErr)
}

func goTest(arguments []string) error {
	flags := []string{"test", "-timeout=30m", "-p=3", "-vet=off", "-exec=env -u GOGC"}
	command := exec.Command("go", append(flags, arguments...)...)
	command.Env = append(os.Environ(), servers.QuickBuilds)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
