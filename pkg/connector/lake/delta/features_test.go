package delta

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

func TestTheManualListsEveryFeature(t *testing.T) {
	page, err := os.ReadFile("../../../../docs/delta.md")
	if err != nil {
		t.Fatal(err)
	}
	var summaries []string
	named := map[string][]string{}
	for _, known := range features {
		if named[known.summary] == nil {
			summaries = append(summaries, known.summary)
		}
		named[known.summary] = append(named[known.summary], "`"+known.name+"`")
	}
	want := "| Feature | In Millrace |\n| --- | --- |\n"
	for _, summary := range summaries {
		want += fmt.Sprintf("| %s | %s |\n", strings.Join(named[summary], ", "), summary)
	}
	if !strings.Contains(string(page), want+"\n") {
		t.Errorf("docs/delta.md needs this table:\n%s", want)
	}
}

func TestAFeatureRefusesOnlyTheWritesThatCouldBreakIt(t *testing.T) {
	const newRows, all = "append fed insert merge overwrite", "append compact drop fed insert merge overwrite trim vacuum"
	legacy := `{"protocol":{"minReaderVersion":2,"minWriterVersion":6}}`
	var known []string
	for _, feature := range features {
		known = append(known, "+"+feature.name)
	}
	for _, c := range []struct {
		name, protocol, metadata string
		configuration            properties
		refused                  string
	}{
		{name: "legacy features that are not in use", protocol: legacy, configuration: properties{"delta.appendOnly": "false"}},
		{name: "features that are not in use", protocol: featuresLine(known...)},
		{name: "appendOnly", protocol: basicLine, configuration: properties{"delta.appendOnly": "TRUE"}, refused: "drop fed merge overwrite trim"},
		{name: "invariants", protocol: basicLine, metadata: `"delta.invariants":"{}"`, refused: newRows},
		{name: "checkConstraints", protocol: legacy, configuration: properties{"delta.constraints.positive": "v > 0"}, refused: newRows},
		{name: "generatedColumns", protocol: legacy, metadata: `"delta.generationExpression":"1"`, refused: newRows},
		{name: "identityColumns", protocol: legacy, metadata: `"delta.identity.start":1`, refused: newRows},
		{name: "allowColumnDefaults", protocol: featuresLine("allowColumnDefaults"), metadata: `"CURRENT_DEFAULT":"1"`, refused: newRows},
		{name: "changeDataFeed", protocol: legacy, configuration: properties{"delta.enableChangeDataFeed": "true"}, refused: "merge trim"},
		{name: "icebergCompatV2", protocol: featuresLine("icebergCompatV2"), configuration: properties{"delta.enableIcebergCompatV2": "true"}, refused: all},
		{name: "futureFeature", protocol: featuresLine("futureFeature"), refused: all},
		{name: "writer version 8", protocol: `{"protocol":{"minReaderVersion":1,"minWriterVersion":8}}`, refused: all},
	} {
		t.Run(c.name, func(t *testing.T) {
			var refused []string
			for name, write := range map[string]effect{
				"append": {tablelog.Append, true, false, false}, "overwrite": {tablelog.Overwrite, true, true, false}, "compact": {tablelog.Compact, true, true, false},
				"insert": {tablelog.Append, true, false, false}, "merge": {tablelog.Merge, true, true, false},
				"fed":  {tablelog.Update, true, true, true},
				"drop": {tablelog.Delete, false, true, false}, "trim": {tablelog.Delete, true, true, false}, "vacuum": {operation: tablelog.Vacuum},
			} {
				f := newFixture(t)
				nested := column("a", `{"type":"array","elementType":{"type":"struct","fields":[`+column("v", "long", c.metadata)+"]}}", "")
				f.write(0, c.protocol, metadataLine(nested, c.configuration), addLine("old"))
				change := tablelog.Change{Operation: write.operation}
				if write.addsRows {
					change.Add = []tablelog.File{f.newFile("new")}
				}
				if write.removesRows {
					change.Remove = f.files()
				}
				if write.hasChangeFiles {
					change.ChangedRows = []tablelog.File{f.newFile("_change_data/changes")}
				}
				early := f.latest().CheckWrite(write.operation)
				if err := f.try(change); err != nil || early != nil {
					f.refuses(err, c.name)
					equal(t, f.latest().version.ID, 0)
					refused = append(refused, name)
				}
			}
			slices.Sort(refused)
			equal(t, strings.Join(refused, " "), c.refused)
		})
	}
}

func TestAFeatureThatReadersMustKnowIsRefusedByName(t *testing.T) {
	for name, columns := range map[string]string{
		"catalogManaged": idColumn,
		"variantType":    column("v", `{"type":"array","elementType":"variant"}`, ""),
		"collations":     column("s", "string", `"__COLLATIONS":{"s":"ICU.de"}`),
		typeWidening:     column("n", "string", `"delta.typeChanges":[{"fromType":"long","toType":"string"}]`),
	} {
		f := newFixture(t)
		f.write(0, featuresLine("+"+name), metadataLine(columns, nil))
		f.refuses(f.openError(tablelog.At{}), "the feature "+name)
	}
}

func TestATableGetsTheLowestProtocolThatItNeeds(t *testing.T) {
	const implied = "appendOnly invariants checkConstraints changeDataFeed generatedColumns columnMapping"
	for _, c := range []struct {
		columns       string
		configuration properties
		want          string
	}{
		{"id int", properties{"delta.appendOnly": "true", "delta.enableDeletionVectors": "false"}, "{1 2 [] []}"},
		{"id int", properties{"DELTA.enablechangedatafeed": "true"}, "{1 4 [] []}"},
		{"id int", properties{mappingMode: "id"}, "{2 5 [] []}"},
		{"id int", properties{minReaderVersion: "2", minWriterVersion: "5"}, "{2 5 [] []}"},
		{"id int", properties{enableCommitTimes: "true"}, "{1 7 [] [appendOnly invariants inCommitTimestamp]}"},
		{"id int", properties{"delta.feature.rowTracking": "supported"}, "{1 7 [] [appendOnly invariants rowTracking domainMetadata]}"},
		{"at array<timestamp_ntz>", nil, "{3 7 [timestampNtz] [appendOnly invariants timestampNtz]}"},
		{"at timestamp_ntz", properties{mappingMode: "name"}, "{3 7 [columnMapping timestampNtz] [" + implied + " timestampNtz]}"},
	} {
		f := newFixture(t)
		f.create(c.columns, c.configuration)
		equal(t, fmt.Sprint(*f.latest().protocol), c.want)
		for key := range f.latest().properties() {
			equal(t, asksForProtocol(key) || strings.HasPrefix(key, "DELTA"), false)
		}
	}
	f := newFixture(t)
	f.write(0, featuresLine(), metadataLine(idColumn, properties{"delta.ofAnotherProgram": "kept"}))
	f.must(f.alter(addColumn("at", contracts.TimestampNTZ)))
	equal(t, fmt.Sprint(*f.latest().protocol, f.latest().properties()), "{3 7 [timestampNtz] [timestampNtz]} map[delta.ofAnotherProgram:kept]")
	for key, want := range map[string]string{
		"delta.apendOnly": "not one that Millrace can set", checkpointInterval: "whole number", logRetention: "a period",
		"delta.constraints.c": "checkConstraints", "delta.feature.future": "does not have",
	} {
		f.refuses(f.set(key, "x"), key, want)
	}
}
