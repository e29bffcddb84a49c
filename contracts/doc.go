// Package contracts holds what crosses a process boundary: the job file, column types,
// chunks, tasks, the run record and the HTTP API. It imports no other package of Millrace.
package contracts
