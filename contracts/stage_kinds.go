package contracts

import "fmt"

// StageKind is the work that a stage's tasks do.
type StageKind string

// The kinds of stage. Each has a row in stageTable. The last five are the phases of a write step, in their order.
const (
	Scan      StageKind = "scan"
	Extract   StageKind = "extract"
	Transform StageKind = "transform"
	Verify    StageKind = "check"
	Execute   StageKind = "exec"
	Interpret StageKind = "interpret" // takes a script on to its next statement that has steps
	Program   StageKind = "program"   // runs a PySpark program, which adds batches of steps while it lasts
	List      StageKind = "list"      // finds the tables of a copy step
	Snapshot  StageKind = "snapshot"  // reads them all
	Alter     StageKind = "alter"
	Prepare   StageKind = "prepare"
	Insert    StageKind = "insert"
	Seal      StageKind = "seal"
	Publish   StageKind = "publish"
	Discard   StageKind = "discard"
)

// stageTraits is how the coordinator and the workers treat a kind of stage. The methods of StageKind explain each.
type stageTraits struct {
	kind          StageKind
	role          Role
	mayOverlap    bool
	leavesStaging bool
	unstoppable   bool
	unrepeatable  bool
	takesEffect   bool
}

var stageTable = []stageTraits{
	{kind: Scan, role: ReaderRole, mayOverlap: true},
	{kind: Extract, role: ReaderRole, mayOverlap: true},
	{kind: Transform, role: TransformRole, mayOverlap: true},
	{kind: Verify, role: TransformRole, mayOverlap: true},
	{kind: Execute, role: WriterRole, unrepeatable: true, takesEffect: true},
	{kind: Interpret, role: ReaderRole, mayOverlap: true},
	{kind: Program, role: ConnectRole},
	{kind: List, role: ReaderRole, mayOverlap: true},
	{kind: Snapshot, role: ReaderRole, mayOverlap: true},
	{kind: Alter, role: WriterRole, unstoppable: true, takesEffect: true},
	{kind: Prepare, role: WriterRole, mayOverlap: true},
	{kind: Insert, role: WriterRole, mayOverlap: true, leavesStaging: true},
	{kind: Seal, role: WriterRole, leavesStaging: true},
	{kind: Publish, role: WriterRole, leavesStaging: true, unstoppable: true, takesEffect: true},
	{kind: Discard, role: WriterRole, leavesStaging: true, unstoppable: true},
}

// StageKinds lists every kind of stage.
func StageKinds() []StageKind {
	kinds := make([]StageKind, len(stageTable))
	for i, row := range stageTable {
		kinds[i] = row.kind
	}
	return kinds
}

func (k StageKind) traits() stageTraits {
	for _, row := range stageTable {
		if row.kind == k {
			return row
		}
	}
	// An unknown kind still needs a queue, or its run would wait forever. The writer fails it as unsupported.
	return stageTraits{role: WriterRole}
}

// Role is the service that does the work.
func (k StageKind) Role() Role { return k.traits().role }

// MayOverlap reports whether two attempts at one task do no harm, because each writes under names of its own.
// Such a task is taken from a worker that has left NATS without waiting for its lease to end.
func (k StageKind) MayOverlap() bool { return k.traits().mayOverlap }

// LeavesStaging reports whether an attempt that goes wrong can leave staged rows beside a target.
func (k StageKind) LeavesStaging() bool { return k.traits().leavesStaging }

// Unstoppable reports whether the work goes on when its run fails or is cancelled.
func (k StageKind) Unstoppable() bool { return k.traits().unstoppable }

// Unrepeatable reports whether a second attempt could double the effect of the first. If such a task is
// interrupted, its step is in doubt, and only a user may have it repeated.
func (k StageKind) Unrepeatable() bool { return k.traits().unrepeatable }

// TakesEffect reports whether the work changes something that others see.
func (k StageKind) TakesEffect() bool { return k.traits().takesEffect }

// Unsupported is the error of a service that is given a kind of stage that it does not do.
func (k StageKind) Unsupported() error {
	return fmt.Errorf("this service cannot do a stage of the kind %q; run the same release of Millrace everywhere", k)
}
