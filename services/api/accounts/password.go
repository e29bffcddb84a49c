package accounts

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

const (
	shortestPassword = 8
	longestPassword  = 1024
)

// passwordHash is a password under Argon2id. Each hash keeps its own cost, so that the cost can be raised.
type passwordHash struct {
	Salt   string `json:"salt"`
	Passes uint32 `json:"passes"`
	KiB    uint32 `json:"kib"`
	Sum    []byte `json:"sum"`
}

// newSalt starts a hash with the minimum cost that OWASP recommends. Until it has a sum, it matches no password.
func newSalt() passwordHash { return passwordHash{Salt: rand.Text(), Passes: 2, KiB: 19 << 10} }

// hashing is a semaphore that bounds the memory and the cores that concurrent logins can take.
var hashing = make(chan struct{}, 2)

func (h passwordHash) sum(ctx context.Context, password string) ([]byte, error) {
	select {
	case hashing <- struct{}{}:
		defer func() { <-hashing }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	// Keyboards differ in how they spell an accented letter.
	return argon2.IDKey([]byte(norm.NFC.String(password)), []byte(h.Salt), h.Passes, h.KiB, 1, 32), nil
}

func hashPassword(ctx context.Context, password string) (h passwordHash, err error) {
	if length := utf8.RuneCountInString(password); length < shortestPassword || length > longestPassword {
		return h, refusal.Invalidf("a password takes from %d to %d characters", shortestPassword, longestPassword)
	}
	h = newSalt()
	h.Sum, err = h.sum(ctx, password)
	return h, err
}

func (h passwordHash) matches(ctx context.Context, password string) (bool, error) {
	sum, err := h.sum(ctx, password)
	return err == nil && subtle.ConstantTimeCompare(sum, h.Sum) == 1, err
}
