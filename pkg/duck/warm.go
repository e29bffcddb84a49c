package duck

import (
	"context"
	"sync"
)

// warm has the DuckDBs that were started ahead. Each function waits until its own is ready.
var warm = make(chan func() (*instance, error), 2)

// Warm starts a DuckDB for each statement in the background, one after another, for the next sessions that need a new
// one. Each runs its statement, which must change nothing, so that the session finds loaded what that needs.
func Warm(statements ...string) {
	var starts []func() (*instance, error)
	for _, statement := range statements {
		start := sync.OnceValues(func() (*instance, error) { return startWarm(statement) })
		select {
		case warm <- start:
			starts = append(starts, start)
		default:
		}
	}
	go func() {
		for _, start := range starts {
			_, _ = start() // The session that takes it gets the error.
		}
	}()
}

func startWarm(statement string) (*instance, error) {
	started, err := startInstance()
	if err != nil {
		return started, err
	}
	// A failure here costs the session only the time that this was to save.
	if conn, err := started.connect(context.Background()); err == nil {
		_, _ = conn.ExecContext(context.Background(), statement)
		_ = conn.Close()
	}
	return started, nil
}

func takeWarmOrStart() (*instance, error) {
	select {
	case start := <-warm:
		return start()
	default:
		return startInstance()
	}
}
