package datafile

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// In a table without a log, a ReplaceWhere write removes each file that has a row which meets `where`. The other rows
// of those files are stored again with the new ones.

// Sifter finds those files and rows.
type Sifter struct {
	// Gone are the files to remove, and Removed counts their rows that meet `where`.
	Gone    []ListedFile
	Removed int64
	// Survivors have their other rows, in the columns that the table has after the load.
	Survivors []connector.Part

	load          connector.Load
	objects       objectstore.Objects
	stored, after contracts.Schema
	meets, others *replace.Filter
}

// ReadFiles returns some columns of a listing's rows.
type ReadFiles func(context.Context, connector.Request, Listing, contracts.Schema) (connector.Result, error)

// NewSifter is for files that the objects reach. A column that the table has afterwards is NULL unless it is stored.
func NewSifter(
	ctx context.Context, load connector.Load, objects objectstore.Objects, stored, after contracts.Schema,
) (s *Sifter, err error) {
	objects.AllowLocal = true // Reading a file may make chunks in scratch.
	s = &Sifter{load: load, objects: objects, stored: stored, after: after}
	if s.meets, err = replace.For(ctx, load, stored); err != nil {
		return nil, err
	}
	s.others, err = replace.Others(ctx, load, stored)
	return s, err
}

// Partitions returns a condition for connector.Need.Partitions that keeps all which may lose rows.
func (s *Sifter) Partitions(columns contracts.Schema) string {
	return s.meets.ConditionOn(columns.Names())
}

// Request is one for reading the stored files.
func (s *Sifter) Request() connector.Request {
	return connector.Request{
		Timezone: s.load.Timezone, Parallelism: 1, Memory: Memory(s.load), Objects: s.objects, Scratch: s.load.Scratch,
		Keep: objectstore.LocalObject, Progress: func(float64) {},
	}
}

// Sift goes through the files of a listing.
func (s *Sifter) Sift(ctx context.Context, l Listing, read ReadFiles) error {
	ruledOut, isDecided, err := s.judgePartitions(ctx, l)
	if err != nil {
		return err
	}
	files := slices.DeleteFunc(slices.Clone(l.Files), func(file ListedFile) bool {
		// A repeat after publishing finds the load's own files.
		return ruledOut[file.Partition] || file.Object.Size == 0 || TagInName(file.Name) == Tag(s.load.ID)
	})
	removed := make([]int64, len(files))
	survivors := make([]connector.Part, len(files))
	err = parallel.Each(ctx, len(files), Threads(s.load), func(ctx context.Context, i int) (err error) {
		rows, isCounted := RowsInName(files[i].Name)
		if isDecided && isCounted {
			removed[i] = rows
			return nil
		}
		one := l
		one.Files = files[i : i+1]
		if removed[i], survivors[i], err = s.siftFile(ctx, one, read); err != nil {
			return fmt.Errorf("%s: %w", files[i].Name, err)
		}
		return nil
	})
	for i, file := range files {
		if removed[i] > 0 {
			s.Gone = append(s.Gone, file)
			s.Removed += removed[i]
		}
		if survivors[i].Rows > 0 {
			s.Survivors = append(s.Survivors, survivors[i])
		}
	}
	return err
}

// judgePartitions says which partitions lose no rows. If it has decided, the others lose all.
func (s *Sifter) judgePartitions(ctx context.Context, l Listing) (ruledOut []bool, isDecided bool, err error) {
	if len(l.Partitions) == 0 || len(l.Values) == 0 || len(Without(s.meets.Columns, l.Partitions)) > 0 {
		ruledOut, _, err = RuleOut(ctx, s.Request(), l.Partitions, l.Values, s.Partitions(l.Partitions))
		return ruledOut, false, err
	}
	session, err := s.meets.Open(ctx, s.load, nil, 1)
	if err != nil {
		return nil, false, err
	}
	defer session.Close()
	ruledOut = slices.Repeat([]bool{true}, len(l.Values))
	numbered := fmt.Sprintf("SELECT *, row_number() OVER () - 1 AS %s FROM %s",
		replace.IDColumn, valuesTable(l.Partitions, l.Values))
	err = eachRow(ctx, session, s.meets.Select(numbered), func(rows *sql.Rows) error {
		var partition int
		err := rows.Scan(&partition)
		ruledOut[partition] = false
		return err
	})
	return ruledOut, true, s.meets.Explain(err)
}

