package iceberg

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

func retype(position int, to string) func(*tablelog.Definition) {
	return func(d *tablelog.Definition) { d.Fields[position].Type = must(contracts.ParseType(to)) }
}

func repartition(partitions ...string) func(*tablelog.Definition) {
	return func(d *tablelog.Definition) { d.Partitions = partitionsOf(partitions...) }
}

func ids(fields []tablelog.Field) (described string) {
	for _, field := range fields {
		described += fmt.Sprintf("%s=%d ", field.Name, field.ID) + ids(field.Children)
	}
	return described
}

func TestNewFieldsGetIdsThatWereNeverUsed(t *testing.T) {
	f := create(t, definitionOf("s struct<x:tinyint>, m map<string,array<int>>, gone int"))
	wantText(t, f.open().Definition().Schema().DDL(), "s struct<x:int>, m map<string,array<int>>, gone int")
	f.mustAlter(func(d *tablelog.Definition) { d.Fields = d.Fields[:2] })
	f.mustAlter(func(d *tablelog.Definition) {
		d.Fields = append(d.Fields, definitionOf("gone int").Fields...)
		d.Fields[0].Children = append(d.Fields[0].Children, definitionOf("y date").Fields...)
		d.Comment = "a comment"
	})
	wantText(t, ids(f.open().Definition().Fields), "s=1 x=4 y=9 m=2 key=5 value=6 element=7 gone=8 ")
	f.mustAlter(func(*tablelog.Definition) {})
	wantText(t, fmt.Sprint(len(f.table().schemas), len(f.table().snapshots), f.table().properties[commentProperty]), "3 0a comment")
}

func TestPromotedTypesReadOldBoundsAndPartitions(t *testing.T) {
	f := create(t, definitionOf("i int, f float, d decimal(2,1)", "identity:i", "identity:f", "identity:d"))
	file := f.file("a", "-1", "0.1", "-0.1")
	file.Range = func(path ...string) tablelog.Range {
		value := map[string]string{"i": "-1", "f": "0.1", "d": "-0.1"}[path[0]]
		return tablelog.Range{Min: &value, Max: &value}
	}
	f.add(file, f.file("b", "1", "nan", "1.0"))
	before := f.open()
	wanted := f.open().Definition()
	for i, wider := range []string{"bigint", "double", "decimal(30,1)"} {
		retype(i, wider)(&wanted)
	}
	// The commit that widens also rewrites the manifest.
	change := tablelog.Change{Operation: tablelog.Delete, Definition: new(must(f.Plan(before, wanted))), Remove: f.files()[1:]}
	must(f.Commit(t.Context(), before, change))
	const widened = "0.10000000149011612"
	kept := f.files()[0]
	wantText(t, describe(f.files()), "a/-1/"+widened+"/-0.1")
	wantText(t, *kept.Range("i").Min+" "+*kept.Range("f").Max+" "+*kept.Range("d").Min, "-1 "+widened+" -0.1")
}

func TestFilesKeepTheSpecThatTheyWereWrittenIn(t *testing.T) {
	for version, want := range map[string]string{
		"1": "[{at_day_1000 void 2 1000} {s.x_1001 void 4 1001} {at_day day 2 1002}]",
		"2": "[{at_day day 2 1000}]",
	} {
		wanted := definitionOf("id int, at date, s struct<x:int>", "day:at")
		wanted.Properties[formatVersionProperty] = version
		f := create(t, wanted)
		f.add(f.file("a", "1"))
		late := f.file("late", "2")
		f.mustAlter(repartition("identity:s.x"))
		f.add(f.file("b", "5"), late)
		f.mustAlter(repartition("day:at"))
		wantText(t, describe(f.files()), "a/1 b/5 late/2")
		wantText(t, fmt.Sprint(f.table().spec(f.table().specID).Fields), want)
	}
}

func TestChangesThatIcebergCannotMakeAreRefused(t *testing.T) {
	f := create(t, definitionOf("id bigint, d decimal(9,2), at timestamp, p int", "identity:p"))
	f.add(f.file("a", "1"))
	add := func(columns string) func(*tablelog.Definition) {
		return func(d *tablelog.Definition) { d.Fields = append(d.Fields, definitionOf(columns).Fields...) }
	}
	for want, edit := range map[string]func(*tablelog.Definition){
		"from bigint to int":                    retype(0, "int"),
		"from bigint to array<int>":             retype(0, "array<int>"),
		"from decimal(9,2) to decimal(10,3)":    retype(1, "decimal(10,3)"),
		"no type for void":                      add("v void"),
		"a name of its own":                     add("ID int"),
		"hour of column id":                     repartition("hour:id"),
		"no column q":                           repartition("identity:q"),
		"both at_year and at_day":               repartition("year:at", "day:at"),
		"cannot become NOT NULL":                func(d *tablelog.Definition) { d.Fields[0].NotNull = true },
		"cannot go back":                        func(d *tablelog.Definition) { d.Properties[formatVersionProperty] = "1" },
		"writes versions 1 and 2":               func(d *tablelog.Definition) { d.Properties[formatVersionProperty] = "3" },
		"only with all its rows":                func(d *tablelog.Definition) { d.Fields[0].ID = 0 },
		"by which some of its files are partit": func(d *tablelog.Definition) { *d = tablelog.Definition{Fields: d.Fields[:3]} },
	} {
		wantError(t, f.alter(edit), want)
	}
}

func TestReplacingTheColumnsLeavesNothingThatNeedsTheOldOnes(t *testing.T) {
	f := create(t, definitionOf("id int", "identity:id"))
	old := f.add(f.file("a", "1"))
	f.edit(func(d document) {
		d["sort-orders"] = []byte(`[{"order-id": 1, "fields": [{"source-id": 1, "transform": "identity", "direction": "asc", "null-order": "nulls-first"}]}]`)
		d["default-sort-order-id"] = encode(1)
	})
	wanted := definitionOf("id string", "identity:id")
	wanted.Fields[0].NotNull = true
	planned := must(f.Plan(f.open(), wanted))
	change := tablelog.Change{Operation: tablelog.Overwrite, Definition: &planned, Remove: f.files(), Add: []tablelog.File{f.file("b", "x")}}
	must(f.Commit(t.Context(), f.open(), change))
	manifests := must(f.Log.(*log).storage.readManifestList(t.Context(), f.open().(*snapshot).record))
	wantText(t, fmt.Sprint(describe(f.files()), len(manifests), string(f.table().document["default-sort-order-id"])), "b/x10")
	wantText(t, describe(must(must(f.Open(t.Context(), tablelog.At{Version: fmt.Sprint(old.ID)})).Files(t.Context(), nil))), "a/1")
}

func TestADefinitionWhoseIdsWereUsedMeanwhileIsRefused(t *testing.T) {
	f := create(t, definitionOf("id int"))
	grow := func(d *tablelog.Definition) { d.Fields = append(d.Fields, definitionOf("more int").Fields...) }
	wanted := f.open().Definition()
	grow(&wanted)
	planned := must(f.Plan(f.open(), wanted))
	f.mustAlter(grow)
	f.mustAlter(func(d *tablelog.Definition) { d.Fields = d.Fields[:1] })
	_, err := f.Commit(t.Context(), f.open(), tablelog.Change{Operation: tablelog.Define, Definition: &planned})
	wantError(t, err, "have changed meanwhile")
}
