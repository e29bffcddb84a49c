package jobfile

import (
	"cmp"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

const (
	minMemory      = 64 << 20
	maxParallelism = 1024
	maxNameLength  = 128
)

var plainName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,128}$`)

func (f *File) check() error {
	job := f.Job
	switch dialects := choices[reflect.TypeOf(job.Dialect)]; {
	case !plainName.MatchString(job.Name):
		return f.errorIn("name", "%q cannot name a job; use up to 128 letters, digits, - and _", job.Name)
	case !slices.Contains(dialects, string(job.Dialect)):
		return f.errorIn("dialect", "unknown dialect %q%s", job.Dialect, suggest.Hint(string(job.Dialect), dialects))
	case job.Dialect == contracts.DuckDB && !*job.ANSI:
		return f.errorIn("ansi", "`ansi: false` is a mode of the spark dialect; remove it or `dialect: duckdb`")
	case job.Resources.Memory < minMemory:
		return f.errorIn("resources.memory", "`memory` must be at least 64MiB; did you leave out the unit?")
	case job.Resources.Parallelism > maxParallelism:
		return f.errorIn("resources.parallelism", "`parallelism` is at most %d", maxParallelism)
	case len(job.Steps) == 0 || len(job.Steps) > MaxSteps:
		return f.errorIn("steps", "a job has from 1 to %d steps, not %d", MaxSteps, len(job.Steps))
	}
	for i := range job.Steps {
		if err := f.checkStep(i); err != nil {
			return err
		}
	}
	return f.checkTiming()
}

func countSet(flags ...bool) (count int) {
	for _, set := range flags {
		if set {
			count++
		}
	}
	return count
}

func (f *File) checkStep(i int) error {
	step := f.Job.Steps[i]
	switch {
	case !plainName.MatchString(step.Name):
		return f.StepError(i, "name",
			"a step's name takes up to 128 letters, digits, - and _; a `label` may be any text")
	case f.StepNamed(step.Name) < i:
		return f.StepError(i, "name", "an earlier step has this name (case is ignored); rename one")
	case len(step.Kinds()) != 1:
		return f.StepError(i, "name", "a step needs exactly one of %s", stepKindKeys())
	case step.Engine != "" && step.Kind() != contracts.SQLStep:
		return f.StepError(i, "engine", "`engine` is for a `sql` step; remove it")
	case step.Connection() != "" && !plainName.MatchString(step.Connection()):
		return f.connectionError(i)
	}
	switch kind := step.Kind(); kind {
	case contracts.ReadStep:
		return cmp.Or(f.checkRead(i, *step.Read), f.checkIncremental(i, *step.Read))
	case contracts.CheckStep:
		return f.checkCheck(i, *step.Check)
	case contracts.WriteStep:
		return f.checkWrite(i, *step.Write)
	case contracts.CopyStep:
		return f.checkCopy(i, *step.Copy)
	case contracts.PySparkStep:
		return f.checkProgram(i, *step.PySpark)
	case contracts.ScriptStep:
		if strings.Contains(step.Script, "${") || strings.ContainsAny(step.Script, ";\n") {
			return f.StepError(i, "script", "`script` takes the plain name of a file, such as etl.sql; "+
				"put the statements and their ${…} in that file")
		}
		return nil
	case contracts.ExecStep:
		return f.checkExec(i, *step.Exec)
	case contracts.SQLStep, contracts.AlterStep: // The planner or the target checks their SQL.
		return nil
	default:
		return f.StepError(i, "name", "%s", kind.Unsupported())
	}
}

// stepKindKeys lists the keys that give a step its kind, for a message.
func stepKindKeys() string {
	var keys []string
	for _, kind := range contracts.JobFileKinds() {
		keys = append(keys, "`"+string(kind)+"`")
	}
	last := len(keys) - 1
	return strings.Join(keys[:last], ", ") + " and " + keys[last]
}

// StepNamed finds a step as SQL would, ignoring case, or returns -1.
func (f *File) StepNamed(name string) int {
	return slices.IndexFunc(f.Job.Steps, func(s contracts.Step) bool { return strings.EqualFold(s.Name, name) })
}

// TablesBefore names the steps whose rows a step may use.
func (f *File) TablesBefore(step int) []string {
	var names []string
	for _, earlier := range f.Job.Steps[:step] {
		if earlier.Kind().YieldsRows() {
			names = append(names, earlier.Name)
		}
	}
	return names
}

func (f *File) connectionError(i int) error {
	return f.connectionErrorAt(i, ConnectionKey(f.Job.Steps[i]))
}

// connectionErrorAt leaves out the line, where someone may have put a URL with its password.
func (f *File) connectionErrorAt(i int, key string) error {
	return &Error{
		File: f.Name, Position: f.positions[stepPath(i).key(key)],
		Message: "`connection` takes a name, such as warehouse; its URL goes in MILLRACE_CONNECTION_<NAME>",
	}
}
