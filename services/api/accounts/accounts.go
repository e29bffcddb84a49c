// Package accounts keeps users, API tokens and sessions in JetStream, where every api replica sees a
// change at once. Of a password, token or session key only a hash is stored.
package accounts

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

// Accounts is safe for concurrent use.
type Accounts struct {
	bucket bus.Bucket
	// root is the digest of MILLRACE_TOKEN, or "".
	root  string
	now   func() time.Time
	swept atomic.Int64 // when old counts of guesses were last removed, in Unix seconds
}

var _ interface {
	api.Accounts
	api.Sessions
} = (*Accounts)(nil)

// Open creates the bucket if it is missing. rootToken, unless empty, is an admin's token that is not stored.
func Open(ctx context.Context, b *bus.Bus, rootToken string) (*Accounts, error) {
	bucket, err := b.Bucket(ctx, "millrace_access")
	a := &Accounts{bucket: bucket, now: func() time.Time { return time.Now().UTC() }}
	if rootToken != "" {
		a.root = digest(rootToken)
	}
	return a, err
}

// digest is a fast hash, which is safe only for text that is too random to be guessed.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// expiring is a record that expires.
type expiring struct {
	Format  int       `json:"format"`
	Expires time.Time `json:"expires"`
}

type record interface {
	userList | token | session | attemptCount | expiring
}

func table[T record](a *Accounts) *records.Table[T] { return records.TableIn[T](a.bucket) }

// get returns revision 0 for a missing record.
func get[T record](ctx context.Context, a *Accounts, key string) (T, records.Revision, error) {
	return table[T](a).Get(ctx, key)
}

func update[T record](ctx context.Context, a *Accounts, key string, change func(*T) error) error {
	_, err := table[T](a).Update(ctx, key, change)
	return err
}

func put[T record](ctx context.Context, a *Accounts, key string, value T) error {
	return update(ctx, a, key, func(stored *T) error {
		*stored = value
		return nil
	})
}

// all returns the records that match a pattern, by key.
func all[T record](ctx context.Context, a *Accounts, pattern string) (map[string]T, error) {
	keys, err := table[T](a).Keys(ctx, pattern)
	if err != nil {
		return nil, err
	}
	found := map[string]T{}
	for _, key := range keys {
		value, revision, err := get[T](ctx, a, key)
		if err != nil {
			return nil, err
		}
		if revision != 0 {
			found[key] = value
		}
	}
	return found, nil
}

func (a *Accounts) erase(ctx context.Context, pattern string) error {
	return table[expiring](a).Erase(ctx, pattern)
}

// sweep removes the expired records that match a pattern.
func (a *Accounts) sweep(ctx context.Context, pattern string) error {
	records, err := all[expiring](ctx, a, pattern)
	for key, record := range records {
		if !record.Expires.After(a.now()) {
			err = errors.Join(err, a.erase(ctx, key))
		}
	}
	return err
}
