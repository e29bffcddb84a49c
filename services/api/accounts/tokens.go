package accounts

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

const (
	tokenPrefix = "millrace_" // It lets scanners for leaked credentials recognise a token.
	idLength    = 12
	// maxTokens is for each user, and for the tokens of no user together.
	maxTokens = 100
	// longestTokenName is not in the pattern, as compiling that many copies of the letters would slow every command.
	longestTokenName = 64
)

var (
	tokenName = regexp.MustCompile(`^[\pL\pN][\pL\pN ._@+-]*$`)
	errToken  = refusal.Unauthorizedf(
		"the token is missing, wrong, revoked or expired; set MILLRACE_TOKEN to one that the server knows")
)

type token struct {
	Format int `json:"format"`
	contracts.Token
	UserID string `json:"user_id,omitempty"`
	Digest string `json:"digest"`
}

func tokenKey(id string) string { return "token." + id }

func lowerRole(a, b contracts.UserRole) contracts.UserRole {
	if a.Covers(b) {
		return b
	}
	return a
}

// withCurrentRole returns the token with its role capped at its user's present role, and false if the user was removed.
func (t token) withCurrentRole(users userList) (contracts.Token, bool) {
	if t.UserID == "" {
		return t.Token, true
	}
	owner := users.withID(t.UserID)
	if owner != nil {
		t.Role = lowerRole(t.Role, owner.Role)
	}
	return t.Token, owner != nil
}

func constantTimeEqual(a, b string) bool {
	return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1
}

// ByToken implements api.Sessions.
func (a *Accounts) ByToken(ctx context.Context, value string) (caller contracts.Caller, err error) {
	sum := digest(value)
	if constantTimeEqual(sum, a.root) {
		return contracts.Caller{Name: "token:MILLRACE_TOKEN", Role: contracts.Admin}, nil
	}
	stored, _, err := get[token](ctx, a, tokenKey(sum[:idLength]))
	if err != nil || !constantTimeEqual(sum, stored.Digest) || !stored.Expires.IsZero() && !stored.Expires.After(a.now()) {
		return caller, cmp.Or(err, errToken)
	}
	users, err := a.userList(ctx)
	t, valid := stored.withCurrentRole(users)
	if err != nil || !valid {
		return caller, cmp.Or(err, errToken)
	}
	return contracts.Caller{Name: cmp.Or(t.User, "token:"+t.Name), Role: t.Role, User: t.User, Token: t.ID}, nil
}

