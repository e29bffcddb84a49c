package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"regexp"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

const (
	sessionLife = 7 * 24 * time.Hour
	// SetupLife is how long a code for the first admin works.
	SetupLife = time.Hour
)

var (
	errLogin        = refusal.Unauthorizedf("the name or the password is wrong")
	errSession      = refusal.Unauthorizedf("the session has ended; log in again")
	errWrongCurrent = refusal.Forbiddenf("the current password is wrong")
	errSetUp        = refusal.Conflictf("the first admin exists already; log in instead")

	// A session's key is its user's ID and a random part.
	sessionKeyForm = regexp.MustCompile(`^([A-Z2-7]+)\.[A-Z2-7]+$`)
)

type session struct {
	expiring
	// Salt is that of the password it began with, so that a new password ends it.
	Salt string `json:"salt"`
}

func sessionsOf(userID string) string { return "session." + userID + ".*" }

// parseSessionKey returns a session's user and its key in the bucket. Both are "" if the session key is malformed.
func parseSessionKey(key string) (userID, stored string) {
	parts := sessionKeyForm.FindStringSubmatch(key)
	if parts == nil || len(key) > 128 {
		return "", ""
	}
	return parts[1], "session." + parts[1] + "." + digest(key)
}

func (u user) caller() contracts.Caller {
	return contracts.Caller{Name: u.Name, Role: u.Role, User: u.Name}
}

func (a *Accounts) begin(ctx context.Context, u user) (api.Session, error) {
	if err := a.sweep(ctx, sessionsOf(u.ID)); err != nil {
		return api.Session{}, err
	}
	begun := api.Session{Caller: u.caller(), Key: u.ID + "." + rand.Text(), Expires: a.now().Add(sessionLife)}
	_, stored := parseSessionKey(begun.Key)
	return begun, put(ctx, a, stored, session{expiring{contracts.Format, begun.Expires}, u.Password.Salt})
}

// BySession implements api.Sessions.
func (a *Accounts) BySession(ctx context.Context, key string) (caller contracts.Caller, err error) {
	userID, stored := parseSessionKey(key)
	found, _, err := get[session](ctx, a, stored)
	if err != nil || !found.Expires.After(a.now()) {
		return caller, cmp.Or(err, errSession)
	}
	users, err := a.userList(ctx)
	if u := users.withID(userID); err == nil && u != nil && u.Password.Salt == found.Salt {
		return u.caller(), nil
	}
	return caller, cmp.Or(err, errSession)
}

// verify returns nil for a wrong name or password. Both take the same time and count as a guess.
func (a *Accounts) verify(ctx context.Context, login contracts.Login, from string) (*user, error) {
	users, err := a.userList(ctx)
	if err != nil {
		return nil, err
	}
	found := users.named(login.Name)
	password := newSalt()
	salt := ""
	if found != nil {
		password = found.Password
		salt = found.Password.Salt
	}
	limits := limitsOf(login.Name, salt, from)
	if err := a.charge(ctx, limits); err != nil {
		return nil, err
	}
	if right, err := password.matches(ctx, login.Password); !right {
		return nil, err
	}
	return found, a.refund(ctx, limits)
}

// Login implements api.Sessions.
func (a *Accounts) Login(ctx context.Context, login contracts.Login, from string) (api.Session, error) {
	found, err := a.verify(ctx, login, from)
	if err != nil || found == nil {
		return api.Session{}, cmp.Or(err, errLogin)
	}
	return a.begin(ctx, *found)
}

// Logout implements api.Sessions.
func (a *Accounts) Logout(ctx context.Context, key string) error {
	if _, stored := parseSessionKey(key); stored != "" {
		return a.erase(ctx, stored)
	}
	return nil
}

// ChangePassword implements api.Sessions.
func (a *Accounts) ChangePassword(
	ctx context.Context, change contracts.PasswordChange, from string,
) (api.Session, error) {
	name := api.Caller(ctx).User
	if name == "" {
		return api.Session{}, refusal.Invalidf(
			"this token belongs to no user, so it has no password; name the user whose password is to change")
	}
	found, err := a.verify(ctx, contracts.Login{Name: name, Password: change.Current}, from)
	if err != nil || found == nil {
		return api.Session{}, cmp.Or(err, errWrongCurrent)
	}
	changed, err := a.changeUser(ctx, name, contracts.UserChange{Password: change.Password}, found.Password.Salt)
	if err != nil {
		return api.Session{}, err
	}
	return a.begin(ctx, changed)
}

// SetupState implements api.Sessions.
func (a *Accounts) SetupState(ctx context.Context) (contracts.SetupState, error) {
	users, err := a.userList(ctx)
	return contracts.SetupState{Needed: !users.hasAdmin()}, err
}

// SetupCode issues a code with which anyone can become the first admin, or "" if there is one.
func (a *Accounts) SetupCode(ctx context.Context) (string, error) {
	if err := a.sweep(ctx, "setup.*"); err != nil {
		return "", err
	}
	if state, err := a.SetupState(ctx); err != nil || !state.Needed {
		return "", err
	}
	code := rand.Text()
	return code, put(ctx, a, "setup."+digest(code), expiring{contracts.Format, a.now().Add(SetupLife)})
}

// Setup implements api.Sessions.
func (a *Accounts) Setup(ctx context.Context, setup contracts.Setup) (api.Session, error) {
	if state, err := a.SetupState(ctx); err != nil || !state.Needed {
		return api.Session{}, cmp.Or(err, errSetUp)
	}
	code, _, err := get[expiring](ctx, a, "setup."+digest(setup.Code))
	if err != nil || !code.Expires.After(a.now()) && !constantTimeEqual(digest(setup.Code), a.root) {
		return api.Session{}, cmp.Or(err, refusal.Unauthorizedf(
			"the code is wrong or has expired; restart `millrace serve` for a new link, "+
				"or give the server's MILLRACE_TOKEN as the code"))
	}
	admin, err := a.addUser(ctx, contracts.NewUser{Name: setup.Name, Role: contracts.Admin, Password: setup.Password},
		true)
	if err != nil {
		return api.Session{}, err
	}
	return a.begin(ctx, admin)
}
