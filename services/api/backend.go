package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/millrace-etl/millrace/contracts/api"
)

// Backend holds the implementations that the routes call.
type Backend struct {
	Runs             api.Runs
	Listings         api.Listings
	Jobs             api.Jobs
	JobUpkeep        api.JobUpkeep
	Backfills        api.Backfills
	Sandboxes        api.Sandboxes
	Uploads          api.ConditionalUploads
	Drafts           api.Drafts
	Connections      api.Connections
	ConnectionEditor api.ConnectionEditor
	Vault            api.Vault
	Accounts         api.Accounts
	Sessions         api.Sessions
	Monitor          api.Monitor
}

// addRoutes calls nothing of the backend's, so an empty one is enough for the OpenAPI document.
func (b Backend) addRoutes(routes huma.API) {
	addRuns(routes, b.Runs)
	addListings(routes, b.Listings)
	addJobs(routes, b.Jobs)
	addJobUpkeep(routes, b.JobUpkeep)
	addBackfills(routes, b.Backfills)
	addSandboxes(routes, b.Sandboxes)
	addSandboxFiles(routes, b.Sandboxes, b.Uploads)
	addDrafts(routes, b.Drafts)
	addConnections(routes, b.Connections, b.ConnectionEditor, b.Vault)
	addSecrets(routes, b.Vault)
	addAccounts(routes, b.Accounts)
	addSessions(routes, b.Sessions)
	addMonitor(routes, b.Monitor)
}
