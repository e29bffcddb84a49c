package servers

import (
	"strings"
	"testing"
)

func TestABareMachineIsToldAllThatItLacksAtOnce(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(MariaDBVariable, "")
	err := CheckMachine()
	for _, want := range []string{"build-essential", "micromamba", "apt-get, to unpack", "user namespaces"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q is not named in: %v", want, err)
		}
	}
}
