package accounts

import (
	"context"
	"errors"
	"net/netip"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
)

// These limit the wrong passwords in one window. One address cannot use up a name's share, so it cannot keep that
// user from logging in elsewhere.
const (
	guessWindow       = 5 * time.Minute
	perNameAndAddress = 10
	perAddress        = 50
	perName           = 100
)

// attemptCount counts the guesses of one window.
type attemptCount struct {
	expiring
	Count int `json:"count"`
}

type limit struct {
	key  string
	most int
}

// limitsOf counts a name together with its password's salt, so that a new password lifts its limits.
func limitsOf(name, salt, from string) []limit {
	if address, err := netip.ParseAddr(from); err == nil && address.Unmap().Is6() {
		network, _ := address.Prefix(64) // one machine may hold all of it
		from = network.String()
	}
	// Going through upper case maps all the spellings that match one user to one name.
	name = digest(strings.ToLower(strings.ToUpper(name)) + salt)
	return []limit{
		{"guess." + digest(name+from), perNameAndAddress}, {"guess." + digest(from), perAddress}, {"guess." + name, perName},
	}
}

// charge counts a guess before it is checked, so that guesses sent at once cannot overtake the count.
func (a *Accounts) charge(ctx context.Context, limits []limit) error {
	now := a.now()
	last := a.swept.Load()
	if now.Sub(time.Unix(last, 0)) > guessWindow && a.swept.CompareAndSwap(last, now.Unix()) {
		if err := a.sweep(ctx, "guess.*"); err != nil {
			return err
		}
	}
	// The limits are checked first without writing, so that a client past a limit causes no write.
	for _, l := range limits {
		counted, _, err := get[attemptCount](ctx, a, l.key)
		if err := errors.Join(err, counted.add(l, now)); err != nil {
			return err
		}
	}
	for _, l := range limits {
		if err := update(ctx, a, l.key, func(t *attemptCount) error { return t.add(l, now) }); err != nil {
			return err
		}
	}
	return nil
}

func (t *attemptCount) add(l limit, now time.Time) error {
	if !t.Expires.After(now) {
		*t = attemptCount{expiring: expiring{contracts.Format, now.Add(guessWindow)}}
	}
	if t.Count >= l.most {
		return refusal.TooManyf("too many wrong passwords; try again in %s",
			t.Expires.Sub(now).Truncate(time.Second)+time.Second)
	}
	t.Count++
	return nil
}

// refund takes back the charge for a right password.
func (a *Accounts) refund(ctx context.Context, limits []limit) (err error) {
	for _, l := range limits {
		err = errors.Join(err, update(ctx, a, l.key, func(t *attemptCount) error {
			t.Count = max(t.Count-1, 0)
			return nil
		}))
	}
	return err
}
