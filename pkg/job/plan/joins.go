package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

const (
	// broadcastLimit is how much a task may take whole beside its chunk, unless a hint asks for more.
	broadcastLimit = 64 << 20
	// unknownSize is too large to broadcast, and small enough to add up.
	unknownSize = 1 << 50
	// parquetGrowth is about how much larger rows are as text than as Parquet.
	parquetGrowth = 4
)

// textSize estimates how many bytes a source's rows take as text.
func textSize(source contracts.Manifest) (size int64) {
	if deferred := source.Deferred; deferred != nil {
		if deferred.Scanned != nil {
			return textSize(deferred.Scanned.Rows)
		}
		if deferred.Bytes == contracts.Unknown {
			return unknownSize
		}
		return min(deferred.Bytes, unknownSize)
	}
	for _, chunk := range source.Chunks {
		if chunk.Text != nil {
			size += chunk.Text.Length
		} else {
			size += max(parquetGrowth*chunk.Object.Size, chunk.Rows*int64(len(source.Schema)))
		}
	}
	return size
}

// strategy picks the input that a query takes chunk by chunk, or "" if it gathers. For a query of
// several inputs it also says why.
func (b *builder) strategy(q compile.Compiled) (streamed, about string) {
	switch {
	case q.RowWise:
		return q.Inputs[0], ""
	case len(q.Inputs) < 2:
		return "", ""
	case q.Dialect == contracts.DuckDB:
		return "", "gathered join, as joins in the duckdb dialect always are"
	case len(q.Splittable) == 0:
		return "", "gathered join, as its rows do not follow from any one input chunk by chunk " +
			"(it aggregates, sorts, has a window or a limit, or keeps the unmatched rows of both sides)"
	}
	// The largest input that no hint names is the one best left in chunks.
	streamed = slices.MaxFunc(q.Splittable, func(x, y string) int { return cmp.Compare(b.cost(q, x), b.cost(q, y)) })
	limit := min(broadcastLimit, int64(b.file.Job.Resources.Memory)/8)
	var size int64
	var others []string
	for _, name := range q.Inputs {
		if name != streamed {
			size += max(b.cost(q, name), 0)
			others = append(others, name+" ("+b.describeSize(q, name)+")")
		}
	}
	if size > limit {
		return "", fmt.Sprintf("gathered join, as %s may be over the %s that is broadcast without a hint",
			strings.Join(others, " with "), humanize.IBytes(uint64(limit)))
	}
	return streamed, fmt.Sprintf("broadcast join, per chunk of %s, as every task can hold %s",
		streamed, strings.Join(others, " and "))
}

// unusedHints returns the end of a strategy's reason, which explains any hint that is not followed.
func unusedHints(q compile.Compiled) string {
	unhinted := func(input string) bool { return !slices.Contains(q.Broadcast, input) }
	switch {
	case len(q.Inputs) < 2 || len(q.Broadcast) == 0:
		return ""
	case len(q.Splittable) == 0:
		return "; to broadcast " + strings.Join(q.Broadcast, " and ") +
			" as hinted, give an inner or one-sided join a step of its own"
	case !slices.ContainsFunc(q.Splittable, unhinted):
		return "; a hint is not followed, as only " + strings.Join(q.Splittable, " or ") + " can be taken in chunks"
	default:
		return ""
	}
}

// cost is an input's size, which counts against broadcasting it. It is -1 for an input that a hint names.
func (b *builder) cost(q compile.Compiled, input string) int64 {
	if slices.Contains(q.Broadcast, input) {
		return -1
	}
	return b.sizes[input]
}

func (b *builder) describeSize(q compile.Compiled, input string) string {
	switch size := b.cost(q, input); {
	case size < 0:
		return "by its hint"
	case size >= unknownSize:
		return "of unknown size"
	default:
		return "about " + humanize.IBytes(uint64(size))
	}
}
