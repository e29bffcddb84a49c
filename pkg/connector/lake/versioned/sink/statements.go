package sink

import (
	"context"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
)

// This file has what the statements that write no rows need to know of a load's rules.

// HasBegun reports whether a load has been prepared in a table's folder, and has not been discarded.
func HasBegun(ctx context.Context, table versioned.Table, load string) (bool, error) {
	journals, err := sessionsOf(ctx, table, load)
	return len(journals) > 0, err
}

// CheckFolder refuses the folder of a new table as a load does.
func CheckFolder(ctx context.Context, table versioned.Table) error {
	return (&target{journal: journal{table: table}}).checkFolder(ctx)
}

// SpellPartition returns a file's partition values as a statement spells them.
func SpellPartition(
	definition tablelog.Definition, file tablelog.File, zone *time.Location,
) (contracts.PartitionValues, error) {
	definition.Partitions = file.Partitions
	keys, err := (&target{definition: definition}).partitionKeys()
	values := make(contracts.PartitionValues, len(keys))
	for i, key := range keys {
		values[i] = key.spell(file.Values[i], zone)
	}
	return values, err
}
