package node

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/services/api/accounts"
	"github.com/millrace-etl/millrace/services/api/credentials"
)

// Vault manages the stored connections and secrets with no queue, and tests them from this process.
// The caller closes its Connections.
func (s Settings) Vault() (credentials.Vault, error) {
	own, err := s.Store()
	if err != nil {
		return credentials.Vault{}, err
	}
	stored := s.keyring(own)
	return credentials.Vault{Keyring: stored, Connections: s.connections(stored), Store: own}, nil
}

// Vault tests connections on the workers, which in embedded mode are this process's.
func (n *Node) Vault() credentials.Vault {
	v := credentials.Vault{Keyring: n.keyring, Connections: n.connections, Store: n.env.Data.Objects.Own}
	if !n.settings.Embedded() {
		v.Workers = n.env.Bus
	}
	return v
}

// Accounts keeps the users and tokens, for the user of this machine.
func (n *Node) Accounts(ctx context.Context) (*accounts.Accounts, error) {
	return accounts.Open(ctx, n.env.Bus, "")
}

// answerForConnections lets an api elsewhere ask this process's workers of their connections, until Close.
func (n *Node) answerForConnections(roles []contracts.Role) {
	ctx, stop := context.WithCancel(context.Background())
	var answering conc.WaitGroup
	n.onClose(func() {
		stop()
		answering.Wait()
	})
	for _, role := range roles {
		if !n.settings.Embedded() && slices.Contains(credentials.Roles, role) {
			answering.Go(func() {
				if err := n.Vault().Serve(ctx, n.env.Bus, role); err != nil {
					n.env.Log.Error("this worker no longer answers tests of connections", "role", role, "error", err)
				}
			})
		}
	}
}

// Welcome sets where Serve prints the link that makes the first admin. That must not be the log, which viewers read.
func (n *Node) Welcome(out io.Writer) { n.welcome = out }

// openAccounts prints the link for the first admin while there is none.
func (n *Node) openAccounts(ctx context.Context, token string, listening net.Addr) (err error) {
	if n.accounts, err = accounts.Open(ctx, n.env.Bus, token); err != nil {
		return err
	}
	code, err := n.accounts.SetupCode(ctx)
	if err != nil || code == "" {
		return err
	}
	address := listening.(*net.TCPAddr).AddrPort()
	if address.Addr().Unmap().IsUnspecified() {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), address.Port())
	}
	// After the #, the code reaches no proxy's log.
	_, _ = fmt.Fprintf(n.welcome,
		"Create the first admin at http://%s/setup#code=%s (it works once, within %.0f minutes)\n",
		address, code, accounts.SetupLife.Minutes()) // if this cannot be printed, MILLRACE_TOKEN still gives access
	return nil
}
