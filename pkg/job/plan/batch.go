package plan

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// Batch is the steps that a statement of a script adds to its run. All their columns are known already.
type Batch struct {
	// Line is where the statement starts in its script.
	Line int
	// Timezone is the session's, in which all the steps run.
	Timezone string
	// Steps are reads, then sql steps, and last at most one write or alter. Their names are unique in the run, whatever
	// the case. A sql step's SQL is only shown to people, unless it has an Engine.
	Steps []contracts.Step
	// Sources has the description of each read step, by name.
	Sources map[string]contracts.Manifest
	// Kept has the results of earlier batches that the steps read, by the names under which they read them.
	Kept map[string]contracts.Output
	// Queries has the translation of each sql step, by name. Of a step with an Engine it has only Inputs.
	Queries map[string]compile.Compiled
	// Result names the sql step whose rows go back to the session, if there is one. Such a batch has no effect.
	Result string
	// Emptied says that the script has itself emptied or made the table that the batch appends to, so that running the
	// script again would not double the rows.
	Emptied bool
	// More says that the batch is not the last of its statement.
	More bool
	// State is stored with the batch, as the Session of its Extension.
	State json.RawMessage
}

// Extension is what one interpret task adds to its run: a planned batch, or the news that there is none.
type Extension struct {
	Format int `json:"format"`
	// Session is the state of the script's session, or a program's journal.
	Session json.RawMessage `json:"session"`
	// Ended says that the script has no more statements.
	Ended    bool             `json:"ended,omitempty"`
	Timezone string           `json:"timezone,omitempty"`
	Steps    []contracts.Step `json:"steps,omitempty"`
	// Inputs names the steps whose rows each of Steps uses.
	Inputs [][]string `json:"inputs,omitempty"`
	// Stages refer to steps and stages by their positions in the run. The first of them is at FirstStage.
	Stages     []Stage `json:"stages,omitempty"`
	FirstStage int     `json:"first_stage,omitempty"`
	// Result is the stage whose rows go back to the session.
	Result *int `json:"result,omitempty"`
	// Destination is where its alter step takes effect, if it has one.
	Destination *contracts.Destination `json:"destination,omitempty"`
	// Accumulates says that its write adds rows which running the script anew would add again.
	Accumulates bool `json:"accumulates,omitempty"`

	// The other fields are for the stages of a copy step. States has those of all its tables' steps, and Sizes the rough
	// bytes of each table. Report is the step's own.
	States   []contracts.StepState `json:"states,omitempty"`
	Sizes    []int64               `json:"sizes,omitempty"`
	Warnings []string              `json:"warnings,omitempty"`
	Report   *contracts.Object     `json:"report,omitempty"`
}

// AddTo appends the extension's steps and stages to the run that it was planned for.
func (e Extension) AddTo(run *contracts.Run) error {
	if len(run.Stages)+len(e.Stages) > contracts.MaxStages {
		return fmt.Errorf("%s: a run has at most %d stages, and this statement needs more; "+
			"move it and the statements after it to another job", e.Steps[0].Statement, contracts.MaxStages)
	}
	for _, step := range e.Steps {
		added := contracts.StepState{Name: step.Name, Kind: step.Kind(), Statement: step.Statement}
		added.Accumulates = e.Accumulates && step.Write != nil
		if step.Alter != nil {
			added.Destination = e.Destination
		}
		run.Steps = append(run.Steps, added)
	}
	for _, stage := range e.Stages {
		run.Stages = append(run.Stages, stage.Stage)
	}
	return nil
}

// Position is the number of steps and stages that a run has before an extension.
type Position struct{ Steps, Stages int }

// Plan lays out the batch's stages, as they follow a position in a run. stored has the manifest of each of Sources.
func (b Batch) Plan(resources contracts.Resources, stored map[string]contracts.Object, at Position) Extension {
	steps := b.resolved(resources)
	layout := builder{Steps: steps, output: map[string]int{}, sizes: map[string]int64{}}
	for i, step := range b.Steps {
		if step.Read != nil {
			layout.addCarried(i, step.Name, stored[step.Name], contracts.Output{Schema: b.Sources[step.Name].Schema})
			layout.sizes[step.Name] = textSize(b.Sources[step.Name])
		}
		for _, input := range steps.Inputs[i] {
			_, added := layout.output[input]
			if kept, isKept := b.Kept[input]; isKept && !added {
				layout.addCarried(i, input, kept.Manifest, kept)
				layout.sizes[input] = kept.Bytes
			}
		}
	}
	layout.round = len(layout.stages)
	planned := Extension{
		Format: contracts.Format, Session: b.State, Timezone: b.Timezone, Steps: b.Steps, FirstStage: at.Stages,
	}
	for i, step := range b.Steps {
		if step.Engine != "" {
			layout.addRemote(i, step)
		} else {
			layout.addStep(i, step)
		}
		planned.Inputs = append(planned.Inputs, steps.Inputs[i])
		planned.Accumulates = step.Appends() && !b.Emptied
	}
	if b.Result != "" {
		planned.Result = new(at.Stages + layout.output[b.Result])
	}
	for _, stage := range layout.stages {
		planned.Stages = append(planned.Stages, stage.movedTo(at))
	}
	return planned
}

