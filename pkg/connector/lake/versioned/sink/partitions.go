package sink

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/partition"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/transform"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

var (
	byTime  = regexp.MustCompile(`(?i)^(year|month|day|hour)s?\(\s*(.+?)\s*\)$`)
	byWidth = regexp.MustCompile(`(?i)^(bucket|truncate)\(\s*(\d{1,9})\s*,\s*(.+?)\s*\)$`)

	transformGrains = []partitionby.Grain{partitionby.Year, partitionby.Month, partitionby.Day, partitionby.Hour}
)

// ParsePartitions reads `partition_by`, whose items are columns, or transforms such as days(at) and bucket(16, id).
func ParsePartitions(items []string, schema contracts.Schema) (fields []contracts.PartitionField) {
	for _, term := range partitionby.Parse(items, schema) {
		fields = append(fields, parsePartition(term, schema))
	}
	return fields
}

func parsePartition(term partitionby.Term, schema contracts.Schema) contracts.PartitionField {
	text := term.Text
	column := text
	function := contracts.Identity
	if slices.Contains(transformGrains, term.Grain) && term.Zone == "" {
		column = term.Column
		function = string(term.Grain)
	}
	if found := byTime.FindStringSubmatch(text); found != nil && term.Column == "" { // The name needs no quotes here.
		column = found[2]
		function = strings.ToLower(found[1])
	}
	if found := byWidth.FindStringSubmatch(text); found != nil && schema.Index(text) < 0 {
		column = found[3]
		function = strings.ToLower(found[1]) + "[" + found[2] + "]"
	}
	if at := schema.Index(column); at >= 0 {
		column = schema[at].Name
	}
	return catalog.PartitionField(column, function)
}

func partitionsOf(partitionBy []string, schema contracts.Schema) (fields []contracts.PartitionField, err error) {
	for _, field := range ParsePartitions(partitionBy, schema) {
		top, _, _ := strings.Cut(field.Column, ".")
		if schema.Index(field.Column) < 0 && schema.Index(top) < 0 {
			return nil, fmt.Errorf("partition_by: there is no column %q%s",
				field.Column, suggest.Hint(field.Column, schema.Names()))
		}
		fields = append(fields, field)
	}
	return fields, nil
}

// checkZone refuses a period of instants that the job would mean in its own zone, since a transform counts in UTC.
func (t *target) checkZone() error {
	schema := t.definition.Schema()
	for _, term := range partitionby.Parse(t.partitionBy(), schema) {
		at := schema.Index(term.Column)
		isOfInstants := term.Grain != "" && at >= 0 && schema[at].Type.Kind == contracts.Timestamp
		if isOfInstants && !byTime.MatchString(term.Text) && t.zone.String() != "UTC" {
			return fmt.Errorf("partition_by: %s would count in UTC, and not in %s; write %ss(%s) if that is meant, "+
				"or partition by a column of dates", term.Text, t.zone, term.Grain, term.Column)
		}
	}
	return nil
}

// spellPartitions undoes ParsePartitions.
func spellPartitions(fields []contracts.PartitionField) (texts []string) {
	for _, field := range fields {
		texts = append(texts, catalog.SpellTransform(field.Column, field.Transform))
	}
	return texts
}

func samePartitionField(a, b contracts.PartitionField) bool {
	return a.Transform == b.Transform && strings.EqualFold(a.Column, b.Column)
}

// partitionKey is a field that divides new files, with how its values are found.
type partitionKey struct {
	contracts.PartitionField
	// path has the names of its column from the top.
	path      []string
	transform transform.Transform
	// result is the type of its values.
	result contracts.Type
}

func (t *target) partitionKeys() (keys []partitionKey, err error) {
	for _, field := range t.definition.Partitions {
		source, path := transform.Source(t.definition.Fields, field.Column)
		if path == nil {
			return nil, fmt.Errorf("it is partitioned by %q, which is none of its columns", field.Column)
		}
		applied, err := transform.New(field.Transform, source)
		if err != nil {
			return nil, err
		}
		keys = append(keys, partitionKey{PartitionField: field, path: path, transform: applied, result: applied.Result.Type})
	}
	return keys, nil
}

// plainName needs no escapes in a URL. Writers differ in what they escape, and delta-rs then fails to remove a file,
// since it compares its own spelling of the path with the log's.
var plainName = regexp.MustCompile(`^[\w.=-]+$`)

// folderOf names a partition's folder for people. Only the log says what values its files have.
func folderOf(keys []partitionKey, values []tablelog.Value) string {
	const longestName, longestPath = 200, 600
	var folder string
	for i, key := range keys {
		name := catalog.PartitionFolder([]string{key.Name}, []*string{key.spell(values[i], time.UTC)})
		if len(name) > longestName || !plainName.MatchString(name) {
			name = fmt.Sprintf("%.8x", sha256.Sum256([]byte(name)))
		}
		if len(folder)+len(name) < longestPath {
			folder += name + "/"
		}
	}
	return folder
}

const timestampLayout = "2006-01-02 15:04:05.999999"

