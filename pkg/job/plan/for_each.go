package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/httpapi"
)

// hasParentAmong reports whether a step reads an API for each row of one of the steps.
func hasParentAmong(steps []contracts.Step, step contracts.Step) bool {
	isParent := func(other contracts.Step) bool { return strings.EqualFold(other.Name, step.ForEach()) }
	return step.ForEach() != "" && slices.ContainsFunc(steps, isParent)
}

// resolveForEach checks a read against the step that its `for_each` names, before any request is made.
func (s *Steps) resolveForEach(i int) error {
	step := s.file.Job.Steps[i]
	api := *step.Read.HTTP
	parent := s.named(api.ForEach)
	if !s.use(i, parent) {
		return nil
	}
	templates := httpapi.RowTemplates(api)
	for _, key := range slices.Sorted(maps.Keys(templates)) {
		for _, column := range httpapi.ColumnsIn(templates[key]) {
			if err := s.checkRowColumn(i, "read.http."+key, parent, column); err != nil {
				return err
			}
		}
	}
	if err := s.checkColumns(i, "read.http.keep", parent, api.Keep); err != nil {
		return err
	}
	return s.resolveRead(i, step.Name)
}

func (s *Steps) checkRowColumn(i int, key, parent, column string) error {
	if err := s.checkColumns(i, key, parent, []string{column}); err != nil {
		return err
	}
	schema := s.Schemas[parent]
	if schema[schema.Index(column)].Type.Kind == contracts.Binary {
		return s.file.StepError(i, key, "the column %q is binary; spell it with hex or base64 in a sql step", column)
	}
	return nil
}

// withKept completes the columns of a read, which lack those of `keep` where they come from its declared `schema`.
func (s *Steps) withKept(i int, schema contracts.Schema) contracts.Schema {
	step := s.file.Job.Steps[i]
	if step.ForEach() == "" {
		return schema
	}
	return step.Read.HTTP.WithKept(schema, s.Schemas[s.named(step.ForEach())])
}

// GetsNewRowsOnly reports whether the rows of an incremental read reach a step.
func (s *Steps) GetsNewRowsOnly(step int) bool {
	fed := map[string]bool{}
	isFed := func(input string) bool { return fed[input] }
	for i, earlier := range s.file.Job.Steps[:step] {
		fed[earlier.Name] = earlier.Incremental() || slices.ContainsFunc(s.Inputs[i], isFed)
	}
	return slices.ContainsFunc(s.Inputs[step], isFed)
}

// checkChildKeys refuses to append the records of only some parents without a key. A new record could then not be told
// from a changed one of a parent that was left out.
func (s *Steps) checkChildKeys(write int) error {
	steps := s.file.Job.Steps
	for i, step := range steps[:write] {
		lacksKey := step.ForEach() != "" && step.Incremental() && len(step.Read.Incremental.Key) == 0
		if lacksKey && steps[write].Appends() && s.GetsNewRowsOnly(i) && slices.Contains(s.WritesFedBy(i), write) {
			return s.file.StepError(i, "read.incremental", "%q has only new rows, so appending needs `key`, "+
				"the columns that identify a record, as in key: [parent_id, id]", step.ForEach())
		}
	}
	return nil
}

// parentColumns are those of its parent that a read with `for_each` uses.
func parentColumns(step contracts.Step) []string {
	return slices.Concat(httpapi.RowColumns(*step.Read.HTTP), step.Read.HTTP.Keep)
}

// parentStage gives a read's scan the stage that makes the rows of its `for_each`, if it has one.
func (b *builder) parentStage(step int) map[string]int {
	if len(b.Inputs[step]) == 0 {
		return nil
	}
	parent := b.Inputs[step][0]
	return map[string]int{parent: b.output[parent]}
}
