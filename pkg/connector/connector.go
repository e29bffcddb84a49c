// Package connector holds the contracts between the services and the systems that jobs read and load. The reader
// calls a Source, and the writer a Sink or an Executor. Each system has a package below this one.
package connector

// Database is a system that can do everything: answer queries, be read, be loaded and run statements.
type Database interface {
	Querier
	Source
	Sink
	Executor
}
