package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

const (
	// maxLoggedLines keeps a talkative program from pushing other runs' lines out of the logs.
	maxLoggedLines = 10_000
	// longestLine is what is logged of a line at most. The rest is dropped, since it may start inside a secret.
	longestLine = 64 << 10
)

// Exec runs a program for its effect. It passes log each line of the program's standard output and standard error,
// with its secrets masked. When it returns, no process is left in the program's group.
func Exec(ctx context.Context, request Request, log func(line string)) error {
	var last tail
	lines := 0
	take := func(line []byte, isCut bool) {
		last.keep(line)
		lines++
		text := strings.TrimRight(string(line), "\r\n")
		if isCut {
			last.keep([]byte(excerpt.Mark + "\n"))
			text += excerpt.Mark
		}
		if lines <= maxLoggedLines {
			log(strings.ToValidUTF8(request.Secrets.Message(text), "?"))
		}
	}
	err := watch(ctx, request, streams{
		read:    func(output io.Reader) error { return readLines(output, take) },
		explain: func() string { return last.shown(request.Secrets, "; its last output:", " and printed nothing") },
	})
	if lines > maxLoggedLines {
		log(fmt.Sprintf("the program printed %d more lines, which are not logged", lines-maxLoggedLines))
	}
	return err
}

// readLines passes on each line, or the start of one that is too long.
func readLines(in io.Reader, take func(line []byte, isCut bool)) error {
	lines := bufio.NewReaderSize(in, longestLine)
	inLongLine := false
	for {
		line, err := lines.ReadSlice('\n')
		isCut := errors.Is(err, bufio.ErrBufferFull)
		if len(line) > 0 && !inLongLine {
			take(line, isCut)
		}
		inLongLine = isCut
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !isCut:
			return err
		}
	}
}
