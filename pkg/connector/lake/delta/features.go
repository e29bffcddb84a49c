package delta

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

const enableChangeFeed = "delta.enableChangeDataFeed"

// These are the features that other files name.
const (
	columnMapping               = "columnMapping"
	deletionVectors             = "deletionVectors"
	domainMetadata              = "domainMetadata"
	inCommitTimestamp           = "inCommitTimestamp"
	materializePartitionColumns = "materializePartitionColumns"
	rowTracking                 = "rowTracking"
	typeWidening                = "typeWidening"
	v2Checkpoint                = "v2Checkpoint"
)

// feature is a table feature that Millrace knows. One that it does not know is refused wherever a protocol lists it.
type feature struct {
	name string
	// readers says that they must know it, and not only writers.
	readers bool
	// writerVersion implies it, unless it is 0.
	writerVersion int
	// use says what in a table uses the feature, or returns "".
	use func(t *table) string
	// unreadable says what in a table Millrace cannot read, or returns "".
	unreadable func(t *table) string
	// forbids reports whether a write is refused while the feature is in use.
	forbids func(effect) bool
	// summary is its entry in docs/delta.md.
	summary string
}

// effect is what a write does.
type effect struct {
	operation             tablelog.Operation
	addsRows, removesRows bool
	hasChangeFiles        bool
}

// addsValues leaves out a delete, whose new files have only rows that were stored before.
func addsValues(e effect) bool { return e.addsRows && e.operation != tablelog.Delete }

func always(effect) bool { return true }

// needsChangeFiles holds where readers of changes would take the rows that are only copied for deleted and inserted.
func needsChangeFiles(e effect) bool {
	return e.addsRows && e.removesRows && e.operation != tablelog.Overwrite && !e.hasChangeFiles
}

const (
	honoured   = "Honoured"
	noNewRows  = "Read. While one is defined, writes that add or change rows are refused"
	noWrites   = "Read. While it is on, writes are refused"
	noVariants = "Honoured, but a table with a `variant` column is refused"
)

var features = []feature{
	{
		name: "appendOnly", writerVersion: 2, use: isOn("delta.appendOnly"),
		forbids: func(e effect) bool { return e.removesRows },
		summary: "Honoured: while it is on, no write removes or changes rows",
	},
	{name: "invariants", writerVersion: 2, use: hasKey("delta.invariants"), forbids: addsValues, summary: noNewRows},
	{name: "checkConstraints", writerVersion: 3, use: hasConstraint, forbids: addsValues, summary: noNewRows},
	{
		name: "changeDataFeed", writerVersion: 4, use: isOn(enableChangeFeed), forbids: needsChangeFiles,
		summary: "Honoured: a write that changes single rows stores change files. Millrace does not read the feed",
	},
	{
		name: "generatedColumns", writerVersion: 4, use: hasKey("delta.generationExpression"), forbids: addsValues,
		summary: noNewRows,
	},
	{
		name: columnMapping, readers: true, writerVersion: 5, use: usesMapping, unreadable: strayMapping,
		summary: "Honoured, by name and by id",
	},
	{
		name: "identityColumns", writerVersion: 6, use: hasKey("delta.identity.start", "delta.identity.step"),
		forbids: addsValues, summary: noNewRows,
	},
	{name: "allowColumnDefaults", use: hasKey("CURRENT_DEFAULT"), forbids: addsValues, summary: noNewRows},
	{
		name: deletionVectors, readers: true, use: isOn("delta.enableDeletionVectors"),
		summary: "Honoured. Millrace's own writes rewrite a file, and make no vector",
	},
	{name: "timestampNtz", readers: true, use: hasType("timestamp_ntz"), summary: honoured},
	{name: typeWidening, readers: true, use: usesWidening, unreadable: unknownTypeChange, summary: honoured},
	{name: typeWidening + "-preview", readers: true, summary: honoured},
	{name: domainMetadata, use: isOn(enableRowTracking), summary: honoured},
	{
		name: v2Checkpoint, readers: true, use: hasValue("delta.checkpointPolicy", "v2"),
		summary: "Honoured. Millrace's own checkpoints have no sidecars",
	},
	{name: inCommitTimestamp, use: isOn(enableCommitTimes), summary: honoured},
	{name: "vacuumProtocolCheck", readers: true, summary: honoured},
	{
		name: rowTracking, use: isOn(enableRowTracking),
		summary: "Honoured. The rows of a rewritten file get new ids, and the commit says so",
	},
	{name: "clustering", summary: "Honoured. New files are not clustered"},
	{name: materializePartitionColumns, summary: honoured},
	{
		name: "checkpointProtection", use: hasProperty("delta.requireCheckpointProtectionBeforeVersion"),
		summary: "Honoured: `VACUUM` leaves the log as it is",
	},
	{name: "icebergCompatV1", use: isOn("delta.enableIcebergCompatV1"), forbids: always, summary: noWrites},
	{name: "icebergCompatV2", use: isOn("delta.enableIcebergCompatV2"), forbids: always, summary: noWrites},
	{name: "variantType", readers: true, unreadable: hasType("variant"), summary: noVariants},
	{name: "variantType-preview", readers: true, summary: noVariants},
	{name: "variantShredding", readers: true, summary: noVariants},
	{name: "variantShredding-preview", readers: true, summary: noVariants},
	{
		name: "collations", unreadable: hasKey("__COLLATIONS"),
		summary: "Honoured, but a table with a collated column is refused",
	},
}

