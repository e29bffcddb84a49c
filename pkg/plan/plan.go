// Package plan turns a job into stages. It checks a job twice: when it is submitted, for what needs no
// data, and once its sources are scanned, for names and types.
package plan

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/jobfile"
	"github.com/millrace-etl/millrace/pkg/query"
	"github.com/millrace-etl/millrace/pkg/suggest"
)

// Plan is what the workers need beyond the run record. It never changes.
type Plan struct {
	Format int     `json:"format"`
	Stages []Stage `json:"stages"` // the first are those of Scans
}

// Stage is a stage of the run with its work spelled out.
type Stage struct {
	contracts.Stage
	// Inputs are the stages whose chunks it reads, under the names that its first query uses.
	Inputs map[string]int `json:"inputs,omitempty"`
	// Queries run in order, each over the one before.
	Queries []Query          `json:"queries,omitempty"`
	Schema  contracts.Schema `json:"schema,omitempty"` // of the rows that it makes or writes
}

// Query is a step's SQL.
type Query struct {
	Step     string         `json:"step"`
	Compiled query.Compiled `json:"compiled"`
}

// Check finds the faults in a job's SQL that need no schemas.
func Check(ctx context.Context, file *jobfile.File) error {
	settings := query.SettingsOf(file.Job, time.Now())
	for i, step := range file.Job.Steps {
		if step.Kind() != contracts.SQLStep {
			continue
		}
		if _, err := query.Inputs(ctx, step.SQL, file.TablesBefore(i), settings); err != nil {
			return file.QueryError(i, err)
		}
	}
	return nil
}

// Scans are the stages that a run starts with: one for each read step.
func Scans(job contracts.Job) []contracts.Stage {
	var stages []contracts.Stage
	for i, step := range job.Steps {
		if step.Read != nil {
			stages = append(stages, newStage(contracts.Scan, i, nil))
		}
	}
	return stages
}

func newStage(kind contracts.StageKind, step int, follows *int, after ...int) contracts.Stage {
	stage := contracts.Stage{Kind: kind, Steps: []int{step}, After: after, Follows: follows, Tasks: 1, Chunks: contracts.Unknown}
	if follows != nil {
		stage.Tasks = contracts.Unknown
	}
	return stage
}

// Steps is a job whose names and types have been resolved.
type Steps struct {
	file     *jobfile.File
	settings query.Settings
	// Schemas has the columns of each read and sql step, by name.
	Schemas map[string]contracts.Schema
	// Unchecked names the steps that stand on a source whose schema was not given.
	Unchecked []string
	queries   map[int]query.Compiled
	users     map[string]int // how many steps read each step
}

// Resolve types every step, given the schemas of the read steps by name.
func Resolve(ctx context.Context, file *jobfile.File, sources map[string]contracts.Schema, now time.Time) (*Steps, error) {
	s := &Steps{
		file: file, settings: query.SettingsOf(file.Job, now),
		Schemas: map[string]contracts.Schema{}, queries: map[int]query.Compiled{}, users: map[string]int{},
	}
	for i, step := range file.Job.Steps {
		var err error
		switch schema, scanned := sources[step.Name]; {
		case step.Read != nil && scanned:
			s.Schemas[step.Name] = schema
		case step.Read != nil:
			s.Unchecked = append(s.Unchecked, step.Name)
		case step.Write != nil:
			err = s.resolveWrite(i, *step.Write)
		default:
			err = s.resolveSQL(ctx, i)
		}
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Steps) resolveSQL(ctx context.Context, i int) error {
	step := s.file.Job.Steps[i]
	if len(s.Unchecked) > 0 {
		inputs, err := query.Inputs(ctx, step.SQL, s.file.TablesBefore(i), s.settings)
		if err != nil || slices.ContainsFunc(inputs, func(name string) bool { return slices.Contains(s.Unchecked, name) }) {
			s.Unchecked = append(s.Unchecked, step.Name)
			return s.file.QueryError(i, err)
		}
	}
	compiled, err := query.Compile(ctx, step.SQL, s.Schemas, s.settings)
	if err != nil {
		return s.file.QueryError(i, err)
	}
	seen := map[string]bool{}
	for _, column := range compiled.Schema {
		if column.Name == "" || seen[strings.ToLower(column.Name)] {
			return s.file.StepError(i, "sql", "the column name %q is empty or used twice; give each column a name of its own with AS", column.Name)
		}
		seen[strings.ToLower(column.Name)] = true
	}
	for _, input := range compiled.Inputs {
		s.users[input]++
	}
	s.queries[i], s.Schemas[step.Name] = compiled, compiled.Schema
	return nil
}

func (s *Steps) sourceOf(write contracts.Write) string {
	return s.file.Job.Steps[s.file.StepNamed(write.From)].Name
}

func (s *Steps) resolveWrite(i int, write contracts.Write) error {
	from := s.sourceOf(write)
	s.users[from]++
	schema, known := s.Schemas[from]
	if !known {
		s.Unchecked = append(s.Unchecked, s.file.Job.Steps[i].Name)
		return nil
	}
	for key, columns := range map[string][]string{"order_by": write.OrderBy, "partition_by": write.PartitionBy} {
		for _, column := range columns {
			if schema.Index(column) < 0 {
				return s.file.StepError(i, "write."+key, "%q has no column %q%s", from, column, suggest.Hint(column, schema.Names()))
			}
		}
	}
	return nil
}
