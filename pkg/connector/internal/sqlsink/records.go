package sqlsink

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

// StateTable lies in the schema of the targets, and has their sidecars' entries and the permits and records of their
// loads. Its columns target and name are text that compares by its bytes, and form its primary key. The first has a
// table's name and the second up to 255 ASCII characters. Its column content is long text, and has base64.
const StateTable = ownPrefix + "state"

// The permits, records and turns are entries of this target, which is no table's name.
const allLoads = ""

// store reads and writes the entries of one target in the StateTable.
type store struct {
	call
	table  string
	exists bool
	target string
}

func (c call) store(beside Table, target string) store {
	return store{c, c.sql(Table{Schema: beside.Schema, Name: StateTable}), beside.HasState, target}
}

// statement replaces each ? by the placeholder for a value. The first value is the target.
func (s store) statement(before, after string, values ...string) rdbms.SQL {
	bound := rdbms.Plain(before+" "+s.table+" ", append([]string{s.target}, values...)...)
	for i, piece := range strings.Split(after, "?") {
		if i > 0 {
			bound.Text += s.dialect.Syntax().Mark(i, bound.Values[i-1])
		}
		bound.Text += piece
	}
	return bound
}

// startingWith is the condition that a name has a prefix. It takes the prefix, and then that followed by afterAll.
const (
	startingWith = "WHERE target = ? AND name >= ? AND name < ?"
	afterAll     = "~"
)

func (s store) read(ctx context.Context, prefix string, found func(connector.Entry) error) error {
	if !s.exists {
		return nil
	}
	query := s.statement("SELECT name, content FROM", startingWith, prefix, prefix+afterAll)
	rows, err := rdbms.Texts(ctx, s.session, query)
	if err != nil {
		return err
	}
	for _, row := range rows {
		content, isWhole, err := s.contentOf(ctx, row[0], row[1])
		if err == nil && isWhole {
			err = found(connector.Entry{Name: row[0], Content: content})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s store) contentOf(ctx context.Context, name, stored string) (content []byte, isWhole bool, err error) {
	if strings.HasPrefix(stored, piecesLabel) {
		return s.join(ctx, name, stored)
	}
	if content, err = base64.StdEncoding.DecodeString(stored); err != nil {
		return nil, false, fmt.Errorf("the entry %s of %s is damaged: %w", name, s.table, err)
	}
	return content, true, nil
}

func (s store) has(ctx context.Context, prefix string) (found bool, err error) {
	err = s.read(ctx, prefix, func(connector.Entry) error {
		found = true
		return nil
	})
	return found, err
}

func (s store) insert(ctx context.Context, entry connector.Entry) error {
	return s.insertRow(ctx, entry.Name, base64.StdEncoding.EncodeToString(entry.Content))
}

func (s store) insertRow(ctx context.Context, name, content string) error {
	_, err := s.session.Change(ctx, s.statement("INSERT INTO", "(target, name, content) VALUES (?, ?, ?)", name, content))
	return err
}

// remove reports whether the entry was there.
func (s store) remove(ctx context.Context, name string) (bool, error) {
	removed, err := s.session.Change(ctx, s.statement("DELETE FROM", "WHERE target = ? AND name = ?", name))
	return removed > 0, err
}

func (c call) ensureState(ctx context.Context, target Table) error {
	if target.HasState {
		return nil
	}
	return c.session.CreateState(ctx, target)
}

// The dot ends a load's id, so that neither name is a prefix of another load's.
func recordName(load string) string   { return "published." + load + "." }
func permitPrefix(load string) string { return "permit." + load + "." }

// Each target has a turn, which is an entry that a transaction writes anew before it replaces rows. So two loads that
// know nothing of each other, as from two data directories, cannot both find the same rows missing and add them.
func turnOf(target Table) connector.Entry {
	return connector.Entry{Name: fmt.Sprintf("turn.%x", sha256.Sum256([]byte(target.Name)))}
}

func (c call) ensureTurn(ctx context.Context, target Table) error {
	loads := c.store(target, allLoads)
	exists, err := loads.has(ctx, turnOf(target).Name)
	if err != nil || exists {
		return err
	}
	return loads.put(ctx, turnOf(target))
}

func (c call) takeTurn(ctx context.Context, target Table) error {
	loads := c.store(target, allLoads)
	if _, err := loads.remove(ctx, turnOf(target).Name); err != nil {
		return err
	}
	return loads.insert(ctx, turnOf(target))
}

func (c call) writePermit(ctx context.Context, target Table) (permit string, err error) {
	if err := c.ensureState(ctx, target); err != nil {
		return "", err
	}
	if err := c.ensureTurn(ctx, target); err != nil {
		return "", err
	}
	permit = permitPrefix(c.load.ID) + c.load.Attempt
	return permit, c.store(target, allLoads).insert(ctx, connector.Entry{Name: permit})
}

func (c call) writeRecord(ctx context.Context, target Table, outcome contracts.WriteOutcome) error {
	content, err := json.Marshal(outcome)
	if err != nil {
		return err
	}
	return c.store(target, allLoads).insert(ctx, connector.Entry{Name: recordName(c.load.ID), Content: content})
}

// record returns the outcome of the load's transaction, or nil if none has been committed.
func (c call) record(ctx context.Context, target Table) (outcome *contracts.WriteOutcome, err error) {
	err = c.store(target, allLoads).read(ctx, recordName(c.load.ID), func(entry connector.Entry) error {
		return json.Unmarshal(entry.Content, &outcome)
	})
	return outcome, err
}

// awaitsName reports whether a load's transaction has filled a new table that has yet to get the target's name.
func (c call) awaitsName(ctx context.Context, target Table, record *contracts.WriteOutcome) (bool, error) {
	if record == nil || !record.Created || c.dialect.TransactionalDDL() {
		return false, nil
	}
	return c.has(ctx, c.staging(target))
}

// revoke keeps any attempt of the load from publishing, and forgets a transaction whose rows will never show.
func (c call) revoke(ctx context.Context, target Table) error {
	loads := c.store(target, allLoads)
	err := loads.read(ctx, permitPrefix(c.load.ID), func(permit connector.Entry) error {
		_, err := loads.remove(ctx, permit.Name)
		return err
	})
	if err != nil || c.dialect.TransactionalDDL() {
		return err
	}
	record, err := c.record(ctx, target)
	if err != nil {
		return err
	}
	unnamed, err := c.awaitsName(ctx, target, record)
	if unnamed {
		_, err = loads.remove(ctx, recordName(c.load.ID))
	}
	return err
}
