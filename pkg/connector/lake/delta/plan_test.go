package delta

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

func addColumn(name string, kind contracts.Kind) func(*tablelog.Definition) {
	return func(d *tablelog.Definition) { d.Fields = append(d.Fields, tablelog.NewField(name, contracts.Of(kind))) }
}

func TestANewTableKeepsEveryTypeAndRefusesWhatDeltaCannotHold(t *testing.T) {
	const columns = "a boolean, b tinyint, c smallint, d int, e bigint, f float, g double, h decimal(38,2), i string, j binary, " +
		"k date, l timestamp, m timestamp_ntz, `n o` array<map<string,struct<p:int>>>"
	f := newFixture(t)
	wanted := definitionOf(t, columns, nil, "K", "a")
	wanted.Comment = "<all> types"
	wanted.Fields[8].NotNull = true
	wanted.Fields[8].Comment = "a text"
	wanted.Fields[8].Declared = "varchar(3)"
	f.must(f.try(tablelog.Change{Operation: tablelog.Define, Definition: &wanted}))
	got := f.latest().Definition()
	equal(t, got.Schema().DDL(), columns)
	equal(t, got.Comment, wanted.Comment)
	equal(t, f.latest().metadata.PartitionColumns, []string{"k", "a"})
	wanted.Fields[8].StoredNames = []string{"i"}
	equal(t, got.Fields[8], wanted.Fields[8])

	byDay := definitionOf(t, "id int, at date", nil, "at")
	byDay.Partitions[0].Transform = "day"
	for want, definition := range map[string]tablelog.Definition{
		"partitioned by day":           byDay,
		"not a partition column":       definitionOf(t, "id int", nil, "id"),
		"not a scalar column":          definitionOf(t, "id int, a array<int>", nil, "a"),
		`"a.element" cannot be of the`: definitionOf(t, "a array<void>", nil),
	} {
		_, err := f.Plan(nil, definition)
		f.refuses(err, want)
	}
}

func TestAChangeOfColumnsNeverMisreadsTheStoredFiles(t *testing.T) {
	f := newFixture(t)
	f.write(0, basicLine, metadataLine(strings.Join([]string{
		column("id", "integer", `"theirs":[1]`), column("k", "string", ""), column("nothing", "void", ""),
		column("a", `{"type":"array","elementType":"float","containsNull":true}`, ""),
	}, ","), nil, "k"), addLine("old", `"partitionValues":{"k":"x"}`, statsField(`{"minValues":{"id":4}}`)))
	rename := func(d *tablelog.Definition) {
		d.Fields[0].Name = "key"
		d.Fields[1].Name = "kind"
		d.Partitions[0].Column = "kind"
	}
	drop := func(d *tablelog.Definition) { d.Fields = slices.Delete(d.Fields, 2, 3) }
	widen := func(d *tablelog.Definition) {
		d.Fields[0].Type = contracts.Of(contracts.BigInt)
		d.Fields[2].Children[0].Type = contracts.Of(contracts.Double)
	}
	f.refuses(f.alter(rename), "renamed only under columnMapping")
	f.refuses(f.alter(drop), "dropped only under columnMapping")
	f.refuses(f.alter(widen), "from int to bigint without the feature typeWidening")
	f.refuses(f.alter(func(d *tablelog.Definition) { d.Fields[0].NotNull = true }), "NOT NULL")
	f.refuses(f.alter(func(d *tablelog.Definition) { d.Fields[2].Children[0].NotNull = true }), "NOT NULL")
	f.refuses(f.alter(func(d *tablelog.Definition) { d.Partitions = nil }), "partition columns cannot change")
	f.refuses(f.set(mappingMode, "id"), "cannot change from none to id")
	f.refuses(f.set(enableRowTracking, "true"), "rowTracking")

	f.must(f.set(enableTypeWidening, "true"))
	f.refuses(f.alter(func(d *tablelog.Definition) { d.Fields[0].Type = contracts.DecimalOf(9, 0) }), "from int to decimal(9,0); cast")
	f.must(f.alter(widen))
	f.commitHas(2, `\"theirs\":[1]`, `{\"fromType\":\"float\",\"toType\":\"double\",\"fieldPath\":\"element\"}`, "CHANGE COLUMN")
	f.must(f.set(mappingMode, "name"))
	f.must(f.alter(rename))
	f.must(f.alter(drop))
	f.must(f.alter(addColumn("a", contracts.String)))
	f.refuses(f.set(mappingMode, "none"), "cannot change from name to none")

	var got []string
	for _, field := range f.latest().Definition().Fields {
		got = append(got, fmt.Sprintf("%s %s %d %.4s", field.Name, field.Type, field.ID, field.StoredNames[0]))
	}
	equal(t, got, []string{"key bigint 1 id", "kind string 2 k", "a string 4 col-"})
	equal(t, f.latest().properties()[maxColumnID], "4")
	equal(t, []string{show(f.files()[0].Values[0]), show(f.files()[0].Range("key").Min)}, []string{"x", "4"})
	f.append(f.newFile("new", new("y")))
	f.commitHas(7, `"partitionValues":{"k":"y"}`)
}

func TestNewColumnsOfOldNamesNeedAllFilesReplaced(t *testing.T) {
	for _, mode := range []string{noMapping, mappingByID} {
		f := newFixture(t)
		f.create("id int, v int", properties{mappingMode: mode})
		f.append(f.newFile("old"))
		id := f.latest().metadata.ID
		retyped := f.latest().Definition()
		retyped.Fields[1] = tablelog.NewField("V", contracts.Of(contracts.String))
		for i, wanted := range []tablelog.Definition{retyped, definitionOf(t, "id date, k int", nil, "k")} {
			change := tablelog.Change{Operation: tablelog.Overwrite, Definition: &wanted}
			change.Add = []tablelog.File{f.newFile(fmt.Sprint("new", i), make([]tablelog.Value, i)...)}
			f.refuses(f.try(change), "only with all its rows")
			change.Remove = f.files()
			f.must(f.try(change))
			equal(t, f.latest().Definition().Schema().DDL(), wanted.Schema().DDL())
		}
		equal(t, f.latest().metadata.ID, id)
		equal(t, f.latest().Definition().ByID, mode == mappingByID)
		equal(t, f.latest().properties()[maxColumnID], map[string]string{mappingByID: "5"}[mode])
	}
}

func TestAPlanThatAnotherChangeHasOvertakenIsRefused(t *testing.T) {
	f := newFixture(t)
	f.create("id int", properties{mappingMode: "name"})
	wanted := f.latest().Definition()
	addColumn("mine", contracts.Int)(&wanted)
	planned, err := f.Plan(f.latest(), wanted)
	f.must(err)
	f.must(f.alter(addColumn("theirs", contracts.Int)))
	_, err = f.Commit(t.Context(), f.latest(), tablelog.Change{Load: "late", Operation: tablelog.Append, Definition: &planned})
	f.refuses(err, "changed since this write was planned")
}
