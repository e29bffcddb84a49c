package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// Plan lists a job's stages, with how each runs and the columns it gives.
func Plan(job contracts.Job, planned plan.Plan, scanned map[string]contracts.Manifest) string {
	var text strings.Builder
	number := 0
	for _, stage := range planned.Stages {
		how := describeStage(job.Steps[stage.Steps[0]], stage, scanned)
		if how == "" {
			continue
		}
		names := make([]string, len(stage.Steps))
		for i, step := range stage.Steps {
			names[i] = job.Steps[step].Name
		}
		number++
		fmt.Fprintf(&text, "%d. %s (%s): %s\n", number, strings.Join(names, ", "), stage.Kind, render.Visible(how))
		for _, q := range stage.Queries {
			if q.About != "" {
				fmt.Fprintf(&text, "   %s: %s\n", q.Step, render.Visible(q.About))
			}
		}
		if stage.Kind.Role() != contracts.WriterRole && stage.Schema != nil {
			fmt.Fprintf(&text, "   columns: %s\n", render.Visible(stage.Schema.DDL()))
		}
	}
	return text.String()
}

// describeStage is "" for the stages that only serve another.
func describeStage(step contracts.Step, stage plan.Stage, scanned map[string]contracts.Manifest) string {
	inputs := strings.Join(slices.Sorted(maps.Keys(stage.Inputs)), ", ")
	switch {
	case stage.Kind == contracts.Scan && step.Read == nil:
		return "takes rows that an earlier statement kept"
	case stage.Kind == contracts.Interpret:
		return "runs the statements of " + step.Script + ", one after another"
	case stage.Kind == contracts.List:
		return "lists the tables of " + step.Copy.From + ", reads them all, and then loads them side by side"
	case stage.Kind == contracts.Program:
		return "runs " + step.PySpark.File + " in Python; its reads and writes are planned as it comes to them"
	case stage.Kind == contracts.Alter:
		return string(step.Alter.Kind) + " " + step.Target()
	case stage.Kind == contracts.Scan:
		return origin(*step.Read) + describeScan(scanned, step.Name)
	case stage.Kind == contracts.Extract && stage.Need.KeyRules != nil:
		return "finds the new rows, and the keys that have left"
	case stage.Kind == contracts.Extract && stage.Need.Rows != nil && isVersioned(scanned[step.Name]):
		return "reads the columns that later steps use, from the files that may have rows which their filters leave"
	case stage.Kind == contracts.Extract && stage.Need.Partitions != "":
		return "reads the columns that later steps use, from the partitions that their filters leave"
	case stage.Kind == contracts.Extract && stage.Need.Rows != nil && !readsFiles(*step.Read):
		return "reads the columns that later steps use, and offers their filters to the database"
	case stage.Kind == contracts.Extract:
		return "reads the columns that later steps use"
	case stage.Removal != nil:
		return "adds a row for each key that has left the source, which removes that key"
	case stage.Engine != "":
		return "on the Spark cluster " + stage.Engine + ", which reads and writes the chunks itself"
	case stage.Streamed != "":
		return "per chunk of " + stage.Streamed + ", on any transform worker"
	case stage.Kind.Role() == contracts.TransformRole && inputs == "":
		return "once, on one transform worker"
	case stage.Kind.Role() == contracts.TransformRole:
		return "gathers " + inputs + " on one transform worker, which spills to disk"
	case stage.Kind == contracts.Insert && step.Write.File != "":
		return fmt.Sprintf("the chunks of %s, which one writer joins into the file %s of %s", step.Write.From,
			step.Target(), step.Write.Connection)
	case stage.Kind == contracts.Insert:
		return fmt.Sprintf("per chunk of %s, staged beside the table %s of %s", step.Write.From,
			step.Target(), cmp.Or(step.Write.Connection, "files"))
	case stage.Kind == contracts.Publish:
		return step.Write.Verb() + ", once all earlier steps have succeeded and the staged rows are counted"
	case step.RunsCommand():
		return "runs a program, once all earlier steps have succeeded"
	case stage.Kind == contracts.Execute:
		return "on " + step.Exec.Connection + ", once all earlier steps have succeeded"
	default:
		return ""
	}
}

// origin leaves out an API's address and a program's arguments, which may hold credentials.
func origin(read contracts.Read) string {
	switch {
	case read.HTTP != nil && read.HTTP.ForEach != "":
		return "an API, for each row of " + read.HTTP.ForEach
	case read.HTTP != nil:
		return "an API"
	case read.Command != nil:
		return "a program"
	case read.Files != nil:
		return strings.Join(read.Files.Locations, ", ")
	case read.Connection != "":
		return cmp.Or(read.Path, read.Table, "a query") + " of " + read.Connection
	default:
		return read.File + read.Sandbox
	}
}

func describeScan(scanned map[string]contracts.Manifest, step string) string {
	switch manifest, checked := scanned[step]; {
	case !checked:
		return ", unchecked"
	case manifest.Deferred != nil:
		return ", described only"
	default:
		return fmt.Sprintf(", %s in %s", Count(manifest.Rows(), "row"), Count(int64(len(manifest.Chunks)), "chunk"))
	}
}

func isVersioned(source contracts.Manifest) bool {
	return source.Deferred != nil && source.Deferred.Format.Versioned()
}

func readsFiles(read contracts.Read) bool {
	return read.Files != nil || contracts.IsCatalogConnection(read.Connection)
}
