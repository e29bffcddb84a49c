package api

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

// guard checks a request's origin, caller and role before any of its body is read.
type guard struct {
	routes   *http.ServeMux
	roles    map[string]contracts.UserRole // by the routes' patterns
	sessions api.Sessions
	hosts    []string
	origins  http.CrossOriginProtection
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	caller, err := g.admit(r)
	if err != nil {
		refuse(w, err)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, contracts.MaxUpload)
	g.routes.ServeHTTP(w, r.WithContext(api.WithCaller(r.Context(), caller)))
}

func (g *guard) admit(r *http.Request) (caller contracts.Caller, err error) {
	_, pattern := g.routes.Handler(r)
	// A path with no role is the OpenAPI document or is unknown. Either needs a login.
	needed := cmp.Or(g.roles[pattern], contracts.Viewer)
	if g.origins.Check(r) != nil {
		return caller, refusal.Forbiddenf("the request comes from a page of another site")
	}
	if needed == public {
		return caller, g.checkHost(r)
	}
	if caller, err = g.identify(r); err != nil {
		return caller, err
	}
	if !caller.Role.Covers(needed) {
		return caller, refusal.Forbiddenf("this needs the role %s, and %s has the role %s; ask an admin",
			needed, caller.Name, caller.Role)
	}
	if r.ContentLength > contracts.MaxUpload {
		return caller, huma.NewError(http.StatusRequestEntityTooLarge,
			"an upload holds at most "+humanize.IBytes(contracts.MaxUpload)+"; read the file from an s3:// connection")
	}
	return caller, nil
}

func (g *guard) identify(r *http.Request) (contracts.Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return g.sessions.ByToken(r.Context(), strings.TrimSpace(token))
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return contracts.Caller{}, refusal.Unauthorizedf("log in, or send `Authorization: Bearer TOKEN`")
	}
	if err := g.checkHost(r); err != nil {
		return contracts.Caller{}, err
	}
	return g.sessions.BySession(r.Context(), cookie.Value)
}

// checkHost stops DNS rebinding, in which a stranger points a name of theirs at this server. An address, a
// name without a dot and one under .localhost cannot be a stranger's. A token needs no check, as no browser
// sends one unasked.
func (g *guard) checkHost(r *http.Request) error {
	host := strings.ToLower(strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), "."))
	_, err := netip.ParseAddr(host)
	if err == nil || !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost") ||
		slices.Contains(g.hosts, host) {
		return nil
	}
	return refusal.Forbiddenf("this server does not know itself as %q; its operator can add that name to MILLRACE_HOSTS",
		host)
}

func refuse(w http.ResponseWriter, err error) {
	reply, _ := errors.AsType[huma.StatusError](httpError(err))
	if reply.GetStatus() == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(reply.GetStatus())
	_ = json.NewEncoder(w).Encode(reply) // it fails only if the caller has gone
}

// withoutValues keeps the reply to a malformed request from repeating it, since it may hold a password.
func withoutValues(_ huma.Context, _ string, reply any) (any, error) {
	if failure, is := reply.(*huma.ErrorModel); is {
		for _, detail := range failure.Errors {
			detail.Value = nil
			failure.Detail += "; " + strings.TrimPrefix(detail.Location+": "+detail.Message, ": ")
		}
	}
	return reply, nil
}
