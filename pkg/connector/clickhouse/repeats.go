package clickhouse

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// A new table keeps text that repeats as LowCardinality. All staging tables of a load must agree on that, so the first
// chunk to be staged decides, and leaves its choice in the comment of an empty table.
const (
	// fewestSampled rows are needed to tell. A smaller table would gain nothing.
	fewestSampled = 5000
	mostDistinct  = 8192 // the server's own limit on one dictionary
	fewestRepeats = 10   // of each value, on average
)

// repeatingColumns returns the columns that a missing target is to have as LowCardinality.
func (s *destination) repeatingColumns(ctx context.Context, part connector.Part) (names []string, err error) {
	candidates := s.dictionaryCandidates()
	// A small first chunk is mostly the only one. If it is not, Seal stages it again.
	if !s.target.missing() || len(candidates) == 0 || part.Index == 0 && part.Rows < fewestSampled {
		return nil, nil
	}
	choice := s.stagingName("layout")
	found, err := s.tables(ctx, "name = "+literal(choice))
	if err != nil {
		return nil, err
	}
	if len(found) > 0 {
		return namesIn(found[0])
	}
	file, err := part.Fetch(ctx)
	if err != nil {
		return nil, err
	}
	names, err = repeatingIn(file, candidates)
	if err != nil && !errors.Is(err, parquet.ErrUnreadable) {
		return nil, err
	}
	comment, err := json.Marshal(names)
	if err != nil {
		return nil, err
	}
	create := "CREATE TABLE IF NOT EXISTS " + s.qualified(choice) + " (unused UInt8) ENGINE = Memory"
	if err := s.exec(ctx, create+commentClause(string(comment))); err != nil {
		return nil, err
	}
	chosen, err := s.table(ctx, choice)
	if err != nil {
		return nil, err
	}
	return namesIn(chosen)
}

func namesIn(choice table) (names []string, err error) {
	err = json.Unmarshal([]byte(choice.comment), &names)
	return names, err
}

// dictionaryCandidates are the text columns, without those by which a write tells rows apart.
func (s *destination) dictionaryCandidates() (names []string) {
	write := s.load.Write
	identifying := slices.Concat(write.Key, write.LatestBy, write.PartitionBy)
	for _, column := range s.load.Schema {
		identifies := slices.ContainsFunc(identifying, func(name string) bool { return strings.EqualFold(name, column.Name) })
		if column.Type.Kind == contracts.String && !identifies && !s.declaredFor(column).UUID {
			names = append(names, column.Name)
		}
	}
	return names
}

// repeatingIn judges the candidates by the file's first row group.
func repeatingIn(path string, candidates []string) (names []string, err error) {
	file, err := parquet.OpenFile(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	w := takeBlockWriter()
	defer idleBlockWriters.Put(w)
	for _, node := range file.Columns {
		if len(file.Groups) == 0 || node.Type.Kind != contracts.String || !slices.Contains(candidates, node.Name) {
			continue
		}
		if err := file.Read(0, node, &w.values); err != nil {
			return nil, err
		}
		distinct := len(w.values.Entries)
		if w.values.Count >= fewestSampled && distinct <= min(mostDistinct, w.values.Count/fewestRepeats) {
			names = append(names, node.Name)
		}
	}
	return names, nil
}
