// Package secret resolves a job's references to secrets where the worker runs, and keeps their values
// out of what is shown or stored.
//
// A filled job holds a reference as the secret's name between two Unicode noncharacters. Other text is
// admitted beside references only if it is Plain, so a parameter's value cannot become one.
package secret

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/pkg/suggest"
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

// Placer spells a value so that it stays text after what comes before it.
type Placer func(before, value string) (string, error)

// Verbatim is the Placer for text that nothing parses.
func Verbatim(_, value string) (string, error) { return value, nil }

// Keeper resolves the secrets of one task, and knows which to hide. It is not safe for concurrent use.
type Keeper struct {
	values         map[string]string
	messages, rows hider
}

// FromEnvironment takes the secrets from variables in the form of os.Environ.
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

func (k *Keeper) lookUp(name string) (string, error) {
	value, defined := k.values[normal(name)]
	if !defined {
		hint := ""
		if nearest := suggest.Nearest(name, slices.Sorted(maps.Keys(k.values))); nearest != "" {
			hint = fmt.Sprintf(", or did you mean %q?", nearest)
		}
		return "", fmt.Errorf("unknown secret %q; set %s where the workers run%s", name, Variable(name), hint)
	}
	if value == "" {
		return "", fmt.Errorf("the secret %q is empty; give %s a value where the workers run", name, Variable(name))
	}
	return value, nil
}
