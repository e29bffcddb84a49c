package sink

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// batch is the record of the files that a call of Stage has stored. Package commit says which chunks make a batch.
type batch struct {
	Version int `json:"format"`
	// First and Last are the indexes of its parts.
	First int `json:"first"`
	Last  int `json:"last"`
	// Layout is that of the table that the files were made for.
	Layout string    `json:"layout"`
	Files  []newFile `json:"files"`
}

// layout is the same for two targets only if the files of one suit the other.
func (t *target) layout() string {
	definition := t.definition
	return fingerprint(tablelog.Definition{
		DataLocation: definition.DataLocation, Fields: definition.Fields, Partitions: definition.Partitions,
	})
}

func (t *target) stageBatch(ctx context.Context, parts []connector.Part, maxPartitions int64) error {
	files, err := t.storeLoaded(ctx, parts, maxPartitions)
	if errors.Is(err, datafile.ErrSpreadThin) {
		return nil
	}
	if err != nil {
		return err
	}
	return note(ctx, t.journal, batchRecord+t.load.Attempt, batch{
		Version: contracts.Format, First: parts[0].Index, Last: parts[len(parts)-1].Index, Layout: t.layout(), Files: files,
	})
}

// storeAll returns the files that the parts' own attempts have staged, and new ones for the other parts. If the table
// is not the one that a batch was made for, as when later values have widened a column, it stores all parts anew.
func (t *target) storeAll(ctx context.Context, parts []connector.Part) (files []newFile, err error) {
	left := slices.Clone(parts)
	layouts := map[string]bool{}
	for _, part := range parts {
		if !commit.EndsBatch(t.load, part) {
			continue
		}
		made, err := read[batch](ctx, t.journal, batchRecord+part.Attempt)
		if errors.Is(err, objectstore.ErrNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		left = slices.DeleteFunc(left, func(p connector.Part) bool { return made.First <= p.Index && p.Index <= made.Last })
		files = append(files, made.Files...)
		layouts[made.Layout] = true
	}
	rest, err := t.storeLoaded(ctx, left, 0)
	if err != nil {
		return nil, err
	}
	files = append(files, rest...)
	delete(layouts, t.layout())
	if len(layouts) > 0 {
		return t.storeLoaded(ctx, parts, 0)
	}
	if rows, promised := rowsIn(files), connector.Rows(parts); rows != promised {
		return nil, fmt.Errorf("the files hold %d rows where the chunks have %d; nothing was published", rows, promised)
	}
	return files, nil
}

func rowsIn(files []newFile) (rows int64) {
	for _, file := range files {
		rows += file.Rows
	}
	return rows
}
