package lake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// listing is a table as it was described: the files that will be read, and how.
type listing struct {
	Files      []listedFile     `json:"files"`
	Partitions contracts.Schema `json:"partitions"`
	// Values holds, for each partition, the text that casts to each partition column's value.
	Values [][]*string `json:"values"`
	// Options read the files. Their Schema is the files' own columns.
	Options contracts.FileOptions `json:"options"`
	Parquet bool                  `json:"parquet,omitempty"`
	// Defined says that the files which Millrace wrote have exactly the columns of Options.Schema.
	Defined bool     `json:"defined,omitempty"`
	Mixed   bool     `json:"mixed,omitempty"` // unless this says otherwise, as in the definition
	Notes   []string `json:"notes,omitempty"`
}

type listedFile struct {
	contracts.NamedObject
	Partition int `json:"partition"`
}

// parquetToText is about how many times as large a Parquet file's rows are as text.
const parquetToText = 5

// Describe implements extract.Source. The partition columns come after the files' own, as in Spark.
func (s Source) Describe(ctx context.Context, request connector.Request) (described contracts.Manifest, err error) {
	l := listing{Options: request.Read.FileOptions, Parquet: s.isParquet() || request.Read.Format == parquet}
	var declared contracts.Schema
	if l.Options.Schema != "" {
		if declared, err = contracts.ParseSchema(l.Options.Schema); err != nil {
			return described, err
		}
	}
	if err := s.listPartitions(&l, request, declared); err != nil {
		return described, err
	}
	stored, err := s.storedColumns(ctx, &l, request, without(declared, l.Partitions))
	if err != nil {
		return described, err
	}
	described.Schema = slices.Concat(without(stored, l.Partitions), l.Partitions)
	if name := l.Options.FileColumn; described.Schema.Index(name) >= 0 && name != "" {
		return described, fmt.Errorf("the table already has a column %q; give `file_column` another name", name)
	} else if name != "" {
		described.Schema = append(described.Schema, contracts.Column{Name: name, Type: contracts.Of(contracts.String)})
	}
	if len(s.passedOver) > 0 {
		l.Notes = append(l.Notes, fmt.Sprintf("passed over what is not named like the table's data: %s (%d in all)", s.passedOver[0], len(s.passedOver)))
	}
	described.Deferred = &contracts.Deferred{PartitionColumns: l.Partitions.Names()}
	for _, file := range l.Files {
		described.Deferred.Bytes += file.Object.Size
	}
	if l.Parquet {
		described.Deferred.Bytes *= parquetToText
	}
	described.Deferred.State, err = json.Marshal(l)
	return described, err
}

func without(schema, others contracts.Schema) contracts.Schema {
	return slices.DeleteFunc(slices.Clone(schema), func(column contracts.Column) bool { return others.Index(column.Name) >= 0 })
}

// listPartitions types the partition columns, and gives each file its partition.
func (s Source) listPartitions(l *listing, request connector.Request, declared contracts.Schema) error {
	timezone := request.Timezone
	if s.definition != nil {
		timezone, declared = s.definition.Timezone, slices.Concat(declared, s.definition.Partitions)
	}
	zone, err := time.LoadLocation(timezone)
	if err != nil {
		return err
	}
	for i, name := range s.files[0].names {
		column := contracts.Column{Name: name, Type: contracts.Of(contracts.String)}
		if at := declared.Index(name); at >= 0 {
			column = declared[at]
		} else if infer := request.Read.InferSchema; (infer == nil || *infer) && !wasText(request.Evidence, name) {
			column.Type = inferType(s.valuesOf(i), zone)
		}
		l.Partitions = append(l.Partitions, column)
	}
	known := map[string]int{}
	for _, file := range s.files {
		if rows, own := ownRows(file.Name); own && rows == 0 {
			continue
		}
		folder := file.folder()
		if _, found := known[folder]; !found {
			values, err := castables(file, l.Partitions, zone)
			if err != nil {
				return err
			}
			known[folder], l.Values = len(l.Values), append(l.Values, values)
		}
		l.Files = append(l.Files, listedFile{NamedObject: file.NamedObject, Partition: known[folder]})
	}
	return nil
}

// wasText keeps month=10 from being a number after month=09.
func wasText(earlier *contracts.Evidence, name string) bool {
	if earlier == nil {
		return false
	}
	at := earlier.Schema.Index(name)
	return at >= 0 && earlier.Schema[at].Type.Kind == contracts.String
}

func (s Source) valuesOf(column int) (values []string) {
	for _, file := range s.files {
		if value := file.values[column]; value != nil {
			values = append(values, *value)
		}
	}
	return slices.Compact(values)
}

func castables(file foundFile, columns contracts.Schema, zone *time.Location) ([]*string, error) {
	values := make([]*string, len(columns))
	for i, column := range columns {
		if file.values[i] == nil {
			continue
		}
		spelled, fits := spell(*file.values[i], column.Type, zone)
		if !fits {
			return nil, fmt.Errorf("%s: the value %.80q of the partition column %q does not fit %s without changing; rename the folder, or give the column another type with `schema`",
				file.Name, *file.values[i], column.Name, column.Type)
		}
		values[i] = new(castable(spelled, column.Type, zone))
	}
	return values, nil
}

// storedColumns finds the columns in the files, and settles the options that read them.
func (s Source) storedColumns(ctx context.Context, l *listing, request connector.Request, declared contracts.Schema) (stored contracts.Schema, err error) {
	switch {
	case len(declared) > 0:
		stored = declared
	case s.definition != nil:
		stored, l.Defined, l.Mixed = s.definition.Columns, true, s.definition.Mixed
	case l.Parquet:
		stored, err = s.footerColumns(ctx, request)
	default:
		stored, err = l.inferColumns(ctx, request)
	}
	if l.Options.Schema = stored.DDL(); s.definition != nil {
		l.Options = s.definition.dialect(l.Options)
	}
	return stored, err
}

// dialect leaves nothing to detect in the text files that Millrace writes.
func (d definition) dialect(options contracts.FileOptions) contracts.FileOptions {
	switch options.Format = cmp.Or(options.Format, d.Format); d.Format {
	case csv:
		options.Encoding, options.Delimiter, options.Quote, options.Escape, options.DecimalMark = "utf-8", ",", `"`, `"`, "."
		options.SkipLines, options.Header, options.Trim = new(0), new(true), new(false)
	case jsonl:
		options.Encoding, options.Records = "utf-8", "$"
	}
	return options
}

// footerColumns asks one file, as Spark does: the last, since later partitions tend to have the later columns.
// A damaged one is left for Extract to report, if it is needed at all.
func (s Source) footerColumns(ctx context.Context, request connector.Request) (contracts.Schema, error) {
	session, err := duck.Open(ctx, duck.Config{Scratch: request.Scratch, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	var footer scan.Footer
	for _, file := range slices.Backward(s.files) {
		footer, err = scan.ReadFooter(ctx, session, request.Objects, scan.File(file.NamedObject), request.Scratch)
		if err == nil || retryable.Is(err) || ctx.Err() != nil {
			break
		}
	}
	return footer.Schema, err
}

// inferColumns reads all the text, since any cell can decide a type.
func (l *listing) inferColumns(ctx context.Context, request connector.Request) (contracts.Schema, error) {
	options := l.Options
	options.Schema, options.FileColumn = "", ""
	table, _, err := scanInScratch(ctx, request, l.Files, options)
	table.Report.Decided.FileColumn = l.Options.FileColumn
	l.Options, l.Notes = table.Report.Decided, table.Report.Notes
	return table.Schema, err
}
