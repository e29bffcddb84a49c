package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// Steps is a job whose names and types have been resolved.
type Steps struct {
	file     *jobfile.File
	settings compile.Settings
	sources  map[string]contracts.Manifest
	settled  map[string]contracts.Settled
	// Schemas has the columns of each read and sql step, by name.
	Schemas map[string]contracts.Schema
	// Unchecked names the steps that depend on a source that was not given.
	Unchecked []string
	// Inputs has the steps whose rows each step uses, and Faults what is wrong with it, by position.
	Inputs map[int][]string
	Faults map[int]error
	// Untranslated has, for a step with an engine, why only that engine can tell its columns.
	Untranslated map[int]error
	queries      map[int]compile.Compiled
	marks        map[int]compile.Compiled
	rules        map[int][]Query
	keyRules     map[int][]contracts.KeyRule // of each read with `deletes`
	users        map[string][]int            // the steps that read each step
}

// Resolve types every step that it can, given by name the scanned read steps and the steps that an engine has run.
func Resolve(
	ctx context.Context, file *jobfile.File, sources map[string]contracts.Manifest, now time.Time,
) (*Steps, error) {
	return Resume(ctx, file, sources, nil, now)
}

// Resume is Resolve for a run that leaves out the steps that earlier runs have settled.
func Resume(
	ctx context.Context,
	file *jobfile.File,
	sources map[string]contracts.Manifest,
	settled map[string]contracts.Settled,
	now time.Time,
) (*Steps, error) {
	s := examine(ctx, file, sources, settled, now, nil)
	if len(s.Faults) > 0 {
		return nil, s.Faults[slices.Min(slices.Collect(maps.Keys(s.Faults)))]
	}
	return s, nil
}

// Examine is Resolve that goes on past a fault, and past the steps that are known to have one. Whatever
// depends on such a step is unchecked.
func Examine(
	ctx context.Context, file *jobfile.File, sources map[string]contracts.Manifest, now time.Time, known map[int]error,
) *Steps {
	return examine(ctx, file, sources, nil, now, known)
}

func examine(
	ctx context.Context,
	file *jobfile.File,
	sources map[string]contracts.Manifest,
	settled map[string]contracts.Settled,
	now time.Time,
	known map[int]error,
) *Steps {
	s := &Steps{
		file:         file,
		settings:     compile.SettingsOf(file.Job, now),
		sources:      sources,
		settled:      settled,
		Schemas:      map[string]contracts.Schema{},
		Inputs:       map[int][]string{},
		Faults:       map[int]error{},
		Untranslated: map[int]error{},
		queries:      map[int]compile.Compiled{},
		marks:        map[int]compile.Compiled{},
		rules:        map[int][]Query{},
		keyRules:     map[int][]contracts.KeyRule{},
		users:        map[string][]int{},
	}
	for i, step := range file.Job.Steps {
		err := known[i]
		earlier, isSettled := settled[step.Name]
		switch {
		case err != nil:
		case earlier.Output != nil:
			s.Schemas[step.Name] = earlier.Output.Schema
		case !isSettled:
			err = s.resolveStep(ctx, i, step)
		}
		if err != nil {
			s.Faults[i] = err
			s.Unchecked = append(s.Unchecked, step.Name)
		}
	}
	return s
}

func (s *Steps) resolveStep(ctx context.Context, i int, step contracts.Step) error {
	switch kind := step.Kind(); kind {
	case contracts.ReadStep:
		if step.ForEach() != "" {
			return s.resolveForEach(i)
		}
		return s.resolveRead(i, step.Name)
	case contracts.SQLStep:
		if step.Engine != "" {
			return s.resolveRemote(ctx, i)
		}
		return s.resolveSQL(ctx, i)
	case contracts.CheckStep:
		return s.resolveCheck(ctx, i, *step.Check)
	case contracts.WriteStep:
		if err := s.resolveWrite(ctx, i, *step.Write); err != nil {
			return err
		}
		return s.resolveDeletes(i)
	case contracts.CopyStep: // Each of its tables is resolved when it has been described.
		return nil
	case contracts.ExecStep: // Only the target system can check its statements.
		return nil
	case contracts.ScriptStep, contracts.PySparkStep, contracts.AlterStep: // A session checks its own statements.
		return nil
	default:
		return kind.Unsupported()
	}
}

