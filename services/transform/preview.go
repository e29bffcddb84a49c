package transform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/preview"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

const (
	allRows = 0
	// firstResultRows is how many of a query's rows are kept for the steps after it, until they want more.
	firstResultRows = 10_000
	// growth multiplies a limit that gave too few rows. It is large, so that all earlier tries together cost
	// less than the last.
	growth = 16
	// inferenceRows is how far a source is read to see whether other types would mend a failure.
	inferenceRows = 1_000_000
)

// walk is one preview. Each step holds some or all of its real rows: a query sees a part of an input only
// if its rows over that part are among its rows over the whole. The walk goes over the steps again and
// again, asking ever more of the inputs of those that have too few, until none has changed.
type walk struct {
	preview.Task
	env         worker.Env
	connections *registry.Registry
	file        *jobfile.File
	now         time.Time
	missing     map[string]string
	nodes       []node
	// sources are the rows read so far, and steps is the job as the planner resolved it over them.
	sources map[string]contracts.Manifest
	steps   *plan.Steps
	outputs int
}

// node is a step's state in a walk.
type node struct {
	limit int64
	due   bool // its limit or its inputs have changed
	// rows are nil if the step has failed or depends on one that has.
	rows    *contracts.Manifest
	partial bool
	err     error
	source  sourceNode
	// warnings are those of a check that only warns.
	warnings []string
}

// ServePreviews walks previews and answers queries until ctx ends.
func ServePreviews(ctx context.Context, env worker.Env, connections *registry.Registry) {
	walkJob := func(ctx context.Context, call preview.Task, missing map[string]string) (contracts.Object, error) {
		w, err := newWalk(call, env, connections)
		if err != nil {
			return contracts.Object{}, err
		}
		w.missing = missing
		if err := w.finish(ctx); err != nil {
			return contracts.Object{}, err
		}
		return preview.Save(ctx, env, w.Run, w.show(ctx))
	}
	query := func(ctx context.Context, call preview.Task, limit int64) (preview.Answer, error) {
		w, err := newWalk(call, env, connections)
		if err != nil {
			return preview.Answer{}, err
		}
		return w.answer(ctx, limit)
	}
	var calls conc.WaitGroup
	calls.Go(func() { preview.Walk.Serve(ctx, env, walkJob) })
	calls.Go(func() { preview.Query.Serve(ctx, env, query) })
	calls.Wait()
}

func newWalk(call preview.Task, env worker.Env, connections *registry.Registry) (*walk, error) {
	file, err := jobfile.Reopen(call.Definition)
	if err != nil {
		return nil, err
	}
	w := &walk{
		Task:        call,
		env:         env,
		connections: connections,
		file:        file,
		now:         time.Now(),
		sources:     map[string]contracts.Manifest{},
	}
	for _, step := range file.Job.Steps {
		n := node{limit: firstResultRows, due: true}
		if step.Read != nil {
			n.limit = preview.FirstRows
		}
		w.nodes = append(w.nodes, n)
	}
	return w, nil
}

// finish goes over the steps until none is due.
func (w *walk) finish(ctx context.Context) error {
	for ctx.Err() == nil && slices.ContainsFunc(w.nodes, func(n node) bool { return n.due }) {
		w.pass(ctx)
	}
	return ctx.Err()
}

// pass goes over the steps once, and does those that are due.
func (w *walk) pass(ctx context.Context) {
	for i, step := range w.Job.Steps {
		if step.Read != nil && !w.isChild(i) && w.nodes[i].due {
			w.read(ctx, i)
			w.changed(i)
		}
	}
	w.steps = plan.Examine(ctx, w.file, w.sources, w.now, nil)
	for i, step := range w.Job.Steps {
		q, _ := w.steps.Query(i)
		for _, input := range w.steps.Inputs[i] {
			takesPart := slices.Contains(q.Splittable, input) || slices.Contains(q.Growing, input)
			if step.SQL != "" && w.runnable(i) && !takesPart {
				w.wantAll(w.file.StepNamed(input))
			}
		}
	}
	for i, step := range w.Job.Steps {
		isDue := func(at int) bool { return w.nodes[at].due }
		isSource := step.Read != nil && !w.isChild(i)
		if isSource || !isDue(i) || slices.ContainsFunc(w.inputs(i), isDue) {
			continue
		}
		w.evaluate(ctx, i)
		if w.isChild(i) { // The later steps must be resolved over its columns first.
			return
		}
	}
}

