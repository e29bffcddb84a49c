package clickhouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// The server slows with each table and each part, and holds back inserts from 1,000 parts in a partition. So only a
// load's first chunks get a table each, and fewer if they are small. Seal sends the others in bundles.
const (
	smallChunkTables = 32
	chunkTables      = 500
	smallChunkRows   = 20_000

	bundleChunks  = 1000
	bundleBytes   = 128 << 20
	bundlesAtOnce = 4
)

func getsTable(part connector.Part) bool {
	return part.Index < smallChunkTables || part.Index < chunkTables && part.Rows >= smallChunkRows
}

// batch is a run of consecutive chunks, and the staging table that holds them. Its name is "" until there is one.
type batch struct {
	parts []connector.Part
	bytes int64
	staged
}

type staged struct {
	table
	found typeNeeds
}

// bundle is the part of the name of a batch's table that says which chunks it holds.
func (p batch) bundle() string {
	return fmt.Sprintf("chunks%dto%d", p.parts[0].Index, p.parts[len(p.parts)-1].Index)
}

func (p batch) hasRoomFor(part connector.Part) bool {
	return len(p.parts) < bundleChunks && p.bytes+part.Bytes <= bundleBytes
}

// gather attaches all chunks to a new table, in their order. It stages those that have no table, or none that
// will do: the target changed, another chunk widened a column, or the server lost rows in a crash.
func (s *destination) gather(ctx context.Context, name string, parts []connector.Part) (typeNeeds, error) {
	var total typeNeeds
	for round := 0; ; round++ {
		tables, err := s.stagedChunks(ctx)
		if err != nil {
			return total, err
		}
		for _, t := range tables {
			total = total.with(t.found)
		}
		definition, err := s.createGathering(ctx, name, total)
		if err != nil {
			return total, err
		}
		usable := slices.DeleteFunc(tables, func(t staged) bool { return t.definition() != definition })
		batches := s.batches(parts, usable)
		if err := s.stageBatches(ctx, batches, total, round); err != nil {
			return total, err
		}
		if !slices.ContainsFunc(batches, func(p batch) bool { return p.found.size() > total.size() }) {
			return total, s.attach(ctx, name, batches)
		}
		if err := s.drop(ctx, name); err != nil {
			return total, err
		}
	}
}

func (s *destination) stagedChunks(ctx context.Context) (all []staged, err error) {
	tables, err := s.stagingTables(ctx, "chunk")
	for _, t := range tables {
		var found typeNeeds
		if json.Unmarshal([]byte(t.comment), &found) == nil {
			all = append(all, staged{table: t, found: found})
		}
	}
	return all, err
}

// createGathering creates the gathered table, and returns its definition.
func (s *destination) createGathering(ctx context.Context, name string, n typeNeeds) (string, error) {
	if err := s.createStaging(ctx, name, n); err != nil {
		return "", err
	}
	created, err := s.table(ctx, name)
	return created.definition(), err
}

// batches pairs the parts with the tables that hold them, also the bundles of an earlier attempt.
func (s *destination) batches(parts []connector.Part, tables []staged) (batches []batch) {
	named := map[string]staged{}
	for _, t := range tables {
		withoutAttempt := t.name[:strings.LastIndexByte(t.name, '_')]
		named[t.name] = t
		named[withoutAttempt] = t
	}
	open := false
	for _, part := range parts {
		if t := named[s.chunkTable(part.Index, part.Attempt)]; t.rows == part.Rows {
			batches = append(batches, batch{parts: []connector.Part{part}, staged: t})
			open = false
			continue
		}
		if !open || !batches[len(batches)-1].hasRoomFor(part) {
			batches = append(batches, batch{})
			open = true
		}
		last := &batches[len(batches)-1]
		last.parts = append(last.parts, part)
		last.bytes += part.Bytes
	}
	for i, p := range batches {
		if t := named[s.stagingName("%s", p.bundle())]; p.name == "" && t.rows == connector.Rows(p.parts) {
			batches[i].staged = t
		}
	}
	return batches
}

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

// stageBatch gives the table its name last, so that a later attempt finds only those that passed all checks.
func (s *destination) stageBatch(ctx context.Context, p *batch, n typeNeeds) (err error) {
	private := *s
	if private.load.Scratch, err = os.MkdirTemp(s.load.Scratch, "bundle-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(private.load.Scratch)) }()
	joined := connector.Part{Fetch: func(ctx context.Context) (string, error) {
		file := filepath.Join(private.load.Scratch, "bundle.parquet")
		return file, s.join(ctx, p.parts, file)
	}}
	unchecked := s.stagingName("unchecked_%s", strings.TrimPrefix(p.name, s.stagingName("")))
	if p.found, err = private.stage(ctx, joined, unchecked, n); err != nil {
		return err
	}
	return s.rename(ctx, unchecked, p.name)
}

// join saves the parts as one file, and frees the scratch space of those that had to be downloaded.
func (s *destination) join(ctx context.Context, parts []connector.Part, file string) (err error) {
	files := make([]string, len(parts))
	for i, part := range parts {
		if files[i], err = part.Fetch(ctx); err != nil {
			return err
		}
	}
	session, err := fit.Open(ctx, s.load.Timezone)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, err := session.ExecContext(ctx, duck.CopyToChunk("FROM "+fit.Scan(files...), file, duck.LZ4)); err != nil {
		return fmt.Errorf("join chunks for one insert: %w", err)
	}
	for _, fetched := range files {
		if filepath.Dir(fetched) == filepath.Clean(s.load.Scratch) {
			err = errors.Join(err, os.Remove(fetched))
		}
	}
	return err
}

func (s *destination) attach(ctx context.Context, name string, batches []batch) error {
	var commands []string
	var rows int64
	for _, p := range batches {
		commands = append(commands, s.attachAll(p.name))
		rows += connector.Rows(p.parts)
	}
	if err := s.alterTable(ctx, name, commands); err != nil {
		return err
	}
	return s.expectRows(ctx, name, rows)
}

// partsLimit is how many parts the table may have before it refuses inserts.
func (t table) partsLimit() int64 {
	if value, isSet := t.setting("max_parts_in_total"); isSet {
		limit, _ := strconv.ParseInt(value, 10, 64)
		return limit
	}
	return 100_000
}

// compact copies the gathered rows into fewer parts, if they would use up a tenth of the target's limit on parts.
// That happens when each chunk spans many partitions.
func (d *sealer) compact(ctx context.Context, chunks int) error {
	const worthwhile = 4 // parts in a partition
	unpartitioned := d.target.partitionKey == "" && len(d.load.Write.PartitionBy) == 0
	if chunks < worthwhile || d.Method == byInsert || unpartitioned {
		return nil
	}
	var parts int64
	var partitions []string
	query := "SELECT toInt64(count()), groupUniqArray(partition_id) FROM " + d.activeParts(d.table())
	err := d.queryRow(ctx, query, &parts, &partitions)
	if err != nil || parts < d.target.partsLimit()/10 || parts < worthwhile*int64(len(partitions)) {
		return err
	}
	scattered := d.qualified(d.table())
	order := ""
	if !d.target.missing() && !d.target.plain() {
		order = " ORDER BY " + insertOrder
	}
	err = d.next(ctx)
	for _, id := range partitions {
		if err == nil {
			err = d.fill(ctx, d.physical, scattered+" WHERE _partition_id = "+literal(id)+order)
		}
	}
	return err
}
