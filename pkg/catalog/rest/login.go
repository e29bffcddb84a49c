package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// login has a fixed bearer token, or a client whose secret it exchanges for tokens, or neither.
type login struct {
	fixed   string
	client  *clientcredentials.Config
	http    *http.Client
	current atomic.Pointer[oauth2.Token]
}

func newLogin(location *url.URL, address string, over *http.Client) (*login, error) {
	given := location.Query()
	l := &login{fixed: given.Get("token"), http: over}
	id := location.User.Username()
	secret, _ := location.User.Password()
	if credential := given.Get("credential"); credential != "" { // It is ID:SECRET, or the secret alone.
		colon := strings.IndexByte(credential, ':')
		id = credential[:max(colon, 0)]
		secret = credential[colon+1:]
	}
	switch {
	case secret == "" && id != "":
		return nil, errors.New("a REST catalog's URL has a client id and no secret; write https://ID:SECRET@host, " +
			"or give the option token")
	case secret == "":
		return l, nil
	case l.fixed != "":
		return nil, errors.New("a REST catalog's URL has both a token and a client's secret; remove one")
	}
	l.client = &clientcredentials.Config{
		ClientID: id, ClientSecret: secret, Scopes: strings.Fields(cmp.Or(given.Get("scope"), "catalog")),
		TokenURL: cmp.Or(given.Get("oauth2-server-uri"), address+"/v1/oauth/tokens"), AuthStyle: oauth2.AuthStyleInParams,
	}
	server, err := url.Parse(l.client.TokenURL)
	if err != nil || server.Scheme != "http" && server.Scheme != "https" {
		return nil, errors.New("the option oauth2-server-uri must be a URL that starts with https://")
	}
	return l, nil
}

// token returns "" if requests need none.
func (l *login) token(ctx context.Context) (string, error) {
	if l.client == nil {
		return l.fixed, nil
	}
	if token := l.current.Load(); token.Valid() {
		return token.AccessToken, nil
	}
	token, err := l.client.Token(context.WithValue(ctx, oauth2.HTTPClient, l.http))
	if denial, isDenial := errors.AsType[*oauth2.RetrieveError](err); isDenial {
		// The status must not pass for that of the request which needs the token.
		reason := refusal{status: denial.Response.StatusCode, message: l.hide(denial.ErrorCode, "")}
		err = fmt.Errorf("it gives no token: %.300s", reason.Error())
		if reason.isTransient() {
			err = retryable.Mark(err)
		}
		return "", err
	}
	if err != nil {
		return "", fmt.Errorf("cannot get a token: %w", unreachable(err))
	}
	l.current.Store(token)
	return token.AccessToken, nil
}

// forget drops a token that was refused, and reports whether another can be had.
func (l *login) forget() bool {
	l.current.Store(nil)
	return l.client != nil
}

// hide takes the credentials out of a text in which a server may repeat them.
func (l *login) hide(text, token string) string {
	secrets := []string{token}
	if l.client != nil {
		secrets = append(secrets, l.client.ClientSecret, url.QueryEscape(l.client.ClientSecret))
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}