// NeedOf finds what the batch uses of one of its sources.
func (b Batch) NeedOf(source string) connector.Need {
	need, _ := b.resolved(contracts.Resources{}).NeedOf(source)
	return need
}

// resolved gives the batch the form of a job whose names and types have been resolved.
func (b Batch) resolved(resources contracts.Resources) *Steps {
	file := &jobfile.File{Job: contracts.Job{Resources: resources, Steps: b.Steps}}
	s := &Steps{
		file: file, sources: b.Sources, Schemas: map[string]contracts.Schema{}, Inputs: map[int][]string{},
		queries: map[int]compile.Compiled{}, users: map[string][]int{},
	}
	for name, kept := range b.Kept {
		s.Schemas[name] = kept.Schema
	}
	for i, step := range b.Steps {
		switch {
		case step.Read != nil:
			s.Schemas[step.Name] = b.Sources[step.Name].Schema
			// The one write of a batch comes after all its reads have ended.
			file.SafeFiles = append(file.SafeFiles, step.Name)
		case step.Write != nil:
			s.use(i, step.Write.From)
		case step.Kind() == contracts.SQLStep:
			query := b.Queries[step.Name]
			s.queries[i] = query
			s.Schemas[step.Name] = query.Schema
			s.use(i, query.Inputs...)
		}
	}
	return s
}

// addCarried adds a stage that is complete from the start, as its manifest has been stored already.
func (b *builder) addCarried(step int, name string, manifest contracts.Object, rows contracts.Output) {
	stage := newStage(contracts.Scan, step, nil)
	stage.Tasks = 0
	stage.Chunks = rows.Chunks
	stage.Carried = &manifest
	b.output[name] = b.add(Stage{Stage: stage, Schema: rows.Schema})
}

// movedTo renumbers a stage that was laid out as if nothing came before it.
func (s Stage) movedTo(at Position) Stage {
	shifted := func(positions []int, by int) []int {
		positions = slices.Clone(positions)
		for i := range positions {
			positions[i] += by
		}
		return positions
	}
	s.Steps = shifted(s.Steps, at.Steps)
	s.After = shifted(s.After, at.Stages)
	if s.Follows != nil {
		s.Follows = new(*s.Follows + at.Stages)
	}
	for name := range s.Inputs {
		s.Inputs[name] += at.Stages
	}
	return s
}

// OutputOf describes stored rows, so that a later batch can read them.
func OutputOf(rows contracts.Manifest, stored contracts.Object) contracts.Output {
	return contracts.Output{Schema: rows.Schema, Manifest: stored, Chunks: len(rows.Chunks), Bytes: textSize(rows)}
}

// Interpret is the stage in which a script step goes on to its next batch.
func Interpret(step int, after ...int) contracts.Stage {
	return newStage(contracts.Interpret, step, nil, after...)
}

// addScript adds the stages that a script step has had in the run, and reports whether it has had any. If not, it adds
// the first. The others come from its extensions, and are here only to keep the later stages in their places.
func (b *builder) addScript(step int, begun []contracts.Stage) (ran bool) {
	last := b.add(Stage{Stage: Interpret(step, b.after(b.pending()...)...)})
	for at := last; at < len(begun); at++ {
		if begun[at].Kind == contracts.Interpret && begun[at].Steps[0] == step {
			last = at
			ran = true
		}
	}
	b.keepPlaces(begun, last)
	b.takeEffect(last)
	return ran
}

// addProgram is addScript for a pyspark step, whose one stage lasts until all its batches have ended.
func (b *builder) addProgram(step int, begun []contracts.Stage) (ran bool) {
	own := b.add(Stage{Stage: newStage(contracts.Program, step, nil, b.after(b.pending()...)...)})
	return b.keepGenerated(own, begun)
}

// keepGenerated keeps the places of the stages that have followed from a step's first, and reports whether it ran.
func (b *builder) keepGenerated(own int, begun []contracts.Stage) (ran bool) {
	follows := func(step int) bool { return step == b.stages[own].Steps[0] || step >= len(b.file.Job.Steps) }
	last := own
	for last+1 < len(begun) && follows(begun[last+1].Steps[0]) {
		last++
	}
	b.keepPlaces(begun, last)
	b.takeEffect(own)
	return own < len(begun)
}

// keepPlaces adds a stand-in for each stage that the run has had, up to the last.
func (b *builder) keepPlaces(begun []contracts.Stage, last int) {
	for len(b.stages) <= last {
		stage := begun[len(b.stages)]
		b.add(Stage{Stage: contracts.Stage{Kind: stage.Kind, Steps: stage.Steps}})
	}
}
