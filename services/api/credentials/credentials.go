// Package credentials manages the stored connections and secrets, and has the workers test and query the connections.
package credentials

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/secret"
	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
)

// Vault is safe for concurrent use.
type Vault struct {
	Keyring     *encrypted.Keyring
	Connections *registry.Registry // this process's
	Store       objectstore.Store  // Millrace's own
	// Workers reaches the readers and writers. If it is nil, this process opens the connections itself.
	Workers *bus.Bus
}

var _ interface {
	api.Connections
	api.Vault
} = Vault{}

// ListConnections implements api.Connections.
func (v Vault) ListConnections(ctx context.Context) ([]contracts.Connection, error) {
	listed := v.environment(ctx).Connections
	items, err := v.Keyring.List(ctx, encrypted.Connection)
	for _, item := range items {
		listed = append(listed, registry.Describe(item))
	}
	return registry.InEffect(listed), err
}

// PutConnection implements api.Vault.
func (v Vault) PutConnection(
	ctx context.Context, name string, location contracts.ConnectionURL,
) (saved contracts.Connection, err error) {
	if err := encrypted.CheckName(encrypted.Connection, name); err != nil {
		return saved, err
	}
	item := encrypted.Item{Label: label(ctx, name)}
	if item.Value, item.AdminOnly, err = v.vet(ctx, name, location); err != nil {
		return saved, err
	}
	if err := v.mayChange(ctx, encrypted.Connection, name); err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return saved, err
	}
	if slices.ContainsFunc(v.environment(ctx).Connections, func(other contracts.Connection) bool {
		return other.Origin == contracts.FromEnvironment && other.Name == contracts.ConnectionKey(name)
	}) {
		return saved, overriddenError(registry.Variable(name))
	}
	return registry.Describe(item), v.Keyring.Put(ctx, encrypted.Connection, item.Label, item.Value)
}

// RemoveConnection implements api.Vault.
func (v Vault) RemoveConnection(ctx context.Context, name string) error {
	return v.remove(ctx, encrypted.Connection, name)
}

// ListSecrets implements api.Vault.
func (v Vault) ListSecrets(ctx context.Context) ([]contracts.Secret, error) {
	listed := []contracts.Secret{}
	for _, name := range v.environment(ctx).Secrets {
		listed = append(listed, contracts.Secret{Name: name, Origin: contracts.FromEnvironment})
	}
	items, err := v.Keyring.List(ctx, encrypted.Secret)
	for _, item := range items {
		listed = append(listed, describeSecret(item))
	}
	byName := func(a, b contracts.Secret) int { return cmp.Compare(secret.Variable(a.Name), secret.Variable(b.Name)) }
	slices.SortStableFunc(listed, byName)
	return slices.CompactFunc(listed, func(a, b contracts.Secret) bool { return byName(a, b) == 0 }), err
}

func describeSecret(item encrypted.Item) contracts.Secret {
	described := contracts.Secret{
		Name: item.Name, Origin: contracts.FromStore, Updated: item.Updated, UpdatedBy: item.UpdatedBy,
	}
	if item.Locked != nil {
		described.Problem = item.Locked.Error()
	}
	return described
}

// PutSecret implements api.Vault.
func (v Vault) PutSecret(
	ctx context.Context, name string, value contracts.SecretValue,
) (saved contracts.Secret, err error) {
	if strings.TrimSpace(value.Value) == "" {
		return saved, refusal.Invalidf("the secret is empty; give it a value")
	}
	if slices.ContainsFunc(v.environment(ctx).Secrets, func(other string) bool {
		return secret.Variable(other) == secret.Variable(name)
	}) {
		return saved, overriddenError(secret.Variable(name))
	}
	item := encrypted.Item{Label: label(ctx, name)}
	return describeSecret(item), v.Keyring.Put(ctx, encrypted.Secret, item.Label, value.Value)
}

// RemoveSecret implements api.Vault.
func (v Vault) RemoveSecret(ctx context.Context, name string) error {
	return v.remove(ctx, encrypted.Secret, name)
}

func (v Vault) remove(ctx context.Context, kind encrypted.Kind, name string) error {
	if err := encrypted.CheckName(kind, name); err != nil {
		return err
	}
	if err := v.mayChange(ctx, kind, name); errors.Is(err, objectstore.ErrNotFound) {
		return refusal.NotFoundf("no %s %q is stored; `millrace %[1]s ls` says where each is defined", kind, name)
	} else if err != nil {
		return err
	}
	return v.Keyring.Remove(ctx, kind, name)
}

// mayChange checks that the caller may change an item. It fails with objectstore.ErrNotFound if there is none.
func (v Vault) mayChange(ctx context.Context, kind encrypted.Kind, name string) error {
	item, err := v.Keyring.Get(ctx, kind, name)
	if err == nil && item.AdminOnly && !isAdmin(ctx) {
		return refusal.Forbiddenf("only an admin may change the %s %q, as it reaches the workers' own files or credentials",
			kind, name)
	}
	return err
}

func isAdmin(ctx context.Context) bool { return api.Caller(ctx).Role == contracts.Admin }

func label(ctx context.Context, name string) encrypted.Label {
	return encrypted.Label{Name: name, Updated: time.Now().UTC(), UpdatedBy: api.Caller(ctx).Name}
}

// overriddenError is the error for a stored value that an environment variable would override.
func overriddenError(variable string) error {
	return refusal.Conflictf(
		"%s is set where the workers run, so a stored value would be ignored; unset it there, or choose another name",
		variable)
}
