package httpapi

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/secret"
)

const (
	defaultRetries = 8
	// A host that has never replied is more likely mistyped than busy.
	retriesUnanswered = 4
	// An API that names a time is working as it should, so it gets more retries.
	throttlesPerRetry = 4
	firstPause        = 250 * time.Millisecond
	longestPause      = 30 * time.Second
)

// transientError is worth repeating the one request for. It has no retryable mark, which would repeat the whole read.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

// networkError drops the URL that the standard client puts in its errors.
func networkError(err error) error {
	if wrapper := new(url.Error); errors.As(err, &wrapper) {
		err = wrapper.Err
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return fmt.Errorf("%w; to trust a private authority, name its certificate in SSL_CERT_FILE", err)
	}
	if errors.Is(err, netguard.ErrRefused) {
		return err
	}
	return transientError{err}
}

// statusError is a reply that holds no data.
type statusError struct {
	status int
	header http.Header
	said   string
}

func (e *statusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", e.status, http.StatusText(e.status)))
	if e.said != "" {
		text += ": " + e.said
	}
	if e.status == http.StatusUnauthorized {
		text += "; check the credentials"
	}
	return text
}

func statusOf(err error) int {
	if refusal := new(statusError); errors.As(err, &refusal) {
		return refusal.status
	}
	return 0
}

// excerpt is the start of what a server said, on one line.
func excerpt(body []byte, secrets *secret.Keeper) string {
	const longest, searched = 300, 1 << 20
	masked := secrets.Message(string(body[:min(len(body), searched)]))
	text := strings.Join(strings.FieldsFunc(masked[:min(len(masked), 8*longest)], func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")
	if len(text) > longest {
		text = text[:longest] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

func isTransient(err error) bool {
	switch status := statusOf(err); status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusTooManyRequests:
		return true
	case http.StatusNotImplemented, http.StatusHTTPVersionNotSupported:
		return false
	default:
		return status >= 500 || errors.As(err, new(transientError))
	}
}

// isThrottle reports whether a reply asks for fewer requests.
func isThrottle(err error) bool {
	_, namesPause := retryAfter(err)
	status := statusOf(err)
	return status == http.StatusTooManyRequests || namesPause && status != http.StatusAccepted
}

// retryAfter reads seconds or a date, the latter by the server's own clock.
func retryAfter(err error) (pause time.Duration, given bool) {
	refusal := new(statusError)
	if !errors.As(err, &refusal) {
		return 0, false
	}
	if !isTransient(err) && refusal.status != http.StatusForbidden && refusal.status != http.StatusAccepted {
		return 0, false
	}
	text := refusal.header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil && seconds >= 0 {
		const beyondAnyLimit = 1e9
		return time.Duration(min(seconds, beyondAnyLimit) * float64(time.Second)), true
	}
	then, err := http.ParseTime(text)
	if now, dateErr := http.ParseTime(refusal.header.Get("Date")); dateErr == nil {
		return then.Sub(now), err == nil
	}
	return time.Until(then), err == nil
}

// retrier counts the failures of one call.
type retrier struct {
	retries             *int
	failures, throttles int
}

// pauseAfter says how long to wait before the next try, or why there is none.
func (r *retrier) pauseAfter(err error, answered bool) (time.Duration, error) {
	allowed := valueOr(r.retries, defaultRetries)
	if !answered {
		allowed = valueOr(r.retries, retriesUnanswered)
	}
	switch pause, given := retryAfter(err); {
	case given && pause > maxRetryAfter:
		return 0, fmt.Errorf("%w; it asks for a wait of %s, more than the limit of %s, so run the job later",
			err, pause.Round(time.Second), maxRetryAfter)
	case given && r.throttles < allowed*throttlesPerRetry:
		r.throttles++
		return max(pause, firstPause/5*time.Duration(r.throttles)), nil
	case !given && !isTransient(err):
		return 0, err
	case !given && r.failures < allowed:
		pause = min(firstPause<<min(r.failures, 10), longestPause)
		r.failures++
		return pause + rand.N(pause/4), nil
	default:
		return 0, fmt.Errorf("%w (gave up after %s; see `retries` and `rate`)",
			err, count(r.failures+r.throttles+1, "attempt"))
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
