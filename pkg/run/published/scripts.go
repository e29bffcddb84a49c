package published

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// For its run date a script counts as one step, which appends if one of its statements does. Against later runs each of
// its statements is judged alone.

// scriptTarget is the effect.Target of a script, whose statements may have any number of targets.
const scriptTarget = "script:"

// narrowToStatic makes the overwrite of a statement's static partition a load of that partition alone.
func (i *intent) narrowToStatic(insert *contracts.TableInsert) {
	if insert == nil || len(insert.Static) == 0 || i.Mode != contracts.Overwrite {
		return
	}
	columns := slices.Sorted(maps.Keys(insert.Static))
	values := make([]string, len(columns))
	for at, column := range columns {
		if value := insert.Static[column]; value != nil {
			values[at] = *value
		}
	}
	i.Mode = contracts.OverwritePartitions
	// The mark keeps these digests from being compared with those that a writer makes from rows.
	i.PartitionBy = "static " + strings.ToLower(strings.Join(columns, ","))
	i.Partitions = []string{loadKey(values...)}
}

// removeRows makes a change of the catalog a load that overwrites, if it takes rows from a table.
func (i *intent) removeRows(change contracts.CatalogChange, to *contracts.Destination) {
	removing := []contracts.ChangeKind{
		contracts.DropTable, contracts.ReplaceTable, contracts.TruncateTable, contracts.DropPartitions,
	}
	if to == nil || !slices.Contains(removing, change.Kind) || change.Table().Kind == contracts.ViewTable {
		return
	}
	i.Mode = contracts.Overwrite
	i.replaces = true
	i.tableKeys = []string{tableKey(*to)}
	if len(change.Partitions) == 0 || len(change.Partitions) > MaxPartitions {
		return
	}
	var digests []string
	for _, partition := range change.Partitions {
		static := map[string]*string{}
		for at, column := range change.Before.PartitionBy {
			static[column] = partition.Values[at]
		}
		i.Mode = contracts.Overwrite
		i.narrowToStatic(&contracts.TableInsert{Static: static})
		digests = append(digests, i.Partitions...)
	}
	i.Partitions = slices.Sorted(slices.Values(digests))
}

// neverLeftOut fails a statement that another step would be left out for. The statements after it may read its table,
// and would then take another run's rows for their own.
func neverLeftOut(step contracts.Step, verdict error) error {
	why, isNeedless := errors.AsType[needless](verdict)
	if !isNeedless || step.Statement == nil || step.Statement.Table != "" {
		return verdict
	}
	reason := strings.TrimPrefix(string(why), leftOutPrefix)
	return Overtaken{
		Step:    step.Name,
		message: fmt.Sprintf("the statement was stopped, as %s; `millrace runs retry --force` does it all the same", reason),
	}
}
