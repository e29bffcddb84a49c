// Package sandbox keeps named, described collections of files in the object store.
package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

const (
	recordFolder   = "sandboxes/"
	maxFileName    = 255
	maxDescription = 4096
)

// The errors that callers tell apart.
var (
	ErrInvalid  = errors.New("not allowed")
	ErrExists   = errors.New("already exists")
	ErrNotFound = errors.New("not found")
)

var sandboxName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// Folder is where a sandbox's files lie in the store.
func Folder(name string) string { return "sandbox-files/" + name }

// Sandboxes is safe for concurrent use.
type Sandboxes struct{ Store objectstore.Store }

// CreateSandbox makes an empty sandbox.
func (s Sandboxes) CreateSandbox(ctx context.Context, wanted contracts.NewSandbox) (contracts.Sandbox, error) {
	created := contracts.Sandbox{
		Format: contracts.Format, Name: wanted.Name, Description: wanted.Description, Created: time.Now().UTC(),
	}
	if len(wanted.Description) > maxDescription {
		return created, fmt.Errorf("a description of over %d bytes is %w; shorten it", maxDescription, ErrInvalid)
	}
	if err := s.Check(ctx, wanted.Name); err == nil {
		return created, fmt.Errorf("the sandbox %q %w; upload to it or choose another name", wanted.Name, ErrExists)
	} else if !errors.Is(err, ErrNotFound) {
		return created, err
	}
	record, err := json.Marshal(created)
	if err == nil {
		_, err = s.Store.Put(ctx, recordFolder+wanted.Name, bytes.NewReader(record), int64(len(record)))
	}
	return created, err
}

// Check fails unless the sandbox exists.
func (s Sandboxes) Check(ctx context.Context, name string) error {
	if !sandboxName.MatchString(name) {
		return fmt.Errorf("the sandbox name %q is %w; use up to 64 letters, digits, - and _", name, ErrInvalid)
	}
	if _, err := s.Store.Stat(ctx, recordFolder+name); !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	records, err := s.Store.List(ctx, recordFolder, 1)
	if err != nil {
		return err
	}
	names := make([]string, len(records))
	for i, record := range records {
		names[i] = strings.TrimPrefix(record.Key, recordFolder)
	}
	return fmt.Errorf("the sandbox %q was %w (`millrace sandbox create` makes one)%s",
		name, ErrNotFound, suggest.Hint(name, names))
}

// ListSandboxes returns all sandboxes by name.
func (s Sandboxes) ListSandboxes(ctx context.Context) ([]contracts.Sandbox, error) {
	records, err := s.Store.List(ctx, recordFolder, 1)
	if err != nil {
		return nil, err
	}
	sandboxes := make([]contracts.Sandbox, len(records))
	for i, record := range records {
		stored, err := s.Store.Open(ctx, record, 0, record.Size)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(stored)
		if err := errors.Join(err, stored.Close()); err != nil {
			return nil, err
		}
		if err := contracts.Decode(data, &sandboxes[i]); err != nil {
			return nil, err
		}
	}
	return sandboxes, nil
}

// RemoveSandbox deletes a sandbox with its files.
func (s Sandboxes) RemoveSandbox(ctx context.Context, name string) error {
	if err := s.Check(ctx, name); err != nil {
		return err
	}
	if err := s.Store.DeleteFolder(ctx, Folder(name)); err != nil {
		return err
	}
	return s.Store.Delete(ctx, recordFolder+name)
}

func (s Sandboxes) fileKey(ctx context.Context, sandbox, file string) (string, error) {
	if !isFileName(file) {
		return "", fmt.Errorf("the file name %q is %w; use up to %d bytes of UTF-8 with no slash or control character",
			file, ErrInvalid, maxFileName)
	}
	return Folder(sandbox) + "/" + file, s.Check(ctx, sandbox)
}

func isFileName(name string) bool {
	return fs.ValidPath(name) && name != "." && len(name) <= maxFileName &&
		!strings.ContainsAny(name, `/\`) && !strings.ContainsFunc(name, unicode.IsControl)
}

// PutSandboxFile streams a file into a sandbox, replacing one of the same name only once all has arrived.
// size is -1 when unknown.
func (s Sandboxes) PutSandboxFile(
	ctx context.Context, sandbox, file string, content io.Reader, size int64,
) (contracts.SandboxFile, error) {
	key, err := s.fileKey(ctx, sandbox, file)
	if err != nil {
		return contracts.SandboxFile{}, err
	}
	entry, err := s.Store.Put(ctx, key, content, size)
	return contracts.SandboxFile{Name: file, Size: entry.Size, Modified: entry.Modified}, err
}

// ListSandboxFiles returns a sandbox's files by name.
func (s Sandboxes) ListSandboxFiles(ctx context.Context, sandbox string) ([]contracts.SandboxFile, error) {
	if err := s.Check(ctx, sandbox); err != nil {
		return nil, err
	}
	entries, err := s.Store.List(ctx, Folder(sandbox)+"/", 1)
	files := make([]contracts.SandboxFile, len(entries))
	for i, entry := range entries {
		files[i] = contracts.SandboxFile{
			Name: strings.TrimPrefix(entry.Key, Folder(sandbox)+"/"), Size: entry.Size, Modified: entry.Modified,
		}
	}
	return files, err
}

// RemoveSandboxFile deletes one file.
func (s Sandboxes) RemoveSandboxFile(ctx context.Context, sandbox, file string) error {
	key, err := s.fileKey(ctx, sandbox, file)
	if err != nil {
		return err
	}
	if _, err := s.Store.Stat(ctx, key); errors.Is(err, objectstore.ErrNotFound) {
		return fmt.Errorf("the file %q was %w; `millrace sandbox ls %s` lists them", file, ErrNotFound, sandbox)
	}
	return s.Store.Delete(ctx, key)
}
