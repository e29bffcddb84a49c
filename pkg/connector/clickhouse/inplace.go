package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// This file replaces partitions in the target itself. That is for one partition that is overwritten, and for tables
// which no other can stand in for. An upsert cannot carry other clients' rows over there. So it pauses inserts into its
// partitions, and fails before it replaces them if they have changed since Seal.

// fingerprint is the state of the partitions whose rows an upsert has copied.
type fingerprint struct {
	UUID string `json:"uuid"`
	// Parts changes with each insert, update, delete and dropped partition, and not with a merge.
	Parts     string `json:"parts"`
	Mutations int64  `json:"mutations,omitempty"` // unfinished
}

// partitionStates is the target's fingerprint, before it is known which partitions matter.
type partitionStates struct {
	uuid       string
	mutations  int64
	partitions []string
	hashes     []uint64 // of each with its highest block number
}

// syncReplica waits for the rows that came through the target's other replicas.
func (s *destination) syncReplica(ctx context.Context) error {
	if !s.target.replicated() {
		return nil
	}
	return s.exec(ctx, "SYSTEM SYNC REPLICA "+s.qualified(s.target.name)+" LIGHTWEIGHT")
}

func (s *destination) partitionStates(ctx context.Context) (states partitionStates, err error) {
	if err := s.syncReplica(ctx); err != nil {
		return states, err
	}
	query := fmt.Sprintf(`SELECT
		ifNull((SELECT toString(any(uuid)) FROM system.tables WHERE database = %s AND name = %s), ''),
		toInt64(ifNull((SELECT count() FROM system.mutations WHERE NOT is_done AND %s), 0)),
		groupArray(partition_id), groupArray(cityHash64(partition_id, block))
		FROM (SELECT partition_id, max(%s) AS block FROM %s AND rows > 0 GROUP BY partition_id)`,
		literal(s.database), literal(s.target.name), s.isTable(s.target.name), newestBlock, s.activeParts(s.target.name))
	err = s.queryRow(ctx, query, &states.uuid, &states.mutations, &states.partitions, &states.hashes)
	return states, err
}

// patchPrefix is what the partition of a lightweight update has before the id of the partition that it changes.
var patchPrefix = regexp.MustCompile(`^patch-\w+-`)

// of returns the fingerprint of some partitions and their patches.
func (s partitionStates) of(partitions []string) fingerprint {
	var sum uint64
	for i, id := range s.partitions {
		if slices.Contains(partitions, patchPrefix.ReplaceAllString(id, "")) {
			sum += s.hashes[i]
		}
	}
	return fingerprint{UUID: s.uuid, Parts: fmt.Sprint(sum), Mutations: s.mutations}
}

// fingerprintNow covers the partitions that the gathered table has.
func (s *destination) fingerprintNow(ctx context.Context, gathered string) (fingerprint, error) {
	partitions, err := s.partitionsExcept(ctx, gathered, nil)
	if err != nil {
		return fingerprint{}, err
	}
	states, err := s.partitionStates(ctx)
	return states.of(partitions), err
}

func (s *destination) errOtherWriter() error {
	return fmt.Errorf("another client changed %s during this write, in a way that publishing would undo; "+
		"run the job again, if need be while Millrace is the table's only writer", s.load.Write.Table)
}

// checkReplaceLasts refuses to replace partitions in place where a restart could undo it.
func (s *destination) checkReplaceLasts() error {
	if s.replaceLasts() {
		return nil
	}
	return fmt.Errorf("before ClickHouse %s, replaced rows can come back after a restart, so Millrace has to exchange "+
		"%s with a new table; that needs an Atomic database, and no detached parts, unfinished mutation or "+
		"unapplied lightweight update", durableReplace, s.load.Write.Table)
}

func (s *destination) replaceLasts() bool {
	return s.target.replicated() || s.version.atLeast(durableReplace)
}

