package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

const anyone contracts.UserRole = "public"

const testPassword = "correct horse"

// roleOf is the policy, stated apart from the routes: one that needs less than the rule must be named here.
func roleOf(route apiRoute) contracts.UserRole {
	switch route.String() {
	case "GET /setup", "POST /setup", "POST /login":
		return anyone
	case "POST /logout", "POST /me/password", "POST /tokens", "DELETE /tokens/{id}":
		return contracts.Viewer
	}
	switch {
	case strings.HasPrefix(route.path, contracts.APIPrefix+"/users"), route.role == contracts.Admin:
		return contracts.Admin
	case route.method == http.MethodGet && route.role != contracts.Editor:
		return contracts.Viewer
	default:
		return contracts.Editor
	}
}

func TestEveryRouteWithNoTokenAndWithEachRole(t *testing.T) {
	t.Parallel()
	s := startLoggedServer(t, newWorkdir(t))
	type caller struct {
		role   contracts.UserRole
		header string
	}
	callers := []caller{{anyone, "Accept: */*"}, {anyone, bearer("")}, {anyone, bearer(rootToken + "x")}, {anyone, "Cookie: millrace_session=A.B"}}
	for _, role := range contracts.UserRoles {
		token := s.addUser(role, testPassword)
		session := s.expect(http.StatusOK, "POST", "/login", asJSON(contracts.Login{Name: string(role), Password: testPassword}))
		callers = append(callers, caller{role, bearer(token)}, caller{role, session.cookie()})
	}
	walk := func(route apiRoute) {
		if route.role != roleOf(route) {
			t.Errorf("%s is documented for %q, not %s", route, route.role, roleOf(route))
		}
		for _, c := range callers {
			got := s.send(route.method, pathParameter.ReplaceAllString(route.path, "1"), "{}", c.header)
			right := got.status != http.StatusUnauthorized && got.status != http.StatusForbidden && got.status < http.StatusInternalServerError
			if needed := roleOf(route); needed != anyone && c.role == anyone {
				right = got.status == http.StatusUnauthorized
			} else if needed != anyone && !c.role.Covers(needed) {
				right = got.status == http.StatusForbidden
			}
			if !right {
				t.Errorf("%s as %s: %d %s", route, c.role, got.status, got.body)
			}
		}
	}
	routes := s.routes()
	for _, route := range routes {
		if route.String() == "POST /logout" {
			defer walk(route)
		} else {
			walk(route)
		}
	}
	t.Logf("%d routes, %d callers", len(routes), len(callers))
	for _, path := range []string{"/openapi.json", "/openapi.yaml", "/nowhere", "/login/../users", "/setup/"} {
		s.expect(http.StatusUnauthorized, "GET", path, "")
	}
	s.expect(http.StatusForbidden, "HEAD", "/users", "", callers[4].header)
}

func TestFirstRunAndSessions(t *testing.T) {
	t.Parallel()
	s := startLoggedServer(t, newWorkdir(t).with("MILLRACE_HOSTS=Millrace.example.org"))
	link := regexp.MustCompile(regexp.QuoteMeta(s.address) + `/setup#code=(\w+)`).FindStringSubmatch(s.file("stdout"))
	if link == nil || strings.Contains(s.file("stderr"), link[1]) {
		t.Fatalf("the link is not in the output alone:\n%s\n%s", s.file("stdout"), s.file("stderr"))
	}
	setup := asJSON(contracts.Setup{Code: link[1], Name: "ada", Password: testPassword})
	login := asJSON(contracts.Login{Name: "ada", Password: testPassword})
	s.expect(http.StatusUnauthorized, "POST", "/login", `{"name": "admin", "password": "admin"}`)
	s.expect(http.StatusUnprocessableEntity, "POST", "/setup", strings.Replace(setup, testPassword, "short", 1))
	entered := s.expect(http.StatusOK, "POST", "/setup", setup)
	s.expect(http.StatusConflict, "POST", "/setup", setup)
	if set := entered.header.Get("Set-Cookie"); !strings.Contains(set, "HttpOnly") || !strings.Contains(set, "SameSite=Strict") ||
		strings.Contains(set, "Secure") {
		t.Errorf("the cookie is %s", set)
	}
	proxied := s.expect(http.StatusOK, "POST", "/login", login, "Host: millrace.example.org", "Origin: https://millrace.example.org")
	if !strings.Contains(proxied.header.Get("Set-Cookie"), "Secure") {
		t.Error("behind TLS the cookie is not Secure")
	}

	session := entered.cookie()
	for _, stranger := range []string{"Origin: http://other.example", "Origin: null", "Sec-Fetch-Site: same-site", "Host: rebound.example:8080"} {
		s.expect(http.StatusForbidden, "POST", "/sandboxes", `{"name": "a"}`, session, stranger)
		s.expect(http.StatusForbidden, "POST", "/login", login, stranger)
	}
	s.expect(http.StatusOK, "POST", "/sandboxes", `{"name": "a"}`, session, "Sec-Fetch-Site: same-origin", "Host: localhost:8080")
	s.expect(http.StatusOK, "GET", "/me", "", bearer(rootToken), "Host: any.example")
	s.expect(http.StatusConflict, "DELETE", "/users/ada", "", session)
	s.expect(http.StatusConflict, "PATCH", "/users/ada", `{"role": "editor"}`, bearer(rootToken))
	s.expect(http.StatusRequestEntityTooLarge, "POST", "/login", asJSON(contracts.Login{Name: strings.Repeat("a", 20<<10)}))
	s.expect(http.StatusNoContent, "POST", "/logout", "", session)
	s.expect(http.StatusUnauthorized, "GET", "/me", "", session)
	for i := range 10 {
		s.expect(http.StatusUnauthorized, "POST", "/login", asJSON(contracts.Login{Name: "ada", Password: fmt.Sprint(i)}))
	}
	s.expect(http.StatusTooManyRequests, "POST", "/login", login)

	s.stop()
	s = startLoggedServer(t, s.home)
	s.expect(http.StatusOK, "GET", "/me", "", proxied.cookie())
	if printed := s.file("stdout"); printed != "" {
		t.Errorf("with an admin, the server printed %s", printed)
	}
}
