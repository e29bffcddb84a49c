package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// A read with `deletes` remembers the key under which each of its rows went to each write. When such a row has gone or
// changed, it names that key. The write removes the key, unless it has a new row for it.

// The tables of a Removal's query.
const (
	RemovalRows = "rows"
	RemovalKeys = "left"
)

// Removal is the work of a stage that passes on the chunks of RemovalRows, and adds marked rows for the keys that left.
type Removal struct {
	// Reads name the steps whose Position.Left has those keys.
	Reads []string `json:"reads"`
	// Keys are the columns of RemovalKeys.
	Keys  contracts.Schema `json:"keys"`
	Query compile.Compiled `json:"query"`
}

// deletingReads lists the reads with `deletes` whose rows reach a write.
func (s *Steps) deletingReads(write int) (reads []int) {
	for i, step := range s.file.Job.Steps[:write] {
		if !step.FindsDeletes() {
			continue
		}
		writes := s.WritesFedBy(i)
		if earlier := s.settled[step.Name].State.Increment; earlier != nil { // The steps between may be settled too.
			writes = earlier.Writes
		}
		if slices.Contains(writes, write) {
			reads = append(reads, i)
		}
	}
	return reads
}

// resolveDeletes checks that a write can remove the keys that leave its reads, and works out their rules.
func (s *Steps) resolveDeletes(write int) error {
	from := s.Inputs[write][0]
	known := !s.isUnchecked(from)
	reads := s.deletingReads(write)
	for _, read := range reads {
		if err := s.checkRemoves(read, write); err != nil {
			return err
		}
		if _, settled := s.settled[s.file.Job.Steps[read].Name]; settled || !known {
			continue
		}
		rule, err := s.keyRule(read, write, from)
		if err != nil {
			return err
		}
		if err := s.checkKeysApart(read, write, rule); err != nil {
			return err
		}
		s.keyRules[read] = append(s.keyRules[read], rule)
	}
	if _, has := s.marks[write]; len(reads) > 0 && known && !has {
		mark := contracts.Column{Name: contracts.MarkColumn, Type: contracts.Of(contracts.TinyInt)}
		marks := compile.AllColumns(from, append(slices.Clone(s.Schemas[from]), mark), "")
		marks.SQL = fmt.Sprintf("SELECT *, %d::TINYINT FROM %s", contracts.Unmarked, duck.Ident(from))
		marks.RowWise = true
		s.marks[write] = marks
	}
	return nil
}

// checkRemoves finds the faults that need no columns.
func (s *Steps) checkRemoves(read, write int) error {
	steps := s.file.Job.Steps
	if mode := steps[write].Write.Mode; mode != contracts.Upsert && mode != contracts.SCD2 {
		return s.file.StepError(write, "write.mode", "`%s` cannot remove the keys that leave %q, which has `deletes`; "+
			"use `upsert` or `scd2` with a `key`, or give this write a read of its own", mode, steps[read].Name)
	}
	end := 0
	for end <= read {
		end = roundEnd(steps, end, s.file.LateFiles)
	}
	// The read needs the write's key, so the write's columns must be known before the read's rows are fetched.
	for i, step := range steps[:write] {
		switch {
		case !slices.Contains(s.WritesFedBy(i), write):
		case step.Engine != "":
			return s.file.StepError(i, "engine", "`deletes` cannot follow the keys of %q through a step with an "+
				"`engine`; remove one of the two", steps[read].Name)
		case i < read && step.Incremental() && s.reaches(i, steps[read].Name):
			return s.file.StepError(read, "read.incremental.deletes", "`deletes` needs all records, and these are asked "+
				"for only the new rows of %q; remove `incremental` there", step.Name)
		case i > read && step.Read != nil && s.reaches(read, step.Name):
			return s.file.StepError(i, "read", "`deletes` cannot tell which of these records belonged to a row that "+
				"has left %q; read that step whole, and set `deletes` in this one", steps[read].Name)
		case step.Read != nil && i >= end:
			return s.file.StepError(i, "read", "step %q takes these rows together with those of %q, which has "+
				"`deletes`; move this read up beside that one", steps[write].Name, steps[read].Name)
		}
	}
	return nil
}

// checkKeysApart refuses a write to which a second incremental read may give the same keys. That read would not give
// its row again when the key leaves the first, so the row would be lost.
func (s *Steps) checkKeysApart(read, write int, rule contracts.KeyRule) error {
	steps := s.file.Job.Steps
	for other, step := range steps[:write] {
		_, settled := s.settled[step.Name]
		if other == read || settled || !step.Incremental() || !slices.Contains(s.WritesFedBy(other), write) {
			continue
		}
		if second, err := s.keyRule(other, write, s.Inputs[write][0]); err == nil && differInConstant(rule, second) {
			continue
		}
		return s.file.StepError(write, "write.key", "a key that leaves %q would be removed even if %q still has it; "+
			"add to the key a column with a different constant for each, or read %[2]q without `incremental`",
			steps[read].Name, step.Name)
	}
	return nil
}

func differInConstant(a, b contracts.KeyRule) bool {
	for i := range a.Values {
		if a.Constant[i] && b.Constant[i] && a.Values[i] != b.Values[i] {
			return true
		}
	}
	return false
}

// addRemovals adds the stage that gives a write the keys to remove, if it has any reads with `deletes`. It returns the
// stage that has the write's rows.
func (b *builder) addRemovals(write, source int) int {
	reads := b.deletingReads(write)
	if len(reads) == 0 {
		return source
	}
	var names []string
	for _, read := range reads {
		names = append(names, b.file.Job.Steps[read].Name)
	}
	schema := b.stages[source].Schema
	keys := keyColumns(b.file.Job.Steps[write].Write.Key, schema)
	values := make([]string, len(schema))
	var same []string
	for i, column := range schema {
		values[i] = "CAST(NULL AS " + duck.TypeName(column.Type) + ")" // The sinks' SQL takes the types for granted.
		if keys.Index(column.Name) >= 0 {
			values[i] = "k." + duck.Ident(column.Name)
			same = append(same, values[i]+" IS NOT DISTINCT FROM r."+duck.Ident(column.Name))
		}
	}
	values[schema.Index(contracts.MarkColumn)] = fmt.Sprintf("CAST(%d AS TINYINT)", contracts.Left)
	query := compile.AllColumns(RemovalKeys, schema, "")
	query.SQL = fmt.Sprintf("SELECT %s FROM (SELECT DISTINCT * FROM %s) k ANTI JOIN %s r ON %s",
		strings.Join(values, ", "), duck.Ident(RemovalKeys), duck.Ident(RemovalRows), strings.Join(same, " AND "))
	return b.add(Stage{
		Stage:   newStage(contracts.Transform, write, nil, b.after(source)...),
		Inputs:  map[string]int{RemovalRows: source},
		Removal: &Removal{Reads: names, Keys: keys, Query: query},
		Schema:  schema,
	})
}

func keyColumns(key []string, schema contracts.Schema) contracts.Schema {
	columns := make(contracts.Schema, len(key))
	for i, name := range key {
		columns[i] = schema[schema.Index(name)]
	}
	return columns
}
