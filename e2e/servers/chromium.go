package servers

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// ChromiumVariable names the browser for the console's tests, which is then used instead of Debian's.
const ChromiumVariable = "MILLRACE_TEST_CHROMIUM"

// An unpacked Chromium has to be told where its libraries and fonts are.
const (
	chromiumScript = `#!/bin/sh
root=$(dirname "$0")
libraries="usr/lib/x86_64-linux-gnu"
export LD_LIBRARY_PATH="$root/$libraries:$root/$libraries/pulseaudio:$root/lib/x86_64-linux-gnu"
export FONTCONFIG_FILE="$root/fonts.conf"
exec "$root/usr/lib/chromium/chromium-headless-shell" "$@"
`
	fontConfig = `<fontconfig><dir>%[1]s/usr/share/fonts</dir><cachedir>%[1]s/font-cache</cachedir></fontconfig>`
)

// headlessShell is Chromium without a browser's windows, which takes much less processor time than the whole.
const headlessShell = "chromium-headless-shell"

// Chromium returns the path of the headless shell. If the machine has none, it unpacks Debian's, which needs no root.
func Chromium() (string, error) {
	if path := os.Getenv(ChromiumVariable); path != "" {
		return path, nil
	}
	if onPath(headlessShell) {
		return exec.LookPath(headlessShell)
	}
	dir, err := cached(headlessShell, "chromium", func(dir string) error {
		if err := unpackWithLibraries(dir, headlessShell, "chromium-common", "fonts-dejavu-core"); err != nil {
			return err
		}
		return errors.Join(
			os.WriteFile(filepath.Join(dir, "fonts.conf"), fmt.Appendf(nil, fontConfig, dir), 0o600),
			os.WriteFile(filepath.Join(dir, "chromium"), []byte(chromiumScript), 0o700),
		)
	})
	return filepath.Join(dir, "chromium"), err
}
