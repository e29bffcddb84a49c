package hive

import (
	"context"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// sift finds the files that a ReplaceWhere write removes, and stages their other rows after the parts' files. For any
// other write it finds nothing.
func (t *target) sift(
	ctx context.Context, load connector.Load, parts []connector.Part, staged *commit.Staged,
) (*datafile.Sifter, error) {
	if load.Write.Mode != contracts.ReplaceWhere || t.missing {
		return &datafile.Sifter{}, nil
	}
	if err := replace.CheckAsStored(ctx, load, t.fit, parts); err != nil {
		return nil, err
	}
	stored := slices.DeleteFunc(t.before.schema(), func(column contracts.Column) bool {
		return slices.Contains(t.model.Blank, column.Name)
	})
	sifter, err := datafile.NewSifter(ctx, load, t.sink.objects(), stored, t.schema())
	if err != nil || len(t.files) == 0 {
		return sifter, err
	}
	listing, err := t.listing(ctx, sifter.Request())
	if err != nil {
		return nil, err
	}
	if err := sifter.Sift(ctx, listing, datafile.ReadListed); err != nil {
		return nil, err
	}
	isEmptied := len(parts) == 0 && len(sifter.Gone) == len(t.files)
	if len(sifter.Survivors) == 0 && !isEmptied {
		return sifter, nil
	}
	written, err := sifter.EncodeSurvivors(ctx, t.fileFormat(), t.layout(0), t.sink.fileBytes)
	if err != nil {
		return nil, err
	}
	if len(sifter.Survivors) == 0 {
		written[0].Partition = t.folderOfNulls()
	}
	return sifter, t.Place().StageMore(ctx, load, staged, written)
}

// listing says how a read would take the table's files before the load.
func (t *target) listing(ctx context.Context, request connector.Request) (datafile.Listing, error) {
	defined := t.before
	defined.Mixed = defined.Mixed || !t.model.Own
	read := table{definition: &defined}
	for _, file := range t.files {
		path, _ := partition.Of(file.partition) // Millrace has spelled it.
		object := contracts.NamedObject{Name: file.Key, Object: objectstore.ObjectOf(file.Entry)}
		read.files = append(read.files, foundFile{NamedObject: object, Path: path})
	}
	return read.List(ctx, request)
}
