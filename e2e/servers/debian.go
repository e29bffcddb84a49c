package servers

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

// apt runs apt-get on fresh package lists of its own, which needs no root.
func apt(dir string, arguments ...string) (output string, err error) {
	_, err = locked("apt", func(state string) error {
		if err := os.MkdirAll(filepath.Join(state, "partial"), 0o750); err != nil {
			return err
		}
		command := []string{
			"apt-get", "-o", "Dir::State::Lists=" + state, "-o", "Dir::Cache=" + state, "-o", "Dir::Cache::Archives=" + state,
		}
		if _, err := run("", nil, append(command, "update")...); err != nil {
			return err
		}
		output, err = run(dir, []string{"LC_ALL=C"}, append(command, arguments...)...)
		return err
	})
	return output, err
}

// unpackDebian puts packages' files under dir without installing them, which needs no root.
func unpackDebian(dir string, packages ...string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	if _, err := apt(dir, append([]string{"download"}, packages...)...); err != nil {
		return err
	}
	archives, err := filepath.Glob(filepath.Join(dir, "*.deb"))
	for _, archive := range archives {
		_, failure := run(dir, nil, "dpkg-deb", "--extract", archive, ".")
		err = errors.Join(err, failure, os.Remove(archive))
	}
	return err
}

// missingLibrary finds a library in the output of a simulated installation.
var missingLibrary = regexp.MustCompile(`(?m)^Inst (lib\S+)`)

// unpackWithLibraries is unpackDebian that adds the libraries which the packages need and the machine lacks.
func unpackWithLibraries(dir string, packages ...string) error {
	plan, err := apt("", append([]string{"install", "--simulate", "--no-install-recommends"}, packages...)...)
	if err != nil {
		return err
	}
	for _, match := range missingLibrary.FindAllStringSubmatch(plan, -1) {
		packages = append(packages, match[1])
	}
	return unpackDebian(dir, packages...)
}
