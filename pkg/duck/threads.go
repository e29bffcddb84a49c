package duck

import (
	"cmp"
	"math"
	"runtime"
)

// ThreadMemory is the least memory that a thread gets. Each holds blocks that DuckDB cannot spill.
type ThreadMemory int64

const (
	// QueryThread runs a query.
	QueryThread ThreadMemory = 64 << 20
	// LoadThread fills a table in a database file, and so holds a row group too.
	LoadThread ThreadMemory = 128 << 20
)

// Threads is how many threads the machine and the memory allow, up to cpu unless that is 0.
func Threads(cpu int, memory int64, each ThreadMemory) int {
	affordable := max(int(memory/int64(each)), 1)
	return min(cmp.Or(cpu, math.MaxInt), runtime.GOMAXPROCS(0), affordable)
}
