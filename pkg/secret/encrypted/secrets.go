package encrypted

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/pkg/secret"
)

var _ secret.Store = (*Keyring)(nil)

// Secret implements secret.Store.
func (k *Keyring) Secret(ctx context.Context, name string) (value string, found bool, err error) {
	return k.Value(ctx, Secret, name)
}

// SecretNames implements secret.Store.
func (k *Keyring) SecretNames(ctx context.Context) []string { return k.Names(ctx, Secret) }

// SecretValues implements secret.Store.
func (k *Keyring) SecretValues(ctx context.Context) []string {
	_, _ = k.List(ctx, Secret) // if the store is down, those that this process has used are still known
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return slices.Collect(maps.Keys(k.secrets))
}
