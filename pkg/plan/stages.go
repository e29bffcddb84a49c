package plan

import (
	"maps"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/engine"
	"github.com/millrace-etl/millrace/pkg/query"
)

type builder struct {
	*Steps
	stages    []Stage
	output    map[string]int // the stage that makes each step's chunks
	published []int          // the last write's publish stage, if there is one
	// sealedAfter are the stages that an earlier write waits for, and so every later one.
	sealedAfter []int
}

// Plan lays out the stages. With unchecked steps it covers only the others, and is not fit to run.
func (s *Steps) Plan() Plan {
	b := builder{Steps: s, output: map[string]int{}}
	steps := s.file.Job.Steps
	for _, scan := range Scans(s.file.Job) {
		name := steps[scan.Steps[0]].Name
		b.output[name] = b.add(Stage{Stage: scan, Schema: s.Schemas[name]})
	}
	for i, step := range steps {
		switch {
		case step.Read != nil || slices.Contains(s.Unchecked, step.Name):
		case step.Write != nil:
			b.addWrite(i, s.sourceOf(*step.Write))
		default:
			b.output[step.Name] = b.addQuery(i, Query{Step: step.Name, Compiled: s.queries[i]})
		}
	}
	return Plan{Format: contracts.Format, Stages: b.stages}
}

func (b *builder) add(stage Stage) int {
	b.stages = append(b.stages, stage)
	return len(b.stages) - 1
}

// addQuery puts a row-wise query in its input's stage if nothing else reads that input, and otherwise
// in a stage that runs per chunk. Any other query gathers.
func (b *builder) addQuery(step int, q Query) int {
	inputs := map[string]int{}
	for _, name := range q.Compiled.Inputs {
		inputs[name] = b.output[name]
	}
	stage := newStage(contracts.Transform, step, nil, slices.Sorted(maps.Values(inputs))...)
	if q.Compiled.RowWise {
		input := q.Compiled.Inputs[0]
		if host := &b.stages[b.output[input]]; host.Kind == contracts.Transform && b.users[input] == 1 {
			host.Steps, host.Queries, host.Schema = append(host.Steps, step), append(host.Queries, q), q.Compiled.Schema
			return b.output[input]
		}
		stage = newStage(contracts.Transform, step, new(b.output[input]))
	}
	return b.add(Stage{Stage: stage, Inputs: inputs, Queries: []Query{q}, Schema: q.Compiled.Schema})
}

// addWrite starts after the write before it is published, and seals after every earlier step has succeeded.
func (b *builder) addWrite(step int, from string) {
	source, schema := b.output[from], b.Schemas[from]
	if b.stages[source].Kind == contracts.Scan { // a sink takes only Parquet that a transform wrote
		copied := query.Compiled{Dialect: contracts.DuckDB}
		copied.SQL, copied.Schema, copied.Inputs, copied.RowWise = "SELECT * FROM "+engine.Ident(from), schema, []string{from}, true
		source = b.addQuery(step, Query{Step: b.file.Job.Steps[step].Name, Compiled: copied})
	}
	var earlier []int
	for i, stage := range b.stages {
		if stage.Kind == contracts.Transform && !slices.Contains(b.sealedAfter, i) {
			earlier = append(earlier, i)
		}
	}
	b.sealedAfter = append(b.sealedAfter, earlier...)
	add := func(kind contracts.StageKind, follows *int, after ...int) int {
		return b.add(Stage{Stage: newStage(kind, step, follows, after...), Schema: schema})
	}
	prepare := add(contracts.Prepare, nil, b.published...)
	load := add(contracts.Insert, &source, prepare)
	seal := add(contracts.Seal, nil, append(earlier, prepare, load)...)
	b.published = []int{add(contracts.Publish, nil, seal)}
	add(contracts.Discard, nil, b.published...)
}
