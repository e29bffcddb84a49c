package sandbox_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
)

// interrupted lets something happen in the middle of an upload.
type interrupted func()

func (meanwhile interrupted) Read([]byte) (int, error) {
	meanwhile()
	return 0, io.EOF
}

func TestAnUploadReplacesOnlyTheVersionThatItsUserSaw(t *testing.T) {
	const name = "Hiring Data"
	ctx := t.Context()
	sandboxes := sandbox.Sandboxes{Store: objectstore.NewFolder(t.TempDir())}
	if _, err := sandboxes.CreateSandbox(ctx, contracts.NewSandbox{Name: name}); err != nil {
		t.Fatal(err)
	}
	replace := func(want error, version string, size int64, parts ...io.Reader) string {
		t.Helper()
		stored, err := sandboxes.ReplaceSandboxFile(ctx, name, "a.csv", version, io.MultiReader(parts...), size)
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
		return stored.Version
	}
	first := replace(nil, "", 1, strings.NewReader("1"))
	replace(sandbox.ErrChanged, "", 4, strings.NewReader("mine"))
	seen := replace(nil, first, -1, strings.NewReader("22"))
	replace(sandbox.ErrChanged, first, 4, strings.NewReader("mine"))
	for _, size := range []int64{4, -1} {
		colleague := interrupted(func() { seen = replace(nil, seen, 6, strings.NewReader("theirs")) })
		replace(sandbox.ErrChanged, seen, size, strings.NewReader("mi"), colleague, strings.NewReader("ne"))
	}
	content, err := sandboxes.OpenSandboxFile(ctx, name, "a.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer content.Close()
	if text, err := io.ReadAll(content); string(text) != "theirs" {
		t.Errorf("the file holds %q (%v)", text, err)
	}
}
