package worker

import "github.com/millrace-etl/millrace/contracts"

// Observer sees an attempt begin, and returns what is called once its handler has ended. The error holds
// no secret. Neither call may block.
type Observer func(attempt Attempt) (ended func(result contracts.TaskResult, err error))
