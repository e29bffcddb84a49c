package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// ClickHouse has no statement that changes a table only if nobody has inserted since it was checked, and no lock that
// holds inserts back. So where an insert between a check and a statement would be lost, a constraint makes that insert
// fail, and its client sends it again. Such a pause covers only the rows at risk. It ends by itself, in case the
// publisher dies.

const (
	// pauseName is part of the constraint's name, which is all that the refused client is told.
	pauseName = "is_publishing_please_retry_"
	// pauseLifetime is far more than a pause needs.
	pauseLifetime = 2 * time.Minute
	// pauseDrain is how long a pause waits for the inserts that began before it.
	pauseDrain = 5 * time.Second
	// maxPausedKeys keeps the table's definition under a few megabytes. With more keys, all inserts are paused.
	maxPausedKeys = 100_000
)

var pauseClause = regexp.MustCompile(`, CONSTRAINT (` + stagingPrefix + `\w+` + pauseName + `\w+) ` +
	`CHECK .*?\(now\(\) > \d+\)`)

// cutPauses takes the pauses out of the table's definition, of which they are no lasting part.
func (t *table) cutPauses() {
	for _, found := range pauseClause.FindAllStringSubmatch(t.create, -1) {
		t.pauses = append(t.pauses, found[1])
		t.create = strings.Replace(t.create, found[0], "", 1)
	}
}

// withInsertsPaused does the work while the target refuses rows that agree with a row of the table in the key, which is
// a list of expressions. The work is told whether all inserts that began before the pause have ended.
func (p *publisher) withInsertsPaused(
	ctx context.Context, table, key string, work func(drained bool) error,
) (err error) {
	condition, err := p.pauseCondition(ctx, table, key)
	if err != nil {
		return err
	}
	name := p.stagingName("%s%s", pauseName, p.load.Attempt)
	defer func() {
		failure := p.dropPause(ctx, name)
		if err == nil { // an error of the work comes first, as it says what became of the table
			err = failure
		}
	}()
	add := fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s CHECK %s", p.qualified(p.target.name), ident(name), condition)
	if err := p.runExclusive(ctx, add, ch.Settings{"alter_sync": 2}); err != nil {
		return err
	}
	drained, err := p.waitForRunningInserts(ctx)
	if err != nil {
		return err
	}
	return work(drained)
}

// pauseCondition is true of the rows that may be inserted. The function partitionId hashes values of any type.
func (p *publisher) pauseCondition(ctx context.Context, table, key string) (string, error) {
	hash := "toString(0)"
	if key != "" {
		hash = "partitionId(toString(0), " + key + ")"
	}
	var now int64
	var paused []string
	query := fmt.Sprintf("SELECT toInt64(now()), groupUniqArray(%d)(toString(%s)) FROM %s",
		maxPausedKeys+1, hash, p.qualified(table))
	if err := p.queryRow(ctx, query, &now, &paused); err != nil {
		return "", err
	}
	otherKey := "false"
	if len(paused) <= maxPausedKeys {
		otherKey = "(" + hash + " NOT IN (" + literalList(append(paused, "")) + "))"
	}
	return fmt.Sprintf("%s OR (now() > %d)", otherKey, now+int64(pauseLifetime.Seconds())), nil
}

// waitForRunningInserts waits for the inserts that may be writing to the target, and so do not know of a pause. That
// is those which name it, or all if another table may pass rows on to it.
func (p *publisher) waitForRunningInserts(ctx context.Context) (ended bool, err error) {
	namesTarget := literal(`(^|\W)` + regexp.QuoteMeta(escaper.Replace(p.target.name)) + `(\W|$)`)
	query := fmt.Sprintf(`SELECT groupArray(query_id) FROM system.processes
		WHERE query_kind IN ('Insert', 'AsyncInsertFlush') AND (
			match(query, %[1]s) AND (current_database = %[2]s OR position(query, %[2]s) > 0)
			OR (SELECT count() FROM system.tables WHERE engine IN ('MaterializedView', 'Distributed', 'Buffer', 'Alias')
				AND match(create_table_query, %[1]s) AND position(create_table_query, %[2]s) > 0) > 0)`,
		namesTarget, literal(p.database))
	var running []string
	err = p.queryRow(ctx, query, &running)
	for deadline := time.Now().Add(pauseDrain); err == nil && len(running) > 0 && time.Now().Before(deadline); {
		time.Sleep(statementPoll)
		query := "SELECT groupArray(query_id) FROM system.processes WHERE query_id IN (" + literalList(running) + ")"
		err = p.queryRow(ctx, query, &running)
	}
	return len(running) == 0, err
}

func (s *destination) dropPause(ctx context.Context, name string) error {
	return s.exec(ctx, "ALTER TABLE "+s.qualified(s.target.name)+" DROP CONSTRAINT IF EXISTS "+ident(name))
}

// dropLeftPauses ends the pauses that the load's earlier attempts have left in the target.
func (s *destination) dropLeftPauses(ctx context.Context) error {
	for _, name := range s.target.pauses {
		if !strings.HasPrefix(name, s.stagingName("")) {
			continue
		}
		if err := s.dropPause(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// retryIfPaused asks for another attempt if a staging table has copied another load's pause from the target.
func retryIfPaused(err error) error {
	refused, found := errors.AsType[serverError](err)
	if found && refused.code == proto.ErrViolatedConstraint && strings.Contains(refused.message, pauseName) {
		return retryable.Mark(err)
	}
	return err
}
