package cursor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

// Describe returns, by step name, the part that each incremental read has in a new run.
func Describe(ctx context.Context, file *jobfile.File, run string) (map[string]contracts.Increment, error) {
	if !file.Job.Incremental() {
		return nil, nil
	}
	steps, err := plan.Resolve(ctx, file, nil, time.Now())
	if err != nil {
		return nil, err
	}
	increments := map[string]contracts.Increment{}
	for i, step := range file.Job.Steps {
		// A child of new rows often has no records to show its columns, so it remembers them as an incremental read does.
		if !step.Incremental() && (step.ForEach() == "" || !steps.GetsNewRowsOnly(i)) {
			continue
		}
		read := contracts.Increment{Line: run, Writes: steps.WritesFedBy(i)}
		for _, at := range read.Writes {
			write := file.Job.Steps[at].Write
			read.Targets = append(read.Targets, write.Target())
			if write.Mode == contracts.Append {
				read.Appends = append(read.Appends, at)
			}
		}
		behind := func(at int) bool {
			isOurs := func(write int) bool { return slices.Contains(read.Writes, write) }
			return at == i || slices.ContainsFunc(steps.WritesFedBy(at), isOurs)
		}
		if read.Values, read.Overrides, err = file.ParamsBehind(behind); err != nil {
			return nil, err
		}
		read.Source = sourceOf(*step.Read, cmp.Or(file.Job.Timezone, "UTC"))
		read.Targets = slices.Compact(slices.Sorted(slices.Values(read.Targets)))
		increments[step.Name] = read
	}
	return increments, nil
}

// sourceOf names what a cursor was kept for, so that a change of source can be refused. It leaves out a query's
// text, an API's address and a glob, since people edit those without meaning to read other rows.
func sourceOf(read contracts.Read, zone string) string {
	column := strings.ToLower(read.Wanted().Cursor)
	switch {
	case read.Incremental == nil:
		return "the columns of its records"
	case column == "":
		return "files"
	case read.Table != "":
		return fmt.Sprintf("column %s of %s/%s",
			column, contracts.ConnectionKey(read.Connection), strings.ToLower(read.Table))
	case !read.FromDatabase() && zone != "UTC": // The zone decides which moment a time without a zone means.
		return fmt.Sprintf("column %s in the time zone %s", column, zone)
	default:
		return "column " + column
	}
}
