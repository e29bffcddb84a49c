package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

const (
	usersKey = "users"
	maxUsers = 2000 // The list then fits one NATS message
)

var userName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@+-]{0,63}$`)

type user struct {
	contracts.User
	// ID keeps a removed user's tokens and sessions from passing to a new one of the same name.
	ID       string       `json:"id"`
	Password passwordHash `json:"password"`
}

// userList holds all users in one record, so that one compare-and-set enforces the rules that span users: only one
// first admin is created, and the last admin cannot be removed.
type userList struct {
	Format int    `json:"format"`
	Users  []user `json:"users"`
}

func (r userList) find(is func(user) bool) *user {
	if at := slices.IndexFunc(r.Users, is); at >= 0 {
		return &r.Users[at]
	}
	return nil
}

func (r userList) named(name string) *user {
	return r.find(func(u user) bool { return strings.EqualFold(u.Name, name) })
}

func (r userList) withID(id string) *user { return r.find(func(u user) bool { return u.ID == id }) }

func (r userList) hasAdmin() bool {
	return r.find(func(u user) bool { return u.Role == contracts.Admin }) != nil
}

func (a *Accounts) userList(ctx context.Context) (userList, error) {
	users, _, err := get[userList](ctx, a, usersKey)
	return users, err
}

func (a *Accounts) changeUsers(ctx context.Context, change func(*userList) error) error {
	return update(ctx, a, usersKey, func(r *userList) error {
		hadAdmin := r.hasAdmin()
		r.Format = contracts.Format
		if err := change(r); err != nil {
			return err
		}
		if hadAdmin && !r.hasAdmin() {
			return refusal.Conflictf("this is the last admin; make another user an admin first")
		}
		return nil
	})
}

func checkRole(role contracts.UserRole) error {
	if !slices.Contains(contracts.UserRoles, role) {
		return refusal.Invalidf("unknown role %q; choose from viewer, editor, admin", role)
	}
	return nil
}

func noUser(name string) error {
	return refusal.NotFoundf("there is no user %q; `millrace user ls` lists them", name)
}

// ListUsers implements api.Accounts.
func (a *Accounts) ListUsers(ctx context.Context) ([]contracts.User, error) {
	users, err := a.userList(ctx)
	listed := make([]contracts.User, len(users.Users))
	for i, u := range users.Users {
		listed[i] = u.User
	}
	slices.SortFunc(listed, func(a, b contracts.User) int {
		return cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	return listed, err
}

// CreateUser implements api.Accounts.
func (a *Accounts) CreateUser(ctx context.Context, wanted contracts.NewUser) (contracts.User, error) {
	added, err := a.addUser(ctx, wanted, false)
	return added.User, err
}

func (a *Accounts) addUser(ctx context.Context, wanted contracts.NewUser, firstAdmin bool) (added user, err error) {
	if !userName.MatchString(wanted.Name) {
		return added, refusal.Invalidf(
			"a user's name takes up to 64 letters, digits and . _ @ + -, and starts with a letter or a digit")
	}
	if err := checkRole(wanted.Role); err != nil {
		return added, err
	}
	added = user{ID: rand.Text(), User: contracts.User{Name: wanted.Name, Role: wanted.Role, Created: a.now()}}
	if added.Password, err = hashPassword(ctx, wanted.Password); err != nil {
		return added, err
	}
	return added, a.changeUsers(ctx, func(r *userList) error {
		switch {
		case firstAdmin && r.hasAdmin():
			return errSetUp
		case r.named(wanted.Name) != nil:
			return refusal.Conflictf("the user %q exists; choose another name", wanted.Name)
		case len(r.Users) >= maxUsers:
			return refusal.Conflictf("there are %d users, which is the limit; remove one", maxUsers)
		}
		r.Users = append(r.Users, added)
		return nil
	})
}

// ChangeUser implements api.Accounts.
func (a *Accounts) ChangeUser(ctx context.Context, name string, change contracts.UserChange) (contracts.User, error) {
	if change == (contracts.UserChange{}) {
		return contracts.User{}, refusal.Invalidf("give a role or a password to change")
	}
	changed, err := a.changeUser(ctx, name, change, "")
	return changed.User, err
}

// changeUser changes only a user whose password still has that salt, unless the salt is "".
func (a *Accounts) changeUser(
	ctx context.Context, name string, change contracts.UserChange, salt string,
) (changed user, err error) {
	var password passwordHash
	if change.Role != "" {
		err = checkRole(change.Role)
	}
	if err == nil && (change.Password != "" || salt != "") {
		password, err = hashPassword(ctx, change.Password)
	}
	if err != nil {
		return changed, err
	}
	err = a.changeUsers(ctx, func(r *userList) error {
		found := r.named(name)
		if found == nil {
			return noUser(name)
		}
		if salt != "" && found.Password.Salt != salt {
			return errWrongCurrent
		}
		found.Role = cmp.Or(change.Role, found.Role)
		if password.Salt != "" {
			found.Password = password
		}
		changed = *found
		return nil
	})
	return changed, err
}

// RemoveUser implements api.Accounts.
func (a *Accounts) RemoveUser(ctx context.Context, name string) error {
	var id string
	err := a.changeUsers(ctx, func(r *userList) error {
		found := r.named(name)
		if found == nil {
			return noUser(name)
		}
		id = found.ID
		r.Users = slices.DeleteFunc(r.Users, func(u user) bool { return u.ID == id })
		return nil
	})
	if err != nil {
		return err
	}
	// The rest only frees space: a token or a session counts for nothing without its user.
	tokens, err := all[token](ctx, a, tokenKey("*"))
	for key, t := range tokens {
		if t.UserID == id {
			err = errors.Join(err, a.erase(ctx, key))
		}
	}
	return errors.Join(err, a.erase(ctx, sessionsOf(id)))
}