// featuresByName is filled by init, because the features' own functions look features up.
var featuresByName = map[string]*feature{}

func init() {
	for i := range features {
		featuresByName[features[i].name] = &features[i]
	}
}

// featureNamed returns the zero value for a feature that Millrace does not know.
func featureNamed(name string) feature {
	if known := featuresByName[name]; known != nil {
		return *known
	}
	return feature{}
}

func (f feature) useIn(t *table) string {
	if f.use == nil {
		return ""
	}
	return f.use(t)
}

func (t *table) checkRead() error {
	for _, known := range features {
		if known.unreadable == nil {
			continue
		}
		if found := known.unreadable(t); found != "" {
			return fmt.Errorf("it uses the feature %s in a way that Millrace does not read (%.300s); "+
				"change that with another program", known.name, found)
		}
	}
	return nil
}

// checkWrite heeds a feature that is in use even if the protocol fails to list it, since its owner plainly meant it.
func (t *table) checkWrite(write effect) error {
	if err := t.protocol.checkWriter(); err != nil {
		return err
	}
	for _, known := range features {
		if known.forbids == nil || !known.forbids(write) {
			continue
		}
		if use := known.useIn(t); use != "" {
			return fmt.Errorf("it uses the feature %s (%.300s), under which Millrace refuses this %s; "+
				"remove that from the table, or use another program", known.name, use, write.operation)
		}
	}
	return nil
}

func isOn(property string) func(*table) string { return hasValue(property, "true") }

func hasValue(property, value string) func(*table) string {
	return func(t *table) string {
		if !strings.EqualFold(t.properties()[property], value) {
			return ""
		}
		return property + " is " + value
	}
}

func hasProperty(property string) func(*table) string {
	return func(t *table) string {
		if t.properties()[property] == "" {
			return ""
		}
		return property + " is set"
	}
}

func hasConstraint(t *table) string {
	for _, key := range slices.Sorted(maps.Keys(t.properties())) {
		if strings.HasPrefix(strings.ToLower(key), constraintPrefix) {
			return fmt.Sprintf("the CHECK constraint %s is %s", key[len(constraintPrefix):], t.properties()[key])
		}
	}
	return ""
}

func hasKey(keys ...string) func(*table) string {
	return func(t *table) string {
		for path, field := range t.schema.all() {
			for _, key := range keys {
				if field.Metadata[key] != nil {
					return fmt.Sprintf("the column %q has %s", path, key)
				}
			}
		}
		return ""
	}
}

func hasType(name string) func(*table) string {
	return func(t *table) string {
		for path, field := range t.schema.all() {
			if field.Type.Name == name {
				return fmt.Sprintf("the column %q is a %s", path, name)
			}
		}
		return ""
	}
}

func usesMapping(t *table) string {
	if !t.isMapped() {
		return ""
	}
	return mappingMode + " is " + t.properties().mappingMode()
}

// strayMapping finds a mode that is unknown, or that the protocol does not support. Nothing tells then which names the
// files have, and the wrong ones would give NULLs.
func strayMapping(t *table) string {
	mode := t.properties().mappingMode()
	if mode != noMapping && mode != mappingByName && mode != mappingByID {
		return usesMapping(t)
	}
	if mode == noMapping || t.protocol.MinReaderVersion == 2 || t.protocol.supports(columnMapping) {
		return ""
	}
	return usesMapping(t) + ", but the protocol does not support it"
}

func usesWidening(t *table) string {
	if t.protocol.supports(typeWidening + "-preview") {
		return ""
	}
	return isOn(enableTypeWidening)(t)
}

func unknownTypeChange(t *table) string {
	for path, field := range t.schema.all() {
		changes, err := field.typeChanges()
		if err != nil {
			return fmt.Sprintf("the column %q has %s that are no list of changes", path, typeChangesKey)
		}
		for _, change := range changes {
			if !widens(change.FromType, change.ToType) {
				return fmt.Sprintf("the column %q was changed from %s to %s", path, change.FromType, change.ToType)
			}
		}
	}
	return ""
}
