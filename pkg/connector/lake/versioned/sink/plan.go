package sink

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// plan is a commit on one snapshot, in a form that any process can make it from.
type plan struct {
	header
	// Base is the snapshot's pin, or "" for a new table. BaseID is its version, and Against its definition's fingerprint.
	Base    string `json:"base,omitempty"`
	BaseID  int64  `json:"base_id,omitempty"`
	Against string `json:"against,omitempty"`

	Operation  tablelog.Operation   `json:"operation"`
	Definition *tablelog.Definition `json:"definition,omitempty"`
	Add        []newFile            `json:"add,omitempty"`
	// Remove has the locations of files.
	Remove  []string               `json:"remove,omitempty"`
	Outcome contracts.WriteOutcome `json:"outcome"`

	ChangedRows []newFile `json:"changed_rows,omitempty"`
	// RewritesAll says that the plan puts all stored rows in new files.
	RewritesAll bool `json:"rewrites_all,omitempty"`
	// Depends, if set, holds for all the stored rows that an upsert or a `where` may replace.
	Depends *contracts.Condition `json:"depends,omitempty"`
}

// newFile is a data file that has been stored.
type newFile struct {
	Location string           `json:"location"`
	Bytes    int64            `json:"bytes"`
	Rows     int64            `json:"rows"`
	Values   []tablelog.Value `json:"values,omitempty"`
	// Ranges are by rangeKey.
	Ranges map[string]tablelog.Range `json:"ranges,omitempty"`
}

func rangeKey(path []string) string { return strings.Join(path, "\x00") }

func (f newFile) rangeOf(path ...string) tablelog.Range {
	if known, found := f.Ranges[rangeKey(path)]; found {
		return known
	}
	return tablelog.AnyValue
}

func fingerprint(definition tablelog.Definition) string {
	encoded, _ := json.Marshal(definition) // It has only plain values.
	return fmt.Sprintf("%.16x", sha256.Sum256(encoded))
}

// on returns the plan with another base, which may be nil.
func (p plan) on(base tablelog.Snapshot) plan {
	if base != nil {
		p.Base = base.Pin()
		p.BaseID = base.Version().ID
		p.Against = fingerprint(base.Definition())
	}
	return p
}

func (p plan) changesNothing() bool { return p.Definition == nil && len(p.Add)+len(p.Remove) == 0 }

func (p plan) change(ctx context.Context, load string, base tablelog.Snapshot) (tablelog.Change, error) {
	change := tablelog.Change{Load: load, Operation: p.Operation, Definition: p.Definition, Outcome: p.Outcome}
	definition := p.Definition
	if definition == nil {
		definition = new(base.Definition())
	}
	for _, file := range p.Add {
		change.Add = append(change.Add, tablelog.File{
			Location: file.Location, Bytes: file.Bytes, Rows: file.Rows,
			Partitions: definition.Partitions, Values: file.Values, Range: file.rangeOf,
		})
	}
	for _, file := range p.ChangedRows {
		change.ChangedRows = append(change.ChangedRows,
			tablelog.File{Location: file.Location, Bytes: file.Bytes, Values: file.Values})
	}
	if len(p.Remove) == 0 {
		return change, nil
	}
	files, err := base.Files(ctx, nil)
	if err != nil {
		return change, err
	}
	removed := setOf(p.Remove)
	stays := func(file tablelog.File) bool { return !removed[file.Location] }
	change.Remove = slices.DeleteFunc(slices.Clone(files), stays)
	if len(change.Remove) != len(p.Remove) {
		return change, errors.New("the table's log does not name each file to remove exactly once; repair the table")
	}
	return change, nil
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// plan stores the load's files, and returns the commit that makes them show.
func (t *target) plan(ctx context.Context, parts []connector.Part) (p plan, err error) {
	if changesByRow(t.load.Write) {
		p, err = t.planByRow(ctx, parts)
	} else {
		p.Add, err = t.storeAll(ctx, parts)
		p.Outcome.Added = connector.Rows(parts)
	}
	if err != nil {
		return p, err
	}
	if t.load.Write.Mode.Overwrites() {
		if err := t.planOverwrite(ctx, &p); err != nil {
			return p, err
		}
	}
	if t.load.Write.Mode == contracts.ReplaceWhere {
		if err := t.planReplaceWhere(ctx, &p, parts); err != nil {
			return p, err
		}
	}
	if t.rewritesAll {
		if err := t.rewriteOthers(ctx, &p); err != nil {
			return p, err
		}
	}
	p.Outcome.Created = t.base == nil
	for _, change := range t.changes {
		p.Outcome.Notes = append(p.Outcome.Notes, change.Note(t.field(change.Column).Type.String()))
	}
	if t.redefines {
		p.Definition = &t.definition
	}
	p.header = t.header()
	p.Operation = t.operation(p)
	return p.on(t.base), t.checkOperation(p.Operation)
}

func (t *target) operation(p plan) tablelog.Operation {
	write := t.load.Write
	switch {
	case write.Mode.Overwrites():
		return tablelog.Overwrite
	case write.Mode == contracts.ChangeRows && write.Changes.Statement == "DELETE":
		return tablelog.Delete // It adds no values, which is known before its files are.
	case len(p.Remove) == 0:
		return tablelog.Append
	case write.Mode == contracts.Upsert:
		return tablelog.Merge
	case write.Mode == contracts.ChangeRows && write.Changes.Statement != "WRITE":
		return tablelog.Operation(strings.ToLower(write.Changes.Statement))
	default:
		return tablelog.Overwrite
	}
}

func (t *target) checkOperation(operation tablelog.Operation) error {
	if t.base == nil {
		return nil
	}
	return t.base.CheckWrite(operation)
}
