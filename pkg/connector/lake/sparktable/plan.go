package sparktable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
)

// planner makes a load's publication. It names a partition by its usual folder, with no slash at the end. A table with
// no partition columns has the one partition "".
type planner struct {
	*target
	load connector.Load
	commit.Publication
	// written are the partitions that exist afterwards because of the load, and dropped those that it replaces with none.
	written, dropped map[string]contracts.CatalogPartition
	outposts         map[string]*commit.Outpost
	// removed has the location of each file that is to go.
	removed   map[string]bool
	uncounted int // of those files, how many do not show their rows in their names
}

// seal stages the load's files and its publication.
func (t *target) seal(ctx context.Context, load connector.Load, parts []connector.Part) (commit.Publication, error) {
	p := planner{
		target: t, load: load, Publication: commit.Publication{Version: contracts.Format, Base: t.turn},
		written: map[string]contracts.CatalogPartition{}, dropped: map[string]contracts.CatalogPartition{},
		outposts: map[string]*commit.Outpost{}, removed: map[string]bool{},
	}
	staged, err := commit.StageFiles(ctx, load, t, parts)
	if err != nil {
		return p.Publication, err
	}
	sifted, err := p.sift(ctx, parts, &staged)
	if err != nil {
		return p.Publication, err
	}
	if err := p.findPartitions(ctx, staged.Files); err != nil {
		return p.Publication, err
	}
	names, err := p.fileNames(ctx, staged.Files)
	if err != nil {
		return p.Publication, err
	}
	p.addFiles(staged, names)
	if err := p.removeFiles(ctx); err != nil {
		return p.Publication, err
	}
	if err := p.removeSifted(sifted); err != nil {
		return p.Publication, err
	}
	if err := p.removeReplacedTable(ctx); err != nil {
		return p.Publication, err
	}
	p.removeMoved()
	if err := p.finish(ctx); err != nil {
		return p.Publication, err
	}
	return p.Publication, t.place.StorePlan(ctx, load, p.Publication, nil)
}

func (p *planner) folderOf(values contracts.PartitionValues) string {
	return catalog.PartitionFolder(p.table.PartitionBy, values)
}

// staticPrefix returns the values of the first partition columns, as far as the statement gives them.
func (t *target) staticPrefix() (values contracts.PartitionValues) {
	for i := range t.table.PartitionBy {
		value, isStatic := t.static[i]
		if !isStatic {
			break
		}
		values = append(values, value)
	}
	return values
}

// findPartitions looks up the partitions that the load writes to, and those that it drops.
func (p *planner) findPartitions(ctx context.Context, files []datafile.File) error {
	if len(p.table.PartitionBy) == 0 {
		p.written[""] = contracts.CatalogPartition{Location: p.table.Location}
		return nil
	}
	write := func(values contracts.PartitionValues) {
		p.written[p.folderOf(values)] = contracts.CatalogPartition{
			Values: values, Location: catalog.PartitionLocation(p.table, values),
		}
	}
	for _, file := range files {
		write(catalog.ValuesInFolder(strings.TrimSuffix(file.Partition, "/")))
	}
	if values := p.staticPrefix(); len(values) == len(p.table.PartitionBy) {
		write(values)
	}
	if p.catalog == nil {
		return nil
	}
	if p.missing {
		return p.clearNewPartitions(ctx, nil)
	}
	wanted, err := p.replacedPartitions(ctx)
	if err != nil {
		return err
	}
	wanted = append(wanted, catalog.ValuesOf(inOrder(p.written))...)
	stored, err := p.catalog.Partitions(ctx, p.table, wanted)
	for _, partition := range stored {
		folder := p.folderOf(partition.Values)
		if _, isWritten := p.written[folder]; !isWritten {
			p.dropped[folder] = partition
			continue
		}
		if partition.Storage != nil {
			return fmt.Errorf("its partition %s is stored in another way than the table, as %s; "+
				"drop that partition, and write it anew", folder, partition.Storage.Format)
		}
		p.written[folder] = partition
	}
	if err != nil {
		return err
	}
	return p.clearNewPartitions(ctx, stored)
}

func inOrder(partitions map[string]contracts.CatalogPartition) (ordered []contracts.CatalogPartition) {
	for _, folder := range slices.Sorted(maps.Keys(partitions)) {
		ordered = append(ordered, partitions[folder])
	}
	return ordered
}

