package faults_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
)

const (
	otherClientPause = 400 * time.Millisecond
	// The other client inserts each of its ids into a partition that every load writes, and into one that none does.
	loadedPart, sparePart = 1, 9
)

// otherClient inserts into a database's table throughout a load: at a steady pace, and also just before each statement
// with which a publisher changes something. Its rows have negative ids, which the table's checksum leaves out.
type otherClient struct {
	target sharedTarget
	table  string
	mode   contracts.WriteMode

	steady conc.WaitGroup
	stop   context.CancelFunc
	ctx    context.Context

	mutex        sync.Mutex // keeps the inserts in the order of their ids
	acknowledged []int
}

// sharedTarget is a target that other clients can write.
type sharedTarget interface {
	insertRows(ctx context.Context, table, values string) error
	column(ctx context.Context, query string) ([]string, error)
}

func (t clickHouseTarget) insertRows(ctx context.Context, table, values string) error {
	_, err := t.Query(ctx, "INSERT INTO "+table+" SETTINGS async_insert = 0 VALUES "+values)
	return err
}

func (t clickHouseTarget) column(ctx context.Context, query string) ([]string, error) {
	answer, err := t.Query(ctx, query)
	return strings.Fields(answer), err
}

// startOtherClient returns nil unless the load goes to a table that a server already has. In PostgreSQL and MariaDB any
// insert fails a statement that changes rows, as it should.
func (c *cluster) startOtherClient(ctx context.Context) *otherClient {
	target, isShared := c.target.(sharedTarget)
	house, isClickHouse := c.target.(clickHouseTarget)
	if !isShared || c.variant == newTable || c.variant.incremental() || c.mode == contracts.SCD2 || !isClickHouse && (c.variant.changesRows() || c.holds == nil) {
		return nil
	}
	o := &otherClient{target: target, table: c.table, mode: c.mode}
	o.ctx, o.stop = context.WithCancel(ctx)
	if c.dryRun && isClickHouse {
		// Merges and inserts at other moments add calls, which a later run might not make.
		must(house.Query(ctx, "SYSTEM STOP MERGES "+c.table))
		return o
	}
	o.steady.Go(func() {
		for o.ctx.Err() == nil {
			o.insert()
			time.Sleep(otherClientPause)
		}
	})
	return o
}

func (o *otherClient) before(at point) {
	switch {
	case o == nil || at.stage != contracts.Publish:
	case at.server == clickHouseServer && at.what != "SELECT":
		o.insert()
	case at.server == databaseServer: // The insert may have to wait for the publisher's locks.
		go o.insert()
	}
}

// otherClientIDs gives out ids that no load of this process has seen.
var otherClientIDs atomic.Int64

func (o *otherClient) insert() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.ctx.Err() != nil {
		return
	}
	id := -int(otherClientIDs.Add(1))
	values := fmt.Sprintf("(%d, %d, '', 0), (%[1]d, %[3]d, '', 0)", id, loadedPart, sparePart)
	err := o.target.insertRows(context.WithoutCancel(o.ctx), o.table, values)
	if err == nil { // it fails while the server is down
		o.acknowledged = append(o.acknowledged, id)
	}
}

// finish fails if a row is there twice, or if an acknowledged one is missing. A write that replaces the partition may
// have removed the client's rows up to some moment, but none after it.
func (o *otherClient) finish(ctx context.Context, ended outcome) error {
	if o == nil {
		return nil
	}
	o.halt()
	if len(o.acknowledged) == 0 {
		return nil
	}
	for _, part := range []int{loadedPart, sparePart} {
		ids, err := o.target.column(ctx, fmt.Sprintf("SELECT id FROM %s WHERE id < 0 AND part = %d", o.table, part))
		if err != nil {
			return err
		}
		copies := map[int]int{}
		for _, text := range ids {
			id := must(strconv.Atoi(text))
			copies[id]++
			if copies[id] > 1 {
				return fmt.Errorf("%w: the other client's row %d is twice in partition %d", errWrongRows, id, part)
			}
		}
		expected := o.acknowledged
		replaced := o.mode == contracts.Overwrite || o.mode == contracts.OverwritePartitions && part == loadedPart
		if replaced && (ended == exact || ended == inDoubt) {
			// The last insert came after the publishing, so at least that one must be there.
			first := slices.IndexFunc(expected, func(id int) bool { return copies[id] > 0 })
			expected = expected[max(first, 0):]
		}
		if at := slices.IndexFunc(expected, func(id int) bool { return copies[id] == 0 }); at >= 0 {
			return fmt.Errorf("%w: the other client's acknowledged row %d is missing from partition %d", errWrongRows, expected[at], part)
		}
	}
	return nil
}

// halt makes a last insert, and waits for the client to end.
func (o *otherClient) halt() {
	if o != nil {
		o.insert()
		o.mutex.Lock() // An insert that is under way ends first.
		o.stop()
		o.mutex.Unlock()
		o.steady.Wait()
	}
}
