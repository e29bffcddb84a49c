package contracts

import (
	"encoding/json"
	"fmt"
	"time"
)

// Role is one of the services.
type Role string

// The roles. All but the API take tasks from a queue of their own.
const (
	APIRole         Role = "api"
	CoordinatorRole Role = "coordinator"
	ReaderRole      Role = "reader"
	TransformRole   Role = "transform"
	WriterRole      Role = "writer"
	ConnectRole     Role = "connect"
)

// Roles lists them all.
var Roles = []Role{APIRole, CoordinatorRole, ReaderRole, TransformRole, WriterRole, ConnectRole}

// Task is a message on a worker's queue. All else about it is found through the run record.
type Task struct {
	Run   string `json:"run"`
	Stage int    `json:"stage"`
	Index int    `json:"index"`
	// DiscardRequest, if set, asks for a discard after its run has ended. It is the stored request's revision.
	DiscardRequest uint64 `json:"litter,omitempty"`
}

// Key is unique to the task, and valid as a NATS subject.
func (t Task) Key() string { return fmt.Sprintf("%s.%d.%d", t.Run, t.Stage, t.Index) }

// Notice is a message on the coordinator's queue: something about the run has changed.
type Notice struct {
	Run string `json:"run"`
	// Resend asks for the run's unattended tasks to be queued again.
	Resend bool `json:"resend,omitempty"`
}

// TaskRecord is a worker's claim on a task, and later its result. It changes only by compare-and-set,
// so of several attempts at most one records a result.
type TaskRecord struct {
	Format     int         `json:"format"`
	Attempt    string      `json:"attempt,omitempty"`
	Attempts   int         `json:"attempts"`            // begun, less those cut short by a shutdown
	Faults     int         `json:"faults,omitempty"`    // attempts that met a retryable error
	Outages    int         `json:"outages,omitempty"`   // attempts that could not reach NATS or the object store
	Deaths     int         `json:"deaths,omitempty"`    // attempts whose worker died or fell silent
	Worker     string      `json:"worker,omitempty"`    // the connection to NATS on which the attempt's worker answers
	NotBefore  time.Time   `json:"not_before,omitzero"` // when the pause after a fault ends
	LeaseUntil time.Time   `json:"lease_until,omitzero"`
	Retryable  bool        `json:"harmless,omitempty"` // the last attempt ended in a retryable error
	Progress   float64     `json:"progress,omitempty"`
	Result     *TaskResult `json:"result,omitempty"`
}

// Attended reports whether a worker is still at work on the task.
func (r TaskRecord) Attended(now time.Time) bool { return r.Result == nil && now.Before(r.LeaseUntil) }

// TaskResult is how a task ended.
type TaskResult struct {
	Failure   *Failure `json:"failure,omitempty"`
	Abandoned bool     `json:"abandoned,omitempty"` // because its run was stopping
	InDoubt   bool     `json:"in_doubt,omitempty"`  // it did not succeed, yet may have taken effect

	Rows []int64 `json:"rows,omitempty"` // of each of the stage's steps
	// A task for one chunk makes Chunk, or nothing if no rows came out. Any other makes a Manifest.
	Chunk    *Chunk  `json:"chunk,omitempty"`
	Manifest *Object `json:"manifest,omitempty"`
	Chunks   int     `json:"chunks,omitempty"` // in Manifest

	Rejected    int64           `json:"rejected,omitempty"`
	Report      *Object         `json:"report,omitempty"`
	Start       *Start          `json:"start,omitempty"`
	Reached     *Position       `json:"reached,omitempty"`
	Destination *Destination    `json:"destination,omitempty"`
	SinkState   json.RawMessage `json:"sink_state,omitempty"`
	Outcome     *WriteOutcome   `json:"outcome,omitempty"`
	ReadFrom    string          `json:"read_from,omitempty"` // for StepState.ReadFrom
	Warnings    []string        `json:"warnings,omitempty"`  // for Run.Warnings
	// Extension and Printed are as in Stage. An interpret task that fails has them too, if it made any progress.
	Extension *Object `json:"extension,omitempty"`
	Printed   *Object `json:"printed,omitempty"`
	Extent
}