// replacedPartitions returns those of the catalog's that an overwrite replaces and does not write to.
func (p *planner) replacedPartitions(ctx context.Context) (replaced []contracts.PartitionValues, err error) {
	if !p.load.Write.Mode.Overwrites() {
		return nil, nil
	}
	all, err := p.catalog.ListPartitions(ctx, p.table)
	for _, values := range all {
		spelled := make(contracts.PartitionValues, len(values))
		for i, value := range values {
			spelled[i] = p.spelled(i, value)
		}
		if _, isWritten := p.written[p.folderOf(values)]; isWritten || !p.replaces(spelled) {
			continue
		}
		if p.load.Write.Insert != nil && !p.replaces(values) {
			return nil, fmt.Errorf("it has the partition %s, which Spark would keep beside %s, with the same values; "+
				"rename or drop it first", p.folderOf(values), p.folderOf(spelled))
		}
		replaced = append(replaced, values)
	}
	return replaced, err
}

// replaces reports whether an overwrite replaces the partition with exactly these values.
func (p *planner) replaces(values contracts.PartitionValues) bool {
	if p.load.Write.Mode == contracts.OverwritePartitions {
		_, isWritten := p.written[p.folderOf(values)]
		return isWritten
	}
	for at, value := range p.static {
		if catalog.ValueText(value) != catalog.ValueText(values[at]) {
			return false
		}
	}
	return true
}

// keyOf returns the folder of a location as a publication names it, or else the outpost for it.
func (p *planner) keyOf(location string) (folder string, outpost *commit.Outpost) {
	if below, isInside := catalog.Within(location, p.table.Location); isInside {
		return strings.TrimPrefix(below+"/", "/"), nil
	}
	if p.outposts[location] == nil {
		p.outposts[location] = &commit.Outpost{Location: location, Add: map[int]string{}}
	}
	return "", p.outposts[location]
}

// fileNames names the new files in their folders.
func (p *planner) fileNames(ctx context.Context, files []datafile.File) ([]string, error) {
	if p.insert.Load != nil {
		return p.loadedNames(ctx)
	}
	names := make([]string, len(files))
	for i, file := range files {
		names[i] = datafile.FileName(p.load.ID, i, file.Rows, p.format)
	}
	return names, nil
}

func (p *planner) addFiles(staged commit.Staged, names []string) {
	p.Batched = staged.Batched
	p.Add = make([]string, len(staged.Files))
	for i, file := range staged.Files {
		folder, outpost := p.keyOf(p.written[strings.TrimSuffix(file.Partition, "/")].Location)
		if outpost != nil {
			outpost.Add[i] = names[i]
		} else {
			p.Add[i] = folder + names[i]
		}
		p.Outcome.Added += file.Rows
	}
	if len(staged.Files) > 0 {
		return
	}
	for _, partition := range p.written {
		p.EmptyFolder, _ = p.keyOf(partition.Location)
	}
}

// finish adds what the catalog and the summary are to get.
func (p *planner) finish(ctx context.Context) error {
	for _, location := range slices.Sorted(maps.Keys(p.outposts)) {
		p.Outposts = append(p.Outposts, *p.outposts[location])
	}
	p.Outcome.Created = p.creates()
	p.Outcome.Notes = p.notes
	for _, column := range p.added {
		p.Outcome.Notes = append(p.Outcome.Notes, drift.Change{Column: column.Name}.Note(column.Type.String()))
	}
	if p.uncounted > 0 {
		p.Outcome.Notes = append(p.Outcome.Notes,
			fmt.Sprintf("files of other programs that were replaced, and whose rows are not counted: %d", p.uncounted))
	}
	if p.catalog != nil {
		delete(p.written, "")
		p.Registrations = []commit.Registration{{
			Connection: p.load.Write.Connection, Table: p.table, Creates: p.creates(), Replaces: p.insert.Replaces,
			Columns: p.added, Written: inOrder(p.written), Dropped: catalog.ValuesOf(inOrder(p.dropped)),
		}}
	}
	markers, err := p.place.Store.Names(ctx, p.place.Folder, commit.SuccessFile)
	p.MarksSuccess = len(markers) == 0 && p.table.Storage.Format != contracts.HiveTextFiles
	return err
}
