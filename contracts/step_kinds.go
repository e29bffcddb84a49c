package contracts

import (
	"fmt"
	"slices"
	"strings"
)

// StepKind is what a step does. Its value is the step's key in a job file.
type StepKind string

// The kinds of step. Each has a field in Step and a row in stepTable.
const (
	ReadStep    StepKind = "read"
	SQLStep     StepKind = "sql"
	CheckStep   StepKind = "check"
	WriteStep   StepKind = "write"
	ExecStep    StepKind = "exec"
	CopyStep    StepKind = "copy"
	ScriptStep  StepKind = "script"
	PySparkStep StepKind = "pyspark"
	// AlterStep changes a catalog. Only a script or a program has such steps.
	AlterStep StepKind = "alter"
)

// stepTraits is what code needs to know of a kind of step without doing its work.
type stepTraits struct {
	kind StepKind
	// isSet reports whether a step has this kind's key.
	isSet      func(Step) bool
	yieldsRows bool
	hasEffect  bool
	generated  bool
	generates  bool
	// connection returns the name of the step's connection, which a job file gives at connectionField.
	connection      func(Step) string
	connectionField string
	// from returns the earlier step whose rows this one takes. It is nil where only SQL names the inputs.
	from func(Step) string
}

// stepTable is in the order in which messages and the job file's schema list the kinds.
var stepTable = []stepTraits{
	{
		kind:            ReadStep,
		isSet:           func(s Step) bool { return s.Read != nil },
		yieldsRows:      true,
		connection:      func(s Step) string { return s.Read.Connection },
		connectionField: "read.connection",
	},
	{
		kind:            SQLStep,
		isSet:           func(s Step) bool { return strings.TrimSpace(s.SQL) != "" },
		yieldsRows:      true,
		connection:      func(s Step) string { return s.Engine },
		connectionField: "engine",
	},
	{
		kind:  CheckStep,
		isSet: func(s Step) bool { return s.Check != nil },
		from:  func(s Step) string { return s.Check.From },
	},
	{
		kind:            WriteStep,
		isSet:           func(s Step) bool { return s.Write != nil },
		hasEffect:       true,
		connection:      func(s Step) string { return s.Write.Connection },
		connectionField: "write.connection",
		from:            func(s Step) string { return s.Write.From },
	},
	{
		kind:            ExecStep,
		isSet:           func(s Step) bool { return s.Exec != nil },
		hasEffect:       true,
		connection:      func(s Step) string { return s.Exec.Connection },
		connectionField: "exec.connection",
	},
	{
		kind:            CopyStep,
		isSet:           func(s Step) bool { return s.Copy != nil },
		hasEffect:       true,
		connection:      func(s Step) string { return s.Copy.To },
		connectionField: "copy.to",
	},
	{
		kind:      ScriptStep,
		isSet:     func(s Step) bool { return s.Script != "" },
		hasEffect: true,
		generates: true,
	},
	{
		kind:      PySparkStep,
		isSet:     func(s Step) bool { return s.PySpark != nil },
		hasEffect: true,
		generates: true,
	},
	{
		kind:            AlterStep,
		isSet:           func(s Step) bool { return s.Alter != nil },
		hasEffect:       true,
		generated:       true,
		connection:      func(s Step) string { return s.Alter.Connection },
		connectionField: "alter.connection",
	},
}

// StepKinds lists every kind of step.
func StepKinds() []StepKind {
	kinds := make([]StepKind, len(stepTable))
	for i, row := range stepTable {
		kinds[i] = row.kind
	}
	return kinds
}

// JobFileKinds lists the kinds of step that a job file can have.
func JobFileKinds() []StepKind {
	return slices.DeleteFunc(StepKinds(), func(kind StepKind) bool { return kind.traits().generated })
}

func (k StepKind) traits() stepTraits {
	for _, row := range stepTable {
		if row.kind == k {
			return row
		}
	}
	return stepTraits{}
}

// YieldsRows reports whether later steps can use such a step as a table.
func (k StepKind) YieldsRows() bool { return k.traits().yieldsRows }

// HasEffect reports whether such a step changes something outside Millrace.
func (k StepKind) HasEffect() bool { return k.traits().hasEffect }

// GeneratesSteps reports whether such a step adds steps of any kind to its run, as a script and a program do.
func (k StepKind) GeneratesSteps() bool { return k.traits().generates }

// ConnectionField is the key that names such a step's connection in a job file, such as write.connection.
func (k StepKind) ConnectionField() string { return k.traits().connectionField }

// Unsupported is the error of a switch that has no case for the kind.
func (k StepKind) Unsupported() error {
	return fmt.Errorf("this service cannot do a step of the kind %q; run the same release of Millrace everywhere", k)
}

// Kinds lists the kinds whose keys the step has. A valid step has exactly one.
func (s Step) Kinds() []StepKind {
	var kinds []StepKind
	for _, row := range stepTable {
		if row.isSet(s) {
			kinds = append(kinds, row.kind)
		}
	}
	return kinds
}

// Kind says what the step does. A step that has no other kind's key counts as a sql step.
func (s Step) Kind() StepKind {
	for _, row := range stepTable {
		if row.kind != SQLStep && row.isSet(s) {
			return row.kind
		}
	}
	return SQLStep
}

// Appends reports whether the step is a write that adds its rows to those of the target.
func (s Step) Appends() bool { return s.Write != nil && s.Write.Mode == Append }

// MayAppend reports whether the step appends, or generates steps, any of which may.
func (s Step) MayAppend() bool { return s.Appends() || s.Kind().GeneratesSteps() }

// HasUnknownEffect reports whether the step changes something in a way that Millrace cannot see into, as the
// statements of an exec do. That holds for every kind with an effect, apart from a write.
func (s Step) HasUnknownEffect() bool { return s.Kind().HasEffect() && s.Kind() != WriteStep }

// RunsCommand reports whether the step is an exec of a program.
func (s Step) RunsCommand() bool { return s.Exec != nil && s.Exec.Command != nil }

// MayAddRows reports whether doing the step twice could leave its rows twice.
func (s Step) MayAddRows() bool { return s.Appends() || s.HasUnknownEffect() && s.Copy == nil }

// Connection is the name of the connection that the step uses, or "".
func (s Step) Connection() string {
	if connection := s.Kind().traits().connection; connection != nil {
		return connection(s)
	}
	return ""
}

// Target is the table, folder or database that a write or an alter changes, as people call it.
func (s Step) Target() string {
	switch {
	case s.Alter != nil:
		return s.Alter.Subject()
	case s.Write == nil:
		return ""
	case s.Write.Insert != nil && s.Write.Insert.Files != nil:
		return s.Write.Insert.Files.Locations[0]
	default:
		return s.Write.Table + s.Write.LakePath()
	}
}

// From is the step that this one names in `from`, or "" if its kind has no such key.
func (s Step) From() string {
	if from := s.Kind().traits().from; from != nil {
		return from(s)
	}
	return ""
}
