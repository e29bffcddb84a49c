package scan_test

import (
	"os"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	tempRoot = must(os.MkdirTemp("", "millrace-files-"))
	goleak.VerifyTestMain(closing{m})
}

// closing frees what the tests share before the search for leaks.
type closing struct{ *testing.M }

func (c closing) Run() int {
	defer os.RemoveAll(tempRoot)
	defer closeSessions()
	return c.M.Run()
}
