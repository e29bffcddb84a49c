package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// dataset is a generated input. The cache knows it by its name, rows and script, so a change to convert needs a new
// name.
type dataset struct {
	name    string
	rows    int                         // at scale 1
	script  string                      // DuckDB's SQL, which finds the variables rows, dir and path set
	convert func(from, to string) error // if set, it makes the dataset from the file that the script writes
}

// link puts the datasets' files into the workload's folder, as links to the cache.
func (t *trial) link(ctx context.Context, datasets ...dataset) error {
	for _, d := range datasets {
		d.rows = t.scaled(d.rows)
		dir, err := d.cachedIn(ctx, t.cache)
		if err != nil {
			return fmt.Errorf("generate %s: %w", d.name, err)
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := t.linkFile(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}

// linkFile replaces the link that an earlier run with -keep may have left.
func (t *trial) linkFile(path string) error {
	link := t.path(filepath.Base(path))
	if err := os.Remove(link); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.linked = append(t.linked, path)
	return os.Symlink(path, link)
}

// warmFiles reads the datasets into the file cache, from which a virtual machine may drop them between two runs.
func (t *trial) warmFiles(ctx context.Context) error {
	if len(t.linked) == 0 {
		return nil
	}
	arguments := slices.Concat([]string{"-L"}, t.linked, []string{"-type", "f", "-exec", "cat", "{}", "+"})
	return exec.CommandContext(ctx, "find", arguments...).Run()
}

// cachedIn returns the dataset's folder in the cache. The folder appears whole, so benchmarks can share a cache.
func (d dataset) cachedIn(ctx context.Context, cache string) (string, error) {
	dir := filepath.Join(cache, fmt.Sprintf("%s-%d-%.4x", d.name, d.rows, sha256.Sum256([]byte(d.script))))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	log.Printf("writing %s with %d rows", d.name, d.rows)
	if err := os.MkdirAll(cache, 0o750); err != nil {
		return "", err
	}
	unfinished, err := os.MkdirTemp(cache, "unfinished-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(unfinished)
	if err := d.generate(ctx, unfinished); err != nil {
		return "", err
	}
	if err := os.Rename(unfinished, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return dir, nil
}

func (d dataset) generate(ctx context.Context, dir string) error {
	final := filepath.Join(dir, d.name)
	written := final
	if d.convert != nil {
		written = filepath.Join(dir, "unconverted")
	}
	variables := fmt.Sprintf("SET VARIABLE rows = %d; SET VARIABLE dir = %s; SET VARIABLE path = %s;\n",
		d.rows, duck.Literal(dir), duck.Literal(written))
	if _, err := askDuckDB(ctx, variables+d.script+"; SELECT 'done'"); err != nil || d.convert == nil {
		return err
	}
	return errors.Join(d.convert(written, final), os.Remove(written))
}
