package sqlsink

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/pkg/connector"
)

// A missing target is filled under another name. Beside it a journal has a row for each chunk, which is written in the
// transaction that copies the chunk. So a chunk is there once, however many attempts there are.

func (c call) staging(table Table) Table {
	staging := table.beside("new", c.load.ID)
	staging.Columns = table.Columns
	staging.Comment = table.Comment
	return staging
}

func (c call) journal(target Table) string { return c.sql(target.beside("parts", c.load.ID)) }

// digestOf tells which file the journal has noted. Each attempt to seal a history cuts its rows into chunks anew, so
// the same index may stand for other rows.
func digestOf(part connector.Part) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(part.Name))) }

// createStaging works under the load's claim, and makes nothing for an attempt that has woken after the load's end.
func (c call) createStaging(ctx context.Context, table Table) error {
	claim := Claim{c.load.ID, WholeLoad}
	if err := c.session.Displace(ctx, claim); err != nil {
		return err
	}
	if err := c.session.BeginWrite(ctx, claim, "", RowsOnly); err != nil {
		return err
	}
	found, err := c.locate(ctx)
	if err != nil {
		return err
	}
	record, err := c.record(ctx, found)
	if err != nil {
		return err
	}
	if record != nil {
		return c.exec(ctx, "ROLLBACK")
	}
	if err := c.session.Create(ctx, c.staging(table)); err != nil {
		return err
	}
	const columns = " (part integer PRIMARY KEY, digest char(64), copied bigint)"
	if err := c.exec(ctx, "CREATE TABLE IF NOT EXISTS "+c.journal(table)+columns); err != nil {
		return err
	}
	return c.exec(ctx, "COMMIT")
}

// dropStaging drops the journal first, so that it never vouches for rows that are gone. It looks before it drops, since
// MySQL wants the privilege even for a table that is not there.
func (c call) dropStaging(ctx context.Context, target Table) error {
	found, err := c.has(ctx, target.beside("parts", c.load.ID))
	if err == nil && !found {
		found, err = c.has(ctx, c.staging(target))
	}
	if err != nil || !found {
		return err
	}
	return c.exec(ctx, "DROP TABLE IF EXISTS "+c.journal(target)+", "+c.sql(c.staging(target)))
}

func (c call) stage(ctx context.Context, target Table, part connector.Part) error {
	l, err := c.arrange(target, needs{})
	if err != nil {
		return err
	}
	file, err := part.Fetch(ctx)
	if err != nil {
		return err
	}
	claim := Claim{c.load.ID, part.Index}
	if err := c.session.Displace(ctx, claim); err != nil {
		return err
	}
	if err := c.session.BeginWrite(ctx, claim, "", RowsOnly); err != nil {
		return err
	}
	journal := c.journal(target)
	err = c.exec(ctx, fmt.Sprintf("INSERT INTO %s (part, digest) VALUES (%d, '%s')", journal, part.Index, digestOf(part)))
	// Either the chunk is there, or the staging is not. In that case Publish copies all chunks itself.
	if errors.Is(err, ErrDuplicate) || errors.Is(err, ErrConflict) {
		return c.exec(ctx, "ROLLBACK")
	}
	if err != nil {
		return err
	}
	copied, err := c.session.Copy(ctx, c.sql(c.staging(target)), l.plan.UnmarkedRows(), file, c.load.Scratch)
	if err != nil {
		return err
	}
	err = c.exec(ctx, fmt.Sprintf("UPDATE %s SET copied = %d WHERE part = %d", journal, copied, part.Index))
	if err != nil {
		return err
	}
	return c.exec(ctx, "COMMIT")
}

// stagedRows returns the number of rows in the staging table, if that has just the parts.
func (c call) stagedRows(ctx context.Context, target Table, parts []connector.Part) (rows int64, whole bool, _ error) {
	hasJournal, err := c.has(ctx, target.beside("parts", c.load.ID))
	if err != nil || !hasJournal {
		return 0, false, err
	}
	noted, err := c.texts(ctx, "SELECT part, copied, digest FROM "+c.journal(target))
	if err != nil {
		return 0, false, err
	}
	copied := map[string]int64{}
	for _, row := range noted {
		var count int64
		if _, err := fmt.Sscan(row[1], &count); err != nil {
			return 0, false, fmt.Errorf("read the journal of the staged chunks: %w", err)
		}
		copied[row[0]+row[2]] = count
		rows += count
	}
	isLacking := func(part connector.Part) bool {
		count, found := copied[fmt.Sprint(part.Index)+digestOf(part)]
		return !found || c.load.Marked == nil && count != part.Rows
	}
	return rows, len(copied) == len(parts) && !slices.ContainsFunc(parts, isLacking), nil
}

func (c call) has(ctx context.Context, table Table) (bool, error) {
	found, err := c.session.Describe(ctx, table.Schema, table.Name)
	return !found.Missing(), err
}
