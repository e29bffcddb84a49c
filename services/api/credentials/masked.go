package credentials

import (
	"context"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/secret/encrypted"
)

// mask stands for a credential in a URL that is being edited.
const mask = "***"

var (
	// These match NAME=VALUE in a query, and among the settings in the path of an sc:// URL.
	queryOption = regexp.MustCompile(`([^&=]+)=([^&]*)`)
	pathOption  = regexp.MustCompile(`([^/;=]+)=([^;]*)`)
	// credentialOption matches a name that suggests a credential, or a value with a login in it.
	credentialOption = regexp.MustCompile(`(?i)^[^=]*(pass|pwd|secret|token|key|auth|credential|cookie)|=.*(@|%40)`)
	// addressOptions decide, along with the host, port and user, where a credential is sent and as whose.
	addressOptions = []string{
		"endpoint", "host", "hostaddr", "hosts", "alt_hosts", "port", "http_proxy", "http_path", "user", "username",
		"oauth2-server-uri",
	}
)

var _ api.ConnectionEditor = Vault{}

// MaskedConnection implements api.ConnectionEditor.
func (v Vault) MaskedConnection(ctx context.Context, name string) (contracts.MaskedConnection, error) {
	location, err := v.storedURL(ctx, name)
	if err != nil {
		return contracts.MaskedConnection{}, err
	}
	return contracts.MaskedConnection{URL: masked(*location)}, nil
}

func (v Vault) storedURL(ctx context.Context, name string) (*url.URL, error) {
	if err := encrypted.CheckName(encrypted.Connection, name); err != nil {
		return nil, err
	}
	if err := v.mayChange(ctx, encrypted.Connection, name); errors.Is(err, objectstore.ErrNotFound) {
		return nil, refusal.NotFoundf("no connection %q is stored", name)
	} else if err != nil {
		return nil, err
	}
	text, _, err := v.Keyring.Value(ctx, encrypted.Connection, name)
	if err != nil {
		return nil, refusal.Conflictf("%w", err)
	}
	return registry.ParseURL("the stored URL", text)
}

// vet is registry.Vet for a URL that may stand on the stored one's credentials.
func (v Vault) vet(ctx context.Context, name string, wanted contracts.ConnectionURL) (string, bool, error) {
	if !wanted.KeepCredentials {
		return registry.Vet(name, wanted.URL, isAdmin(ctx))
	}
	stored, err := v.storedURL(ctx, name)
	if err != nil {
		return "", false, err
	}
	edited, err := registry.ParseURL("the URL", wanted.URL)
	if err != nil {
		return "", false, refusal.Invalidf("%w", err)
	}
	text, err := unmasked(*edited, *stored)
	if err != nil {
		return "", false, err
	}
	return registry.Vet(name, text, isAdmin(ctx))
}

// rewriteOptions gives each option of a URL the value that rewrite returns. Names and values stay escaped.
func rewriteOptions(location *url.URL, rewrite func(name, value string) string) {
	each := func(option string) string {
		name, value, _ := strings.Cut(option, "=")
		return name + "=" + rewrite(name, value)
	}
	location.RawQuery = queryOption.ReplaceAllStringFunc(location.RawQuery, each)
	if location.Scheme == "sc" {
		location.RawPath = pathOption.ReplaceAllStringFunc(location.EscapedPath(), each)
		location.Path, _ = url.PathUnescape(location.RawPath) // its escapes all come from parsed URLs
	}
}

func masked(location url.URL) string {
	if password, _ := location.User.Password(); password != "" {
		location.User = url.UserPassword(location.User.Username(), mask)
	}
	rewriteOptions(&location, func(name, value string) string {
		if value != "" && credentialOption.MatchString(name+"="+value) {
			return mask
		}
		return value
	})
	return location.String()
}

// unmasked puts the stored credentials in place of the masks. Otherwise an editor could learn a password by sending
// it to a server of their own, so it refuses a URL that leads anywhere else.
func unmasked(edited, stored url.URL) (string, error) {
	values := map[string]string{}
	rewriteOptions(&stored, func(name, value string) string {
		values[name] = value
		return value
	})
	kept := false
	rewriteOptions(&edited, func(name, value string) string {
		if unescaped, _ := url.PathUnescape(value); unescaped != mask {
			return value
		}
		kept = true
		return values[name]
	})
	if password, _ := edited.User.Password(); password == mask {
		kept = true
		password, _ = stored.User.Password()
		edited.User = url.UserPassword(edited.User.Username(), password)
	}
	if kept && !sameLogin(edited, stored) {
		return "", refusal.Invalidf("the stored password is kept only while the host, port and user stay the same; " +
			"give it again")
	}
	return edited.String(), nil
}

func sameLogin(a, b url.URL) bool {
	system := func(location url.URL) string {
		name, _, _ := strings.Cut(location.Scheme, "+")
		return strings.NewReplacer("postgresql", "postgres", "mariadb", "mysql").Replace(name)
	}
	differs := func(option string) bool { return !slices.Equal(a.Query()[option], b.Query()[option]) }
	return system(a) == system(b) && strings.EqualFold(a.Host, b.Host) && a.User.Username() == b.User.Username() &&
		!slices.ContainsFunc(addressOptions, differs)
}
