package monitor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

// position is an item's place in the journal. As a cursor it stands just before that item.
type position struct {
	entry uint64
	index int
}

func (p position) String() string { return fmt.Sprintf("%d-%d", p.entry, p.index) }

func (p position) compare(other position) int {
	return cmp.Or(cmp.Compare(p.entry, other.entry), cmp.Compare(p.index, other.index))
}

func parsePosition(cursor string) (p position, err error) {
	if cursor == "" {
		return p, nil
	}
	if _, err := fmt.Sscanf(cursor, "%d-%d", &p.entry, &p.index); err != nil || p.index < 0 || p.String() != cursor {
		return p, refusal.Invalidf("%q is no cursor; pass the `next` or `previous` of a page as it is", cursor)
	}
	return p, nil
}

// view is what has been read of a run's or a worker's entries. It reads each once, so that asking again
// costs only what is new.
type view struct {
	mutex sync.Mutex
	contents
}

type contents struct {
	journal  bus.Journal
	scanned  uint64
	logged   []uint64 // the entries that may hold lines
	ending   time.Time
	attempts attempts
	usage    map[string]*series
}

// catchUp reads the entries that are new, and forgets those that have expired.
func (v *view) catchUp(
	ctx context.Context, journal bus.Journal, pattern string, take func(uint64, []byte) error,
) error {
	if !journal.Created.Equal(v.journal.Created) || v.scanned < journal.First {
		v.contents = contents{usage: map[string]*series{}}
	}
	v.journal = journal
	kept, _ := slices.BinarySearch(v.logged, journal.First)
	v.logged = v.logged[kept:]
	err := journal.Scan(ctx, pattern, v.scanned, func(number uint64, data []byte) error {
		err := take(number, data)
		if err == nil {
			v.scanned = number
		}
		return err
	})
	if err == nil {
		v.scanned = max(v.scanned, journal.Last)
	}
	return err
}

func (v *view) take(number uint64, b *batch) {
	if len(b.Lines) > 0 {
		v.logged = append(v.logged, number)
	}
	for _, line := range b.Lines {
		if outcomeOf(line) != "" {
			v.ending = line.Time
		}
	}
	if v.usage[b.Worker] == nil {
		v.usage[b.Worker] = &series{}
	}
	v.usage[b.Worker].take(b)
	v.attempts.take(number, b)
}

// cachedBytes bounds the stored size of the batches that a reader keeps decoded.
const cachedBytes = 48 << 20

type entryKey struct {
	created int64
	number  uint64
}

// batches is a cache of the journal's entries.
type batches struct {
	mutex sync.Mutex
	held  *simplelru.LRU[entryKey, *batch]
	size  int
}

func newBatches() *batches {
	c := &batches{}
	// It fails only on a size below 1.
	c.held, _ = simplelru.NewLRU(cachedBytes/itemBytes, func(_ entryKey, b *batch) { c.size -= b.size })
	return c
}

func (c *batches) decode(journal bus.Journal, number uint64, data []byte) (*batch, error) {
	b := &batch{size: len(data)}
	if err := contracts.Decode(data, b); err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if key := (entryKey{journal.Created.UnixNano(), number}); !c.held.Contains(key) {
		c.held.Add(key, b)
		c.size += b.size
	}
	for c.size > cachedBytes {
		c.held.RemoveOldest()
	}
	return b, nil
}

// get returns an empty batch for an entry that has expired.
func (c *batches) get(ctx context.Context, journal bus.Journal, number uint64) (*batch, error) {
	c.mutex.Lock()
	b, found := c.held.Get(entryKey{journal.Created.UnixNano(), number})
	c.mutex.Unlock()
	if found {
		return b, nil
	}
	data, err := journal.Entry(ctx, number)
	if err != nil || data == nil {
		return &batch{}, unreachable(err)
	}
	return c.decode(journal, number, data)
}
