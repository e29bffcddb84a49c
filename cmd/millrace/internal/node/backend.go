package node

import (
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/services/api"
)

// backend is what the API serves. runs reaches none of this machine's files.
func (n *Node) backend(runs launch.RunService) api.Backend {
	stored := n.Jobs(runs)
	return api.Backend{
		Runs:        runs,
		Listings:    stored,
		Jobs:        stored,
		Backfills:   stored,
		Sandboxes:   sandbox.Sandboxes{Store: runs.Data.Objects.Own},
		Drafts:      launch.NewEditor(runs, stored),
		Connections: n.Vault(),
		Vault:       n.Vault(),
		Accounts:    n.accounts,
		Monitor:     n.Monitor,
		Sessions:    n.accounts,
	}
}
