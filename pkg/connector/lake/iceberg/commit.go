package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// draft is the metadata that is to follow a table's.
type draft struct {
	log  *log
	base *table
	// time is that of the commit, in milliseconds. It is after the base's, whatever the clocks say.
	time          int64
	document      document
	formatVersion int
	location      string
	properties    ice.Properties
	// name is in the name of each file that it writes.
	name string
	// written has the files that only this draft needs.
	written []string
}

func (l *log) newDraft(base *table) *draft {
	return &draft{
		log: l, base: base, time: max(time.Now().UnixMilli(), base.lastUpdated+1), document: maps.Clone(base.document),
		formatVersion: base.formatVersion, location: base.location, properties: maps.Collect(maps.All(base.properties)),
		name: uuid.NewString(),
	}
}

func (l *log) Commit(ctx context.Context, base tablelog.Snapshot, change tablelog.Change) (tablelog.Version, error) {
	from := l.baseOf(base)
	if repeated := from.table.find(change.Load); change.Load != "" && repeated != nil {
		return *repeated, nil
	}
	if err := from.checkCommit(change); err != nil {
		return tablelog.Version{}, err
	}
	d := l.newDraft(from.table)
	d.name = attemptName(change.Load)
	version, err := d.apply(ctx, from, change)
	if err != nil {
		l.storage.discard(ctx, d.written...)
		return version, err
	}
	return version, d.swap(ctx)
}

func (s *snapshot) checkCommit(change tablelog.Change) error {
	if !s.table.exists() {
		if change.Definition == nil {
			return errors.New("a new Iceberg table needs a definition")
		}
		return nil
	}
	if s.pin != s.table.pinOf(s.table.currentID) {
		return tablelog.ErrLostRace
	}
	if change.Operation == tablelog.Define && !onlyDefines(change) {
		return s.CheckWrite(tablelog.Overwrite)
	}
	return s.CheckWrite(change.Operation)
}

func onlyDefines(change tablelog.Change) bool {
	return change.Operation == tablelog.Define && len(change.Add)+len(change.Remove) == 0
}

func (d *draft) apply(ctx context.Context, from *snapshot, change tablelog.Change) (tablelog.Version, error) {
	t := d.base
	next := shape{fields: from.definition.Fields, schema: t.schema(t.schemaID), spec: orZero(t.spec(t.specID))}
	if change.Definition != nil {
		var err error
		next, err = d.define(*change.Definition)
		if err == nil {
			err = from.checkKeptFiles(ctx, next, change)
		}
		if err != nil {
			return tablelog.Version{}, err
		}
	}
	if onlyDefines(change) {
		commit := definitionCommit{Load: change.Load, Time: d.time, Outcome: change.Outcome}
		commits := append(t.definitionCommits(), commit)
		d.properties[definitionsProperty] = string(encode(commits[max(len(commits)-keptDefinitions, 0):]))
		return commit.version(t.currentID), nil
	}
	record, err := d.writeSnapshot(ctx, from, next, change)
	if err != nil {
		return tablelog.Version{}, err
	}
	return record.version(), d.addSnapshot(record)
}

// addSnapshot moves the main branch, and keeps what else its ref says.
func (d *draft) addSnapshot(record *snapshotRecord) error {
	refs := document{}
	main := document{"type": encode("branch")}
	if err := get(d.document, "refs", &refs); err != nil {
		return err
	}
	if err := get(refs, mainBranch, &main); err != nil {
		return err
	}
	main["snapshot-id"] = encode(record.ID)
	refs[mainBranch] = main.bytes()
	d.document["refs"] = refs.bytes()
	d.document["current-snapshot-id"] = encode(record.ID)
	d.document.add("snapshots", encode(record))
	d.document.add("snapshot-log", encode(snapshotLogEntry{Time: record.Time, Snapshot: record.ID}))
	if d.formatVersion > 1 {
		d.document["last-sequence-number"] = encode(record.Sequence)
	}
	return nil
}

// write stores a file that the new metadata needs, and returns its URL.
func (d *draft) write(ctx context.Context, name string, content []byte) (string, error) {
	location := catalog.Join(metadataFolder(d.location, d.properties), name)
	d.written = append(d.written, location)
	return location, d.log.storage.create(ctx, location, content)
}

// swap makes the draft the table's metadata.
func (d *draft) swap(ctx context.Context) error {
	t := d.base
	var request Swap
	previous := []metadataLogEntry{}
	if t.exists() {
		request.Base = &t.source
		previous = append(append(previous, t.metadataLog...), metadataLogEntry{Time: t.lastUpdated, File: t.source.Location})
	}
	dropped := max(len(previous)-max(d.properties.GetInt("write.metadata.previous-versions-max", 100), 1), 0)
	d.document["metadata-log"] = encode(previous[dropped:])
	d.document["last-updated-ms"] = encode(d.time)
	d.document["properties"] = encode(d.properties)
	request.JSON = d.document.bytes()
	request.Store = func(ctx context.Context) (string, error) {
		version, _ := versionOf(path.Base(t.source.Location))
		return d.write(ctx, fmt.Sprintf("%05d-%s%s", version+1, d.name, metadataSuffix), request.JSON)
	}
	err := d.log.pointer.Swap(ctx, request)
	if errors.Is(err, tablelog.ErrLostRace) {
		d.log.storage.discard(ctx, d.written...)
	}
	if err != nil || !d.properties.GetBool(deleteOldMetadata, false) {
		return err
	}
	for _, old := range previous[:dropped] {
		_, isOwn := catalog.Within(old.File, d.location)
		if isOwn && isMetadataFile(old.File) {
			d.log.storage.discard(ctx, old.File)
		}
	}
	return nil
}
