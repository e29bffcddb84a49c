package plan

import (
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// builder lays out stages so that the job behaves as if its steps ran one after another: a write or an
// exec waits for all steps before it, and all steps after it wait for it.
type builder struct {
	*Steps
	stages []Stage
	output map[string]int   // the stage that makes each step's chunks
	sizes  map[string]int64 // of each step's rows as text, roughly
	effect []int            // the stage with which the last write or exec takes effect, if there is one
	since  int              // the first stage after that write or exec
	round  int              // the first stage after this round's scans
}

// Plan lays out the rounds whose sources were given, and the scans of the next. It ends at the first script.
func (s *Steps) Plan() Plan { return s.PlanAfter(nil) }

// PlanAfter is Plan for a run that has had some stages. It goes on past the scripts among them, which must have ended.
func (s *Steps) PlanAfter(begun []contracts.Stage) Plan { return s.layOut(false, begun) }

// Sketch lays out every step that is not unchecked. It is for showing, and not fit to run.
func (s *Steps) Sketch() Plan { return s.layOut(true, nil) }

func (s *Steps) layOut(skipUnchecked bool, begun []contracts.Stage) Plan {
	b := builder{Steps: s, output: map[string]int{}, sizes: map[string]int64{}}
	job := s.file.Job
	for start, end := 0, 0; start < len(job.Steps); start = end {
		end = roundEnd(job.Steps, start, s.file.LateFiles)
		if scanned := b.addScans(start, end); !scanned && !skipUnchecked {
			return Plan{Format: contracts.Format, Stages: b.stages}
		}
		for i := start; i < end; i++ {
			if _, settled := s.settled[job.Steps[i].Name]; settled {
				continue
			}
			goesOn := true
			switch step := job.Steps[i]; {
			case step.Engine != "":
				goesOn = b.addRemote(i, step)
			case step.Script != "":
				goesOn = b.addScript(i, begun)
			case step.Copy != nil:
				goesOn = b.addTables(i, begun)
			case step.PySpark != nil:
				goesOn = b.addProgram(i, begun)
			case !s.isUnchecked(step.Name):
				b.addStep(i, step)
			}
			if !goesOn && !skipUnchecked {
				return Plan{Format: contracts.Format, Stages: b.stages}
			}
		}
	}
	return Plan{Format: contracts.Format, Stages: b.stages, Whole: true}
}

func (b *builder) add(stage Stage) int {
	b.stages = append(b.stages, stage)
	return len(b.stages) - 1
}

// after adds the last write or exec to the stages that one must wait for.
func (b *builder) after(stages ...int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(stages, b.effect))))
}

func (b *builder) addScans(start, end int) (scanned bool) {
	scanned = true
	after := b.after(b.pending()...)
	for i := start; i < end; i++ {
		step := b.file.Job.Steps[i]
		if stage, has := sourceStage(i, step, b.settled, after...); has {
			source, given := b.sources[step.Name]
			b.output[step.Name] = b.add(Stage{Stage: stage, Inputs: b.parentStage(i), Schema: source.Schema})
			b.sizes[step.Name] = textSize(source)
			scanned = scanned && given
		}
	}
	b.round = len(b.stages)
	return scanned
}

// addStep adds the stages of a step that has been resolved, so its kind is known.
func (b *builder) addStep(i int, step contracts.Step) {
	switch step.Kind() {
	case contracts.ReadStep:
		b.addRead(i, step)
	case contracts.SQLStep:
		b.output[step.Name] = b.addSQL(i, step.Name)
	case contracts.CheckStep:
		from := b.named(step.From())
		b.add(Stage{
			Stage:   newStage(contracts.Verify, i, nil, b.after(b.output[from])...),
			Inputs:  map[string]int{from: b.output[from]},
			Queries: b.rules[i],
		})
	case contracts.WriteStep:
		b.addWrite(i, b.named(step.From()))
	case contracts.ExecStep:
		execute := b.add(Stage{Stage: newStage(contracts.Execute, i, nil, b.after(b.pending()...)...)})
		b.takeEffect(execute)
	case contracts.AlterStep:
		b.takeEffect(b.add(Stage{Stage: newStage(contracts.Alter, i, nil, b.after(b.pending()...)...)}))
	case contracts.ScriptStep, contracts.PySparkStep, contracts.CopyStep: // layOut adds their stages.
	}
}

