package script

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// This file has the options of a DataFrame's write that are not those of its files.

// versionedWriteOptions are those that a write follows or that change no row, by the table's format.
var versionedWriteOptions = map[contracts.StorageFormat][]string{
	contracts.DeltaTable: strings.Fields(`path mergeSchema overwriteSchema replaceWhere partitionOverwriteMode
		maxRecordsPerFile compression optimizeWrite header inferSchema checkpointLocation`),
	contracts.IcebergTable: strings.Fields(`path mergeSchema merge-schema overwrite-mode partitionOverwriteMode
		maxRecordsPerFile compression-codec fanout-enabled distribution-mode target-file-size-bytes check-nullability
		check-ordering header inferSchema`),
}

// isDeltaProperty reports whether an option is a property of the table that a write creates.
func isDeltaProperty(key string) bool { return strings.HasPrefix(strings.ToLower(key), "delta.") }

// takeOptions refuses those that a write in a format does not have, and follows those that stand for settings.
func (s saving) takeOptions(format contracts.StorageFormat) error {
	for _, key := range slices.Sorted(maps.Keys(s.Options)) {
		value := s.Options[key]
		switch {
		case isAmong(key, []string{"mergeSchema", "merge-schema", "overwriteSchema"}) && !isAmong(value, booleans):
			return invalid("", "the option %s cannot be %.60q; write true or false", key, value)
		case isAmong(key, versionedWriteOptions[format]), format == contracts.DeltaTable && isDeltaProperty(key):
		case strings.EqualFold(key, "write-format") && strings.EqualFold(value, "parquet"):
		case isAmong(key, []string{"txnAppId", "txnVersion"}):
			return refuse("option txnAppId", "the option %s is not supported; leave it out, since a retry of the run "+
				"repeats no write", key)
		default:
			return refuse("option of "+string(format), "the option %.100s is not supported in a write of the format %s; "+
				"leave it out", key, format)
		}
	}
	own := optionSettings(s.Options)
	for key, value := range own {
		if problem := checkSetting(key, value); problem != nil {
			return problem
		}
	}
	s.override(own)
	return nil
}

// optionSettings returns the settings that a write's options stand in for.
func optionSettings(options map[string]string) map[string]string {
	stands := map[string]string{
		"partitionoverwritemode": overwriteMode, "overwrite-mode": overwriteMode, "maxrecordsperfile": maxRecords,
		"compression": parquetCodec, "compression-codec": parquetCodec,
	}
	settings := map[string]string{}
	for key, value := range options {
		if setting := stands[strings.ToLower(key)]; setting != "" {
			settings[setting] = value
		}
	}
	return settings
}

// followRecords is takeOptions for a table of plain files that exists, which takes only this one from a write.
func (s saving) followRecords() {
	if limit, isGiven := optionSettings(s.Options)[maxRecords]; isGiven {
		s.override(map[string]string{maxRecords: limit})
	}
}

// override changes settings for this planning alone.
func (e *execution) override(settings map[string]string) {
	e.settings.set = maps.Clone(e.settings.set)
	maps.Copy(e.settings.set, settings)
}
