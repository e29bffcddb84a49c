package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func (l *deltaLog) Commit(
	ctx context.Context, base tablelog.Snapshot, change tablelog.Change,
) (tablelog.Version, error) {
	from, _ := base.(*snapshot)
	version, err := l.commit(ctx, from, change)
	return version, l.explain(err)
}

func (l *deltaLog) commit(ctx context.Context, base *snapshot, change tablelog.Change) (tablelog.Version, error) {
	if base != nil && base.transactions[loadPrefix+change.Load] != nil {
		return l.describeLoad(ctx, base.transactions[loadPrefix+change.Load])
	}
	next, err := l.draft(ctx, base, change)
	if err != nil {
		return tablelog.Version{}, err
	}
	var content bytes.Buffer
	for _, line := range next.actions {
		content.WriteString(toJSON(line) + "\n")
	}
	if err := l.checkNewest(ctx, base); err != nil {
		return tablelog.Version{}, err
	}
	if err := l.create(ctx, next.version, content.Bytes()); err != nil {
		return tablelog.Version{}, err
	}
	committed := describe(next.version, time.Now().Truncate(time.Millisecond), next.actions)
	if base != nil && needsCheckpoint(base, next.properties()) {
		if err := l.writeCheckpoint(ctx, next.version); err != nil {
			slog.WarnContext(ctx, "a commit got no checkpoint, so its table opens more slowly until the next",
				"table", l.location, "version", next.version, "error", err)
		}
	}
	return committed, nil
}

// checkNewest fails unless base is the table's newest version. That the next version's name is free does not show it:
// the log may have been cleaned up past that version, or the table made anew.
func (l *deltaLog) checkNewest(ctx context.Context, base *snapshot) error {
	version := int64(-1)
	if base != nil {
		version = base.version.ID
	}
	found, err := l.list(ctx, max(version, 0))
	if err != nil {
		return err
	}
	isAnchor := func(file objectstore.Entry) bool {
		return file.Key == base.anchor.Key && file.Version == base.anchor.Version
	}
	if found.last != version || base != nil && !slices.ContainsFunc(found.files, isAnchor) {
		return tablelog.ErrLostRace
	}
	return nil
}

func (l *deltaLog) create(ctx context.Context, version int64, content []byte) error {
	key := l.key(commitName(version))
	err := l.folder.Store.Create(ctx, key, content)
	if !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	// A client repeats a request whose reply was lost, and then finds its own file.
	file, err := l.folder.Store.Stat(ctx, key)
	if err != nil {
		return err
	}
	if file.Size != int64(len(content)) {
		return tablelog.ErrLostRace
	}
	stored, err := l.read(ctx, file)
	if err == nil && !bytes.Equal(stored, content) {
		return tablelog.ErrLostRace
	}
	return err
}

// draft is a commit that is yet to be stored.
type draft struct {
	// table is as the commit leaves it.
	*table
	log     *deltaLog
	base    *snapshot
	change  tablelog.Change
	version int64
	now     time.Time
	actions []action
}

func (l *deltaLog) draft(ctx context.Context, base *snapshot, change tablelog.Change) (*draft, error) {
	d := &draft{log: l, base: base, change: change, now: time.Now()}
	if base != nil {
		d.table = &base.table
		d.version = base.version.ID + 1
		if err := base.checkWrite(d.effect()); err != nil {
			return nil, err
		}
	}
	if err := d.define(ctx); err != nil {
		return nil, err
	}
	d.actions = []action{{CommitInfo: json.RawMessage(toJSON(d.info()))}}
	if base == nil || !reflect.DeepEqual(base.protocol.complete(), d.protocol.complete()) {
		d.addTableAction(tableAction{Protocol: d.protocol.complete()})
	}
	if base == nil || d.changesMetadata() {
		d.addTableAction(tableAction{Metadata: d.metadata})
	}
	if change.Load != "" {
		load := &transaction{AppID: loadPrefix + change.Load, Version: d.version, LastUpdated: new(d.now.UnixMilli())}
		d.addTableAction(tableAction{Transaction: load})
	}
	if err := d.removeFiles(); err != nil {
		return nil, err
	}
	return d, d.addFiles()
}

func (d *draft) addTableAction(next tableAction) {
	d.actions = append(d.actions, action{tableAction: next})
}

func (d *draft) changesData() bool { return d.change.Operation != tablelog.Compact }

func (d *draft) effect() effect {
	return effect{
		operation:      d.change.Operation,
		addsRows:       d.changesData() && len(d.change.Add) > 0,
		removesRows:    d.changesData() && len(d.change.Remove) > 0,
		hasChangeFiles: len(d.change.ChangedRows) > 0,
	}
}

// changesMetadata ignores how the schema's JSON is spelled, since a needless change would fail others' commits.
func (d *draft) changesMetadata() bool {
	return d.change.Definition != nil &&
		(d.change.Definition.Replaces || !reflect.DeepEqual(d.base.definition, d.definition))
}

