package main

import (
	"context"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
)

// secretInput takes a value from the second argument or, if that is absent or "-", from standard input,
// where the shell's history and the list of processes do not see it.
func (c call) secretInput(ctx context.Context, what string) (value string, err error) {
	if len(c.args) > 1 && c.args[1] != "-" {
		value = c.args[1]
	} else if value, err = c.readSecret(ctx, what); err != nil {
		return "", err
	}
	switch {
	case value == "":
		return "", usageErrorf("the %s is empty; type it, or pipe it to standard input", what)
	case len(value) > encrypted.MaxValue:
		return "", usageErrorf("the %s is longer than %d bytes", what, encrypted.MaxValue)
	case !utf8.ValidString(value):
		return "", usageErrorf("the %s is not UTF-8 text; encode it, for example in base64", what)
	default:
		return value, nil
	}
}

func (c call) readSecret(ctx context.Context, what string) (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(c.InOrStdin(), 2*encrypted.MaxValue)) }
	terminal := int(os.Stdin.Fd())
	if before, err := term.GetState(terminal); err == nil {
		c.PrintErrf("Type the %s (it is not shown): ", what)
		defer c.PrintErrln()
		defer func() { _ = term.Restore(terminal, before) }() // Ctrl-C would leave the echo off
		read = func() ([]byte, error) { return term.ReadPassword(terminal) }
	}
	var value []byte
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimRight(string(value), "\r\n"), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