func (a *Accounts) tokens(ctx context.Context, keep func(contracts.Token) bool) ([]contracts.Token, error) {
	users, err := a.userList(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := all[token](ctx, a, tokenKey("*"))
	listed := []contracts.Token{}
	for _, each := range stored {
		if t, valid := each.withCurrentRole(users); valid && keep(t) {
			listed = append(listed, t)
		}
	}
	slices.SortFunc(listed, func(a, b contracts.Token) int { return a.Created.Compare(b.Created) })
	return listed, err
}

// ListTokens implements api.Accounts. A token cannot see its user's tokens of a higher role.
func (a *Accounts) ListTokens(ctx context.Context) ([]contracts.Token, error) {
	caller := api.Caller(ctx)
	return a.tokens(ctx, func(t contracts.Token) bool {
		return caller.Role == contracts.Admin || t.ID == caller.Token ||
			t.User != "" && t.User == caller.User && caller.Role.Covers(t.Role)
	})
}

// CreateToken implements api.Accounts.
func (a *Accounts) CreateToken(
	ctx context.Context, wanted contracts.NewToken,
) (issued contracts.IssuedToken, err error) {
	if !tokenName.MatchString(wanted.Name) || utf8.RuneCountInString(wanted.Name) > longestTokenName {
		return issued, refusal.Invalidf(
			"a token's name takes up to 64 letters, digits, spaces and . _ @ + -, and starts with a letter or a digit")
	}
	made, err := a.grant(ctx, wanted)
	if err != nil {
		return issued, err
	}
	if made.Expires, err = a.expiry(ctx, wanted.Expires); err != nil {
		return issued, err
	}
	held, err := a.tokens(ctx, func(t contracts.Token) bool { return t.User == made.User })
	if err != nil || len(held) >= maxTokens {
		return issued, cmp.Or(err, refusal.Conflictf("a user has at most %d tokens; revoke one", maxTokens))
	}
	if err := a.claimRequest(ctx, wanted.RequestID); err != nil {
		return issued, err
	}
	value := tokenPrefix + strings.ToLower(rand.Text())
	made.Digest = digest(value)
	made.Format = contracts.Format
	made.ID = made.Digest[:idLength]
	made.Name = wanted.Name
	made.Created = a.now()
	return contracts.IssuedToken{Token: made.Token, Value: value}, put(ctx, a, tokenKey(made.ID), made)
}

// claimRequest lets one call with a request id through. A later one cannot be given the same token, as no token's
// value is stored.
func (a *Accounts) claimRequest(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	ofCaller := "token-request." + digest(api.Caller(ctx).Name) + "."
	if err := a.sweep(ctx, ofCaller+"*"); err != nil {
		return err
	}
	return update(ctx, a, ofCaller+digest(id), func(claim *expiring) error {
		if !claim.Expires.IsZero() {
			return refusal.Conflictf("this request has made its token already, and a token is shown only once; " +
				"if you did not get it, revoke it and make another")
		}
		*claim = expiring{Format: contracts.Format, Expires: a.now().Add(24 * time.Hour)}
		return nil
	})
}

// grant chooses a new token's user and role. Neither may give more access than the caller has.
func (a *Accounts) grant(ctx context.Context, wanted contracts.NewToken) (made token, err error) {
	caller := api.Caller(ctx)
	name := cmp.Or(wanted.User, caller.User)
	most := caller.Role
	if caller.Role != contracts.Admin && (name == "" || !strings.EqualFold(name, caller.User)) {
		return made, refusal.Forbiddenf("only an admin may make a token for another user, or for none")
	}
	if name != "" {
		users, err := a.userList(ctx)
		owner := users.named(name)
		if err != nil || owner == nil {
			return made, cmp.Or(err, noUser(name))
		}
		made.User = owner.Name
		made.UserID = owner.ID
		most = lowerRole(most, owner.Role)
	}
	made.Role = cmp.Or(wanted.Role, most)
	if err := checkRole(made.Role); err != nil {
		return made, err
	}
	if !most.Covers(made.Role) {
		return made, refusal.Forbiddenf("a token's role is never above its user's or its maker's, which allows %s at most",
			most)
	}
	return made, nil
}

// expiry keeps a token from making another that outlives it.
func (a *Accounts) expiry(ctx context.Context, wanted time.Time) (time.Time, error) {
	if !wanted.IsZero() && !wanted.After(a.now()) {
		return wanted, refusal.Invalidf("the token would have expired already; give a time to come, or none")
	}
	id := api.Caller(ctx).Token
	if id == "" {
		return wanted.UTC(), nil
	}
	maker, _, err := get[token](ctx, a, tokenKey(id))
	if !maker.Expires.IsZero() && (wanted.IsZero() || wanted.After(maker.Expires)) {
		wanted = maker.Expires
	}
	return wanted.UTC(), err
}

// RevokeToken implements api.Accounts.
func (a *Accounts) RevokeToken(ctx context.Context, id string) error {
	visible, err := a.ListTokens(ctx)
	if err != nil || !slices.ContainsFunc(visible, func(t contracts.Token) bool { return t.ID == id }) {
		// The ID is not repeated, as it may be a token's value given by mistake.
		return cmp.Or(err, refusal.NotFoundf("no token of yours has this ID; `millrace token ls` lists them"))
	}
	return a.erase(ctx, tokenKey(id))
}
