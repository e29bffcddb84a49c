package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/secret"
)

func TestRetriesHonourRetryAfter(t *testing.T) {
	got := fetch(contracts.HTTPRead{URL: serveInTurn(t,
		canned{status: 429, headers: []string{"Retry-After", "7"}},
		canned{status: 503, headers: []string{"Date", "Mon, 01 Jan 2001 00:00:00 GMT", "Retry-After", "Mon, 01 Jan 2001 00:01:30 GMT"}},
		canned{status: 403, headers: []string{"Retry-After", "1.5"}},
		canned{body: "[1]"},
	)}, "")
	got.gives(t, "1\n")
	want := []time.Duration{7 * time.Second, 90 * time.Second, 1500 * time.Millisecond}
	if !slices.Equal(got.pauses, want) || got.notes[0] != "1 record in 1 page; 3 requests repeated" {
		t.Errorf("paused %v and noted %q", got.pauses, got.notes)
	}
}

func TestRetriesEnd(t *testing.T) {
	for _, c := range []struct {
		reply  canned
		want   string
		pauses int
	}{
		{canned{status: 500, body: "down\n\x1b[0m"}, "500 Internal Server Error: down [0m (gave up after 9 attempts", 8},
		{canned{status: 429, headers: []string{"Retry-After", "0"}}, "gave up after 33 attempts", 32},
		{canned{status: 429, headers: []string{"Retry-After", "1e99"}}, "more than the limit of 15m", 0},
		{canned{status: 404}, "404 Not Found", 0},
		{canned{status: 202, body: "[]"}, "202 Accepted", 0},
		{canned{status: 302, headers: []string{"Location", "/"}}, "limit of 10 times", 0},
		{canned{body: "[1]", headers: []string{"Content-Length", "9"}}, "broke off", 8},
		{canned{headers: []string{"Content-Length", "300000000"}}, "limit of 256 MiB", 0},
	} {
		got := fetch(contracts.HTTPRead{URL: serveInTurn(t, c.reply)}, "")
		got.fails(t, c.want)
		if len(got.pauses) != c.pauses {
			t.Errorf("%s: paused %v", c.want, got.pauses)
		}
	}
}

func TestRateSpacesRequests(t *testing.T) {
	got := fetch(contracts.HTTPRead{URL: serveBodies(t, "[1]", "[2]", "[]"), Rate: "2/h", Paginate: &contracts.Paginate{Type: contracts.OffsetPaging}}, "")
	got.gives(t, "1\n2\n")
	if len(got.pauses) != 2 || slices.Min(got.pauses) < 25*time.Minute || slices.Max(got.pauses) > 30*time.Minute {
		t.Errorf("paused %v", got.pauses)
	}
}

func TestASilentAPIEndsByTimeoutOrCancel(t *testing.T) {
	address := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	fetch(contracts.HTTPRead{URL: address, Timeout: "10ms"}, "").fails(t, "raise `timeout` (gave up after 5 attempts")
	ctx, cancel := context.WithCancelCause(t.Context())
	address = serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel(errors.New("stopped by the user"))
		<-r.Context().Done()
	})
	_, err := Fetch(ctx, Request{Read: contracts.HTTPRead{URL: address}, Secrets: secret.FromEnvironment(nil)}, io.Discard)
	outcome{err: err}.fails(t, "stopped by the user")
}

func TestAnUntrustedCertificateFailsAtOnce(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	got := fetch(contracts.HTTPRead{URL: server.URL}, "")
	got.fails(t, "SSL_CERT_FILE")
	if len(got.pauses) > 0 {
		t.Errorf("paused %v", got.pauses)
	}
}
