package sink

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

var (
	rowID       = stored.RowID
	errWrongIDs = errors.New("the rows to change are not each a stored row, named once; " +
		"this is a fault in Millrace, please report it")
)

// asTable is the load for chunks that have exactly the table's columns.
func (t *target) asTable() connector.Load {
	load := t.load
	load.Schema = t.definition.Schema()
	return load
}

// share runs work on a copy of the target that has its own scratch, and its share of the load's cores and memory.
func (t *target) share(among int, work func(*target) error) (err error) {
	own := *t
	own.load.Resources.CPU = max(datafile.Threads(t.load)/among, 1)
	own.load.Resources.Memory = contracts.ByteSize(datafile.Memory(t.load) / int64(among))
	if own.load.Scratch, err = os.MkdirTemp(t.load.Scratch, "rewrite-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(own.load.Scratch) }()
	return work(&own)
}

// removal is rows to take out of stored files.
type removal struct {
	// ids is a chunk of their ids in rising order, and files the number of files that they lie in.
	ids   connector.Part
	files int
}

// survivors makes a chunk of the files' live rows, in the table's columns. It leaves out the lost ones, whose ids
// are in a chunk.
func (t *target) survivors(ctx context.Context, files []stored.File, ids string, lost int64) (connector.Part, error) {
	q := storedQuery{files: files, columns: t.definition.Schema()}
	selected := "*"
	var exception string
	if lost > 0 {
		q.columns = append(q.columns, rowID)
		q.inputs = []string{ids}
		selected = "* EXCLUDE (" + rowID.Name + ")"
		exception = " ANTI JOIN " + fit.Scan(ids) + " USING (" + rowID.Name + ")"
	}
	var part connector.Part
	err := t.query(ctx, q, func(w *datafile.Workspace, rows string, count int64) (err error) {
		part, err = w.Save(ctx, "SELECT "+selected+" FROM "+rows+exception)
		if err == nil && part.Rows != count-lost {
			return errWrongIDs
		}
		return err
	})
	return part, t.explainCast(ctx, err)
}

// explainCast names the column whose stored values may not fit the type that the load gives it.
func (t *target) explainCast(ctx context.Context, err error) error {
	for _, change := range t.changes {
		column, _ := t.model.Find(change.Column)
		if isLasting(ctx, err) && drift.LosesWholeDigits(column.Type, change.To) {
			return fmt.Errorf("the rows need the column %q as %s; round them, or write to a new table: %w",
				change.Column, change.To, err)
		}
	}
	return err
}

// rewrite stores the survivors of some files as the table would store them today.
func (t *target) rewrite(ctx context.Context, files []stored.File, ids string, lost int64) ([]newFile, error) {
	part, err := t.survivors(ctx, files, ids, lost)
	if err != nil || part.Rows == 0 {
		return nil, err
	}
	load := t.asTable()
	return t.encode(ctx, load, []connector.Part{part}, fit.Unchanged(load.Schema), 0)
}

// rewriteBins puts the rows of each bin in new files, several bins at a time.
func (t *target) rewriteBins(ctx context.Context, p *plan, bins [][]stored.File) error {
	written := make([][]newFile, len(bins))
	atOnce := min(datafile.Threads(t.load), len(bins))
	err := parallel.Each(ctx, len(bins), atOnce, func(ctx context.Context, i int) error {
		return t.share(atOnce, func(t *target) (err error) {
			written[i], err = t.rewrite(ctx, bins[i], "", 0)
			return err
		})
	})
	p.Add = append(p.Add, slices.Concat(written...)...)
	for _, file := range slices.Concat(bins...) {
		p.Remove = append(p.Remove, file.Location)
	}
	return err
}

// rewriteOthers gives the table's new types to the files that a plan would keep.
func (t *target) rewriteOthers(ctx context.Context, p *plan) error {
	files, err := t.storedFiles(ctx)
	if err != nil {
		return err
	}
	removed := setOf(p.Remove)
	files = slices.DeleteFunc(files, func(file stored.File) bool { return removed[file.Location] })
	p.RewritesAll = true
	return t.rewriteBins(ctx, p, inBatches(files, t.fileBytes))
}

// A file is small if a full one is this many times as large. The small files that a write touches are stored together
// with its new rows, up to a few of that size, so that a small table does not gain a file with every write.
const (
	smallFileFactor = 128
	foldedFactor    = 32
)

// removeRows takes rows out of the stored files. If it may fold, it returns a chunk of what stays of the small ones.
func (t *target) removeRows(
	ctx context.Context, p *plan, files []stored.File, lost removal, mayFold bool,
) (folded connector.Part, err error) {
	if lost.ids.Rows == 0 {
		return folded, nil
	}
	var small []stored.File
	var lostInSmall int64
	room := t.fileBytes / foldedFactor
	var mutex sync.Mutex
	written := map[int][]newFile{}
	atOnce := min(datafile.Threads(t.load), lost.files)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	workers := pool.New().WithMaxGoroutines(atOnce)
	err = eachFile(ctx, lost.ids.Name, func(index int, positions []int64) error {
		if index < 0 || index >= len(files) {
			return errWrongIDs
		}
		file := files[index]
		p.Remove = append(p.Remove, file.Location)
		switch {
		case file.Deletes == "" && int64(len(positions)) == file.Rows && positions[file.Rows-1] == file.Rows-1:
		case mayFold && file.Bytes <= min(room, t.fileBytes/smallFileFactor):
			small = append(small, file)
			lostInSmall += int64(len(positions))
			room -= file.Bytes
		default:
			workers.Go(func() {
				err := t.share(atOnce, func(t *target) error {
					added, err := t.without(ctx, file, positions, lost.ids.Name)
					mutex.Lock()
					defer mutex.Unlock()
					written[index] = added
					return err
				})
				if err != nil {
					stop(err)
				}
			})
		}
		return nil
	})
	if err != nil {
		stop(err)
	}
	workers.Wait()
	if err := context.Cause(ctx); err != nil {
		return folded, err
	}
	for index := range files {
		p.Add = append(p.Add, written[index]...)
	}
	if len(small) == 0 {
		return folded, nil
	}
	return t.survivors(ctx, small, lost.ids.Name, lostInSmall)
}

// eachFile reads a chunk of rising row ids, and passes on the positions in one file after another.
func eachFile(ctx context.Context, ids string, visit func(index int, positions []int64) error) error {
	file, err := parquet.OpenFile(ids)
	if err != nil {
		return err
	}
	defer file.Close()
	var values parquet.Values
	var positions []int64
	last := int64(-1)
	for group, rows := range file.Groups {
		if err := errors.Join(file.Read(group, file.Columns[0], &values), context.Cause(ctx)); err != nil {
			return err
		}
		if values.Count != rows {
			return errWrongIDs
		}
		for _, id := range values.Numbers {
			if id <= last {
				return errWrongIDs
			}
			if len(positions) > 0 && id>>stored.PositionBits != last>>stored.PositionBits {
				if err := visit(int(last>>stored.PositionBits), positions); err != nil {
					return err
				}
				positions = nil
			}
			positions = append(positions, id&(1<<stored.PositionBits-1))
			last = id
		}
	}
	return visit(int(last>>stored.PositionBits), positions)
}

// without stores what stays of a file. It copies the file's columns in Go where it can, which keeps their order and
// spares the row groups that lose nothing.
func (t *target) without(ctx context.Context, file stored.File, positions []int64, ids string) ([]newFile, error) {
	deleted, err := t.deletedFrom(ctx, file)
	if err != nil {
		return nil, err
	}
	if !t.rewritesAll && len(deleted.Equal) == 0 && slices.Equal(file.Partitions, t.definition.Partitions) {
		all := slices.Concat(positions, deleted.Positions)
		slices.Sort(all)
		if len(slices.Compact(all)) != len(all) {
			return nil, errWrongIDs
		}
		added, err := t.copyWithout(ctx, file, all)
		if !errors.Is(err, parquet.ErrUnreadable) {
			return added, err
		}
	}
	return t.rewrite(ctx, []stored.File{file}, ids, int64(len(positions)))
}

func (t *target) copyWithout(ctx context.Context, file stored.File, positions []int64) (added []newFile, err error) {
	file.Deletes = ""
	err = t.fetched(ctx, []stored.File{file}, nil, func(whole contracts.Manifest, scratch string) error {
		if positions[len(positions)-1] >= whole.Rows() {
			return errWrongIDs
		}
		if int64(len(positions)) == whole.Rows() {
			return nil
		}
		source, err := parquet.OpenFile(whole.Chunks[0].Object.Key)
		if err != nil {
			return err
		}
		defer source.Close()
		path := filepath.Join(scratch, "copy.parquet")
		if err := source.SaveWithout(ctx, path, positions, datafile.Threads(t.load)); err != nil {
			return err
		}
		added, err = t.upload(ctx, []localFile{{path: path, values: file.Values}})
		return err
	})
	return added, err
}
