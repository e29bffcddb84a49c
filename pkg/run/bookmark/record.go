package bookmark

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// begin writes the load's bookmarks as begun, and then their objects.
func (p *publisher) begin(ctx context.Context) error {
	if err := p.removeLost(ctx); err != nil {
		return err
	}
	var entries []connector.Entry
	var objects []contracts.Object
	for _, m := range p.moves {
		needed, err := p.objectsOf(ctx, m.increment.Reached)
		if err != nil {
			return err
		}
		m.next = p.newBookmark(m, needed)
		if at := slices.IndexFunc(p.own, func(b *bookmark) bool { return b.Read == m.read }); at >= 0 {
			m.next = p.own[at] // It has the count from before any attempt published.
		} else {
			entry, err := m.next.entry(begunSuffix)
			if err != nil {
				return err
			}
			entries = append(entries, entry)
		}
		for _, object := range needed {
			if !m.next.done && (m.current == nil || !slices.Contains(m.current.Objects, entryName(object))) {
				objects = append(objects, object)
			}
		}
	}
	if len(entries) > 0 {
		if err := p.Sidecar.Write(ctx, entries...); err != nil {
			return err
		}
		if err := p.checkAlone(ctx); err != nil {
			return err
		}
	}
	return p.upload(ctx, p.Sidecar, objects)
}

// removeLost deletes the bookmarks of all the reads whose rows an empty target has lost. Once this load's rows show,
// those reads could not tell any more.
func (p *publisher) removeLost(ctx context.Context) error {
	if !p.emptied() {
		return nil
	}
	lost, kept := split(p.bookmarks, func(b *bookmark) bool {
		return b.state == connector.InDoubt || b.state == connector.Published && b.Rows > 0
	})
	p.bookmarks = kept
	for _, m := range p.moves {
		if slices.Contains(lost, m.current) {
			m.current = nil
		}
	}
	return remove(ctx, p.Sidecar, lost, slices.Concat(kept, p.own))
}

func (p *publisher) newBookmark(m *move, objects []contracts.Object) *bookmark {
	b := &bookmark{
		Format: contracts.Format, Name: fmt.Sprintf("%s%s-%d-%s", bookmarkPrefix, p.Load.ID, m.read, p.Load.Attempt),
		owner: p.owner(m.read, m.found.Nth), Recipe: p.recipe(), Load: p.Load.ID, Line: m.increment.Line, Read: m.read,
		Position: m.increment.Reached, Base: stampOf(m.increment.Begins()),
		Complete: p.overwrites() || p.emptied() || p.complete(),
		Mode:     p.Load.Write.Mode, Before: p.contents.Rows, Rows: p.contents.Rows + p.Rows,
	}
	if p.overwrites() {
		b.Rows = p.Rows
	}
	for _, object := range objects {
		b.Objects = append(b.Objects, entryName(object))
	}
	undecided := p.undecided(m.read, m.found.Nth, nil)
	for _, other := range p.bookmarks {
		outdated := other.state == connector.Published && !p.counts(other)
		if p.overwrites() || other == m.current || outdated || slices.Contains(undecided, other) {
			b.Replaces = append(b.Replaces, other.Name)
		}
	}
	return b
}

// checkAlone fails if a run in another data directory has begun to move one of the same cursors. Each of the two
// writes before it looks, so at least one sees the other.
func (p *publisher) checkAlone(ctx context.Context) error {
	now, err := readBookmarks(ctx, p.Sidecar)
	if err != nil {
		return err
	}
	for _, b := range now {
		isNew := b.Load != p.Load.ID && !slices.ContainsFunc(p.bookmarks, named(b.Name))
		if isNew && slices.ContainsFunc(p.moves, func(m *move) bool { return p.rank(b, m.read, m.found.Nth) > 0 }) {
			return p.errOvertaken()
		}
	}
	return nil
}

// finish writes the bookmarks as done, and deletes what they replace.
func (p *publisher) finish(ctx context.Context) error {
	contents, err := p.Sidecar.Contents(ctx)
	if err != nil {
		return err
	}
	var entries []connector.Entry
	var begun, replaced []string
	var next []*bookmark
	for _, m := range p.moves {
		next = append(next, m.next)
		begun = append(begun, m.next.Name+begunSuffix)
		replaced = append(replaced, m.next.Replaces...)
		if m.next.done {
			continue
		}
		if err := p.describeTarget(ctx, m, contents); err != nil {
			return err
		}
		entry, err := m.next.entry(doneSuffix)
		if err != nil {
			return err
		}
		entries = append(entries, entry)
	}
	if len(entries) > 0 {
		if err := p.Sidecar.Write(ctx, entries...); err != nil {
			return err
		}
	}
	gone, kept := split(p.bookmarks, func(b *bookmark) bool { return slices.Contains(replaced, b.Name) })
	return remove(ctx, p.Sidecar, gone, slices.Concat(kept, next), begun...)
}

// describeTarget notes in a bookmark what a later run needs to tell whether the target has lost its rows.
func (p *publisher) describeTarget(ctx context.Context, m *move, contents connector.Contents) (err error) {
	m.next.Rows = contents.Rows
	switch {
	case p.Rows > 0:
		m.next.Rows = max(contents.Rows, 1) // Someone may have emptied it already.
		m.next.Marks, err = p.Sidecar.Mark(ctx, p.Job.Steps[m.read].Read.Wanted().Cursor)
	case m.current != nil && m.increment.Begins() != nil:
		m.next.Rows = m.current.Rows
		m.next.Marks = m.current.Marks
	}
	return err
}
