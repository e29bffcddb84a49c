package netguard

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"testing"
)

// The guard is told to refuse loopback, so that a server of the test's own stands in for a metadata service.
func TestTransportChecksAfterDNSAndOnRedirects(t *testing.T) {
	forbidden := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the refused server was called") }))
	defer forbidden.Close()
	address, _ := url.Parse(forbidden.URL)
	redirecting := httptest.NewServer(http.RedirectHandler("http://localhost:"+address.Port(), http.StatusFound))
	defer redirecting.Close()
	client := http.Client{Transport: Transport()}
	defer client.CloseIdleConnections()
	first, err := client.Transport.RoundTrip(must(http.NewRequestWithContext(t.Context(), http.MethodHead, redirecting.URL, nil)))
	if err != nil || first.Body.Close() != nil {
		t.Fatal(err)
	}

	usual := metadata
	defer func() { metadata = usual }()
	metadata = []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128")}
	_, err = client.Get(redirecting.URL) // over the connection that is open already
	if failure, _ := errors.AsType[*url.Error](err); !errors.Is(err, ErrRefused) || failure.URL == redirecting.URL {
		t.Errorf("got %v, want the redirect refused", err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
