package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

var errNoToken = errors.New("cannot get a token from `token_url`")

// tokenSource exchanges client credentials for a token, and again when that runs out or is refused.
type tokenSource struct {
	mutex   sync.Mutex
	config  clientcredentials.Config
	secrets *secret.Keeper
	token   string
	renewAt time.Time // zero for a token that does not expire
}

func newTokenSource(c *credentials, auth contracts.HTTPAuth, client, clientSecret string) (*tokenSource, error) {
	address, err := c.resolveURL("token_url", auth.TokenURL)
	if err != nil {
		return nil, err
	}
	c.hideBasic(url.QueryEscape(client), url.QueryEscape(clientSecret))
	source := &tokenSource{secrets: c.secrets, config: clientcredentials.Config{
		ClientID: client, ClientSecret: clientSecret, TokenURL: address.String(), AuthStyle: oauth2.AuthStyleInHeader,
	}}
	for _, text := range auth.Scopes {
		scope, err := c.secrets.ResolveName(text)
		if err != nil {
			return nil, err
		}
		source.config.Scopes = append(source.config.Scopes, scope)
	}
	audience, err := c.secrets.ResolveName(auth.Audience)
	if audience != "" {
		source.config.EndpointParams = url.Values{"audience": {audience}}
	}
	return source, err
}

// isReplaced reports whether a token is an earlier one than later requests will get.
func (s *tokenSource) isReplaced(token string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.token != token
}

// drop forgets a token that the API has refused.
func (s *tokenSource) drop(token string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.token == token {
		s.token = ""
	}
}

func (s *tokenSource) get(ctx context.Context, client *http.Client) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.token != "" && (s.renewAt.IsZero() || time.Now().Before(s.renewAt)) {
		return s.token, nil
	}
	token, err := s.exchange(ctx, client, s.config.AuthStyle)
	// Servers take the client in a header or in the form. The library's own probing would take a transient 503 for a
	// refusal.
	status := statusOf(err)
	if s.config.AuthStyle == oauth2.AuthStyleInHeader &&
		(status == http.StatusBadRequest || status == http.StatusUnauthorized) {
		token, err = s.exchange(ctx, client, oauth2.AuthStyleInParams)
	}
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoToken, err)
	}
	identity, _ := token.Extra("id_token").(string)
	for _, value := range []string{token.AccessToken, token.RefreshToken, identity} {
		s.secrets.Hide(value)
	}
	s.token, s.renewAt = token.AccessToken, token.Expiry
	if !token.Expiry.IsZero() {
		s.renewAt = token.Expiry.Add(-time.Until(token.Expiry) / 10)
	}
	return s.token, nil
}

func (s *tokenSource) exchange(
	ctx context.Context, client *http.Client, style oauth2.AuthStyle,
) (*oauth2.Token, error) {
	token, err := (&clientcredentials.Config{
		ClientID: s.config.ClientID, ClientSecret: s.config.ClientSecret, TokenURL: s.config.TokenURL,
		Scopes: s.config.Scopes, EndpointParams: s.config.EndpointParams, AuthStyle: style,
	}).Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	var refusal *oauth2.RetrieveError
	switch {
	case errors.As(err, &refusal): // the rest of such a reply may hold a token that is not yet known
		said := cmp.Or(refusal.ErrorDescription, refusal.ErrorCode)
		return nil, &statusError{
			status: refusal.Response.StatusCode, header: refusal.Response.Header, said: excerpt([]byte(said), s.secrets),
		}
	case errors.As(err, new(*url.Error)):
		return nil, networkError(err)
	case err != nil:
		return nil, errors.New("the reply holds no access_token")
	default:
		s.config.AuthStyle = style
		return token, nil
	}
}
