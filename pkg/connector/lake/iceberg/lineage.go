package iceberg

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

var _ tablelog.Branching = (*log)(nil)

func (l *log) Lineage(ctx context.Context) (lineage tablelog.Lineage, err error) {
	t, err := l.load(ctx)
	if err != nil {
		return lineage, err
	}
	parents := map[int64]*int64{}
	for _, record := range t.snapshots {
		parents[record.ID] = record.Parent
		summary := record.summary()
		operation := summary[operationKey]
		delete(summary, operationKey)
		lineage.Snapshots = append(lineage.Snapshots, tablelog.SnapshotRow{
			CommittedAt: record.Time, Snapshot: record.ID, Parent: record.Parent, Operation: operation,
			ManifestList: record.ManifestList, Summary: summary,
		})
	}
	isAncestor := map[int64]bool{}
	for _, record := range t.ancestry(t.currentID) {
		isAncestor[record.ID] = true
	}
	for _, entry := range t.snapshotLog {
		lineage.History = append(lineage.History, tablelog.HistoryRow{
			MadeCurrentAt: entry.Time, Snapshot: entry.Snapshot, Parent: parents[entry.Snapshot],
			IsCurrentAncestor: isAncestor[entry.Snapshot],
		})
	}
	for _, name := range slices.Sorted(maps.Keys(t.refs)) {
		named := t.refs[name]
		lineage.Refs = append(lineage.Refs, tablelog.RefRow{
			Name: name, Type: strings.ToUpper(named.Type), Snapshot: named.Snapshot, MaxAge: named.MaxAge,
			MinSnapshots: named.MinSnapshots, MaxSnapshotAge: named.MaxSnapshotAge,
		})
	}
	return lineage, nil
}
