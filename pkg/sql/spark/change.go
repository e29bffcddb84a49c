package spark

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/analyser"
	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/syntax"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

type (
	// Target is the table whose rows a statement changes.
	Target = analyser.Target
	// Key is a column of a MERGE's target that ON equates with a value of the source.
	Key = analyser.Key
)

// Changes is the query for the rows of a contracts.ChangeRows write.
type Changes struct {
	Query
	// Updated and Inserted are those of contracts.RowChanges.
	Updated, Inserted []string
	// Evolves says that the rows have columns or fields which the target is to get.
	Evolves bool
	// Keys is set for a MERGE in which only the target's rows matter whose keys the source has. Source, if set, then
	// computes the rows for Target.KeptSource.
	Keys   []Key
	Source *Query
	// Ranges is set once the source is kept. Its rows are ranges that hold all the source's keys other than NULL. Each
	// has three strings: a position in Keys, and the least and the greatest value as a contracts.Condition spells them.
	Ranges *Query
}

// Change translates the text of a statement.RowChange.
func (s Session) Change(text statement.Source, target Target) (Changes, error) {
	return s.changes(text, func(script analyser.Script) analyser.Changes { return script.Change(target) })
}

// FrameChange is Change for the package dataframe, which builds the statement's tree.
func (s Session) FrameChange(target Target, build analyser.BuildChange) (Changes, error) {
	return s.changes(statement.Source{}, func(script analyser.Script) analyser.Changes {
		return script.FrameChange(target, build)
	})
}

func (s Session) changes(text statement.Source, work func(analyser.Script) analyser.Changes) (Changes, error) {
	result, env, err := inSession(s, text, work)
	changes := Changes{
		Query: queryOf(result.Result, env), Updated: result.Updated, Inserted: result.Inserted,
		Evolves: result.Evolves, Keys: result.Keys,
	}
	if result.Source != nil {
		changes.Source = new(queryOf(*result.Source, env))
	}
	if result.Ranges != nil {
		changes.Ranges = new(queryOf(*result.Ranges, env))
	}
	return changes, err
}

// VersionSuffix reads what Delta takes after an @ at the end of a table's path: v3, or a time as yyyyMMddHHmmssSSS.
func VersionSuffix(text string) (_ contracts.AsOf, found bool) { return syntax.VersionSuffix(text) }
