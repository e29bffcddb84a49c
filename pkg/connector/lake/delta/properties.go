package delta

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// These are the table properties that Millrace itself follows.
const (
	checkpointInterval   = "delta.checkpointInterval"
	statsAsJSON          = "delta.checkpoint.writeStatsAsJson"
	statsAsStruct        = "delta.checkpoint.writeStatsAsStruct"
	mappingMode          = "delta.columnMapping.mode"
	maxColumnID          = "delta.columnMapping.maxColumnId"
	indexedColumns       = "delta.dataSkippingNumIndexedCols"
	statsColumns         = "delta.dataSkippingStatsColumns"
	stringPrefixLength   = "delta.dataSkippingStringPrefixLength"
	fileRetention        = "delta.deletedFileRetentionDuration"
	logRetention         = "delta.logRetentionDuration"
	transactionRetention = "delta.setTransactionRetentionDuration"
	enableLogCleanup     = "delta.enableExpiredLogCleanup"
	enableTypeWidening   = "delta.enableTypeWidening"
	enableRowTracking    = "delta.enableRowTracking"
	rowTrackingSuspended = "delta.rowTrackingSuspended"
	rowIDColumn          = "delta.rowTracking.materializedRowIdColumnName"
	rowVersionColumn     = "delta.rowTracking.materializedRowCommitVersionColumnName"
	enableCommitTimes    = "delta.enableInCommitTimestamps"
	commitTimesVersion   = "delta.inCommitTimestampEnablementVersion"
	commitTimesTimestamp = "delta.inCommitTimestampEnablementTimestamp"
	minReaderVersion     = "delta.minReaderVersion"
	minWriterVersion     = "delta.minWriterVersion"

	constraintPrefix = "delta.constraints."
	featurePrefix    = "delta.feature."
)

// These are the values of mappingMode.
const (
	noMapping     = "none"
	mappingByName = "name"
	mappingByID   = "id"
)

const (
	day                  = 24 * time.Hour
	defaultFileRetention = 7 * day
	defaultLogRetention  = 30 * day
)

type properties map[string]string

func (p properties) isTrue(key string) bool { return strings.EqualFold(p[key], "true") }

func (p properties) isFalse(key string) bool { return strings.EqualFold(p[key], "false") }

func (p properties) mappingMode() string { return cmp.Or(strings.ToLower(p[mappingMode]), noMapping) }

func (p properties) number(key string, otherwise int64) int64 {
	value, err := strconv.ParseInt(p[key], 10, 64)
	if err != nil {
		return otherwise
	}
	return value
}

// FileRetention is how long a table with the properties wants its removed files kept.
func FileRetention(ofTable map[string]string) time.Duration {
	return properties(ofTable).duration(fileRetention, defaultFileRetention)
}

// duration takes a period that it cannot read for an endless one, so that nothing is deleted early.
func (p properties) duration(key string, otherwise time.Duration) time.Duration {
	text, isSet := p[key]
	if !isSet {
		return otherwise
	}
	if period, ok := parseInterval(text); ok {
		return period
	}
	return math.MaxInt64
}

var intervalUnits = map[string]time.Duration{
	"week": 7 * day, "day": day, "hour": time.Hour, "minute": time.Minute, "second": time.Second,
	"millisecond": time.Millisecond, "microsecond": time.Microsecond,
}

// parseInterval reads a period such as "interval 1 day 12 hours".
func parseInterval(text string) (period time.Duration, ok bool) {
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval"))
	if len(words) == 0 || len(words)%2 != 0 {
		return 0, false
	}
	for pair := range slices.Chunk(words, 2) {
		count, err := strconv.ParseUint(pair[0], 10, 63)
		unit := intervalUnits[strings.TrimSuffix(pair[1], "s")]
		if err != nil || unit == 0 {
			return 0, false
		}
		if time.Duration(count) > (math.MaxInt64-period)/unit {
			return math.MaxInt64, true
		}
		period += time.Duration(count) * unit
	}
	return period, true
}