func (w *walk) inputs(step int) []int {
	inputs := make([]int, len(w.steps.Inputs[step]))
	for i, name := range w.steps.Inputs[step] {
		inputs[i] = w.file.StepNamed(name)
	}
	return inputs
}

// runnable reports whether a sql step has been translated, or is left to its engine.
func (w *walk) runnable(step int) bool {
	_, translated := w.steps.Query(step)
	return translated || w.steps.Untranslated[step] != nil
}

// changed marks as due all the steps that depend on a step.
func (w *walk) changed(step int) {
	for user := step + 1; w.steps != nil && user < len(w.nodes); user++ {
		if !w.nodes[user].due && slices.Contains(w.inputs(user), step) {
			w.nodes[user].due = true
			w.changed(user)
		}
	}
}

func (w *walk) wantAll(step int) {
	if n := &w.nodes[step]; n.limit != allRows && !w.isChild(step) {
		n.limit = allRows
		n.due = n.due || n.partial
		for _, input := range w.inputs(step) {
			w.wantAll(input)
		}
	}
}

func (w *walk) wantMore(step int) {
	if n := &w.nodes[step]; n.partial && !n.due && w.canGrow(step) {
		n.limit = min(max(n.limit, n.rows.Rows()), math.MaxInt64/growth) * growth
		n.due = true
		for _, input := range w.inputs(step) {
			w.wantMore(input)
		}
	}
}

// canGrow reports whether a step that has only a part of its rows can be given more.
func (w *walk) canGrow(step int) bool {
	n := w.nodes[step]
	switch {
	case w.isChild(step), n.rows == nil:
		return false
	case w.Job.Steps[step].Read != nil, n.limit != allRows && n.rows.Rows() >= n.limit:
		return true
	default:
		return slices.ContainsFunc(w.inputs(step), func(input int) bool {
			return w.nodes[input].due || w.nodes[input].partial && w.canGrow(input)
		})
	}
}

// evaluate does a step whose inputs are as they were asked for.
func (w *walk) evaluate(ctx context.Context, i int) {
	n := &w.nodes[i]
	step := w.Job.Steps[i]
	*n = node{limit: n.limit, err: w.steps.Faults[i]}
	w.changed(i)
	inputs := map[string]contracts.Manifest{}
	for _, input := range w.inputs(i) {
		from := w.nodes[input]
		if from.rows == nil {
			n.err = nil
			return
		}
		inputs[w.Job.Steps[input].Name] = *from.rows
		n.partial = n.partial || from.partial
	}
	var needsMore bool
	switch {
	case n.err != nil, step.Kind().HasEffect():
	case w.isChild(i) && !slices.Contains(w.steps.Unchecked, w.steps.Inputs[i][0]):
		n.err = w.readChildren(ctx, i)
		return
	case slices.Contains(w.steps.Unchecked, step.Name) && !w.runnable(i):
		// An engine has only just returned an input's columns, so the next pass can resolve this step.
		n.due = true
	case step.Kind() == contracts.CheckStep:
		needsMore, n.err = w.check(ctx, i, inputs)
	case step.Kind() == contracts.SQLStep:
		n.err = w.query(ctx, i, inputs)
		q, _ := w.steps.Query(i)
		shownRows := min(cmp.Or(q.Limit, contracts.PreviewRows), contracts.PreviewRows)
		needsMore = n.err == nil && n.partial && n.rows.Rows() < shownRows
	default:
		n.err = step.Kind().Unsupported()
	}
	for _, input := range w.inputs(i) {
		if needsMore {
			w.wantMore(input)
		}
	}
	for _, source := range w.partlyInferredSources(i) {
		if n.err != nil && w.nodes[source].rows.Rows() < inferenceRows {
			w.wantMore(source)
		}
	}
}

