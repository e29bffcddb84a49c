package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/millrace-etl/millrace/pkg/catalog"
)

// The protocol takes no metadata. It takes the updates that lead from one metadata to the next, and the requirements
// under which they hold. This file finds both by comparing the two.

// metadata is the part of a table's metadata that a commit of Millrace's can change.
type metadata struct {
	identity
	Format          int               `json:"format-version"`
	Properties      map[string]string `json:"properties"`
	Schemas         []item            `json:"schemas"`
	Schema          int64             `json:"current-schema-id"`
	LastColumn      int64             `json:"last-column-id"`
	Specs           []item            `json:"partition-specs"`
	Spec            int64             `json:"default-spec-id"`
	LastPartition   *int64            `json:"last-partition-id"`
	Orders          []item            `json:"sort-orders"`
	Order           int64             `json:"default-sort-order-id"`
	Snapshots       []item            `json:"snapshots"`
	CurrentSnapshot *int64            `json:"current-snapshot-id"`
	Refs            map[string]ref    `json:"refs"`
}

// item is a schema, a spec, a sort order or a snapshot.
type item struct {
	id   int64
	text json.RawMessage
}

func (i *item) UnmarshalJSON(data []byte) error {
	var ids struct {
		Snapshot *int64 `json:"snapshot-id"`
		Schema   *int64 `json:"schema-id"`
		Spec     *int64 `json:"spec-id"`
		Order    *int64 `json:"order-id"`
	}
	err := json.Unmarshal(data, &ids)
	i.id = *cmp.Or(ids.Snapshot, ids.Schema, ids.Spec, ids.Order, new(int64)) // A snapshot names its schema too.
	i.text = slices.Clone(data)
	return err
}

// lacking returns the items that the others do not have.
func lacking(items, others []item) []item {
	known := make(map[int64]bool, len(others))
	for _, other := range others {
		known[other.id] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(i item) bool { return known[i.id] })
}

// ref is a branch or a tag.
type ref struct {
	Snapshot       int64  `json:"snapshot-id"`
	Type           string `json:"type"`
	MaxRefAge      int64  `json:"max-ref-age-ms,omitempty"`
	MaxSnapshotAge int64  `json:"max-snapshot-age-ms,omitempty"`
	MinSnapshots   int64  `json:"min-snapshots-to-keep,omitempty"`
}

const mainBranch = "main"

func parseMetadata(data []byte) (parsed metadata, err error) {
	if err := json.Unmarshal(data, &parsed); err != nil {
		return parsed, fmt.Errorf("read the table's metadata: %w", err)
	}
	// Old metadata has the main branch only as its current snapshot, which is -1 if there is none.
	if current := parsed.CurrentSnapshot; len(parsed.Refs) == 0 && current != nil && *current != -1 {
		parsed.Refs = map[string]ref{mainBranch: {Snapshot: *current, Type: "branch"}}
	}
	return parsed, nil
}

// message is an update or a requirement. Each kind has other fields.
type message map[string]any

type commitRequest struct {
	Identifier   identifier `json:"identifier"`
	Requirements []message  `json:"requirements"`
	Updates      []message  `json:"updates"`
}

func (r *commitRequest) update(action string, fields message) {
	fields["action"] = action
	r.Updates = append(r.Updates, fields)
}

func (r *commitRequest) require(kind string, fields message) {
	fields["type"] = kind
	r.Requirements = append(r.Requirements, fields)
}

// requireUnchanged makes the commit fail if the table's rows or its definition are no longer those of the base.
func (r *commitRequest) requireUnchanged(base metadata) {
	r.require("assert-table-uuid", message{"uuid": base.UUID})
	r.require("assert-current-schema-id", message{"current-schema-id": base.Schema})
	r.require("assert-last-assigned-field-id", message{"last-assigned-field-id": base.LastColumn})
	r.require("assert-default-spec-id", message{"default-spec-id": base.Spec})
	if base.LastPartition != nil {
		r.require("assert-last-assigned-partition-id", message{"last-assigned-partition-id": base.LastPartition})
	}
	if _, hasRows := base.Refs[mainBranch]; !hasRows {
		r.require("assert-ref-snapshot-id", message{"ref": mainBranch, "snapshot-id": nil})
	}
	for _, name := range slices.Sorted(maps.Keys(base.Refs)) {
		r.require("assert-ref-snapshot-id", message{"ref": name, "snapshot-id": base.Refs[name].Snapshot})
	}
}

