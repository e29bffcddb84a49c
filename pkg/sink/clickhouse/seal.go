package clickhouse

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/fault"
	"github.com/millrace-etl/millrace/pkg/sink"
)

// method is how gathered rows enter the target.
type method string

const (
	byRename   method = "rename"   // a new table takes the missing target's name
	byExchange method = "exchange" // a new table and the target swap names
	byReplace  method = "replace"  // partitions are replaced
	byAttach   method = "attach"   // the parts are added
	byInsert   method = "insert"   // only an insert feeds views, and replicas would take repeated parts for a retry
)

func (s *site) method() method {
	mode, t := s.load.Write.Mode, s.target
	switch {
	case t.missing():
		return byRename
	case mode == contracts.Overwrite && s.swaps():
		return byExchange
	case mode != contracts.Append:
		return byReplace
	case t.mergeTree() && !t.replicated() && len(t.views) == 0:
		return byAttach
	default:
		return byInsert
	}
}

// sealed is the state from Seal to Publish.
type sealed struct {
	Attempt    string                 `json:"attempt"`
	Method     method                 `json:"method"`
	Definition string                 `json:"definition"` // the target's
	Wide       widened                `json:"wide,omitempty"`
	Before     census                 `json:"before"`
	Outcome    contracts.WriteOutcome `json:"outcome"`
}

// Seal attaches the winning attempts to one table, and counts it.
func (s *Server) Seal(ctx context.Context, load sink.Load, _ sink.State, parts []sink.Part) (sink.State, error) {
	at, err := s.visit(ctx, load)
	if err != nil {
		return nil, err
	}
	if err := at.checkEngine(); err != nil {
		return nil, err
	}
	found, err := at.gather(ctx, at.gathered(load.Attempt, ready), parts)
	if err != nil {
		return nil, err
	}
	state := sealed{Attempt: load.Attempt, Method: at.method(), Definition: at.target.definition(), Wide: found.Wide}
	if state.Before, err = at.census(ctx, state.Method); err != nil {
		return nil, err
	}
	state.Outcome = contracts.WriteOutcome{Created: at.target.missing(), Added: sink.Rows(parts), Notes: at.remarks(found)}
	if load.Write.Mode == contracts.Overwrite {
		state.Outcome.Removed = state.Before.Rows
	} else if state.Method == byReplace {
		if state.Outcome.Removed, err = at.countReplaced(ctx, at.gathered(load.Attempt, ready)); err != nil {
			return nil, err
		}
	}
	return json.Marshal(state)
}

func (s *site) gather(ctx context.Context, name string, parts []sink.Part) (total notes, err error) {
	tables, err := s.ownTables(ctx, "chunk")
	if err != nil {
		return total, err
	}
	staged, noted := map[string]table{}, map[string]notes{}
	for _, t := range tables {
		var n notes
		if json.Unmarshal([]byte(t.comment), &n) == nil {
			staged[t.name], noted[t.name] = t, n
		}
		if s.target.missing() {
			total.Wide = total.Wide.with(n.Wide...)
		}
	}
	definition, err := s.createGathering(ctx, name, total)
	if err != nil {
		return total, err
	}
	for _, part := range parts {
		source := s.chunkTable(part.Index, part.Attempt)
		found := noted[source]
		// The target changed, another chunk widened a column, or the server lost rows in a crash.
		if t := staged[source]; t.definition() != definition || t.rows != part.Rows {
			source = s.chunkTable(part.Index, s.load.Attempt)
			if found, err = s.stage(ctx, part, source, total.Wide); err != nil {
				return total, err
			}
		}
		if len(found.Wide) > len(total.Wide) && s.target.missing() {
			// The next attempt finds the wider table.
			return total, fault.Passing(fmt.Errorf("the types for %s changed while its chunks were gathered", s.load.Write.Table))
		}
		total.Emptied += found.Emptied
		if err := s.exec(ctx, "ALTER TABLE "+s.sql(name)+" ATTACH PARTITION ALL FROM "+s.sql(source)); err != nil {
			return total, err
		}
	}
	return total, s.expectRows(ctx, name, sink.Rows(parts))
}

func (s *site) createGathering(ctx context.Context, name string, n notes) (definition string, err error) {
	if err := s.createStaging(ctx, name, n); err != nil {
		return "", err
	}
	created, err := s.tables(ctx, "name = "+literal(name))
	if err == nil && len(created) == 0 {
		err = errGone(name)
	}
	if err != nil {
		return "", err
	}
	return created[0].definition(), nil
}

func (s *site) expectRows(ctx context.Context, name string, expected int64) error {
	rows, err := s.count(ctx, name)
	if err == nil && rows != expected {
		return fmt.Errorf("ClickHouse staged %d rows where the chunks have %d, so they were not published; run the job again", rows, expected)
	}
	return err
}

func (s *site) remarks(found notes) (remarks []string) {
	for _, path := range found.Wide {
		remarks = append(remarks, fmt.Sprintf("%s has a wider type than usual: DateTime64 for dates beyond Date32, or a Nullable tuple for NULL structs", path))
	}
	if found.Emptied > 0 {
		remarks = append(remarks, fmt.Sprintf("%d NULL arrays or maps became empty ones", found.Emptied))
	}
	if s.load.Write.Mode != contracts.Append && len(s.target.views) > 0 {
		remarks = append(remarks, "an overwrite feeds no materialized view, so these still hold what earlier inserts gave them: "+
			strings.Join(s.target.views, ", "))
	}
	return remarks
}
