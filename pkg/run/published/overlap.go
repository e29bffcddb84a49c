package published

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// Of two runs that overlap, the one that started later has the newer rows. If it publishes first, the other must not
// replace them.

// contests reports whether two loads replace the same rows, so that their order decides which rows stay.
func (i intent) contests(other load) bool {
	orderedByTicks := other.Series == i.Series && !i.Tick.IsZero() && !other.Tick.IsZero()
	sameUpsert := i.Recipe != "" && i.Recipe == other.Recipe
	overwrites := i.Mode.Clears() && other.Mode.Clears() && !i.disjoint(other)
	return !orderedByTicks && (sameUpsert || overwrites)
}

// replacesAllOf reports whether the load would have left nothing of the other, had that come first.
func (l load) replacesAllOf(other load) bool {
	isLeft := func(partition string) bool { return !slices.Contains(l.Partitions, partition) }
	samePartitions := len(other.Partitions) > 0 && l.PartitionBy == other.PartitionBy &&
		!slices.ContainsFunc(other.Partitions, isLeft)
	return !l.Merged && (l.Mode == contracts.Overwrite || samePartitions || l.Region.Equal(other.Region))
}

// judgeOverlap leaves a write out if a later run has replaced all that it would, which gives the table that the two
// would have left in their order. It fails the write if that run has replaced only a part.
func (r *review) judgeOverlap(ctx context.Context) (verdict error) {
	if !r.replaces || r.run.Forced {
		return nil
	}
	others, err := r.overlapping(ctx)
	if err != nil {
		return err
	}
	for _, other := range others {
		here, err := r.runHere(ctx, other)
		switch later := other.Line.After(r.Line); {
		case err != nil:
			return err
		case !later && here == nil:
			if err := r.awaitEarlier(ctx, other); err != nil {
				return err
			}
		case !later:
		case here == nil || here.Steps[other.Step].InDoubt:
			verdict = r.errUndoes(other.Run)
		case here.Steps[other.Step].Outcome == nil:
		case other.replacesAllOf(r.load) && !r.run.FedIncrementally(r.Step):
			return needless(leftOutPrefix + fmt.Sprintf("run %s started later and has replaced these rows", other.Run))
		default:
			verdict = r.errUndoes(other.Run)
		}
	}
	return verdict
}

// overlapping lists the contesting loads that have begun to publish since the run started.
func (r *review) overlapping(ctx context.Context) ([]load, error) {
	others := slices.Clone(r.found[recentPrefix].Loads)
	if r.run.Steps[r.Step].Destination.System == "lake" { // Two connections to one folder each have their own sidecar.
		record, _, err := r.ledger.loads.Get(ctx, r.tableKeys[0])
		if err != nil {
			return nil, err
		}
		others = append(others, record.Loads...)
	}
	now := time.Now()
	return slices.DeleteFunc(others, func(other load) bool {
		// A start in the future shows that a clock was set back, and says nothing of the order.
		return other.Line.Equal(r.Line) || other.At.Before(r.Line) || other.Line.After(now) || !r.contests(other)
	}), nil
}

// awaitEarlier lets an earlier run of another data directory go first, as it may have looked before this one's receipt.
func (r *review) awaitEarlier(ctx context.Context, other load) error {
	if time.Since(other.At) >= publishWait {
		return nil
	}
	state, err := r.sidecar.Published(ctx, other.ID)
	if err == nil && state == connector.Unpublished {
		return errPublishing(other)
	}
	return err
}
