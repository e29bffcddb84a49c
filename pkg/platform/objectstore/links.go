package objectstore

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// Confined is the folder, refusing any key that a symbolic link leads out of it.
func (f Folder) Confined() Folder { return Folder{root: f.root, confined: true} }

// checkLinks follows the part of the key that exists. What is yet to be made will be no link.
func (f Folder) checkLinks(key string) error {
	for part := filepath.Clean(key); part != "."; part = filepath.Dir(part) {
		if _, err := os.Lstat(filepath.Join(f.root, part)); isMissing(err) {
			continue
		}
		root, rootErr := filepath.EvalSymlinks(f.root)
		target, err := filepath.EvalSymlinks(filepath.Join(f.root, part))
		if isMissing(err) { // it was removed just now, or is a link to nothing, which can be neither read nor entered
			continue
		} else if err != nil || rootErr != nil {
			return cmp.Or(rootErr, err)
		}
		if inside, err := filepath.Rel(root, target); err != nil || !filepath.IsLocal(inside) {
			return fmt.Errorf("a link leads %s out of its connection, and a server does not follow it; add a connection for where it leads", key)
		}
		break
	}
	return nil
}
