package encrypted

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

const keySize = 32

// Key says where the encryption key is.
type Key struct {
	// Text is MILLRACE_ENCRYPTION_KEY.
	Text string
	// File holds the key where Text is empty, and is made when the first value is stored. It may be "".
	File string
}

// CheckKey says what is wrong with the text of a key.
func CheckKey(text string) error {
	_, err := parseKey("MILLRACE_ENCRYPTION_KEY", text)
	return err
}

// sealer is AES-256-GCM under one key.
type sealer struct {
	cipher.AEAD
	// id tells a wrong key from a damaged record.
	id string
}

func parseKey(origin, text string) (sealer, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	if err != nil || len(key) != keySize {
		return sealer{}, fmt.Errorf("%s takes %d bytes in base64; `openssl rand -base64 %[2]d` makes a key", origin, keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return sealer{}, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	sum := sha256.Sum256(append([]byte("millrace key id "), key...))
	return sealer{AEAD: aead, id: hex.EncodeToString(sum[:8])}, err
}

var errNoKey = errors.New("MILLRACE_ENCRYPTION_KEY is not set")

func (k Key) load() (sealer, error) {
	if k.Text != "" {
		return parseKey("MILLRACE_ENCRYPTION_KEY", k.Text)
	}
	if k.File == "" {
		return sealer{}, refusal.Conflictf(
			"%w; give every service the same key, which `openssl rand -base64 %d` makes before anything is stored",
			errNoKey, keySize)
	}
	text, err := os.ReadFile(k.File)
	if errors.Is(err, fs.ErrNotExist) {
		return sealer{}, refusal.Conflictf(
			"%w and %s is missing; bring back the key that the stored values were encrypted with", errNoKey, k.File)
	}
	if err != nil {
		return sealer{}, fmt.Errorf("read the encryption key: %w", err)
	}
	return parseKey(k.File, string(text))
}

// generate creates the key's file, and syncs it to disk before anything is encrypted with it. If two processes do
// so at once, the first wins.
func (k Key) generate() error {
	if err := os.MkdirAll(filepath.Dir(k.File), 0o700); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(k.File), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	key := make([]byte, keySize)
	_, _ = rand.Read(key) // it never fails
	_, err = partial.WriteString(base64.StdEncoding.EncodeToString(key) + "\n")
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if err := os.Link(partial.Name(), k.File); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := os.Open(filepath.Dir(k.File))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