func (b *builder) addRead(i int, step contracts.Step) {
	if b.sources[step.Name].Deferred != nil {
		need, schema := b.NeedOf(step.Name)
		b.output[step.Name] = b.add(Stage{
			Stage:  newStage(contracts.Extract, i, nil, b.after(b.output[step.Name])...),
			Inputs: map[string]int{step.Name: b.output[step.Name]},
			Need:   &need,
			Schema: schema,
		})
	}
	// Files are read where they lie, so those that the job may replace before their last use are copied.
	users := b.users[step.Name]
	steps := b.file.Job.Steps
	if len(users) > 0 && mayReplaceFiles(steps[i:users[len(users)-1]], step, b.file.SafeFiles) {
		b.output[step.Name] = b.addCopy(i, step.Name)
	}
}

func (b *builder) addCopy(step int, from string) int {
	source := b.output[from]
	schema := b.stages[source].Schema
	return b.add(Stage{
		Stage:    newStage(contracts.Transform, step, &source, b.after()...),
		Inputs:   map[string]int{from: source},
		Streamed: from,
		Queries:  []Query{{Step: b.file.Job.Steps[step].Name, Compiled: compile.AllColumns(from, schema, "")}},
		Schema:   schema,
	})
}

// addQuery runs a query per chunk of one input where it can, in that input's own stage if nothing else
// reads the input. Any other query gathers.
func (b *builder) addQuery(step int, q Query) int {
	streamed, about := b.strategy(q.Compiled)
	q.About += about + unusedHints(q.Compiled)
	whole := map[string]int{}
	for _, name := range q.Compiled.Inputs {
		if streamed == "" || name == streamed {
			b.sizes[q.Step] = min(b.sizes[q.Step]+b.sizes[name], unknownSize)
		}
		switch {
		case streamed == "":
			whole[name] = b.addParsing(step, q, name)
		case name != streamed:
			whole[name] = b.output[name]
		}
	}
	at := b.output[streamed]
	if streamed == "" || !b.canFuse(streamed, whole) {
		stage := Stage{Stage: newStage(contracts.Transform, step, nil), Inputs: map[string]int{}, Streamed: streamed}
		if streamed != "" {
			stage.Stage = newStage(contracts.Transform, step, new(at))
			stage.Inputs[streamed] = at
		}
		at = b.add(stage)
	} else {
		b.stages[at].Steps = append(b.stages[at].Steps, step)
	}
	stage := &b.stages[at]
	maps.Copy(stage.Inputs, whole)
	stage.After = b.after(slices.AppendSeq(stage.After, maps.Values(whole))...)
	stage.Queries = append(stage.Queries, q)
	stage.Schema = q.Compiled.Schema
	return at
}

// canFuse reports whether a query can run in the stage that makes its streamed input.
func (b *builder) canFuse(streamed string, whole map[string]int) bool {
	at := b.output[streamed]
	host := b.stages[at]
	_, clashes := whole[host.Streamed] // a name stands for a chunk or for the whole, not both
	isSQL := host.Kind == contracts.Transform && b.file.Job.Steps[host.Steps[0]].Kind() == contracts.SQLStep
	wouldGather := host.Follows == nil && len(whole) > 0 // The inputs that were to be broadcast would be gathered.
	return isSQL && at >= max(b.since, b.round) && len(b.users[streamed]) == 1 && !clashes && !wouldGather
}

// pending are the stages since the last write or exec.
func (b *builder) pending() []int {
	var stages []int
	for at := b.since; at < len(b.stages); at++ {
		stages = append(stages, at)
	}
	return stages
}

// takeEffect makes all later stages wait for this one.
func (b *builder) takeEffect(stage int) {
	b.effect = []int{stage}
	b.since = len(b.stages)
}

func (b *builder) addWrite(step int, from string) {
	source, schema := b.output[from], b.Schemas[from]
	if marks, has := b.marks[step]; has {
		source = b.addMarks(step, from)
		schema = marks.Schema
	}
	// A sink takes only the Parquet that Millrace's own transform writes.
	if made := b.stages[source]; made.Kind != contracts.Transform || made.Engine != "" {
		source = b.addCopy(step, from)
	}
	source = b.addRemovals(step, source)
	declared := b.declared(from)
	add := func(kind contracts.StageKind, follows *int, after ...int) int {
		return b.add(Stage{Stage: newStage(kind, step, follows, after...), Schema: schema, Declared: declared})
	}
	prepare := add(contracts.Prepare, nil, b.after()...)
	add(contracts.Insert, &source, prepare)
	seal := add(contracts.Seal, nil, b.pending()...)
	publish := add(contracts.Publish, nil, seal)
	add(contracts.Discard, nil, publish)
	b.takeEffect(publish)
}