func (s *Steps) resolveRead(i int, name string) error {
	source, scanned := s.sources[name]
	if !scanned {
		s.Unchecked = append(s.Unchecked, name)
		return nil
	}
	s.Schemas[name] = s.withKept(i, source.Schema)
	// A versioned table skips files by the conditions. An incremental read must see the rows that the steps drop too.
	if source.Deferred != nil && source.Deferred.Format.Versioned() && !s.file.Job.Steps[i].Incremental() {
		s.settings.Databases = append(s.settings.Databases, name)
	}
	return s.checkIncremental(i)
}

// Query is the translation of a sql step that is not unchecked. One with an engine may have none.
func (s *Steps) Query(step int) (_ compile.Compiled, translated bool) {
	compiled, translated := s.queries[step]
	return compiled, translated
}

// Rules are the queries of a check that is not unchecked.
func (s *Steps) Rules(step int) []Query { return s.rules[step] }

// use notes that a step reads the inputs, and reports whether all their columns are known.
func (s *Steps) use(step int, inputs ...string) bool {
	s.Inputs[step] = inputs
	for _, input := range inputs {
		s.users[input] = append(s.users[input], step)
	}
	if slices.ContainsFunc(inputs, s.isUnchecked) {
		s.Unchecked = append(s.Unchecked, s.file.Job.Steps[step].Name)
		return false
	}
	return true
}

func (s *Steps) isUnchecked(name string) bool { return slices.Contains(s.Unchecked, name) }

func (s *Steps) resolveSQL(ctx context.Context, i int) error {
	step := s.file.Job.Steps[i]
	inputs, err := compile.Inputs(ctx, step.SQL, s.file.TablesBefore(i), s.settings)
	if err != nil || !s.use(i, inputs...) {
		return s.file.QueryError(i, err)
	}
	return s.compile(ctx, i)
}

func (s *Steps) compile(ctx context.Context, i int) error {
	step := s.file.Job.Steps[i]
	compiled, err := compile.Compile(ctx, step.SQL, s.Schemas, s.settings)
	if err != nil {
		return s.file.QueryError(i, err)
	}
	if err := compile.CheckNames(compiled.Schema); err != nil {
		return s.file.StepError(i, "sql", "%s", err)
	}
	s.queries[i] = compiled
	s.Schemas[step.Name] = compiled.Schema
	return nil
}

// named is a step's name as the step itself spells it. A batch's kept rows have no step.
func (s *Steps) named(name string) string {
	if at := s.file.StepNamed(name); at >= 0 {
		return s.file.Job.Steps[at].Name
	}
	return name
}

func (s *Steps) resolveWrite(ctx context.Context, i int, write contracts.Write) error {
	from := s.named(write.From)
	typed := s.use(i, from)
	if err := s.resolveMarks(ctx, i, from, typed); err != nil {
		return err
	}
	if err := s.checkWhere(ctx, i, from); err != nil {
		return err
	}
	if err := cmp.Or(s.checkNotIncremental(i), s.checkChildKeys(i)); err != nil || !typed {
		return err
	}
	return cmp.Or(
		s.checkFileColumns(i, from),
		s.checkColumns(i, "write.order_by", from, ofRows(write, write.OrderBy...)),
		s.checkPartitionBy(i, from),
		s.checkColumns(i, "write.key", from, write.Key),
		s.checkColumns(i, "write.latest_by", from, write.LatestBy),
		s.checkHistory(i, from, write),
	)
}

func (s *Steps) checkColumns(step int, key, from string, columns []string) error {
	schema := s.Schemas[from]
	for i, column := range columns {
		if schema.Index(column) < 0 {
			return s.file.StepError(step, key, "%q has no column %q%s",
				from, column, suggest.Hint(column, schema.Names()))
		}
		if slices.ContainsFunc(columns[:i], func(earlier string) bool { return strings.EqualFold(earlier, column) }) {
			return s.file.StepError(step, key, "the column %q is named twice; name it once", column)
		}
	}
	return nil
}