// valueRule is what a property's value may be.
type valueRule struct {
	accepts  func(value string) bool
	expected string
}

func oneOf(values ...string) valueRule {
	accepts := func(value string) bool {
		return slices.ContainsFunc(values, func(allowed string) bool { return strings.EqualFold(allowed, value) })
	}
	return valueRule{accepts, strings.Join(values, " or ")}
}

func between(least, most int64) valueRule {
	accepts := func(value string) bool {
		number, err := strconv.ParseInt(value, 10, 64)
		return err == nil && least <= number && number <= most
	}
	return valueRule{accepts, fmt.Sprintf("a whole number from %d to %d", least, most)}
}

var (
	anyText   = valueRule{func(string) bool { return true }, "any text"}
	aBoolean  = oneOf("true", "false")
	aPositive = between(1, math.MaxInt32)
	aPeriod   = valueRule{
		func(value string) bool {
			_, ok := parseInterval(value)
			return ok
		},
		"a period such as 'interval 7 days'",
	}
)

// settable has the properties under "delta." that a statement may set. Those after the first group only tune other
// programs.
var settable = map[string]valueRule{
	"delta.appendOnly": aBoolean, "delta.enableChangeDataFeed": aBoolean, "delta.enableDeletionVectors": aBoolean,
	"delta.checkpointPolicy": oneOf("classic", "v2"), checkpointInterval: aPositive,
	statsAsJSON: aBoolean, statsAsStruct: aBoolean, mappingMode: oneOf(noMapping, mappingByName, mappingByID),
	indexedColumns: between(-1, math.MaxInt32), statsColumns: anyText, stringPrefixLength: aPositive,
	fileRetention: aPeriod, logRetention: aPeriod, transactionRetention: aPeriod, enableLogCleanup: aBoolean,
	enableTypeWidening: aBoolean, enableRowTracking: aBoolean, enableCommitTimes: aBoolean,
	minReaderVersion: between(1, listingReader), minWriterVersion: between(1, listingWriter),

	"delta.autoOptimize": aBoolean, "delta.autoOptimize.autoCompact": anyText,
	"delta.autoOptimize.optimizeWrite":  aBoolean,
	"delta.checkpointRetentionDuration": aPeriod, "delta.isolationLevel": oneOf("Serializable", "WriteSerializable"),
	"delta.parquet.compression.codec": anyText, "delta.parquet.format.version": anyText,
	"delta.randomizeFilePrefixes": aBoolean, "delta.randomPrefixLength": aPositive,
	"delta.targetFileSize": anyText, "delta.tuneFileSizesForRewrites": aBoolean,
}

// checkProperty returns the one spelling of a key that a statement sets, or refuses it.
func checkProperty(key, value string) (string, error) {
	lower := strings.ToLower(key)
	rule := oneOf("supported", "enabled")
	switch {
	case !strings.HasPrefix(lower, "delta."):
		return key, nil
	case strings.HasPrefix(lower, constraintPrefix):
		return "", fmt.Errorf("the property %.200s needs the feature checkConstraints, which Millrace does not enforce; "+
			"leave it out", key)
	case strings.HasPrefix(lower, featurePrefix):
		at := slices.IndexFunc(features, func(f feature) bool { return strings.EqualFold(featurePrefix+f.name, key) })
		if at < 0 {
			return "", fmt.Errorf("the property %.200s names a feature that Millrace does not have; leave it out", key)
		}
		key = featurePrefix + features[at].name
	default:
		rule = valueRule{}
		for known, its := range settable {
			if strings.EqualFold(known, key) {
				key = known
				rule = its
			}
		}
	}
	if rule.accepts == nil {
		return "", fmt.Errorf("the property %.200s is not one that Millrace can set; correct it or leave it out", key)
	}
	if !rule.accepts(value) {
		return "", fmt.Errorf("the property %s must be %s, and not %.100q", key, rule.expected, value)
	}
	return key, nil
}
