package api

import (
	"context"
	"net"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
)

const sessionCookie = "millrace_session"

// Browser is what a request tells of the client that keeps a session.
type Browser struct {
	address, key string
	secure       bool
}

// Resolve implements huma.Resolver.
func (b *Browser) Resolve(ctx huma.Context) []error {
	request, _ := humago.Unwrap(ctx)
	b.address, _, _ = net.SplitHostPort(request.RemoteAddr)
	b.secure = strings.HasPrefix(request.Header.Get("Origin"), "https:") ||
		request.Header.Get("X-Forwarded-Proto") == "https"
	if cookie, err := request.Cookie(sessionCookie); err == nil {
		b.key = cookie.Value
	}
	return nil
}

func (b *Browser) cookie(session api.Session) http.Cookie {
	cookie := http.Cookie{
		Name: sessionCookie, Value: session.Key, Expires: session.Expires, Path: contracts.APIPrefix,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: b.secure,
	}
	if session.Key == "" {
		cookie.MaxAge = -1
	}
	return cookie
}

// loginRoute registers a POST that begins a session.
func loginRoute[In any](
	routes huma.API, path, summary string, do func(ctx context.Context, in In, from string) (api.Session, error),
) {
	type request struct {
		Browser
		Body In
	}
	type entered struct {
		Cookie http.Cookie `header:"Set-Cookie"`
		Body   contracts.Caller
	}
	op := operation(http.MethodPost, path, summary)
	op.MaxBodyBytes = 16 << 10 // anyone may send it
	huma.Register(routes, op, func(ctx context.Context, in *request) (*entered, error) {
		session, err := do(ctx, in.Body, in.address)
		return &entered{Cookie: in.cookie(session), Body: session.Caller}, httpError(err)
	})
}

func addSessions(routes huma.API, sessions api.Sessions) {
	type left struct {
		Cookie http.Cookie `header:"Set-Cookie"`
	}
	anyone := requireRole(public, routes)
	anyRole := requireRole(contracts.Viewer, routes)
	route(anyone, http.MethodGet, "/setup", "Get the setup state",
		func(ctx context.Context, _ *struct{}) (contracts.SetupState, error) {
			return sessions.SetupState(ctx)
		})
	loginRoute(anyone, "/setup", "Create the first admin",
		func(ctx context.Context, in contracts.Setup, _ string) (api.Session, error) {
			return sessions.Setup(ctx, in)
		})
	loginRoute(anyone, "/login", "Log in",
		func(ctx context.Context, in contracts.Login, from string) (api.Session, error) {
			return sessions.Login(ctx, in, from)
		})
	loginRoute(anyRole, "/me/password", "Change the own password",
		func(ctx context.Context, in contracts.PasswordChange, from string) (api.Session, error) {
			return sessions.ChangePassword(ctx, in, from)
		})
	huma.Register(anyRole, operation(http.MethodPost, "/logout", "Log out"),
		func(ctx context.Context, in *Browser) (*left, error) {
			return &left{Cookie: in.cookie(api.Session{})}, httpError(sessions.Logout(ctx, in.key))
		})
	route(anyRole, http.MethodGet, "/me", "Get the caller",
		func(ctx context.Context, _ *struct{}) (contracts.Caller, error) {
			return api.Caller(ctx), nil
		})
}
