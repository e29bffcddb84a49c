package encrypted_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
)

func keyOf(letter string) encrypted.Key {
	return encrypted.Key{Text: base64.StdEncoding.EncodeToString([]byte(strings.Repeat(letter, 32)))}
}

func put(t *testing.T, ring *encrypted.Keyring, name, value string) error {
	return ring.Put(t.Context(), encrypted.Secret, encrypted.Label{Name: name}, value)
}

func expect(t *testing.T, ring *encrypted.Keyring, name, want string) {
	t.Helper()
	if value, found, err := ring.Secret(t.Context(), name); !found || !strings.Contains(fmt.Sprint(value, err), want) {
		t.Errorf("%s is %q (%t, %v), want %q", name, value, found, err, want)
	}
}

func TestAWrongOrMissingKeyLosesNothing(t *testing.T) {
	store := objectstore.NewFolder(t.TempDir())
	file := filepath.Join(t.TempDir(), "key")
	right := encrypted.New(store, keyOf("a"))
	if err := put(t, right, "API-key", "first"); err != nil {
		t.Fatal(err)
	}
	for _, key := range []encrypted.Key{keyOf("b"), {}, {File: file}} {
		other := encrypted.New(store, key)
		expect(t, other, "api_key", "MILLRACE_ENCRYPTION_KEY")
		for _, name := range []string{"api_key", "new"} {
			if err := put(t, other, name, "second"); err == nil || !strings.Contains(err.Error(), "nothing was changed") {
				t.Errorf("storing %s under %+v: %v", name, key, err)
			}
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a new key was generated beside values that need the old one")
	}
	expect(t, right, "api_key", "first")

	lost := encrypted.New(store, encrypted.Key{File: file})
	if err := lost.Remove(t.Context(), encrypted.Secret, "api_key"); err != nil || put(t, lost, "new", "second") != nil {
		t.Errorf("no fresh start after a lost key: %v", err)
	}
}

func TestProcessesThatStartTogetherShareOneKey(t *testing.T) {
	store := objectstore.NewFolder(t.TempDir())
	key := encrypted.Key{File: filepath.Join(t.TempDir(), "data", "key")}
	var processes conc.WaitGroup
	for i := range 8 {
		processes.Go(func() {
			if err := put(t, encrypted.New(store, key), fmt.Sprint(i), fmt.Sprint("value", i)); err != nil {
				t.Error(err)
			}
		})
	}
	processes.Wait()
	for i := range 8 {
		expect(t, encrypted.New(store, key), fmt.Sprint(i), fmt.Sprint("value", i))
	}
	if info, err := os.Stat(key.File); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file: %v, %v", info, err)
	}
}

func TestAChangeShowsAtOnceAndTheOldValueStaysHidden(t *testing.T) {
	store := objectstore.NewFolder(t.TempDir())
	api := encrypted.New(store, keyOf("a"))
	worker := encrypted.New(store, keyOf("a"))
	values := []string{"value 1", "value 2", "value 3"}
	for _, value := range values {
		if err := put(t, api, "s", value); err != nil {
			t.Fatal(err)
		}
		expect(t, worker, "s", value)
	}
	if known := slices.Sorted(slices.Values(worker.SecretValues(t.Context()))); !slices.Equal(known, values) {
		t.Errorf("the worker would mask %q", known)
	}
}

func TestARecordOpensOnlyUnderItsOwnName(t *testing.T) {
	dir := t.TempDir()
	ring := encrypted.New(objectstore.NewFolder(dir), keyOf("a"))
	if put(t, ring, "s", "value") != nil || ring.Put(t.Context(), encrypted.Connection, encrypted.Label{Name: "db"}, "mysql://u:pw@db.test") != nil {
		t.Fatal("cannot store")
	}
	secrets := filepath.Join(dir, "keyring", "secrets")
	if os.Link(filepath.Join(dir, "keyring", "connections", "db"), filepath.Join(secrets, "db")) != nil ||
		os.WriteFile(filepath.Join(secrets, "cut"), []byte("{"), 0o600) != nil {
		t.Fatal("cannot damage the store")
	}
	expect(t, ring, "db", "damaged")
	expect(t, ring, "cut", "damaged")
	if _, found, _ := ring.Secret(t.Context(), "../connections/db"); found || put(t, ring, "cut", "mended") != nil {
		t.Error("a name led out of its folder, or a damaged record cannot be replaced")
	}
}
