package connectortest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// RunRoundTrip writes every type to a table that the sink creates, and reads it back through Millrace. Types and
// values must be unchanged, whatever time zones the two jobs have. The reader names the target's table.
func RunRoundTrip(t *testing.T, tg Target, reader Reader) {
	t.Run("every type, at its edges", func(t *testing.T) {
		for i, zone := range roundTripZones {
			roundTrip(t, tg, reader, edgeDDL, edgeLoads(), zone, roundTripZones[(i+1)%len(roundTripZones)])
		}
	})
	t.Run("random types and values", func(t *testing.T) {
		Check(t, func(t *rapid.T) {
			ddl, loads := randomLoads(t, tg)
			zones := rapid.SampledFrom(roundTripZones)
			roundTrip(t, tg, reader, ddl, loads, zones.Draw(t, "writing zone"), zones.Draw(t, "reading zone"))
		})
	})
}

var roundTripZones = []string{"America/Chicago", "Pacific/Kiritimati", "Europe/Berlin"}

const edgeDDL = "id int, day date, wall timestamp_ntz, instant timestamp, bytes binary, text string, flag boolean, " +
	"tiny tinyint, small smallint, big bigint, single float, wide double, money decimal(38,10), " +
	"days array<date>, walls map<date,timestamp_ntz>, blobs map<binary,array<binary>>, " +
	"event struct<day:date,wall:timestamp_ntz,instant:timestamp,bytes:binary>"

// edgeLoads has ordinary dates in its first load and far ones in its second, for which a table may have to change.
// The wall times are those that the clocks skip in Berlin and in Chicago.
func edgeLoads() []string {
	const row = `SELECT %[1]d, '%[2]s', '%[3]s', '%[3]s+00', unhex('ff005c78'), 'é\x00', true, -128, 32767,
		-9223372036854775808, 0.1, 1e-300, '1234567890123456789012345678.0123456789',
		['%[2]s', NULL], MAP {'%[2]s': '%[3]s'}, MAP {unhex('fe'): [unhex(''), NULL, unhex('80')]},
		{day: '%[2]s', wall: '%[3]s', instant: '%[3]s+00', bytes: unhex('c3')}`
	return []string{
		fmt.Sprintf(row, 1, "2024-01-01", "2024-03-31 02:30:00"),
		fmt.Sprintf(row, 2, "9999-12-31", "2024-03-10 02:30:00.000001"),
		fmt.Sprintf(row, 3, "0001-01-01", "9999-12-31 23:59:59.999999"),
	}
}

// roundTrip makes the table anew, appends each query's rows in a load of its own, and reads all of them back.
func roundTrip(t Tester, tg Target, reader Reader, ddl string, queries []string, writingZone, readingZone string) {
	Must(t, tg.Drop(t.Context()))
	ddl, selectList := tg.storedColumns(t, ddl)
	tg.Write.PartitionBy = tg.partitionsAmong(t, ddl)
	var written contracts.Manifest
	for _, query := range queries {
		l := NewLoad(t, tg, contracts.Append, ddl, "SELECT "+selectList+" FROM ("+query+")")
		l.Timezone = writingZone
		l.Run()
		path, err := l.Parts[0].Fetch(t.Context())
		Must(t, err)
		file, err := objectstore.LocalObject(t.Context(), path)
		Must(t, err)
		written.Schema = l.Schema
		written.Chunks = append(written.Chunks, contracts.Chunk{Object: file, Rows: l.Parts[0].Rows})
	}

	request := NewRequest(reader.Read, Scratch(t))
	request.Timezone = readingZone
	if reader.Adjust != nil {
		reader.Adjust(&request)
	}
	read, err := Read(t.Context(), reader.Source, request)
	Must(t, err)
	if read.Schema.DDL() != written.Schema.DDL() {
		t.Fatalf("wrote %s\n read %s", written.Schema.DDL(), read.Schema.DDL())
	}
	sorted := func(manifest contracts.Manifest) [][]string {
		rows, err := Rows(t.Context(), request, manifest, manifest.Schema)
		Must(t, err)
		slices.SortFunc(rows, slices.Compare)
		return rows
	}
	if diff := cmp.Diff(sorted(written), sorted(read.Manifest)); diff != "" {
		t.Fatalf("written in %s and read in %s (-written +read):\n%s", writingZone, readingZone, diff)
	}
}