// replaceInPlace can be repeated without doubling rows. Where the server allows it, it marks the target all the same,
// because a repeat would remove what other clients have inserted since.
func (p *publisher) replaceInPlace(ctx context.Context, fresh, emptied []string) error {
	if err := p.checkReplaceLasts(); err != nil {
		return unchanged(err)
	}
	if err := p.checkMoves(p.Keyed); err != nil {
		return unchanged(err)
	}
	if p.Fingerprint == nil {
		return p.overwriteInPlace(ctx, fresh, emptied)
	}
	// An upsert that is bound to fail should not pause anyone.
	if err := p.checkNoOtherWriter(ctx); err != nil {
		return err
	}
	return p.withInsertsPaused(ctx, p.touchedIn(p.source), p.target.partitionKey, func(drained bool) error {
		if !drained {
			return retryable.Mark(fmt.Errorf("another client's insert may be writing to %s, and this write could "+
				"replace its rows; let that insert end", p.load.Write.Table))
		}
		return p.upsertInPlace(ctx, fresh, emptied)
	})
}

func (p *publisher) sendReplacements(ctx context.Context, fresh, emptied []string) error {
	var commands []string
	for _, id := range fresh {
		commands = append(commands, "REPLACE PARTITION ID "+literal(id)+" FROM "+p.qualified(p.source))
	}
	for _, id := range emptied {
		commands = append(commands, "DROP PARTITION ID "+literal(id))
	}
	if !p.target.replicated() {
		commands = append(commands, p.mark())
	}
	return p.alter(ctx, p.target.name, commands)
}

func (p *publisher) upsertInPlace(ctx context.Context, fresh, emptied []string) error {
	var newest int64
	if err := p.queryRow(ctx, "SELECT max(max_block_number) FROM "+p.touchedParts(), &newest); err != nil {
		return err
	}
	if err := p.checkNoOtherWriter(ctx); err != nil {
		return err
	}
	// This tells later attempts that new parts in the target may be this load's own.
	p.progress = progress{Replacing: true, Newest: newest}
	if err := p.saveProgress(ctx); err != nil {
		return err
	}
	if err := p.sendReplacements(ctx, fresh, emptied); err != nil {
		return err
	}
	return p.checkNoRowWasReplaced(ctx)
}

// overwriteInPlace leaves alone the partitions that an earlier attempt has replaced, as other clients may have
// inserted into them since.
func (p *publisher) overwriteInPlace(ctx context.Context, fresh, emptied []string) error {
	partitions, err := p.partitionBlocks(ctx)
	if err != nil {
		return err
	}
	if p.progress.Blocks == nil {
		p.progress = progress{Replacing: true, Blocks: map[string]int64{}}
		for _, id := range slices.Concat(fresh, emptied) {
			p.progress.Blocks[id] = partitions[id].newest
		}
		if err := p.saveProgress(ctx); err != nil {
			return err
		}
		return p.sendReplacements(ctx, fresh, emptied)
	}
	replaced := func(id string) bool {
		before, planned := p.progress.Blocks[id]
		return !planned || partitions[id].oldestActive > before && partitions[id].gatheredSince > before
	}
	return p.sendReplacements(ctx, slices.DeleteFunc(fresh, replaced), slices.DeleteFunc(emptied, replaced))
}

// partitionBlocks are block numbers of one of the target's partitions.
type partitionBlocks struct {
	newest       int64 // of any listed part; -1 if there is none
	oldestActive int64
	// gatheredSince is the highest number from which on the target lists a copy of each gathered part. The server goes
	// on listing a part for some minutes after it has merged it.
	gatheredSince int64
}

func (p *publisher) partitionBlocks(ctx context.Context) (map[string]partitionBlocks, error) {
	const none = "toInt64(9223372036854775807)"
	query := fmt.Sprintf(`SELECT partition_id, max(newest), min(oldest),
			min(multiIf(gathered = 0, %[4]s, length(copies) < gathered, -1, copies[gathered]))
		FROM (SELECT partition_id, countIf(table = %[2]s AND active) AS gathered,
			max(if(table = %[3]s, max_block_number, -1)) AS newest,
			min(if(table = %[3]s AND active, min_block_number, %[4]s)) AS oldest,
			arrayReverseSort(groupArrayIf(min_block_number, table = %[3]s)) AS copies
			FROM system.parts WHERE rows > 0 AND database = %[1]s AND table IN (%[2]s, %[3]s)
			GROUP BY partition_id, hash_of_all_files)
		GROUP BY partition_id`, literal(p.database), literal(p.source), literal(p.target.name), none)
	partitions := map[string]partitionBlocks{}
	err := p.eachRow(ctx, query, func(rows driver.Rows) error {
		var id string
		var blocks partitionBlocks
		err := rows.Scan(&id, &blocks.newest, &blocks.oldestActive, &blocks.gatheredSince)
		partitions[id] = blocks
		return err
	})
	return partitions, err
}