// partlyInferredSources lists the sources under a step whose types come from only a part of their rows.
func (w *walk) partlyInferredSources(step int) (sources []int) {
	for _, i := range w.stepsUnder(step) {
		if n := w.nodes[i]; n.source.inferred && n.partial && n.rows != nil {
			sources = append(sources, i)
		}
	}
	return sources
}

// stepsUnder lists a step and all whose rows reach it, the last first.
func (w *walk) stepsUnder(step int) (steps []int) {
	under := map[int]bool{step: true}
	for i := step; i >= 0; i-- {
		if !under[i] {
			continue
		}
		steps = append(steps, i)
		for _, input := range w.inputs(i) {
			under[input] = true
		}
	}
	return steps
}

func (w *walk) open(ctx context.Context, inputs map[string]contracts.Manifest) (*execute.Workspace, error) {
	objects := w.env.Data.Objects
	objects.AllowLocal = true // This is for the walk's own files. A job's local file would have failed at its reader.
	threads := min(w.Job.Resources.CPU, runtime.GOMAXPROCS(0))
	return execute.Open(ctx, objects, inputs, task{Attempt: w.Attempt}.config(threads))
}

func limited(q compile.Compiled, rows int64) compile.Compiled {
	if rows == allRows {
		return q
	}
	return q.Limited(rows)
}

func (w *walk) query(ctx context.Context, i int, inputs map[string]contracts.Manifest) error {
	n := &w.nodes[i]
	var rows contracts.Manifest
	var err error
	if q, translated := w.steps.Query(i); translated {
		rows, err = w.save(ctx, limited(q, n.limit), inputs, objectstore.LocalObject)
	} else {
		rows, err = w.queryRemote(ctx, i, inputs)
	}
	if err != nil {
		return w.withPosition(i, err)
	}
	n.rows = &rows
	n.partial = n.partial || n.limit != allRows && rows.Rows() >= n.limit
	return nil
}

// withPosition moves a failure to its place in the job file, if it has one.
func (w *walk) withPosition(step int, err error) error {
	if failure, found := errors.AsType[*compile.Error](err); found && failure.Line > 0 {
		return w.file.QueryError(step, err)
	}
	return err
}

// save writes a query's rows as one file, and has keep make an object of it.
func (w *walk) save(ctx context.Context, q compile.Compiled, inputs map[string]contracts.Manifest,
	keep func(context.Context, string) (contracts.Object, error),
) (contracts.Manifest, error) {
	saved := contracts.Manifest{Schema: q.Schema}
	workspace, err := w.open(ctx, inputs)
	if err != nil {
		return saved, err
	}
	defer workspace.Close()
	w.outputs++
	path := filepath.Join(w.Scratch, fmt.Sprint(w.outputs, ".parquet"))
	var chunk contracts.Chunk
	if chunk.Rows, err = workspace.Save(ctx, q, path); err != nil || chunk.Rows == 0 {
		return saved, err
	}
	chunk.Object, err = keep(ctx, path)
	saved.Chunks = append(saved.Chunks, chunk)
	return saved, err
}

// check applies a check's rules to the rows read so far. A row that breaks a rule there breaks it in the whole
// input too. Only min_rows may need more rows to decide.
func (w *walk) check(ctx context.Context, i int, inputs map[string]contracts.Manifest) (needsMore bool, err error) {
	from := w.nodes[w.inputs(i)[0]]
	if from.partial && from.rows.Rows() < int64(w.Job.Steps[i].Check.MinRows) {
		return true, nil
	}
	workspace, err := w.open(ctx, inputs)
	if err != nil {
		return false, err
	}
	defer workspace.Close()
	checker := task{Attempt: w.At(i), planned: artifacts.PlannedOf(plan.Stage{Queries: w.steps.Rules(i)})}
	result, err := checker.verify(ctx, workspace, inputs)
	w.nodes[i].warnings = result.Warnings
	return false, err
}