// siftFile first reads only the columns that `where` tests, since most files lose all their rows or none.
func (s *Sifter) siftFile(
	ctx context.Context, file Listing, read ReadFiles,
) (removed int64, survivors connector.Part, err error) {
	tested := s.meets.Columns
	if len(tested) == 0 {
		tested = s.stored[:1]
	}
	count := func(rows string) string {
		return "SELECT count(*) FROM (" + s.meets.Select("SELECT *, 0 AS "+replace.IDColumn+" FROM ("+rows+")") + ")"
	}
	total, removed, err := s.query(ctx, file, read, tested, s.meets, count)
	if err != nil || removed == 0 || removed == total {
		return removed, survivors, err
	}
	if !file.Parquet && TagInName(file.Files[0].Name) == "" {
		return 0, survivors, errors.New("only some of its rows meet `where`, and storing the others again would lose " +
			"what another program's text has beyond the table's columns and types; overwrite its whole partition once")
	}
	path := filepath.Join(s.load.Scratch, "survivors-"+rand.Text()+".parquet")
	save := func(rows string) string {
		return duck.CopyToChunk("SELECT "+s.asAfter()+" FROM ("+s.others.Select(rows)+")", path, duck.LZ4)
	}
	_, kept, err := s.query(ctx, file, read, s.stored, s.others, save)
	if err != nil {
		return 0, survivors, err
	}
	if kept+removed != total {
		return 0, survivors, miscounted(kept+removed, total)
	}
	survivors, err = LocalPart(path, kept)
	return removed, survivors, err
}

func (s *Sifter) asAfter() string {
	values := make([]string, len(s.after))
	for i, column := range s.after {
		value := "NULL"
		if s.stored.Index(column.Name) >= 0 {
			value = duck.Ident(column.Name)
		}
		values[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), duck.Ident(column.Name))
	}
	return strings.Join(values, ", ")
}

// query runs a statement over some columns of a file. It returns the file's rows, and the number that that gives.
func (s *Sifter) query(
	ctx context.Context, file Listing, read ReadFiles, columns contracts.Schema,
	filter *replace.Filter, statement func(rows string) string,
) (total, answer int64, err error) {
	request := s.Request()
	if request.Scratch, err = os.MkdirTemp(s.load.Scratch, "sift-"); err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(request.Scratch)) }()
	result, err := read(ctx, request, file, columns)
	if err != nil || result.Rows() == 0 {
		return 0, 0, err
	}
	relation, err := scan.Open(ctx, s.objects, columns, result.Chunks, request.Scratch)
	if err != nil {
		return 0, 0, err
	}
	load := s.load
	load.Resources.Memory = contracts.ByteSize(Memory(load) / int64(Threads(load)))
	session, err := filter.Open(ctx, load, relation.Paths, 1)
	if err != nil {
		return 0, 0, err
	}
	defer session.Close()
	err = session.QueryRowContext(ctx, statement(relation.SQL)).Scan(&answer)
	return result.Rows(), answer, filter.Explain(err)
}

// ReadListed is the ReadFiles of a table at a path.
func ReadListed(
	ctx context.Context, request connector.Request, l Listing, columns contracts.Schema,
) (connector.Result, error) {
	x := extraction{Listing: l, request: request, schema: columns}
	return x.read(ctx)
}

// EncodeSurvivors writes them as files of the table. Without any, it writes one empty file.
func (s *Sifter) EncodeSurvivors(ctx context.Context, format Format, layout Layout, fileBytes int64) ([]File, error) {
	load := s.load
	load.Schema = s.after
	load.Write.PartitionBy = layout.Partitions.Names()
	encoder, err := NewEncoder(ctx, load, s.Survivors, format, fileBytes)
	if err != nil {
		return nil, err
	}
	defer encoder.Close()
	return encoder.Encode(ctx, layout, fit.Unchanged(s.after))
}
