package node

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Warm starts the DuckDBs that a job is sure to need, unless a server is known to run it. They are ready by the time
// that the queue has started and the sources are scanned.
func (s Settings) Warm(job contracts.Job) {
	own, err := s.Store() // Open reports the error.
	if err != nil || s.Server != "" || s.Served() != nil {
		return
	}
	connections := s.connections(s.keyring(own))
	defer connections.Close()
	writesWarehouse := func(step contracts.Step) bool {
		if step.Write == nil && step.Copy == nil {
			return false
		}
		address, err := connections.Address(step.Connection())
		return err == nil && contracts.SystemOf(address) == "duckdb"
	}
	var statements []string
	if slices.ContainsFunc(job.Steps, worksOnRows) {
		statements = append(statements, "SET TimeZone = 'UTC'")
	}
	if slices.ContainsFunc(job.Steps, writesWarehouse) {
		statements = append(statements, "SET TimeZone = 'UTC'; FROM duckdb_tables()")
	}
	duck.Warm(statements...)
}

func worksOnRows(step contracts.Step) bool {
	return step.Kind() == contracts.SQLStep && step.Engine == "" || step.Write != nil && step.Write.LakePath() != "" ||
		step.Kind().GeneratesSteps() || step.Copy != nil && step.Copy.Cursor != ""
}