// touchedParts is a FROM clause for the target's parts, in use or not, in the partitions that are replaced.
func (p *publisher) touchedParts() string {
	return fmt.Sprintf("system.parts WHERE %s AND rows > 0 AND partition_id IN (SELECT partition_id FROM %s)",
		p.isTable(p.target.name), p.activeParts(p.touchedIn(p.source)))
}

// checkNoOtherWriter fails if the partitions that Seal copied have changed since.
func (p *publisher) checkNoOtherWriter(ctx context.Context) error {
	if p.Fingerprint == nil {
		return nil
	}
	now, err := p.fingerprintNow(ctx, p.touchedIn(p.source))
	if err != nil || now == *p.Fingerprint {
		return err
	}
	if !p.progress.Replacing {
		return unchanged(p.errOtherWriter())
	}
	foreign, err := p.foreignRows(ctx)
	if err == nil && (foreign || now.UUID != p.Fingerprint.UUID) {
		return fmt.Errorf("the write was interrupted and may show in part or whole, and %w", p.errOtherWriter())
	}
	return err
}

// foreignRows reports whether replacing the partitions would drop a row that the load does not supersede. It is for
// an attempt after one that may have replaced some, since parts no longer tell whose they are then.
func (p *publisher) foreignRows(ctx context.Context) (found bool, err error) {
	columns, err := p.storedColumns(ctx, p.source)
	if err != nil {
		return false, err
	}
	touched := p.visibleRows(p.target.name, p.inPartitionsOf(p.touchedIn(p.source)))
	query := fmt.Sprintf("SELECT toBool(count()) FROM %s WHERE NOT %s AND %[3]s NOT IN (SELECT %[3]s FROM %[4]s)",
		touched, p.Keyed.has(p.destination), rowHash(columns), p.qualified(p.source))
	err = p.queryRow(p.Keyed.context(ctx), query, &found)
	return found, err
}

// checkNoRowWasReplaced fails an upsert if an insert got past the pause: one that began before it and that the server
// does not list, as on another replica. Its part is newer than the check and older than all that the partition has.
func (p *publisher) checkNoRowWasReplaced(ctx context.Context) error {
	if p.Fingerprint == nil {
		return nil
	}
	var replaced bool
	query := fmt.Sprintf(`SELECT toBool(count()) FROM (SELECT 1 FROM %s GROUP BY partition_id
		HAVING minIf(max_block_number, max_block_number > %[2]d) < minIf(min_block_number, active)
			OR countIf(active) = 0 AND max(max_block_number) > %[2]d)`,
		p.touchedParts(), p.progress.Newest)
	if err := p.queryRow(ctx, query, &replaced); err != nil || !replaced {
		return err
	}
	return fmt.Errorf("the rows were published, but replaced rows that another client inserted into %s at that very "+
		"moment; have it send them again, and let no other client write to this table while its rows are replaced",
		p.load.Write.Table)
}

// checkCopyable fails unless a SELECT gives all of the table's rows in the partitions that another table has.
func (s *destination) checkCopyable(ctx context.Context, table, partitionsOf string) error {
	if !s.target.plain() {
		return nil
	}
	partitions := "(SELECT partition_id FROM " + s.activeParts(partitionsOf) + ")"
	var seen, held int64
	var masked bool
	query := fmt.Sprintf(`SELECT toInt64(ifNull((SELECT count() FROM %[1]s WHERE _partition_id IN %[2]s), 0)),
		toInt64(sumIf(rows, partition_id IN %[2]s)),
		toBool(countIf(has_lightweight_delete OR startsWith(partition_id, 'patch-'))) FROM %[3]s`,
		s.qualified(table), partitions, s.activeParts(table))
	err := s.queryRow(ctx, query, &seen, &held, &masked)
	if err == nil && seen != held && !masked {
		return retryable.Mark(fmt.Errorf("%s holds %d rows but a SELECT gives %d; no row policy may hide rows from %q",
			s.load.Write.Table, held, seen, s.user))
	}
	return err
}
