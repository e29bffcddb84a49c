package datafile

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// Chunks are Parquet already. Where their values go into a Parquet table unchanged and unsorted, their columns are
// copied in Go, with the dictionaries kept. That is quicker than DuckDB, and its memory is counted in bytes.
// Anything else takes the general route through DuckDB, which also words any error about a value.

var errNotDirect = errors.New("the chunks need the general route")

// maxOpenFiles is how many partitions may be written at once.
const maxOpenFiles = 256

// groupBytes is the least that a full row group holds before encoding. A worker writes several at once, and each is
// held again as it is compressed.
func (e *Encoder) groupBytes() int64 { return min(24<<20, e.memory()/32) }

// directCopy is one pass over the chunks.
type directCopy struct {
	*Encoder
	sources contracts.Schema // the chunks' column for each of the table's
	finder  partitionFinder
	writers []*parquet.Writer // by partition
	files   [][]File
}

// writeDirectly leaves nothing behind if it fails.
func (e *Encoder) writeDirectly(ctx context.Context, plan *fit.Plan) ([]File, error) {
	c := directCopy{Encoder: e, finder: partitionFinder{layout: e.layout}}
	for _, column := range e.layout.schema() {
		if derived, isDerived := e.layout.Derived[column.Name]; isDerived {
			c.sources = append(c.sources, derived.Source)
			continue
		}
		at := slices.IndexFunc(plan.Columns, func(m fit.Mapping) bool { return m.Target == column.Name })
		if at < 0 || plan.Columns[at].SQL != duck.Ident(plan.Columns[at].Source) {
			return nil, errNotDirect
		}
		c.sources = append(c.sources, contracts.Column{Name: plan.Columns[at].Source, Type: column.Type})
	}
	isSnappyParquet := e.format.copyOptions == parquetFormat.copyOptions
	if !isSnappyParquet || e.format.casts || e.sorts() || !canFindPartitions(e.layout.Partitions) {
		return nil, errNotDirect
	}
	err := c.copyAll(ctx)
	written := slices.Concat(c.files...)
	if err == nil {
		return written, nil
	}
	e.partitions = nil
	closeAll(c.writers)
	for _, file := range written {
		err = errors.Join(err, os.Remove(file.Path))
	}
	return nil, err
}

func (c *directCopy) copyAll(ctx context.Context) error {
	if err := c.eachGroup(ctx, c.sources, c.copyGroup); err != nil {
		return err
	}
	return cutAll(c.writers)
}

func (c *directCopy) copyGroup(file *parquet.File, group int, leaves []*parquet.Node) error {
	stored := len(leaves) - len(c.layout.Partitions)
	found, err := c.finder.find(file, group, leaves[stored:])
	if err != nil {
		return err
	}
	shares, err := c.shares(found, file.Groups[group])
	if err != nil {
		return err
	}
	if err := file.CopyGroup(group, leaves[:stored], shares); err != nil {
		return err
	}
	return c.keepToMemory(c.writers)
}

// shares pairs the rows of each partition with its writer.
func (c *directCopy) shares(found []partitionRows, groupRows int) ([]parquet.Share, error) {
	shares := make([]parquet.Share, len(found))
	for i, in := range found {
		if c.layout.EmptyIsNull && slices.ContainsFunc(in.values, standsForNull) {
			return nil, errNotDirect
		}
		folder, err := c.layout.Folder(in.values)
		if err != nil {
			return nil, err
		}
		at := slices.IndexFunc(c.partitions, func(p loadedPartition) bool { return p.folder == folder })
		if at < 0 {
			at = len(c.partitions)
			if err := c.addPartition(folder); err != nil {
				return nil, err
			}
		}
		c.partitions[at].rows += int64(cmp.Or(len(in.rows), groupRows))
		shares[i] = parquet.Share{Writer: c.writers[at], Rows: in.rows}
	}
	return shares, nil
}

func standsForNull(value *string) bool {
	return value != nil && (*value == "" || *value == catalog.DefaultPartition)
}

func (c *directCopy) addPartition(folder string) error {
	at := len(c.partitions)
	if c.layout.MaxPartitions > 0 && int64(at) == c.layout.MaxPartitions {
		return ErrSpreadThin
	}
	if at == maxOpenFiles {
		return errNotDirect
	}
	c.partitions = append(c.partitions, loadedPartition{folder: folder})
	c.files = append(c.files, nil)
	c.writers = append(c.writers, parquet.NewWriter(parquet.Config{
		Schema: c.layout.Columns, Scratch: c.output, Lasting: true, Compress: true,
		GroupBytes: int(min(c.groupBytes(), c.fileBytes)), FileBytes: c.fileBytes,
		Threads: Threads(c.load),
		Keep: func(path string, rows int64) error {
			c.files[at] = append(c.files[at], File{Path: path, Partition: folder, Rows: rows})
			return nil
		},
	}))
	return nil
}

// groupVisitor is given a row group that has rows, and the scalars of the wanted columns.
type groupVisitor func(file *parquet.File, group int, leaves []*parquet.Node) error

// eachGroup visits the chunks' row groups in order. The schema's columns must be stored in its types.
func (e *Encoder) eachGroup(ctx context.Context, schema contracts.Schema, visit groupVisitor) error {
	for _, path := range e.paths {
		file, err := parquet.OpenFile(path)
		if err != nil {
			return err
		}
		leaves, err := file.Leaves(schema.Names(), schema)
		for group, rows := range file.Groups {
			if err == nil && rows > 0 {
				err = errors.Join(visit(file, group, leaves), context.Cause(ctx))
			}
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// keepToMemory ends the largest row groups early. The writers get an eighth of the memory, because the collector lets
// as much again pile up, and encoding makes copies.
func (e *Encoder) keepToMemory(writers []*parquet.Writer) error {
	rooms := make([]int, len(writers))
	total := 0
	for i, writer := range writers {
		rooms[i] = writer.Room()
		total += rooms[i]
	}
	for int64(total) > e.memory()/8 {
		largest := slices.Index(rooms, slices.Max(rooms))
		if err := writers[largest].Shrink(); err != nil {
			return err
		}
		total -= rooms[largest]
		rooms[largest] = 0
	}
	return nil
}

func cutAll(writers []*parquet.Writer) error {
	for _, writer := range writers {
		if err := writer.Cut(); err != nil {
			return err
		}
	}
	return nil
}

func closeAll(writers []*parquet.Writer) {
	for _, writer := range writers {
		_ = writer.Close() // What it leaves lies in scratch.
	}
}
