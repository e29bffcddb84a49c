package clickhouse

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math/bits"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/pkg/connector"
)

// The server slows with each table and each part, and holds back inserts from 1,000 parts in a partition. So only a
// load's first chunks get a table each, and fewer if they are small. The others share one with their neighbours in a
// window of indexes. Windows grow with the index, so that ten times the chunks make about 200 more tables.
//
// A window's bundles are staged by the call for a somewhat later chunk, by when its own chunks have mostly been made.
// Seal stages what is left. A bundle's name says which files it holds, so it is good whichever attempt made it.
const (
	smallChunkTables = 32
	chunkTables      = 128
	smallChunkRows   = 20_000

	narrowestWindow = 16
	windowsInOctave = 64 // between an index and its double
	windowDelay     = 16 // chunks
	bundlesAtOnce   = 4
)

func getsTable(part connector.Part) bool {
	return part.Index < smallChunkTables || part.Index < chunkTables && part.Rows >= smallChunkRows
}

// windowStart is the first index of the window that has this one.
func windowStart(index int) int {
	width := max(1<<bits.Len(uint(index))/(2*windowsInOctave), narrowestWindow)
	return index - index%width
}

// batch is a run of consecutive chunks, and the staging table that holds them. Its name is "" until there is one.
type batch struct {
	parts []connector.Part
	staged
}

// bundle is the part of the name of a batch's table that says which chunks it holds.
func (p batch) bundle() string {
	files := sha256.New()
	for _, part := range p.parts {
		_, _ = fmt.Fprintln(files, part.Index, part.Name) // a hash takes any write
	}
	return fmt.Sprintf("chunks%dto%dx%.6x", p.parts[0].Index, p.parts[len(p.parts)-1].Index, files.Sum(nil))
}

// bundlesDueAt returns the bundles of the window that ended windowDelay chunks before this one, if one did.
func bundlesDueAt(ctx context.Context, part connector.Part) (bundles []batch, err error) {
	end := part.Index - windowDelay
	if part.Other == nil || end <= smallChunkTables || windowStart(end) != end {
		return nil, nil
	}
	open := false
	for index := windowStart(end - 1); index < end; index++ {
		other, isMade, err := part.Other(ctx, index)
		switch {
		case err != nil:
			return nil, err
		case isMade && other.Rows == 0:
		case !isMade || getsTable(other):
			open = false
		case open:
			last := &bundles[len(bundles)-1]
			last.parts = append(last.parts, other)
		default:
			bundles = append(bundles, batch{parts: []connector.Part{other}})
			open = true
		}
	}
	return bundles, nil
}

// batches pairs the parts with the tables that hold them. The parts that have none are left in batches without a name.
func (s *destination) batches(parts []connector.Part, tables []staged) (batches []batch) {
	named := map[string]staged{}
	lastOf := map[int][]int{} // the last index of each bundle, by its first
	for _, t := range tables {
		named[t.name] = t
		named[t.name[:strings.LastIndexByte(t.name, '_')]] = t // without the attempt
		var first, last int
		if _, err := fmt.Sscanf(strings.TrimPrefix(t.name, s.stagingName("")), "chunks%dto%d", &first, &last); err == nil {
			lastOf[first] = append(lastOf[first], last)
		}
	}
	stagedFrom := func(rest []connector.Part) (_ batch, found bool) {
		if t := named[s.chunkTable(rest[0].Index, rest[0].Attempt)]; t.rows == rest[0].Rows {
			return batch{parts: rest[:1], staged: t}, true
		}
		for _, last := range lastOf[rest[0].Index] {
			count := 1
			for count < len(rest) && rest[count].Index <= last {
				count++
			}
			p := batch{parts: rest[:count]}
			p.staged = named[s.stagingName("%s", p.bundle())]
			if p.rows == connector.Rows(p.parts) {
				return p, true
			}
		}
		return batch{}, false
	}
	for len(parts) > 0 {
		next, found := stagedFrom(parts)
		if !found {
			count := 1
			for ; count < len(parts) && windowStart(parts[count].Index) == windowStart(parts[0].Index); count++ {
				if _, found := stagedFrom(parts[count:]); found {
					break
				}
			}
			next.parts = parts[:count]
		}
		batches = append(batches, next)
		parts = parts[len(next.parts):]
	}
	return batches
}

// stageBatches stages those that have no table.
func (s *destination) stageBatches(ctx context.Context, batches []batch, n typeNeeds, round int) error {
	atOnce := min(cmp.Or(s.load.Resources.Parallelism, 1), bundlesAtOnce)
	calls := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(atOnce)
	for i := range batches {
		if p := &batches[i]; p.name == "" {
			p.name = s.stagingName("%s_%sr%d", p.bundle(), s.load.Attempt, round)
			calls.Go(func(ctx context.Context) error { return s.stageBatch(ctx, p, n) })
		}
	}
	return calls.Wait()
}

// stageBatch gives the table its name last, so that others find only those that passed all checks.
func (s *destination) stageBatch(ctx context.Context, p *batch, n typeNeeds) (err error) {
	unchecked := s.stagingName("unchecked_%s", strings.TrimPrefix(p.name, s.stagingName("")))
	private := *s
	private.inBundle = true
	if p.found, err = private.stage(ctx, p.parts, unchecked, n); err != nil {
		return err
	}
	return s.rename(ctx, unchecked, p.name)
}
