package clickhouse

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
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

// piece is chunks in a row, and the table that holds them. Its name is "" until there is one.
type piece struct {
	parts []connector.Part
	bytes int64
	staged
}

type staged struct {
	table
	found notes
}

// bundle is how the name of a piece's table goes on after the load's prefix, up to its attempt.
func (p piece) bundle() string {
	return fmt.Sprintf("chunks%dto%d", p.parts[0].Index, p.parts[len(p.parts)-1].Index)
}

// gather attaches all chunks to a new table, in their order. It stages those that have no table, or none that
// will do: the target changed, another chunk widened a column, or the server lost rows in a crash.
func (s *site) gather(ctx context.Context, name string, parts []connector.Part) (total notes, err error) {
	for round := 0; ; round++ {
		tables, err := s.stagedChunks(ctx)
		if err != nil {
			return total, err
		}
		for _, t := range tables {
			total.needs = total.with(t.found.needs)
		}
		definition, err := s.createGathering(ctx, name, total)
		if err != nil {
			return total, err
		}
		pieces := s.pieces(parts, slices.DeleteFunc(tables, func(t staged) bool { return t.definition() != definition }))
		if err := s.stagePieces(ctx, pieces, total.needs, round); err != nil {
			return total, err
		}
		if !slices.ContainsFunc(pieces, func(p piece) bool { return p.found.size() > total.size() }) {
			return s.attach(ctx, name, pieces, total)
		}
		if err := s.drop(ctx, name); err != nil {
			return total, err
		}
	}
}

func (s *site) stagedChunks(ctx context.Context) (all []staged, err error) {
	tables, err := s.ownTables(ctx, "chunk")
	for _, t := range tables {
		var found notes
		if json.Unmarshal([]byte(t.comment), &found) == nil {
			all = append(all, staged{table: t, found: found})
		}
	}
	return all, err
}

func (s *site) createGathering(ctx context.Context, name string, n notes) (definition string, err error) {
	if err := s.createStaging(ctx, name, n); err != nil {
		return "", err
	}
	created, err := s.tables(ctx, "name = "+literal(name))
	if err == nil && len(created) == 0 {
		err = errGone(name)
	}
	if err != nil {
		return "", err
	}
	return created[0].definition(), nil
}

// pieces pairs the parts with the tables that hold them, also the bundles of an earlier attempt.
func (s *site) pieces(parts []connector.Part, tables []staged) (pieces []piece) {
	named := map[string]staged{}
	for _, t := range tables {
		named[t.name], named[t.name[:strings.LastIndexByte(t.name, '_')]] = t, t
	}
	open := false
	for _, part := range parts {
		if t := named[s.chunkTable(part.Index, part.Attempt)]; t.rows == part.Rows {
			pieces, open = append(pieces, piece{parts: []connector.Part{part}, staged: t}), false
			continue
		}
		if at := len(pieces) - 1; !open || len(pieces[at].parts) == bundleChunks || pieces[at].bytes+part.Bytes > bundleBytes {
			pieces, open = append(pieces, piece{}), true
		}
		last := &pieces[len(pieces)-1]
		last.parts, last.bytes = append(last.parts, part), last.bytes+part.Bytes
	}
	for i, p := range pieces {
		if t := named[s.own("%s", p.bundle())]; p.name == "" && t.rows == connector.Rows(p.parts) {
			pieces[i].staged = t
		}
	}
	return pieces
}

func (s *site) stagePieces(ctx context.Context, pieces []piece, n needs, round int) error {
	atOnce := min(cmp.Or(s.load.Resources.Parallelism, 1), bundlesAtOnce)
	calls := pool.New().WithContext(ctx).WithCancelOnError().WithFirstError().WithMaxGoroutines(atOnce)
	for i := range pieces {
		if p := &pieces[i]; p.name == "" {
			p.name = s.own("%s_%sr%d", p.bundle(), s.load.Attempt, round)
			calls.Go(func(ctx context.Context) error { return s.stagePiece(ctx, p, n) })
		}
	}
	return calls.Wait()
}

// stagePiece gives the table its name last, so that a later attempt finds only those that passed all checks.
func (s *site) stagePiece(ctx context.Context, p *piece, n needs) (err error) {
	private := *s
	if private.load.Scratch, err = os.MkdirTemp(s.load.Scratch, "bundle-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(private.load.Scratch)) }()
	joined := connector.Part{Fetch: func(ctx context.Context) (string, error) {
		file := filepath.Join(private.load.Scratch, "bundle.parquet")
		return file, s.join(ctx, p.parts, file)
	}}
	unchecked := s.own("unchecked_%s", strings.TrimPrefix(p.name, s.own("")))
	if p.found, err = private.stage(ctx, joined, unchecked, n); err != nil {
		return err
	}
	return s.exec(ctx, "RENAME TABLE "+s.sql(unchecked)+" TO "+s.sql(p.name))
}

// join saves the parts as one file, and frees the scratch space of those that had to be downloaded.
func (s *site) join(ctx context.Context, parts []connector.Part, file string) (err error) {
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

func (s *site) attach(ctx context.Context, name string, pieces []piece, total notes) (notes, error) {
	var commands []string
	var rows int64
	for _, p := range pieces {
		commands, rows = append(commands, "ATTACH PARTITION ALL FROM "+s.sql(p.name)), rows+connector.Rows(p.parts)
		total.Emptied += p.found.Emptied
	}
	if err := s.alterStaging(ctx, name, commands); err != nil {
		return total, err
	}
	return total, s.expectRows(ctx, name, rows)
}

var partsLimitSetting = regexp.MustCompile(`\bmax_parts_in_total = (\d+)`)

// partsLimit is how many parts the table may have before it refuses inserts.
func (t table) partsLimit() int64 {
	if found := partsLimitSetting.FindStringSubmatch(t.clauses); found != nil {
		limit, _ := strconv.ParseInt(found[1], 10, 64)
		return limit
	}
	return 100_000
}

// compact copies the gathered rows into fewer parts, if chunks that each span many partitions would use up a tenth of the target's limit.
func (d *draft) compact(ctx context.Context, chunks int) error {
	const worthwhile = 4 // parts in a partition
	if chunks < worthwhile || d.Method == byInsert || d.target.partitionKey == "" && len(d.load.Write.PartitionBy) == 0 {
		return nil
	}
	var parts int64
	var partitions []string
	err := d.row(ctx, "SELECT toInt64(count()), groupUniqArray(partition_id) FROM system.parts WHERE active AND database = "+
		literal(d.database)+" AND table = "+literal(d.table()), &parts, &partitions)
	if err != nil || parts < d.target.partsLimit()/10 || parts < worthwhile*int64(len(partitions)) {
		return err
	}
	scattered, order := d.sql(d.table()), ""
	if !d.target.missing() && !d.target.plain() {
		order = " ORDER BY toUInt64(splitByChar('_', _part)[2]), _part_offset"
	}
	err = d.next(ctx)
	for _, id := range partitions {
		if err == nil {
			err = d.fill(ctx, d.physical, scattered+" WHERE _partition_id = "+literal(id)+order)
		}
	}
	return err
}
