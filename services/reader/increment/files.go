package increment

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"

	"github.com/millrace-etl/millrace/contracts"
)

// NewFiles picks the files whose names or contents have not been loaded. RememberFiles follows their scan.
func (r *Read) NewFiles(
	ctx context.Context, found []contracts.NamedObject,
) (fresh []contracts.NamedObject, note string, err error) {
	r.files = map[string]contracts.LoadedFile{}
	maps.Copy(r.files, r.earlier.Files)
	for _, file := range found {
		loaded := r.files[file.Name]
		now := contracts.LoadedFile{Version: file.Object.Version, Size: file.Object.Size, SHA256: loaded.SHA256}
		if now != loaded { // A copy, an upload or a touch changes the version, so compare the contents.
			if now.SHA256, err = r.digest(ctx, file.Object); err != nil {
				return nil, "", fmt.Errorf("%s: %w", file.Name, err)
			}
		}
		r.files[file.Name] = now
		if now.SHA256 == loaded.SHA256 {
			continue
		}
		if loaded.Size > 0 && len(r.Appends) > 0 {
			return nil, "", fmt.Errorf("%s has changed since its rows were appended, "+
				"and reading it again would double them; "+
				"restore it and put new rows in a new file, or run once with --full-refresh, "+
				"which reads all files and replaces the targets", file.Name)
		}
		fresh = append(fresh, file)
	}
	return fresh, fmt.Sprintf("new files: %d of %d", len(fresh), len(found)), nil
}

func (r *Read) digest(ctx context.Context, object contracts.Object) (string, error) {
	content, err := r.request.Objects.Open(ctx, object, 0, object.Size)
	if err != nil {
		return "", err
	}
	defer content.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// RememberFiles sets Reached, given the columns of the new files.
func (r *Read) RememberFiles(ctx context.Context, schema contracts.Schema) error {
	return r.reach(ctx, contracts.Position{Files: len(r.files)}, schema, contracts.CursorMemory{Files: r.files})
}
