package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// The members of a snapshot's summary that are not counts.
const (
	operationKey = "operation"
	loadKey      = "millrace.load"
	outcomeKey   = "millrace.outcome"
)

// definitionsProperty has the last commits that changed only the definition, as those make no snapshot.
const (
	definitionsProperty = "millrace.definitions"
	keptDefinitions     = 10
)

type definitionCommit struct {
	Load    string                 `json:"load"`
	Time    int64                  `json:"time"`
	Outcome contracts.WriteOutcome `json:"outcome,omitzero"`
}

func (m *metadata) definitionCommits() (commits []definitionCommit) {
	_ = json.Unmarshal([]byte(m.properties[definitionsProperty]), &commits) // Most tables have none.
	return commits
}

func (c definitionCommit) version(snapshot int64) tablelog.Version {
	return tablelog.Version{
		ID: snapshot, Time: time.UnixMilli(c.Time), Operation: string(tablelog.Define), Load: c.Load, Outcome: c.Outcome,
	}
}

func (s *snapshotRecord) version() tablelog.Version {
	summary := s.summary()
	version := tablelog.Version{
		ID: s.ID, Time: time.UnixMilli(s.Time), Operation: summary[operationKey], Load: summary[loadKey], Metrics: summary,
	}
	_ = json.Unmarshal([]byte(summary[outcomeKey]), &version.Outcome) // Other writers give none.
	for _, key := range []string{operationKey, loadKey, outcomeKey} {
		delete(summary, key)
	}
	return version
}

func (l *log) History(ctx context.Context, limit int) ([]tablelog.Version, error) {
	t, err := l.load(ctx)
	if err != nil {
		return nil, err
	}
	records := t.ancestry(t.currentID)
	if limit > 0 {
		records = records[:min(limit, len(records))]
	}
	versions := make([]tablelog.Version, len(records))
	for i, record := range records {
		versions[i] = record.version()
	}
	return versions, nil
}

func (l *log) Find(ctx context.Context, load, since string) (*tablelog.Version, error) {
	t, err := l.load(ctx)
	isPin := since != "" && since != tablelog.SinceCreation
	if errors.Is(err, tablelog.ErrNoTable) && isPin { // Its catalog may know it by another name.
		return nil, fmt.Errorf("it has been dropped or renamed: %w", tablelog.ErrForgotten)
	}
	if errors.Is(err, tablelog.ErrNoTable) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found := t.find(load)
	if found == nil {
		return nil, t.checkRemembered(since)
	}
	// The attempt that committed may have ended before it wrote the hint, without which others do not see the commit.
	if pointer, isAtPath := l.pointer.(pathPointer); isAtPath && t.source.ReadOnly == nil {
		err = pointer.writeHint(ctx)
	}
	return found, err
}

func (t *table) find(load string) *tablelog.Version {
	// Few summaries need decoding, as no writer escapes the letters and digits of ASCII.
	words := append(strings.FieldsFunc(load, func(letter rune) bool { return !isAlphanumeric(letter) }), "")
	longest := []byte(slices.MaxFunc(words, func(a, b string) int { return len(a) - len(b) }))
	for _, record := range slices.Backward(t.snapshots) {
		if bytes.Contains(record.Summary, longest) && record.summary()[loadKey] == load {
			return new(record.version())
		}
	}
	for _, commit := range t.definitionCommits() {
		if commit.Load == load {
			return new(commit.version(t.currentID))
		}
	}
	return nil
}

// checkRemembered fails if a snapshot that was made after a pin, or since the table's creation, may have expired.
func (t *table) checkRemembered(since string) (err error) {
	if since == "" {
		return nil
	}
	pinned := pin{snapshot: noSnapshot}
	if since != tablelog.SinceCreation {
		if pinned, err = t.parsePin(since); err != nil {
			return errors.Join(tablelog.ErrForgotten, err)
		}
	}
	line := t.ancestry(t.currentID)
	isChild := func(record *snapshotRecord) bool {
		if record.Parent == nil { // Some writers also clear the parent of a snapshot when that parent expires.
			return pinned.snapshot == noSnapshot && record.Sequence <= 1
		}
		return *record.Parent == pinned.snapshot
	}
	if pinned.snapshot == t.currentID || slices.ContainsFunc(line, isChild) {
		return nil
	}
	// After a rollback the pin is no ancestor. Each snapshot takes the next sequence number, so none may be missing.
	later := int64(0)
	for _, record := range t.snapshots {
		if record.Sequence > pinned.sequence {
			later++
		}
	}
	if t.formatVersion > 1 && later == t.lastSequence-pinned.sequence {
		return nil
	}
	return tablelog.ErrForgotten
}
