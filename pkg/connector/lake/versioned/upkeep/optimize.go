// Package upkeep looks after the files of Delta and Iceberg tables. It changes no row.
package upkeep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
)

// Apply carries out a statement, and may be repeated. The load needs neither a Write nor a Schema.
func Apply(
	ctx context.Context, table versioned.Table, load connector.Load, upkeep contracts.Upkeep,
) (outcome contracts.WriteOutcome, err error) {
	if upkeep.Vacuum != nil {
		outcome, err = vacuum(ctx, table, *upkeep.Vacuum)
	} else {
		outcome, err = optimize(ctx, table, load, *upkeep.Optimize)
	}
	if err != nil {
		return outcome, fmt.Errorf("the table %s: %w", table.Name, err)
	}
	return outcome, nil
}

func optimize(
	ctx context.Context, table versioned.Table, load connector.Load, wanted contracts.Compaction,
) (outcome contracts.WriteOutcome, err error) {
	base, err := table.Version(ctx, tablelog.At{})
	if err != nil {
		return outcome, err
	}
	request := connector.Request{Scratch: load.Scratch, Timezone: wanted.Timezone}
	need := connector.Need{Partitions: wanted.Partitions, Rows: wanted.Rows}
	chosen, _, err := versioned.NeededFiles(ctx, request, base, need)
	if err != nil {
		return outcome, err
	}
	var partitions [][]tablelog.File
	known := map[string]int{}
	for _, file := range chosen {
		key := versioned.PartitionKey(file.File)
		if _, isKnown := known[key]; !isKnown {
			known[key] = len(partitions)
			partitions = append(partitions, nil)
		}
		partitions[known[key]] = append(partitions[known[key]], file.File)
	}
	wanted.FileBytes = cmp.Or(wanted.FileBytes, datafile.DefaultFileBytes)
	var bins [][]tablelog.File
	for _, files := range partitions {
		bins = append(bins, binsOf(files, wanted)...)
	}
	if err := catalog.Confirm(ctx); err != nil {
		return outcome, err
	}
	load.Write.OrderBy = wanted.SortBy
	load.Timezone = time.UTC.String()
	outcome, err = sink.Compact(ctx, table, load, base, bins, wanted.FileBytes)
	outcome.Notes = []string{fmt.Sprintf("rewrote %d files as %d", outcome.Removed, outcome.Added)}
	return outcome, err
}

// binsOf groups the files of a partition that are worth rewriting. They keep their order, since files that were written
// together tend to have values that lie together.
func binsOf(files []tablelog.File, wanted contracts.Compaction) (bins [][]tablelog.File) {
	if len(wanted.SortBy) > 0 {
		return [][]tablelog.File{files}
	}
	hasDeletes := func(file tablelog.File) bool { return file.Deletes != "" }
	files = slices.DeleteFunc(files, func(file tablelog.File) bool {
		return !wanted.All && !hasDeletes(file) && file.Bytes >= wanted.FileBytes/4*3
	})
	if len(files) < wanted.MinFiles && !wanted.All && !slices.ContainsFunc(files, hasDeletes) {
		return nil
	}
	var room int64
	for _, file := range files {
		if file.Bytes > room || bins == nil {
			bins = append(bins, nil)
			room = wanted.FileBytes
		}
		bins[len(bins)-1] = append(bins[len(bins)-1], file)
		room -= file.Bytes
	}
	return slices.DeleteFunc(bins, func(bin []tablelog.File) bool {
		return len(bin) == 1 && !hasDeletes(bin[0]) && !wanted.All
	})
}
