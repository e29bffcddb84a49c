// Command launcher runs the servers that come as libraries, and ends any server when its parent ends.
//
//	launcher guard PROGRAM ARGUMENT...   runs PROGRAM until standard input closes
//	launcher nats ARGUMENT...            is nats-server
//	launcher clickhouse LIBRARY ARGUMENT...
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"

	"github.com/ebitengine/purego"
	"github.com/nats-io/nats-server/v2/server"
	"golang.org/x/sys/unix"
)

func main() {
	commands := map[string]func([]string) error{"guard": guard, "nats": nats, "clickhouse": clickhouse}
	if len(os.Args) < 3 || commands[os.Args[1]] == nil {
		log.Fatal("usage: launcher guard|nats|clickhouse ARGUMENT...")
	}
	if err := commands[os.Args[1]](os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

// guard prints the program's process id. The system closes the parent's end of standard input however
// the parent dies, so no server outlives a killed test.
func guard(arguments []string) error {
	program := exec.Command(arguments[0], arguments[1:]...)
	program.Stdout, program.Stderr = os.Stderr, os.Stderr
	if err := program.Start(); err != nil {
		return err
	}
	fmt.Println(program.Process.Pid)
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error also means that the parent is gone
		_ = program.Process.Signal(syscall.SIGKILL)
	}()
	return program.Wait()
}

func nats(arguments []string) error {
	options, err := server.ConfigureOptions(flag.CommandLine, arguments, server.PrintServerAndExit, flag.Usage,
		server.PrintTLSHelpAndDie)
	if err != nil {
		return err
	}
	options.SyncAlways = true
	instance, err := server.NewServer(options)
	if err != nil {
		return err
	}
	instance.ConfigureLogger()
	instance.Start()
	instance.WaitForShutdown()
	return nil
}

func clickhouse(arguments []string) error {
	runtime.LockOSThread()
	// Unless it is interactive on a terminal, the engine aborts at a wrong password or a broken connection.
	terminal, err := syscall.Open("/dev/ptmx", syscall.O_RDWR|syscall.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	if err := unix.Dup2(terminal, syscall.Stdin); err != nil {
		return err
	}
	library, err := purego.Dlopen(arguments[0], purego.RTLD_NOW)
	if err != nil {
		return err
	}
	var run func(argc int32, argv []*byte) uintptr
	var failure func(result uintptr) string
	purego.RegisterLibFunc(&run, library, "chdb_query_cmdline")
	purego.RegisterLibFunc(&failure, library, "chdb_result_error")
	argv, err := syscall.SlicePtrFromStrings(append([]string{"clickhouse", "--interactive"}, arguments[1:]...))
	if err != nil {
		return err
	}
	return errors.New("ClickHouse ended: " + failure(run(int32(len(argv)-1), argv)))
}
