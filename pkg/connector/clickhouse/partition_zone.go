package clickhouse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
)

// checkPartitionZones refuses to overwrite periods that the job counts in one time zone and the table in another. The
// last evening of a February in New York would otherwise replace all of a March in UTC.
func (s *destination) checkPartitionZones() error {
	if s.load.Write.Mode != contracts.OverwritePartitions {
		return nil
	}
	key := partitionby.Parse(keyTerms(s.target.partitionKey), nil)
	for _, given := range partitionby.Parse(s.load.Write.PartitionBy, s.load.Schema) {
		inKey := slices.IndexFunc(key, func(own partitionby.Term) bool {
			return own.Grain == given.Grain && strings.EqualFold(own.Column, given.Column)
		})
		inTable := slices.IndexFunc(s.existing, func(c column) bool { return strings.EqualFold(c.Name, given.Column) })
		if given.Grain == "" || inKey < 0 || inTable < 0 || s.existing[inTable].Type.Class != fit.Instant {
			continue
		}
		own := key[inKey]
		columnZone := s.existing[inTable].Type.Zone
		counted := cmp.Or(own.Zone, columnZone)
		meant := s.meantZone(given, own, columnZone)
		if !beginAlike(given.Grain, meant, counted) {
			return fmt.Errorf("partition_by: %s counts in %s, but the partitions of %s count in %s, so other rows than "+
				"those meant would be replaced; use `replace_where`, or write %s(%s, %s) for the table's own periods",
				given.Text, meant, s.load.Write.Table, counted, grainFunctions[own.Grain], own.Column, literal(counted))
		}
	}
	return nil
}

// meantZone returns the time zone in which a job's term counts, given the term of the table's key that it stands for.
func (s *destination) meantZone(given, own partitionby.Term, columnZone string) string {
	if given.Zone != "" {
		return given.Zone
	}
	// Users know the keys of their own tables. One that Millrace created has the zone of the job that did so.
	namesOwnKey := !s.model.Own && own.Zone == "" && (given.IsClickHouses() || given.Function == own.Function)
	at := s.load.Schema.Index(given.Column)
	// Dates and wall times are read in the column's zone, whatever the job's is.
	hasInstants := at >= 0 && s.load.Schema[at].Type.Kind == contracts.Timestamp
	if namesOwnKey || !hasInstants {
		return columnZone
	}
	return cmp.Or(s.load.Timezone, "UTC")
}

// beginAlike reports whether the periods of two time zones begin at the same instants. It compares their clocks on each
// day since 1970, as one zone has several names, such as UTC and Etc/UTC.
func beginAlike(grain partitionby.Grain, first, second string) bool {
	if first == second {
		return true
	}
	firstZone, firstErr := time.LoadLocation(first)
	secondZone, secondErr := time.LoadLocation(second)
	if firstErr != nil || secondErr != nil {
		return false
	}
	for day := startOf(1970); day.Year() < 2040; day = day.AddDate(0, 0, 1) {
		_, firstOffset := day.In(firstZone).Zone()
		_, secondOffset := day.In(secondZone).Zone()
		apart := time.Duration(firstOffset-secondOffset) * time.Second
		if grain == partitionby.Hour {
			apart %= time.Hour
		}
		if apart != 0 {
			return false
		}
	}
	return true
}
