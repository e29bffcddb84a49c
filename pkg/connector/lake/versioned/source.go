package versioned

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// source reads the version of a table that it has described.
type source struct{ table Table }

// NewSource reads a table.
func NewSource(table Table) connector.Source { return source{table} }

// pinned is the Deferred.State of a table.
type pinned struct {
	Pin string `json:"pin"`
	Key string `json:"key"`
}

// DescribedKey returns the key, in its store, of the table that a source has described.
func DescribedKey(described contracts.Manifest) (string, error) {
	var state pinned
	err := json.Unmarshal(described.Deferred.State, &state)
	return state.Key, err
}

func (s source) Describe(ctx context.Context, request connector.Request) (described contracts.Manifest, err error) {
	if err := s.check(request.Read); err != nil {
		return described, err
	}
	at, err := At(request.Read.AsOf, request.Timezone)
	if err != nil {
		return described, err
	}
	snapshot, err := s.table.Version(ctx, at)
	if err != nil {
		return described, err
	}
	definition := snapshot.Definition()
	described.Schema = definition.Schema()
	described.Deferred = &contracts.Deferred{
		Format: s.table.Format(), PartitionColumns: identityColumns(definition).Names(), Declared: declared(definition),
	}
	if name := request.Read.FileColumn; name != "" {
		if described.Schema.Index(name) >= 0 {
			return described, fmt.Errorf("the table already has a column %q; give `file_column` another name", name)
		}
		described.Schema = append(described.Schema, contracts.Column{Name: name, Type: contracts.Of(contracts.String)})
	}
	if request.Read.ForChange {
		described.Schema = append(described.Schema, stored.RowID)
		described.Deferred.Base = snapshot.Pin()
	}
	bytes, err := storedBytes(ctx, snapshot)
	if err != nil {
		return described, err
	}
	described.Deferred.Bytes = datafile.ParquetTextBytes(bytes)
	described.Deferred.State, err = json.Marshal(pinned{Pin: snapshot.Pin(), Key: s.table.Place.Key})
	return described, err
}

// check refuses the keys of a read that suit only plain files.
func (s source) check(read contracts.Read) error {
	format := s.table.Format()
	others := read.FileOptions
	others.FileColumn = ""
	others.Format = ""
	switch {
	case read.Format != "" && read.Format != string(format):
		return fmt.Errorf("%s is a table of the format %s, not %s; remove `format`", s.table.Name, format, read.Format)
	case others != contracts.FileOptions{}:
		return fmt.Errorf("the log of %s gives its columns and their types; remove every option of files but "+
			"`file_column`, and cast in a `sql` step", s.table.Name)
	case read.Incremental != nil && read.Incremental.Cursor == "":
		return fmt.Errorf("%s is a table of the format %s, whose old rows move to new files, so `incremental: true` "+
			"would load them twice; name a `cursor`, a column that grows with each new or changed row", s.table.Name, format)
	default:
		return nil
	}
}

// At is the version that a read asks for.
func At(asOf contracts.AsOf, timezone string) (at tablelog.At, err error) {
	if asOf.VersionAsOf != "" && asOf.TimestampAsOf != "" {
		return at, errors.New("a read takes a version or a timestamp, and not both; remove one")
	}
	if asOf.TimestampAsOf == "" {
		return tablelog.At{Version: asOf.VersionAsOf}, nil
	}
	at.Time, err = ParseTime(asOf.TimestampAsOf, timezone)
	return at, err
}

// ParseTime reads a date or a timestamp, which is in the time zone unless it has an offset.
func ParseTime(text, timezone string) (time.Time, error) {
	zone, err := time.LoadLocation(timezone)
	if err != nil {
		return time.Time{}, err
	}
	spaced := strings.Replace(strings.TrimSpace(text), "T", " ", 1)
	for _, clock := range []string{"", " 15:04", " 15:04:05", " 15:04:05Z07", " 15:04:05Z07:00", " 15:04:05Z0700"} {
		// Go's zero time would stand for the newest version.
		if at, err := time.ParseInLocation(time.DateOnly+clock, spaced, zone); err == nil && !at.IsZero() {
			return at, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.100q is not a time; write one such as 2026-03-01 or 2026-03-01 18:30:00", text)
}

// identityColumns are those by whose own values new files are divided.
func identityColumns(definition tablelog.Definition) (columns contracts.Schema) {
	schema := definition.Schema()
	for _, field := range definition.Partitions {
		at := schema.Index(field.Column)
		if at >= 0 && field.Transform == contracts.Identity && columns.Index(field.Column) < 0 {
			columns = append(columns, schema[at])
		}
	}
	return columns
}

func declared(definition tablelog.Definition) (columns []contracts.Declared) {
	for _, field := range definition.Fields {
		isUUID := field.Stored == string(parquet.UUID)
		if field.NotNull || isUUID {
			columns = append(columns, contracts.Declared{Column: field.Name, NotNull: field.NotNull, UUID: isUUID})
		}
	}
	return columns
}

// storedBytes takes the total that Iceberg notes, which spares reading every manifest.
func storedBytes(ctx context.Context, snapshot tablelog.Snapshot) (total int64, err error) {
	if noted, err := strconv.ParseUint(snapshot.Version().Metrics["total-files-size"], 10, 60); err == nil {
		return int64(noted), nil
	}
	files, err := snapshot.Files(ctx, nil)
	for _, file := range files {
		total += file.Bytes
	}
	return total, cmp.Or(err, context.Cause(ctx))
}
