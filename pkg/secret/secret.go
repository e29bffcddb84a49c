// Package secret resolves a job's references to secrets where the worker runs, and keeps their values
// out of what is shown or stored.
//
// A filled job holds a reference as the secret's name between two Unicode noncharacters. Other text is
// admitted beside references only if it is Plain, so a parameter's value cannot become one.
package secret

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

const (
	variablePrefix = "MILLRACE_SECRET_"
	mark           = "\uFDD0"
)

// Reference stands for the named secret in a filled job.
func Reference(name string) string { return mark + name + mark }

// Plain reports whether text can be neither a reference nor, joined to other plain text, part of one.
func Plain(text string) bool { return utf8.ValidString(text) && !strings.Contains(text, mark) }

// Variable is the environment variable that defines a secret.
func Variable(name string) string { return variablePrefix + strings.ToUpper(normal(name)) }

func normal(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

// Placer escapes a secret's value for its position, given the text that comes before it.
type Placer func(before, value string) (string, error)

// Verbatim is the Placer for text that nothing parses.
func Verbatim(_, value string) (string, error) { return value, nil }

// Store holds the secrets that are not in the environment.
type Store interface {
	Secret(ctx context.Context, name string) (value string, found bool, err error)
	SecretNames(ctx context.Context) []string
	// SecretValues includes those that this process has used and that were changed since.
	SecretValues(ctx context.Context) []string
}

// Keeper resolves the secrets of one task, and knows which to hide. Hiding and masking are safe for concurrent use,
// and resolving is not.
type Keeper struct {
	values         map[string]string
	task           context.Context
	stored         Store
	messages, rows masker
	words          []string // short secrets, hidden in messages where they stand alone
}

// NewKeeper takes a secret from this process's environment, or else from stored, which may be nil.
func NewKeeper(ctx context.Context, stored Store) *Keeper {
	k := FromEnvironment(os.Environ())
	k.task = ctx
	k.stored = stored
	return k
}

// FromEnvironment takes the secrets from variables in the form of os.Environ, and from nowhere else.
func FromEnvironment(variables []string) *Keeper {
	k := &Keeper{values: map[string]string{}}
	for _, variable := range variables {
		key, value, _ := strings.Cut(variable, "=")
		if name, found := strings.CutPrefix(key, variablePrefix); found {
			k.values[normal(name)] = strings.TrimRight(value, "\r\n") // as left by the file it came from
		}
	}
	return k
}

// Names lists the secrets that the keeper has at hand: at first, those of the environment.
func (k *Keeper) Names() []string { return slices.Sorted(maps.Keys(k.values)) }

// Resolve replaces the references in text, and passes their values to Hide.
func (k *Keeper) Resolve(text string, place Placer) (string, error) {
	return k.resolve(text, place, k.Hide)
}

// ResolveName is Resolve for a user's or client's name, which rows may hold in their own right.
func (k *Keeper) ResolveName(text string) (string, error) {
	return k.resolve(text, Verbatim, k.HideInMessages)
}

func (k *Keeper) resolve(text string, place Placer, hide func(string)) (string, error) {
	var resolved strings.Builder
	for i, part := range strings.Split(text, mark) {
		if i%2 == 1 {
			name := part
			value, err := k.lookUp(name)
			if err != nil {
				return "", err
			}
			hide(value)
			if part, err = place(resolved.String(), value); err != nil {
				return "", fmt.Errorf("the secret %q: %w", name, err)
			}
		}
		resolved.WriteString(part)
	}
	return resolved.String(), nil
}

func (k *Keeper) lookUp(name string) (value string, err error) {
	value, defined := k.values[normal(name)]
	if !defined && k.stored != nil {
		value, defined, err = k.stored.Secret(k.task, name)
		if err != nil {
			return "", err
		}
	}
	if !defined {
		return "", k.unknown(name)
	}
	if value == "" {
		return "", fmt.Errorf("the secret %q is empty; give %s a value where the workers run", name, Variable(name))
	}
	k.values[normal(name)] = value // so that one task sees one value
	return value, nil
}

func (k *Keeper) unknown(name string) error {
	names, hint := k.Names(), ""
	if k.stored != nil {
		names = append(names, k.stored.SecretNames(k.task)...)
	}
	if nearest := suggest.Nearest(name, names); nearest != "" {
		hint = fmt.Sprintf(", or did you mean %q?", nearest)
	}
	return fmt.Errorf("unknown secret %q; store it with `millrace secret set`, or set %s where the workers run%s",
		name, Variable(name), hint)
}
