package accounts

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

const (
	password = "correct horse"
	here     = "192.0.2.1"
)

// replicas are two api processes on one NATS, with one clock.
type replicas struct {
	*testing.T
	one, two *Accounts
	root     context.Context
	ahead    *time.Duration
}

func newReplicas(t *testing.T) replicas {
	t.Parallel()
	b := must(bus.Embed(t.Context(), t.TempDir()))
	t.Cleanup(b.Close)
	r := replicas{T: t, one: must(Open(t.Context(), b, "root")), two: must(Open(t.Context(), b, "root")), ahead: new(time.Duration)}
	r.one.now = func() time.Time { return time.Now().Add(*r.ahead) }
	r.two.now = r.one.now
	r.root = r.holding("root")
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func (r replicas) expect(status int, err error) {
	r.Helper()
	if refusal.Status(err) != status || status == 0 && err != nil {
		r.Errorf("got %v (%d), want the status %d", err, refusal.Status(err), status)
	}
}

func (r replicas) holding(token string) context.Context {
	return api.WithCaller(r.Context(), must(r.two.ByToken(r.Context(), token)))
}

func (r replicas) add(name string, role contracts.UserRole) {
	must(r.one.CreateUser(r.root, contracts.NewUser{Name: name, Role: role, Password: password}))
}

func (r replicas) login(name string) api.Session {
	return must(r.one.Login(r.Context(), contracts.Login{Name: name, Password: password}, here))
}

func TestWhatEndsASession(t *testing.T) {
	r := newReplicas(t)
	for name, end := range map[string]func(string, api.Session) error{
		"logout": func(_ string, s api.Session) error { return r.one.Logout(r.root, s.Key) },
		"reset": func(name string, _ api.Session) error {
			return errOf(r.one.ChangeUser(r.root, name, contracts.UserChange{Password: password}))
		},
		"change": func(_ string, s api.Session) error {
			next := must(r.one.ChangePassword(api.WithCaller(r.root, s.Caller), contracts.PasswordChange{Current: password, Password: "another one"}, here))
			return errOf(r.two.BySession(r.root, next.Key))
		},
		"removal": func(name string, _ api.Session) error {
			defer r.add(name, contracts.Editor)
			return r.one.RemoveUser(r.root, name)
		},
		"time": func(string, api.Session) error {
			*r.ahead += sessionLife
			return nil
		},
	} {
		r.add(name, contracts.Editor)
		session := r.login(name)
		if caller := must(r.two.BySession(r.root, session.Key)); caller.Name != name || caller.Role != contracts.Editor {
			t.Errorf("the other replica sees %+v", caller)
		}
		r.expect(0, end(name, session))
		r.expect(http.StatusUnauthorized, errOf(r.two.BySession(r.root, session.Key)))
	}
	for _, key := range []string{"", "*.*", ">", "A.B", "users"} {
		r.expect(http.StatusUnauthorized, errOf(r.two.BySession(r.root, key)))
		r.expect(0, r.two.Logout(r.root, key))
	}
}

func TestATokenNeverOutranksItsUserOrItsMaker(t *testing.T) {
	r := newReplicas(t)
	r.add("ada", contracts.Editor)
	r.add("bob", contracts.Editor)
	create := func(ctx context.Context, user string, role contracts.UserRole) (contracts.IssuedToken, error) {
		return r.one.CreateToken(ctx, contracts.NewToken{Name: "t", User: user, Role: role})
	}
	r.expect(http.StatusForbidden, errOf(create(r.root, "ada", contracts.Admin)))
	strong := must(create(r.root, "ADA", ""))
	weak := must(create(r.root, "ada", contracts.Viewer))
	others := must(create(r.root, "bob", ""))
	r.expect(http.StatusForbidden, errOf(create(r.holding(weak.Value), "", contracts.Editor)))
	r.expect(http.StatusForbidden, errOf(create(r.holding(strong.Value), "bob", contracts.Viewer)))
	r.expect(http.StatusNotFound, r.one.RevokeToken(r.holding(strong.Value), others.ID))
	r.expect(http.StatusNotFound, r.one.RevokeToken(r.holding(weak.Value), strong.ID))
	r.expect(http.StatusNotFound, r.one.RevokeToken(r.root, "*"))
	r.expect(0, r.one.RevokeToken(r.holding(strong.Value), weak.ID))
	r.expect(http.StatusUnauthorized, errOf(r.two.ByToken(r.root, weak.Value)))

	for _, role := range []contracts.UserRole{contracts.Viewer, contracts.Editor} {
		must(r.one.ChangeUser(r.root, "ada", contracts.UserChange{Role: role}))
		if got := api.Caller(r.holding(strong.Value)).Role; got != role {
			t.Errorf("the token of a %s is a %s's", role, got)
		}
	}
	r.expect(0, r.one.RemoveUser(r.root, "ada"))
	r.add("ada", contracts.Editor)
	for _, value := range []string{strong.Value, others.ID, ""} {
		r.expect(http.StatusUnauthorized, errOf(r.two.ByToken(r.root, value)))
	}

	brief := must(r.one.CreateToken(r.root, contracts.NewToken{Name: "brief", Expires: time.Now().Add(time.Hour)}))
	heir := must(create(r.holding(brief.Value), "", ""))
	*r.ahead = time.Hour
	r.expect(http.StatusUnauthorized, errOf(r.two.ByToken(r.root, brief.Value)))
	r.expect(http.StatusUnauthorized, errOf(r.two.ByToken(r.root, heir.Value)))
}

func TestTwoAdminsCannotRemoveEachOtherAtOnce(t *testing.T) {
	r := newReplicas(t)
	r.add("ada", contracts.Admin)
	r.add("bob", contracts.Admin)
	var both conc.WaitGroup
	var statuses [2]int
	both.Go(func() { statuses[0] = refusal.Status(r.one.RemoveUser(r.root, "ada")) })
	both.Go(func() {
		statuses[1] = refusal.Status(errOf(r.two.ChangeUser(r.root, "bob", contracts.UserChange{Role: contracts.Viewer})))
	})
	both.Wait()
	slices.Sort(statuses[:])
	if statuses != [2]int{0, http.StatusConflict} || must(r.one.SetupState(r.root)).Needed {
		t.Errorf("got %v, leaving %v", statuses, must(r.one.ListUsers(r.root)))
	}
}

func TestTheFirstAdminIsMadeOnce(t *testing.T) {
	r := newReplicas(t)
	setUp := func(code, name string) error {
		return errOf(r.two.Setup(r.Context(), contracts.Setup{Code: code, Name: name, Password: password}))
	}
	old := must(r.one.SetupCode(r.root))
	*r.ahead = SetupLife
	for _, code := range []string{"", "guess", old} {
		r.expect(http.StatusUnauthorized, setUp(code, "eve"))
	}
	var racers conc.WaitGroup
	for i, code := range []string{must(r.one.SetupCode(r.root)), must(r.one.SetupCode(r.root)), "root"} {
		racers.Go(func() { _ = setUp(code, fmt.Sprint("admin", i)) })
	}
	racers.Wait()
	r.expect(http.StatusConflict, setUp("root", "eve"))
	if users, code := must(r.one.ListUsers(r.root)), must(r.one.SetupCode(r.root)); len(users) != 1 || users[0].Role != contracts.Admin || code != "" {
		t.Errorf("got %v and the code %q", users, code)
	}
}

func TestGuessesAreLimitedAcrossReplicas(t *testing.T) {
	r := newReplicas(t)
	r.add("ada", contracts.Admin)
	try := func(a *Accounts, name, password, from string) error {
		return errOf(a.Login(r.Context(), contracts.Login{Name: name, Password: password}, from))
	}
	for _, spellings := range [][]string{{"ada", "ADA"}, {"nobody", "Nobody"}} {
		var guessers conc.WaitGroup
		var checked atomic.Int32
		for i := range 3 * perNameAndAddress {
			guessers.Go(func() {
				if refusal.Status(try([]*Accounts{r.one, r.two}[i%2], spellings[i%2], "wrong", fmt.Sprint("2001:db8::", i))) == http.StatusUnauthorized {
					checked.Add(1)
				}
			})
		}
		guessers.Wait()
		if checked.Load() != perNameAndAddress {
			t.Errorf("%d guesses at %s were checked", checked.Load(), spellings[0])
		}
	}
	r.expect(http.StatusTooManyRequests, try(r.one, "ada", password, "2001:db8::1"))
	r.expect(0, try(r.one, "ada", password, here))
	must(r.one.ChangeUser(r.root, "ada", contracts.UserChange{Password: password}))
	r.expect(0, try(r.one, "ada", password, "2001:db8::1"))

	for i := range perAddress {
		r.expect(0, r.one.charge(r.root, limitsOf(fmt.Sprint(i), "", here)))
	}
	r.expect(http.StatusTooManyRequests, try(r.two, "ada", password, here))
	*r.ahead = guessWindow + time.Second
	r.login("ada")
	if left := must(all[attemptCount](r.root, r.one, "guess.*")); len(left) != 3 {
		t.Errorf("%d counts are left, not only those of the last login", len(left))
	}
}

func TestARepeatedRequestMakesOneToken(t *testing.T) {
	r := newReplicas(t)
	var calls sync.WaitGroup
	for _, replica := range []*Accounts{r.one, r.two, r.one, r.two} {
		calls.Go(func() {
			if _, err := replica.CreateToken(r.root, contracts.NewToken{Name: "deploys", RequestID: "first"}); err != nil {
				r.expect(http.StatusConflict, err)
			}
		})
	}
	calls.Wait()
	must(r.one.CreateToken(r.root, contracts.NewToken{Name: "deploys", RequestID: "second"}))
	if tokens := must(r.two.ListTokens(r.root)); len(tokens) != 2 {
		t.Errorf("two requests made %d tokens", len(tokens))
	}
}