func (k partitionKey) spell(value tablelog.Value, zone *time.Location) *string {
	if value == nil {
		return nil
	}
	number, _ := strconv.ParseInt(*value, 10, 64) // It is used only where it is one.
	epoch := time.Unix(0, 0).UTC()
	switch kind := k.result.Kind; {
	case kind == contracts.Date:
		return new(epoch.AddDate(0, 0, int(number)).Format(time.DateOnly))
	case kind == contracts.Timestamp:
		return new(time.UnixMicro(number).In(zone).Format(timestampLayout))
	case kind == contracts.TimestampNTZ:
		return new(time.UnixMicro(number).UTC().Format(timestampLayout))
	case k.Transform == "year":
		return new(epoch.AddDate(int(number), 0, 0).Format("2006"))
	case k.Transform == "month":
		return new(epoch.AddDate(0, int(number), 0).Format("2006-01"))
	case k.Transform == "hour":
		return new(time.Unix(number*3600, 0).UTC().Format("2006-01-02-15"))
	default:
		return value
	}
}

// canonical is the same for two spellings of one value.
func canonical(value tablelog.Value, of contracts.Type) tablelog.Value {
	if value == nil {
		return nil
	}
	if number, err := strconv.ParseFloat(*value, 32); err == nil && of.Kind == contracts.Float {
		return new(fmt.Sprint(number))
	}
	if number, err := strconv.ParseFloat(*value, 64); err == nil && of.Kind == contracts.Double {
		return new(fmt.Sprint(number))
	}
	if of.Kind != contracts.Decimal {
		return value
	}
	if number, isNumber := new(big.Rat).SetString(*value); isNumber {
		return new(number.FloatString(of.Scale))
	}
	return value
}

// valueOf reads a value that is spelled as in a folder's name.
func valueOf(spelled string, of contracts.Type, zone *time.Location) (_ tablelog.Value, fits bool) {
	const secondsInDay = 24 * 60 * 60
	spelled, fits = partition.SpellAsSpark(spelled, of, zone)
	if of.Kind != contracts.Timestamp {
		zone = time.UTC
	}
	switch of.Kind {
	case contracts.Date:
		day, _ := time.Parse(time.DateOnly, spelled) // It parses if it fits.
		spelled = strconv.FormatInt(day.Unix()/secondsInDay, 10)
	case contracts.Timestamp, contracts.TimestampNTZ:
		instant, _ := time.ParseInLocation(time.DateTime, spelled, zone)
		spelled = strconv.FormatInt(instant.UnixMicro(), 10)
	}
	return &spelled, fits
}

// selection is some partitions of a table, by their values for some of its fields.
type selection struct {
	keys   []partitionKey
	chosen map[string]bool
}

func (s selection) name(values []tablelog.Value) string {
	texts := make([]tablelog.Value, len(values))
	for i, value := range values {
		texts[i] = canonical(value, s.keys[i].result)
	}
	encoded, _ := json.Marshal(texts) // They are strings.
	return string(encoded)
}

// holds fails for a file whose rows may lie both in the selection and outside it.
func (s selection) holds(file tablelog.File) (bool, error) {
	values := make([]tablelog.Value, len(s.keys))
	for i, key := range s.keys {
		at := slices.IndexFunc(file.Partitions, func(field contracts.PartitionField) bool {
			return samePartitionField(field, key.PartitionField)
		})
		if at < 0 {
			return false, fmt.Errorf("%s was written before the table was partitioned by %s, so it may hold rows of "+
				"other partitions too; run OPTIMIZE on the table first, or replace the rows with INSERT … REPLACE WHERE",
				file.Location, catalog.SpellTransform(key.Column, key.Transform))
		}
		values[i] = file.Values[at]
	}
	return s.chosen[s.name(values)], nil
}

// staticValues selects the partitions with the values that a statement gives, which are all if it gives none.
func (t *target) staticValues() (s selection, err error) {
	keys, err := t.partitionKeys()
	if err != nil {
		return s, err
	}
	var values []tablelog.Value
	for name, spelled := range t.insert.Static {
		at := slices.IndexFunc(keys, func(key partitionKey) bool {
			return key.Transform == contracts.Identity && strings.EqualFold(key.Column, name)
		})
		if at < 0 {
			return s, fmt.Errorf("[NON_PARTITION_COLUMN] it is not partitioned by the values of %q", name)
		}
		s.keys = append(s.keys, keys[at])
		if spelled == nil {
			values = append(values, nil)
			continue
		}
		value, fits := valueOf(*spelled, keys[at].result, t.zone)
		if !fits {
			return s, fmt.Errorf("the partition column %q is %s, and %.80q is no such value", name, keys[at].result, *spelled)
		}
		values = append(values, value)
	}
	s.chosen = map[string]bool{s.name(values): true}
	return s, nil
}

// overwritten selects the partitions that the load replaces, given its new files.
func (t *target) overwritten(added []newFile) (s selection, err error) {
	if t.load.Write.Mode == contracts.Overwrite {
		return t.staticValues()
	}
	s.chosen = map[string]bool{}
	if len(added) == 0 {
		return s, nil
	}
	if s.keys, err = t.partitionKeys(); err != nil {
		return s, err
	}
	for _, file := range added {
		s.chosen[s.name(file.Values)] = true
	}
	return s, nil
}

// planOverwrite sets what a plan removes.
func (t *target) planOverwrite(ctx context.Context, p *plan) error {
	chosen, err := t.overwritten(p.Add)
	if err != nil {
		return err
	}
	files, err := t.storedFiles(ctx)
	if err != nil {
		return err
	}
	var replaced []stored.File
	p.Remove = nil
	for _, file := range files {
		isReplaced, err := chosen.holds(file.File)
		if err != nil {
			return err
		}
		if isReplaced {
			replaced = append(replaced, file)
			p.Remove = append(p.Remove, file.Location)
		}
	}
	p.Outcome.Removed, err = t.liveRows(ctx, replaced)
	return err
}
