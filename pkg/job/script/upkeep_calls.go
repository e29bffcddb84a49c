package script

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/spark/statement"
)

// This file plans Iceberg's procedures, which are other spellings of OPTIMIZE and of the two halves of VACUUM.

// Iceberg's own defaults.
const (
	snapshotAge      = 5 * 24 * time.Hour
	orphanAge        = 3 * 24 * time.Hour
	leastOrphanAge   = 24 * time.Hour
	leastInputFiles  = 5
	maxAgeOfSnapshot = "history.expire.max-snapshot-age-ms"
)

// calling plans one CALL, and keeps the first fault in its arguments.
type calling struct {
	*execution
	*statement.Call
	name  statement.Name
	table *contracts.CatalogTable
	err   error
}

func (e *execution) callProcedure(call *statement.Call) (*plan.Batch, error) {
	c := &calling{execution: e, Call: call, name: call.Table}
	isOwn := strings.EqualFold(call.Catalog, sparkCatalog) && len(c.name.Parts) == 1
	isQualified := len(c.name.Parts) > 2 || isPath(c.name)
	if call.Catalog != "" && !isOwn && !isQualified {
		c.name.Parts = slices.Concat([]string{call.Catalog}, c.name.Parts)
	}
	var err error
	if c.table, err = e.versionedTable(c.name, string(call.Procedure)); err != nil {
		return nil, err
	}
	if c.table.Storage.Format != contracts.IcebergTable {
		return nil, invalid("", "%s takes an Iceberg table, and %s is Delta's; write OPTIMIZE or VACUUM",
			call.Procedure, c.table)
	}
	switch call.Procedure {
	case statement.RewriteDataFiles:
		return c.rewriteDataFiles()
	case statement.ExpireSnapshots:
		return c.expireSnapshots()
	default:
		return c.removeOrphanFiles()
	}
}

func (c *calling) reject(format string, args ...any) {
	if c.err == nil {
		c.err = refuse("argument of "+string(c.Procedure), format, args...)
	}
}

// count reads a number above 0, if there is one of that name.
func (c *calling) count(among map[string]string, name string, otherwise int) int {
	text, isGiven := among[name]
	if !isGiven {
		return otherwise
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		c.reject("%s is %.100q; give a whole number above 0", name, text)
	}
	return number
}

func (c *calling) flag(among map[string]string, name string) bool {
	text, isGiven := among[name]
	isTrue := strings.EqualFold(text, "true")
	if isGiven && !isTrue && !strings.EqualFold(text, "false") {
		c.reject("%s is %.100q; give true or false", name, text)
	}
	return isTrue
}

// olderThan is zero if the call does not give it.
func (c *calling) olderThan() time.Time {
	text, isGiven := c.Arguments["older_than"]
	if !isGiven {
		return time.Time{}
	}
	at, err := versioned.ParseTime(text, c.settings.region())
	if err != nil {
		c.reject("older_than: %s", err)
	}
	return at
}

func (c *calling) plan(wanted contracts.Upkeep) (*plan.Batch, error) {
	if c.err != nil {
		return nil, c.err
	}
	return c.lookAfter(c.table, wanted, c.Procedure)
}

// rewriteOptions are followed, or only tune how Spark shares out the work and which files it takes for worth it.
var rewriteOptions = strings.Fields(`target-file-size-bytes min-input-files rewrite-all
	min-file-size-bytes max-file-size-bytes max-file-group-size-bytes max-concurrent-file-group-rewrites
	partial-progress.enabled partial-progress.max-commits partial-progress.max-failed-commits rewrite-job-order
	delete-file-threshold delete-ratio-threshold remove-dangling-deletes use-starting-sequence-number
	compression-factor shuffle-partitions-per-file var-length-contribution max-output-size`)

func (c *calling) rewriteDataFiles() (*plan.Batch, error) {
	for _, option := range slices.Sorted(maps.Keys(c.Options)) {
		if !slices.Contains(rewriteOptions, option) {
			c.reject("the option %.100q is not supported; leave it out", option)
		}
	}
	var where *statement.Source
	if text, isGiven := c.Arguments["where"]; isGiven {
		where = new(statement.SourceAt(c.start, text))
	}
	wanted, err := c.compaction(c.name, c.table, where, c.sortOrder())
	if err != nil {
		return nil, err
	}
	wanted.FileBytes = int64(c.count(c.Options, "target-file-size-bytes", 0))
	wanted.MinFiles = c.count(c.Options, "min-input-files", leastInputFiles)
	wanted.All = c.flag(c.Options, "rewrite-all")
	return c.plan(contracts.Upkeep{Optimize: &wanted})
}

var (
	zOrder = regexp.MustCompile(`(?is)^\s*zorder\s*\((.*)\)\s*$`)
	// The direction makes no difference to which files a read can skip.
	sortKey = regexp.MustCompile("(?i)^\\s*(?:`([^`]+)`|(\\w+))(?:\\s+(?:ASC|DESC))?(?:\\s+NULLS\\s+(?:FIRST|LAST))?\\s*$")
)

func (c *calling) sortOrder() (columns []string) {
	order, isGiven := c.Arguments["sort_order"]
	switch strategy := strings.ToLower(c.Arguments["strategy"]); {
	case strategy != "" && strategy != "binpack" && strategy != "sort":
		c.reject("the strategy is binpack or sort, and not %.100q", strategy)
	case strategy == "sort" && !isGiven:
		c.reject("the table's own sort order is not supported; give sort_order")
	case strategy == "binpack" && isGiven:
		c.reject("sort_order goes with the strategy sort")
	}
	if !isGiven {
		return nil
	}
	for key := range strings.SplitSeq(zOrder.ReplaceAllString(order, "$1"), ",") {
		parts := sortKey.FindStringSubmatch(key)
		if parts == nil {
			c.reject("sort_order takes only the names of columns, and not %.100q", key)
			return nil
		}
		columns = append(columns, parts[1]+parts[2])
	}
	return columns
}

func (c *calling) expireSnapshots() (*plan.Batch, error) {
	if _, isGiven := c.Arguments["snapshot_ids"]; isGiven {
		c.reject("snapshot_ids is not supported; choose snapshots by older_than and retain_last")
	}
	kept := contracts.Retention{
		OlderThan: c.olderThan(), Period: snapshotAge, Versions: c.count(c.Arguments, "retain_last", 1), KeepsOrphans: true,
	}
	if _, isSet := c.table.Properties[maxAgeOfSnapshot]; isSet {
		kept.Period = 0 // The log keeps what that asks for.
	}
	return c.plan(contracts.Upkeep{Vacuum: &kept})
}

func (c *calling) removeOrphanFiles() (*plan.Batch, error) {
	if location, isGiven := c.Arguments["location"]; isGiven && !catalog.SameLocation(location, c.table.Location) {
		c.reject("a location other than the table's own is not supported; leave it out")
	}
	kept := contracts.Retention{OlderThan: c.olderThan(), Period: orphanAge, KeepsVersions: true}
	if !kept.OlderThan.IsZero() {
		if err := c.checkRetention(c.options.Now.Sub(kept.OlderThan), leastOrphanAge); err != nil {
			return nil, err
		}
	}
	if c.flag(c.Arguments, "dry_run") && c.err == nil {
		return nil, c.listUnneeded(c.table, kept, "orphan_file_location")
	}
	return c.plan(contracts.Upkeep{Vacuum: &kept})
}