// storedColumns leaves out the columns that the target cannot hold, and puts its partition columns last, as a lake
// does. The select list picks them from a query's columns.
func (tg Target) storedColumns(t Tester, ddl string) (stored, selectList string) {
	all, err := contracts.ParseSchema(ddl)
	Must(t, err)
	kept := slices.DeleteFunc(slices.Clone(all), func(c contracts.Column) bool {
		return tg.Holds != nil && !tg.Holds(c.Type)
	})
	slices.SortStableFunc(kept, func(a, b contracts.Column) int {
		return slices.Index(tg.Write.PartitionBy, a.Name) - slices.Index(tg.Write.PartitionBy, b.Name)
	})
	positions := make([]string, len(kept))
	for i, c := range kept {
		positions[i] = fmt.Sprint("#", all.Index(c.Name)+1)
	}
	return kept.DDL(), strings.Join(positions, ", ")
}

// partitionsAmong returns those of the target's partition columns that a table has.
func (tg Target) partitionsAmong(t Tester, ddl string) []string {
	schema, err := contracts.ParseSchema(ddl)
	Must(t, err)
	return slices.DeleteFunc(slices.Clone(tg.Write.PartitionBy), func(name string) bool { return schema.Index(name) < 0 })
}

// randomLoads draws the columns of a table, and the rows of one or two loads.
func randomLoads(t *rapid.T, tg Target) (ddl string, queries []string) {
	ddl = "id int"
	types := make([]randomType, rapid.IntRange(3, 6).Draw(t, "columns"))
	for i := range types {
		types[i] = drawType(t, tg.storable(anyColumns), 2)
		ddl += fmt.Sprintf(", c%d %s", i, types[i].ddl)
	}
	for load := range rapid.IntRange(1, 2).Draw(t, "loads") {
		rows := make([]string, 3)
		for i := range rows {
			rows[i] = fmt.Sprint("SELECT ", load*len(rows)+i)
			for _, c := range types {
				rows[i] += ", " + c.literals.Draw(t, c.ddl)
			}
		}
		queries = append(queries, strings.Join(rows, " UNION ALL "))
	}
	return ddl, queries
}

// randomType is a type with DuckDB's literals for its values.
type randomType struct {
	ddl      string
	literals *rapid.Generator[string]
}

func drawScalar(t *rapid.T, from *rapid.Generator[column]) randomType {
	c := from.Draw(t, "scalar")
	return randomType{c.ddl, rapid.Map(c.values, func(v value) string { return v.sql })}
}

// drawType draws a type that nests at most depth times.
func drawType(t *rapid.T, scalars *rapid.Generator[column], depth int) randomType {
	shape := "scalar"
	if depth > 0 {
		shape = rapid.SampledFrom([]string{"scalar", "scalar", "array", "map", "struct"}).Draw(t, "shape")
	}
	var drawn randomType
	switch shape {
	case "array":
		item := drawType(t, scalars, depth-1)
		drawn.ddl = "array<" + item.ddl + ">"
		drawn.literals = rapid.Map(rapid.SliceOfN(item.literals, 0, 3), func(items []string) string {
			return "[" + strings.Join(items, ", ") + "]"
		})
	case "map":
		key := drawScalar(t, rapid.OneOf(exactColumns, timeColumns))
		item := drawType(t, scalars, depth-1)
		drawn.ddl = "map<" + key.ddl + "," + item.ddl + ">"
		drawn.literals = rapid.Custom(func(t *rapid.T) string {
			return "MAP {" + key.literals.Draw(t, "key") + ": " + item.literals.Draw(t, "value") + "}"
		})
	case "struct":
		a := drawType(t, scalars, depth-1)
		b := drawType(t, scalars, depth-1)
		drawn.ddl = "struct<a:" + a.ddl + ",b:" + b.ddl + ">"
		drawn.literals = rapid.Custom(func(t *rapid.T) string {
			return "{a: " + a.literals.Draw(t, "a") + ", b: " + b.literals.Draw(t, "b") + "}"
		})
	default:
		drawn = drawScalar(t, scalars)
	}
	drawn.literals = rapid.OneOf(drawn.literals, drawn.literals, drawn.literals, rapid.Just(null.sql))
	return drawn
}
