// Package netguard stops requests to user-supplied URLs from reaching link-local addresses, where clouds serve a
// machine's credentials.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

// ErrRefused is the error for an address that is never dialled. Trying again does not help.
var ErrRefused = errors.New(
	"a link-local or cloud metadata address, which Millrace does not call; use the service's own address")

// metadata holds the metadata services that lie outside the link-local ranges: AWS's, Google's and Alibaba's.
var metadata = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"), netip.MustParsePrefix("fd20:ce::254/128"),
	netip.MustParsePrefix("100.100.100.200/32"),
}

// nat64 addresses reach the IPv4 address in their last four bytes.
var nat64 = netip.MustParsePrefix("64:ff9b::/32")

// Check refuses a link-local address, however it is spelt.
func Check(address netip.Addr) error {
	plain := address.WithZone("").Unmap()
	if nat64.Contains(plain) {
		plain = netip.AddrFrom4([4]byte(plain.AsSlice()[12:]))
	}
	if plain.IsLinkLocalUnicast() || plain.IsLinkLocalMulticast() ||
		slices.ContainsFunc(metadata, func(prefix netip.Prefix) bool { return prefix.Contains(plain) }) {
		return fmt.Errorf("%s is %w", address, ErrRefused)
	}
	return nil
}

// CheckHost is Check for a URL's Hostname. It does no DNS lookup, so any name is allowed.
func CheckHost(host string) error {
	if address, err := netip.ParseAddr(strings.TrimSuffix(host, ".")); err == nil {
		return Check(address)
	}
	return nil
}

// Control is for a net.Dialer, which calls it after DNS and before it connects, for every address.
func Control(_, address string, _ syscall.RawConn) error {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return Check(parsed.Addr())
}

// Transport is http.DefaultTransport with the guard, which holds for redirects too.
func Transport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: 30 * time.Second, Control: Control}).DialContext
	transport.Proxy = func(request *http.Request) (*url.URL, error) {
		proxy, err := http.ProxyFromEnvironment(request)
		if proxy != nil {
			err = checkName(request.Context(), request.URL.Hostname(), net.DefaultResolver.LookupNetIP)
		}
		return proxy, err
	}
	return transport
}

// checkName checks a host that a proxy will dial. A name that only the proxy can resolve is allowed.
func checkName(
	ctx context.Context, host string, lookUp func(ctx context.Context, network, host string) ([]netip.Addr, error),
) error {
	addresses, _ := lookUp(ctx, "ip", host)
	err := CheckHost(host)
	for _, address := range addresses {
		err = errors.Join(err, Check(address))
	}
	return err
}
