package sqlsink

import (
	"context"
	"fmt"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/marks"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

type sidecar struct {
	sink *Sink
	load connector.Load
}

// Sidecar implements connector.Sink.
func (s *Sink) Sidecar(load connector.Load) connector.Sidecar { return sidecar{s, load} }

func (s sidecar) use(ctx context.Context, work func(c call, target Table) error) error {
	return s.sink.use(ctx, s.load, func(c call) error {
		target, err := c.locate(ctx)
		if err != nil {
			return err
		}
		return work(c, target)
	})
}

func (s sidecar) Read(ctx context.Context, prefixes []string, found func(connector.Entry) error) error {
	return s.use(ctx, func(c call, target Table) error {
		for _, prefix := range prefixes {
			if err := c.store(target, target.Name).read(ctx, prefix, found); err != nil {
				return err
			}
		}
		return nil
	})
}

// Write commits each entry by itself, so that a paused worker holds no lock.
func (s sidecar) Write(ctx context.Context, entries ...connector.Entry) error {
	return s.use(ctx, func(c call, target Table) error {
		if err := c.ensureState(ctx, target); err != nil {
			return err
		}
		for _, entry := range entries {
			if err := c.store(target, target.Name).put(ctx, entry); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s sidecar) Delete(ctx context.Context, names ...string) error {
	return s.use(ctx, func(c call, target Table) error {
		if !target.HasState {
			return nil
		}
		for _, name := range names {
			if err := c.store(target, target.Name).removeWithPieces(ctx, name); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s sidecar) Contents(ctx context.Context) (connector.Contents, error) {
	contents := connector.Contents{Exact: true}
	err := s.use(ctx, func(c call, target Table) (err error) {
		contents.Missing = target.Missing()
		if !contents.Missing {
			contents.Rows, err = c.count(ctx, "FROM "+c.sql(target))
		}
		return err
	})
	return contents, err
}

// Published first waits for an attempt that is under way, whose commit would make the answer wrong.
func (s sidecar) Published(ctx context.Context, load string) (connector.Publication, error) {
	publication := connector.Unpublished
	err := s.use(ctx, func(c call, target Table) error {
		c.load.ID = load
		if err := c.session.Displace(ctx, Claim{load, WholeLoad}); err != nil {
			return err
		}
		record, err := c.record(ctx, target)
		if err != nil {
			return err
		}
		unnamed, err := c.awaitsName(ctx, target, record)
		if record != nil && !unnamed {
			publication = connector.Published
		}
		return err
	})
	return publication, err
}

func (s sidecar) Mark(ctx context.Context, cursor string) (noted connector.Marks, err error) {
	err = s.use(ctx, func(c call, target Table) (err error) {
		noted, err = c.marked(target).Mark(ctx, cursor)
		return err
	})
	return noted, err
}

func (s sidecar) Holds(ctx context.Context, noted connector.Marks) (holds bool, err error) {
	err = s.use(ctx, func(c call, target Table) (err error) {
		if !target.Missing() {
			holds, err = c.marked(target).Holds(ctx, noted)
		}
		return err
	})
	return holds, err
}

func (c call) marked(target Table) marks.Table {
	from := " FROM " + c.sql(target)
	// Each takes an expression in which %s stands for the column. CONCAT makes text of any type, in all databases.
	highest := func(of string) func(context.Context, string) (string, error) {
		return func(ctx context.Context, column string) (string, error) {
			filled := from + " WHERE " + c.name(column) + " IS NOT NULL HAVING count(*) > 0"
			rows, err := c.texts(ctx, "SELECT "+fmt.Sprintf(of, c.name(column))+filled)
			if err != nil || len(rows) == 0 {
				return "", err
			}
			return rows[0][0], nil
		}
	}
	has := func(of string) func(context.Context, string, string) (bool, error) {
		return func(ctx context.Context, column, value string) (bool, error) {
			query := rdbms.Plain("SELECT 1"+from+" WHERE "+fmt.Sprintf(of, c.name(column))+" = ", value)
			query.Text += c.dialect.Syntax().Mark(1, query.Values[0]) + " LIMIT 1"
			rows, err := rdbms.Texts(ctx, c.session, query)
			return len(rows) > 0, err
		}
	}
	digest := func(text string) string {
		return c.dialect.Digest([]Column{{Type: "text", Base: "text"}}, []string{text})
	}
	marked := marks.Table{
		Highest: highest("CONCAT(max(%s))"), Has: has("%s"),
		HighestDigest: highest(digest("max(CONCAT(%[1]s))")), HasDigest: has(digest("CONCAT(%[1]s)")),
	}
	for _, column := range target.Columns {
		marked.Add(column.Name, c.dialect.Fit(column).Holder())
	}
	return marked
}
