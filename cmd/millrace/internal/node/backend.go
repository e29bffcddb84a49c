package node

import (
	"github.com/millrace-etl/millrace/pkg/platform/sandbox"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/services/api"
)

// backend is what the API serves. runs reaches none of this machine's files.
func (n *Node) backend(runs launch.RunService) api.Backend {
	stored := n.Jobs(runs)
	sandboxes := sandbox.Sandboxes{Store: runs.Data.Objects.Own}
	return api.Backend{
		Runs:             runs,
		Listings:         stored,
		Jobs:             stored,
		JobUpkeep:        stored,
		Backfills:        stored,
		Sandboxes:        sandboxes,
		Uploads:          sandboxes,
		Drafts:           launch.NewEditor(runs, stored),
		Connections:      n.Vault(),
		ConnectionEditor: n.Vault(),
		Vault:            n.Vault(),
		Accounts:         n.accounts,
		Monitor:          n.Monitor,
		Sessions:         n.accounts,
	}
}