// define gives the draft the change's definition, if it has one.
func (d *draft) define(ctx context.Context) (err error) {
	wanted := d.change.Definition
	if wanted == nil {
		if d.base == nil {
			return tablelog.ErrNoTable
		}
		return nil
	}
	if d.table, err = d.log.evolve(d.base, *wanted); err != nil {
		return err
	}
	if !slices.EqualFunc(d.definition.Fields, wanted.Fields, isStoredAlike) {
		return errors.New("its columns have changed since this write was planned; run again")
	}
	if d.base == nil {
		return nil
	}
	if d.hasCommitTimes() && !d.base.hasCommitTimes() {
		d.properties()[commitTimesVersion] = strconv.FormatInt(d.version, 10)
		d.properties()[commitTimesTimestamp] = strconv.FormatInt(d.commitTime(), 10)
	}
	if !wanted.Replaces {
		return nil
	}
	files, err := d.base.fileSet(ctx)
	if err == nil && len(d.change.Remove) != len(files.live) {
		return errors.New("its columns can be replaced only with all its rows; overwrite the whole table")
	}
	return err
}

// isStoredAlike reports whether files that were written for one field serve the other.
func isStoredAlike(a, b tablelog.Field) bool {
	return a.ID == b.ID && slices.Equal(a.StoredNames, b.StoredNames) &&
		slices.EqualFunc(a.Children, b.Children, isStoredAlike)
}

func (t *table) hasCommitTimes() bool {
	return t.protocol.supports(inCommitTimestamp) && t.properties().isTrue(enableCommitTimes)
}

// commitTime is later than that of the version before, whatever the clocks say.
func (d *draft) commitTime() int64 {
	if d.base == nil {
		return d.now.UnixMilli()
	}
	return max(d.now.UnixMilli(), d.base.version.Time.UnixMilli()+1)
}

func (d *draft) removeFiles() error {
	for _, file := range d.change.Remove {
		added, isStored := file.Entry.(*addFile)
		if !isStored {
			return fmt.Errorf("%s is not one of its files", file.Location)
		}
		removed := &removeFile{
			logicalFile: added.logicalFile, PartitionValues: added.PartitionValues,
			DeletionTimestamp: new(d.now.UnixMilli()), ExtendedFileMetadata: true,
		}
		removed.DataChange = d.changesData()
		if removed.PartitionValues == nil {
			removed.PartitionValues = map[string]*string{}
		}
		// A NULL here makes delta-rs fail its vacuums and checkpoints, and only a change feed's readers need the values.
		if slices.Contains(file.Values, nil) && d.definition.ChangeFolder == "" {
			removed.PartitionValues = nil
			removed.ExtendedFileMetadata = false
		}
		d.actions = append(d.actions, action{fileAction: fileAction{Remove: removed}})
	}
	return nil
}

func (d *draft) addFiles() error {
	indexed := d.indexedLeaves()
	added := make([]*addFile, len(d.change.Add))
	for i, file := range d.change.Add {
		named, err := d.name(file)
		if err != nil {
			return err
		}
		named.DataChange = d.changesData()
		added[i] = &addFile{newFile: named, ModificationTime: d.now.UnixMilli(), Stats: d.statsOf(file, indexed)}
		d.actions = append(d.actions, action{fileAction: fileAction{Add: added[i]}})
	}
	for _, file := range d.change.ChangedRows {
		named, err := d.name(file)
		if err != nil {
			return err
		}
		d.actions = append(d.actions, action{ChangeFile: &named})
	}
	return d.assignRowIDs(added)
}

func (d *draft) name(file tablelog.File) (newFile, error) {
	path, err := d.log.pathOf(file.Location)
	if err != nil {
		return newFile{}, err
	}
	values, err := d.spellPartitionValues(file)
	return newFile{logicalFile: logicalFile{Path: path, Size: file.Bytes}, PartitionValues: values}, err
}

func (d *draft) spellPartitionValues(file tablelog.File) (map[string]*string, error) {
	if len(file.Values) != len(d.partitions) {
		return nil, fmt.Errorf("it has %d partition columns, and the new file %s has values for %d",
			len(d.partitions), file.Location, len(file.Values))
	}
	spelled := map[string]*string{}
	for i, column := range d.partitions {
		spelled[column.StoredNames[0]] = nil
		if file.Values[i] == nil {
			continue
		}
		text, err := spellPartitionValue(*file.Values[i], column)
		if err != nil {
			return nil, err
		}
		spelled[column.StoredNames[0]] = &text
	}
	return spelled, nil
}

const rowTrackingDomain = "delta.rowTracking"

// assignRowIDs numbers the rows of new files on from the highest id so far, if the table tracks rows.
func (d *draft) assignRowIDs(added []*addFile) error {
	if !d.protocol.supports(rowTracking) || d.properties().isTrue(rowTrackingSuspended) || len(added) == 0 {
		return nil
	}
	mark := struct {
		Highest int64 `json:"rowIdHighWaterMark"`
	}{-1}
	if d.base != nil && d.base.domains[rowTrackingDomain] != nil {
		if err := json.Unmarshal([]byte(d.base.domains[rowTrackingDomain].Configuration), &mark); err != nil {
			return fmt.Errorf("its domain %s cannot be read: %w", rowTrackingDomain, err)
		}
	}
	for i, file := range added {
		if d.change.Add[i].Rows == tablelog.Unknown {
			return fmt.Errorf("the feature rowTracking needs the count of rows in %s", file.Path)
		}
		file.BaseRowID = new(mark.Highest + 1)
		file.DefaultRowCommitVersion = &d.version
		mark.Highest += d.change.Add[i].Rows
	}
	d.addTableAction(tableAction{Domain: &domain{Domain: rowTrackingDomain, Configuration: toJSON(mark)}})
	return nil
}
