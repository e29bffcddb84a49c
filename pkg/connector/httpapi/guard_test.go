package httpapi

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"testing"

	"github.com/millrace-etl/millrace/pkg/platform/netguard"
)

func TestARefusedAddressIsNotTriedAgain(t *testing.T) {
	refused := &url.Error{Op: "Get", Err: &net.OpError{Op: "dial", Err: netguard.Check(netip.MustParseAddr("fe80::1"))}}
	if err := networkError(refused); isTransient(err) || !errors.Is(err, netguard.ErrRefused) {
		t.Errorf("got %v, transient = %t", err, isTransient(err))
	}
}
