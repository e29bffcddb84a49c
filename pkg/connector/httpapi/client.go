package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
)

var redirects = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect,
	http.StatusPermanentRedirect,
}

// client makes requests one at a time. Its copies share the pace, the connections and the token, and may work at once.
type client struct {
	credentials
	read  contracts.HTTPRead
	first call
	http  *http.Client
	body  bytes.Buffer // of the last reply
	sleep sleeper
	pace  *pace

	timeout time.Duration
	repeats int
	// sentToken is the OAuth token of the last request, if it had one.
	sentToken string
	// throttled says that the last reply asked for fewer requests.
	throttled bool
}

func newClient(request Request) (*client, error) {
	c := &client{credentials: credentials{secrets: request.Secrets}, read: request.Read, sleep: request.sleep}
	if c.sleep == nil {
		c.sleep = sleep
	}
	transport := netguard.Transport()
	transport.MaxIdleConnsPerHost = maxClients
	c.pace = &pace{}
	c.http = &http.Client{
		Transport: transport,
		// The standard client would send custom headers, and the query in a Referer, to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var rateErr, timeoutErr, err error
	c.pace.gap, rateErr = ParseRate(c.read.Rate)
	c.timeout, timeoutErr = ParseTimeout(c.read.Timeout)
	c.first, err = c.resolve(c.read)
	return c, cmp.Or(rateErr, timeoutErr, err)
}

// name is how messages speak of the API.
func (c *client) name() string { return c.home.Scheme + "://" + c.home.Host }

// get repeats a call until it has a reply that accept takes, or a permanent failure.
func (c *client) get(ctx context.Context, next call, accept func(*reply) error) (*reply, error) {
	tries, renewed := retrier{retries: c.read.Retries}, false
	for {
		got, err := c.follow(ctx, next)
		if err == nil {
			stall.Proceed(ctx)
			err = accept(got)
		}
		c.throttled = isThrottle(err)
		if errors.Is(err, errNotJSON) {
			err = fmt.Errorf("%w: %s", err, excerpt(got.body, c.secrets))
		}
		switch {
		case err == nil:
			return got, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case statusOf(err) != http.StatusUnauthorized || c.sentToken == "":
		case c.oauth.isReplaced(c.sentToken): // Another client has been refused first.
			continue
		case !renewed:
			c.oauth.drop(c.sentToken)
			renewed = true
			continue
		}
		pause, err := tries.pauseAfter(err, c.pace.answered.Load())
		if err != nil {
			return nil, err
		}
		if c.throttled {
			c.pace.holdBackOthers(pause)
		}
		if err := c.sleep(ctx, pause); err != nil {
			return nil, err
		}
		c.repeats++
		renewed = false
	}
}

func (c *client) follow(ctx context.Context, next call) (*reply, error) {
	for range maxRedirects + 1 {
		got, err := c.send(ctx, next)
		if err != nil {
			return nil, err
		}
		location := got.header.Get("Location")
		if location == "" || !slices.Contains(redirects, got.status) {
			return got, c.refusal(got)
		}
		if next, err = got.call.toLink(location); err != nil {
			return nil, err
		}
		if got.status == http.StatusSeeOther {
			next.method, next.body = http.MethodGet, ""
		}
	}
	return nil, fmt.Errorf("the API redirects more than the limit of %d times; check `url` and `auth`", maxRedirects)
}

// refusal returns the error for a reply that holds no data. 202 Accepted is one, since it only promises data.
func (c *client) refusal(got *reply) error {
	if got.status/100 == 2 && got.status != http.StatusAccepted {
		return nil
	}
	err := &statusError{status: got.status, header: got.header, said: excerpt(got.body, c.secrets)}
	if !c.isOwnHost(got.call.url) {
		return fmt.Errorf("led on to %s, which is sent no credentials: %w", got.call.url.Host, err)
	}
	return err
}

func (c *client) send(ctx context.Context, next call) (*reply, error) {
	endTurn, err := c.pace.takeTurn(ctx, c.sleep)
	if err != nil {
		return nil, err
	}
	defer endTurn()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	got, err := c.exchange(ctx, next, endTurn)
	if err != nil && ctx.Err() != nil {
		return nil, transientError{
			fmt.Errorf("no whole reply came within %s; if the API is that slow, raise `timeout`", c.timeout),
		}
	}
	return got, err
}

func (c *client) exchange(ctx context.Context, next call, endTurn func()) (*reply, error) {
	request, err := c.request(ctx, next)
	if err != nil {
		return nil, err
	}
	c.pace.lastSent = time.Now()
	// The repeat of a throttled request keeps the turn until its reply, so that the others cannot crowd it out each time.
	if !c.throttled {
		endTurn()
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, networkError(err)
	}
	defer response.Body.Close()
	c.pace.answered.Store(true)
	stall.Alive(ctx)
	got := &reply{call: next, status: response.StatusCode, header: response.Header}
	if response.ContentLength <= maxReplyBytes {
		c.body.Reset()
		c.body.Grow(int(response.ContentLength) + bytes.MinRead)
		if _, err := c.body.ReadFrom(io.LimitReader(stall.Reader(ctx, response.Body), maxReplyBytes+1)); err != nil {
			return nil, transientError{fmt.Errorf("the reply broke off: %w", err)}
		}
		got.body = c.body.Bytes()
	}
	if max(response.ContentLength, int64(len(got.body))) > maxReplyBytes {
		return nil, fmt.Errorf("the reply is larger than the limit of %d MiB; ask for smaller pages", maxReplyBytes>>20)
	}
	return got, nil
}

func (c *client) request(ctx context.Context, next call) (_ *http.Request, err error) {
	c.sentToken = ""
	header := http.Header{"User-Agent": {"millrace"}, "Accept": {"application/json, */*;q=0.5"}}
	if next.body != "" && HasJSONBody(c.read) {
		header.Set("Content-Type", "application/json")
		if sendsForm(c.read) {
			next.body, err = asForm(next.body)
		}
	}
	switch {
	case err != nil:
	case c.isOwnHost(next.url):
		next = c.forOwnHost(next)
		err = c.authorize(ctx, header)
	default:
		next, err = c.forOtherHost(next)
	}
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, next.method, next.address(), strings.NewReader(next.body))
	if err != nil {
		return nil, errors.New("the URL cannot be requested; check its host and port")
	}
	request.Header, request.Host = header, cmp.Or(header.Get("Host"), request.Host)
	return request, nil
}

func (c *client) authorize(ctx context.Context, header http.Header) error {
	maps.Copy(header, c.headers)
	if c.oauth == nil {
		return nil
	}
	token, err := c.oauth.get(ctx, c.http)
	c.sentToken = token
	header.Set("Authorization", "Bearer "+token)
	return err
}
