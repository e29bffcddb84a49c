package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// A merge moves rows to other parts, so a row's id begins with a hash of its stored values, and only that finds the row
// again. Its part and its offset follow. They tell equal rows apart, of which any will do for the other, and they name
// the partition.
const (
	hashOfID      = "substring(assumeNotNull(" + contracts.RowIDColumn + "), 1, 24)"
	partitionOfID = "splitByChar('_', substring(assumeNotNull(" + contracts.RowIDColumn + "), 25))[1]"
)

// exactHash has 24 characters. Unlike rowHash, it tells apart the instants that have one text as the clocks go back.
func exactHash(columns []column) string {
	var values []string
	for _, c := range columns {
		switch {
		case !c.stored():
		case strings.Contains(c.Type.Name, "JSON"): // A merge changes the order in which it stores its paths.
			values = append(values, "toString("+ident(c.Name)+")")
		default:
			values = append(values, ident(c.Name))
		}
	}
	return "base64Encode(sipHash128(formatRowNoNewline('RowBinary', " + strings.Join(values, ", ") + ")))"
}

// inspectForChange looks at the table of a read with ForChange, and refuses one that no write could change.
func (s *Server) inspectForChange(ctx context.Context, read contracts.Read) (*destination, error) {
	at, err := s.inspect(ctx, connector.Load{Write: contracts.Write{Table: read.Table}})
	if err != nil {
		return nil, err
	}
	if at.target.missing() {
		return nil, connector.MissingTable(fmt.Errorf("ClickHouse has no table %s", read.Table))
	}
	if err := at.checkChangeable(); err != nil {
		return nil, err
	}
	at.existing, err = at.columns(ctx, at.target.name)
	return at, err
}

// checkChangeable refuses a target whose engine would not keep rows as a statement leaves them.
func (s *destination) checkChangeable() error {
	t := s.target
	switch {
	case t.localEngine() != "MergeTree" && !t.replacing():
		return fmt.Errorf("%s is a %s table, whose rows Millrace cannot change one by one; "+
			"use a MergeTree or a ReplacingMergeTree", s.load.Write.Table, t.engine)
	case strings.HasPrefix(t.engine, "Shared"):
		return fmt.Errorf("%s is a %s, whose replicas may each see other parts, so changing its rows could lose some; "+
			"use ClickHouse's own statements in an exec step", s.load.Write.Table, t.engine)
	default:
		return nil
	}
}

// selectForChange is the query for a table's rows with their ids, without those that its engine has replaced.
func (s *Server) selectForChange(ctx context.Context, request connector.Request, selected string) (string, error) {
	at, err := s.inspectForChange(ctx, request.Read)
	if err != nil {
		return "", err
	}
	query := fmt.Sprintf("SELECT %s, CAST(concat(%s, _part, '_', toString(_part_offset)), 'String') AS %s FROM %s",
		selected, exactHash(at.existing), contracts.RowIDColumn, at.qualified(at.target.name))
	if at.target.replacing() {
		query += " FINAL SETTINGS do_not_merge_across_partitions_select_final = 1"
	}
	if request.Limit > 0 {
		query = fmt.Sprintf("SELECT * FROM (%s) LIMIT %d", query, request.Limit)
	}
	return query, nil
}

// tableState is the Base of a read with ForChange. Inserts and merges leave its UUID and its Partitions as they are.
// Any load of Millrace's but an append either exchanges the table or gives a partition new block numbers.
type tableState struct {
	UUID string `json:"uuid"`
	// Partitions is a digest of each partition's first block number and of its last mutation or lightweight update.
	Partitions uint64 `json:"partitions"`
	Newest     int64  `json:"newest"` // the highest block number
	Rows       int64  `json:"rows"`
}

// state leaves out the partitions that inserts have begun after a block number.
func (s *destination) state(ctx context.Context, newest int64) (state tableState, err error) {
	if err := s.syncReplica(ctx); err != nil {
		return state, err
	}
	if state.Rows, err = s.count(ctx, s.target.name); err != nil {
		return state, err
	}
	query := fmt.Sprintf(`SELECT
			ifNull((SELECT toString(any(uuid)) FROM system.tables WHERE database = %s AND name = %s), ''),
			sumIf(cityHash64(partition_id, first, changed), first <= %d OR changed > 0), max(last)
		FROM (SELECT partition_id, min(min_block_number) AS first, max(max_block_number) AS last,
			maxIf(%s, data_version != min_block_number OR startsWith(partition_id, 'patch-')) AS changed
			FROM %s AND rows > 0 GROUP BY partition_id)`,
		literal(s.database), literal(s.target.name), newest, changedAt, s.activeParts(s.target.name))
	err = s.queryRow(ctx, query, &state.UUID, &state.Partitions, &state.Newest)
	return state, err
}

// changedAt is the number of a part's last mutation, or of a patch's last update.
const changedAt = "if(startsWith(partition_id, 'patch-'), max_block_number, toInt64(data_version))"

// describeForChange adds what a read with ForChange has.
func (s *Server) describeForChange(ctx context.Context, read contracts.Read, into *contracts.Deferred) error {
	at, err := s.inspectForChange(ctx, read)
	if err != nil {
		return err
	}
	for _, c := range at.existing {
		if c.HasDefault && !c.isNullFlag() {
			into.Defaulted = append(into.Defaulted, c.Name)
		}
	}
	state, err := at.state(ctx, math.MaxInt64)
	if err != nil {
		return err
	}
	text, err := json.Marshal(state)
	into.Base = string(text)
	return err
}

// checkBase fails if the target has changed in any way but by inserts since the statement read it. The statement counts
// as having come before those.
func (s *destination) checkBase(ctx context.Context) error {
	var base tableState
	if err := json.Unmarshal([]byte(s.load.Write.Changes.Base), &base); err != nil {
		return fmt.Errorf("the write does not follow from a read of ClickHouse: %w", err)
	}
	found, err := s.unclonable(ctx, s.target.name)
	if err != nil {
		return err
	}
	// Where statements are published in place, a new partition may be the work of one.
	if !s.clonable() || found.any() {
		base.Newest = math.MaxInt64
	}
	now, err := s.state(ctx, base.Newest)
	if err != nil {
		return err
	}
	if now.UUID != base.UUID || now.Partitions != base.Partitions || s.target.plain() && now.Rows < base.Rows {
		return connector.RowsChanged(s.load.Write)
	}
	return nil
}
