package script

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// A MERGE into a large table has two batches before its own. The first computes its source, and the second the ranges
// in which the source's keys lie. Only the part of the target in those ranges is then read.

// narrowedFrom is the size, as text, from which a target is dearer to read than those two batches are to run.
const narrowedFrom = 16 << 20

// mergeProgress is what the first batches of a MERGE have found.
type mergeProgress struct {
	Source *contracts.Output `json:"source,omitempty"`
	// Keys are those whose values Source has.
	Keys []spark.Key `json:"keys,omitempty"`
	// Ranges is by the position of the key. It is nil until they have been computed.
	Ranges map[int][]keyRange `json:"ranges,omitzero"`
}

// keyRange has "" for an end that is open.
type keyRange struct {
	Low  string `json:"low"`
	High string `json:"high"`
}

func (c *changing) keptSource() *spark.Table {
	rows := c.state.Current.Merge.Source
	if rows == nil {
		return nil
	}
	source := relation{key: "the source of the MERGE", qualifier: []string{"source_of_" + c.subject()}}
	return new(c.keptTable(source, columnsOf(rows.Schema), rows))
}

// findKeys returns the next batch that finds the ranges of the source's keys, or nil if none is needed. Only a run has
// such batches, since they make no difference to the rows.
func (c *changing) findKeys(changes spark.Changes) (*plan.Batch, error) {
	size := c.stored.Deferred.Bytes
	isLarge := size == contracts.Unknown || size >= narrowedFrom
	isRun := (c.options.Run != "" || c.call != nil) && !c.explains
	found := &c.state.Current.Merge
	switch {
	case found.Source != nil && !slices.Equal(found.Keys, changes.Keys):
		return nil, fmt.Errorf("the columns of %s or of the source have just been changed; run again", c.to.relation)
	case changes.Source != nil && isLarge && isRun && !c.readsTargetByOtherName():
		found.Keys = changes.Keys
		return c.result("source_for_"+c.subject(), c.Text, *changes.Source, sequel{MergeSource: true, More: true})
	case changes.Ranges != nil && found.Ranges == nil:
		return c.result("keys_for_"+c.subject(), c.Text, *changes.Ranges, sequel{MergeRanges: true, More: true})
	default:
		return nil, nil
	}
}

func (s *Session) takeRanges(ctx context.Context) error {
	ranges := map[int][]keyRange{}
	err := s.world.Rows(ctx, *s.result, func(cells []*string) error {
		key, err := strconv.Atoi(*cells[0])
		ranges[key] = append(ranges[key], keyRange{Low: usableBound(*cells[1]), High: usableBound(*cells[2])})
		return err
	})
	if err == nil {
		s.state.Current.Merge.Ranges = ranges
	}
	return err
}

// usableBound gives "" for a bound that is not fit to be stored and sent to a database.
func usableBound(bound string) string {
	const longest = 256
	if len(bound) > longest || strings.ContainsRune(bound, 0) {
		return ""
	}
	return bound
}

// keyCondition holds for each row of the target that the source can match. It is nil if that is not known.
func (c *changing) keyCondition(keys []spark.Key) *contracts.Condition {
	ranges := c.state.Current.Merge.Ranges
	if ranges == nil {
		return nil
	}
	var ofKeys []*contracts.Condition
	for i, key := range keys {
		var either []*contracts.Condition
		for _, values := range ranges[i] {
			either = append(either, values.condition(key.Column))
		}
		if key.NullSafe || either == nil { // No condition is false for all rows, and this one comes nearest.
			either = append(either, &contracts.Condition{Operator: contracts.IsNull, Column: key.Column})
		}
		ofKeys = append(ofKeys, contracts.AnyOf(either...))
	}
	return contracts.AllOf(ofKeys...)
}

func (r keyRange) condition(column string) *contracts.Condition {
	bound := func(operator contracts.Operator, value string) *contracts.Condition {
		if value == "" {
			return nil
		}
		return &contracts.Condition{Operator: operator, Column: column, Value: value}
	}
	return contracts.AllOf(bound(contracts.GreaterOrEqual, r.Low), bound(contracts.LessOrEqual, r.High))
}
