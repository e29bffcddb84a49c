package netguard

import (
	"context"
	"errors"
	"net/netip"
	"testing"
)

// These tests call the guard's functions alone: nothing is dialled or looked up.

func TestControl(t *testing.T) {
	for address, refused := range map[string]bool{
		"169.254.169.254:80": true, "169.254.0.1:443": true, "[::ffff:169.254.169.254]:80": true, "[fe80::1]:80": true,
		"[fe80::1%eth0]:80": true, "[febf::1]:80": true, "[64:ff9b::a9fe:a9fe]:80": true, "[fd00:ec2::254]:80": true,
		"[fd00:ec2::254%eth0]:80": true, "100.100.100.200:80": true, "224.0.0.251:80": true, "[ff02::1]:80": true,
		"127.0.0.1:80": false, "[::1]:80": false, "10.0.0.7:8123": false, "169.253.255.255:80": false, "169.255.0.0:80": false,
		"[64:ff9b::c000:201]:80": false, "[2001:db8::1]:443": false,
	} {
		if err := Control("tcp", address, nil); errors.Is(err, ErrRefused) != refused || !refused && err != nil {
			t.Errorf("%s: got %v, want refused = %t", address, err, refused)
		}
	}
}

func TestAHostBehindAProxyIsCheckedByItsAddresses(t *testing.T) {
	lookUp := func(_ context.Context, _, host string) ([]netip.Addr, error) {
		if host == "mixed.test" {
			return []netip.Addr{netip.MustParseAddr("192.0.2.1"), netip.MustParseAddr("169.254.1.1")}, nil
		}
		return nil, errors.New("no such host")
	}
	for host, refused := range map[string]bool{"mixed.test": true, "169.254.1.1": true, "169.254.1.1.": true, "inner.test": false} {
		if err := checkName(t.Context(), host, lookUp); errors.Is(err, ErrRefused) != refused {
			t.Errorf("%s: got %v, want refused = %t", host, err, refused)
		}
	}
}