// lastAdded stands for the id that the server has given to what the commit added last.
const lastAdded = -1

// updateList adds the new schemas, specs or sort orders, and returns the id of the one to choose.
func (r *commitRequest) updateList(action, field string, base, next []item, chosen int64) int64 {
	added := lacking(next, base)
	for _, one := range added {
		r.update(action, message{field: one.text})
	}
	if len(added) > 0 && added[len(added)-1].id == chosen {
		return lastAdded
	}
	return chosen
}

func (r *commitRequest) updateDefinition(base, next metadata) {
	isNew := base.UUID == ""
	if isNew {
		r.update("assign-uuid", message{"uuid": next.UUID})
	}
	if next.Format > base.Format {
		r.update("upgrade-format-version", message{"format-version": next.Format})
	}
	schema := r.updateList("add-schema", "schema", base.Schemas, next.Schemas, next.Schema)
	if schema == lastAdded { // Older servers need this field.
		r.Updates[len(r.Updates)-1]["last-column-id"] = next.LastColumn
	}
	if schema != base.Schema {
		r.update("set-current-schema", message{"schema-id": schema})
	}
	if spec := r.updateList("add-spec", "spec", base.Specs, next.Specs, next.Spec); spec != base.Spec {
		r.update("set-default-spec", message{"spec-id": spec})
	}
	order := r.updateList("add-sort-order", "sort-order", base.Orders, next.Orders, next.Order)
	if order != base.Order {
		r.update("set-default-sort-order", message{"sort-order-id": order})
	}
	if next.Location != base.Location {
		r.update("set-location", message{"location": next.Location})
	}
	updates, removals := catalog.Difference(base.Properties, next.Properties)
	if len(updates) > 0 {
		r.update("set-properties", message{"updates": updates})
	}
	if len(removals) > 0 {
		r.update("remove-properties", message{"removals": removals})
	}
}

func (r *commitRequest) updateSnapshots(base, next metadata) {
	for _, snapshot := range lacking(next.Snapshots, base.Snapshots) {
		r.update("add-snapshot", message{"snapshot": snapshot.text})
	}
	for _, name := range slices.Sorted(maps.Keys(next.Refs)) {
		moved := next.Refs[name]
		if moved == base.Refs[name] {
			continue
		}
		fields := message{"ref-name": name, "snapshot-id": moved.Snapshot, "type": moved.Type}
		for key, limit := range map[string]int64{
			"max-ref-age-ms": moved.MaxRefAge, "max-snapshot-age-ms": moved.MaxSnapshotAge,
			"min-snapshots-to-keep": moved.MinSnapshots,
		} {
			if limit != 0 {
				fields[key] = limit
			}
		}
		r.update("set-snapshot-ref", fields)
	}
	for _, name := range slices.Sorted(maps.Keys(base.Refs)) {
		if _, stays := next.Refs[name]; !stays {
			r.update("remove-snapshot-ref", message{"ref-name": name})
		}
	}
	for _, snapshot := range lacking(base.Snapshots, next.Snapshots) { // Older servers take one at a time.
		r.update("remove-snapshots", message{"snapshot-ids": []int64{snapshot.id}})
	}
}

// CommitMetadata implements catalog.Committer. The server writes the metadata's file.
func (c *Catalog) CommitMetadata(ctx context.Context, commit catalog.MetadataCommit) error {
	next, err := parseMetadata(commit.Next)
	if err != nil {
		return err
	}
	request := commitRequest{Identifier: c.identify(commit.Table.TableName), Updates: []message{}}
	var base metadata
	if commit.Base.JSON == nil {
		database, err := c.namespace(ctx, commit.Table.Database)
		if err != nil {
			return err
		}
		request.Identifier.Namespace = database.Levels
		request.require("assert-create", message{})
	} else {
		if base, err = parseMetadata(commit.Base.JSON); err != nil {
			return err
		}
		request.requireUnchanged(base)
	}
	request.updateDefinition(base, next)
	request.updateSnapshots(base, next)
	_, err = call[none](ctx, c, http.MethodPost, request.Identifier.path(), request)
	if hasStatus(err, http.StatusConflict) || isMissing(err) && commit.Base.JSON != nil {
		return fmt.Errorf("%s: %w", commit.Table, catalog.ErrChanged)
	}
	return err
}
