package program

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

const (
	// smallBytes is the most input, as text, of a query that runs in this process and adds nothing to the run.
	smallBytes = 32 << 20
	// maxShownBytes bounds the text that planning collects, as for show.
	maxShownBytes = 64 << 20
)

// Rows are the result of a query, which is computed when they are read.
type Rows struct {
	// Query has their Schema and their Presence.
	spark.Query
	// Timezone is the session's, by its name in the zone database.
	Timezone string
	session  *Session
	batch    plan.Batch
}

// ReadPart runs a query in its workspace, which gives a part of a result. The query's columns are the result's by
// position.
type ReadPart func(in *execute.Workspace, part compile.Compiled) error

// Read calls read for each part of the rows, in order. It holds one part at a time.
func (r *Rows) Read(ctx context.Context, read ReadPart) error {
	if len(r.Schema) == 0 {
		return nil
	}
	return runError(r.session.readParts(ctx, r.batch, read))
}

// rows plans the query of a DataFrame.
func (c *call) rows(relation *pb.Relation) (*Rows, error) {
	var batch *plan.Batch
	err := c.planned(func() (err error) {
		batch, err = c.script.Query(c.ctx, c.Call, func(planning script.Planning) (spark.Query, error) {
			return c.planner(planning).Translate(relation)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	c.remember(relation)
	query := batch.Queries[batch.Result].Query
	return &Rows{Query: query, Timezone: batch.Timezone, session: c.Session, batch: *batch}, nil
}

// runsHere reports whether a batch is to run in this process. A chunk cannot hold an interval, so the run could not
// return one.
func (s *Session) runsHere(batch plan.Batch) bool {
	switch {
	case batch.Result == "" || batch.Steps[len(batch.Steps)-1].Engine != "":
		return false
	case s.options.Runner == nil || compile.CheckStorable(batch.Queries[batch.Result].Schema) != nil:
		return true
	default:
		return batch.InputBytes() <= smallBytes
	}
}

func (s *Session) readParts(ctx context.Context, batch plan.Batch, read ReadPart) error {
	if s.runsHere(batch) {
		return s.options.World.Evaluate(s.allowing(ctx), batch, func(in *execute.Workspace) error {
			return read(in, batch.Queries[batch.Result])
		})
	}
	query := batch.Queries[batch.Result]
	if compile.CheckNames(query.Schema) != nil {
		batch.Queries[batch.Result] = withNumberedColumns(query)
	}
	output, err := s.options.Runner.Run(ctx, batch)
	if err != nil {
		return err
	}
	return s.options.World.EachChunk(ctx, *output, batch.Timezone, read)
}

// withNumberedColumns gives the columns of a query names that a chunk can have.
func withNumberedColumns(query compile.Compiled) compile.Compiled {
	query.Schema = slices.Clone(query.Schema)
	for i := range query.Schema {
		query.Schema[i].Name = "column" + strconv.Itoa(i+1)
	}
	if query.Split != nil {
		split := *query.Split
		split.Merge.Schema = query.Schema
		query.Split = &split
	}
	return query
}

// run is the script.RunBatch of the session.
func (s *Session) run(ctx context.Context, batch plan.Batch) (*contracts.Output, error) {
	switch {
	case s.runsHere(batch):
		output, err := s.keepHere(ctx, batch)
		return output, runError(err)
	case s.options.Runner == nil:
		return nil, unsupported("a change of a table, a folder or the catalog", "this session can only read")
	default:
		output, err := s.options.Runner.Run(ctx, batch)
		return output, runError(err)
	}
}

// keepHere computes and stores the result of a batch in this process.
func (s *Session) keepHere(ctx context.Context, batch plan.Batch) (*contracts.Output, error) {
	world := s.options.World
	var rows contracts.Manifest
	err := world.Evaluate(s.allowing(ctx), batch, func(in *execute.Workspace) (err error) {
		rows, err = in.Cut(ctx, batch.Queries[batch.Result], world.Request.Keep)
		return err
	})
	if err != nil {
		return nil, err
	}
	stored, err := s.options.Store(ctx, rows)
	return new(plan.OutputOf(rows, stored)), err
}

// collect runs a query whose rows the planning needs, unless it has done so before. All its values are text.
func (c *call) collect(planning script.Planning, query spark.Query) ([][]string, error) {
	identity := planning.Identity(query)
	rows, known := c.values[identity]
	if !known {
		rows, known = c.Session.values[identity]
	}
	if !known {
		batch, err := planning.Batch(query)
		if err != nil {
			return nil, err
		}
		if !c.runsHere(*batch) {
			planning.Spend()
		}
		if rows, err = c.texts(*batch); err != nil {
			return nil, runError(err)
		}
		c.values[identity] = rows
	}
	copied := make([][]string, len(rows)) // The planner changes them.
	for i, row := range rows {
		copied[i] = slices.Clone(row)
	}
	return copied, nil
}

// texts runs a query whose values are all text. NULL is "".
func (c *call) texts(batch plan.Batch) (texts [][]string, err error) {
	size := 0
	add := func(columns []vector.Vector, rows int) error {
		first := len(texts)
		for range rows {
			texts = append(texts, make([]string, len(columns)))
		}
		for i := range columns {
			present := columns[i].ValidityOf(rows)
			values := vector.Values[vector.String](&columns[i], rows)
			for row := range values {
				if present.Bit(row) == 1 {
					texts[first+row][i] = string(values[row].Bytes())
				}
				size += len(texts[first+row][i]) + 1
				if size > maxShownBytes {
					return fmt.Errorf("show prints at most %d MiB; ask for fewer rows", maxShownBytes>>20)
				}
			}
		}
		return nil
	}
	err = c.readParts(c.ctx, batch, func(in *execute.Workspace, part compile.Compiled) error {
		return in.Stream(c.ctx, part, add)
	})
	return texts, err
}
