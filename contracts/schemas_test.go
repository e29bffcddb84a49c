package contracts_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"

	"github.com/millrace-etl/millrace/contracts"
)

var update = flag.Bool("update", false, "rewrite the schemas from the types")

func schemaOf[T any](t *testing.T, title string, special map[reflect.Type]*jsonschema.Schema) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: special})
	if err != nil {
		t.Fatal(err)
	}
	if title != "" {
		schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
	}
	return schema
}

func oneKeyOf[Key ~string](keys ...Key) (choices []*jsonschema.Schema) {
	for _, key := range keys {
		choices = append(choices, &jsonschema.Schema{Required: []string{string(key)}})
	}
	return choices
}

// jobSchema describes the file as people write it, which is looser than the type that holds it.
func jobSchema(t *testing.T) *jsonschema.Schema {
	scalar := []string{"string", "number", "boolean"}
	special := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[contracts.HTTPBody]():  {Types: []string{"string", "object", "array"}},
		reflect.TypeFor[map[string]string]():   {Type: "object", AdditionalProperties: &jsonschema.Schema{Types: scalar}},
		reflect.TypeFor[map[string][]string](): {Type: "object", AdditionalProperties: &jsonschema.Schema{Types: append([]string{"array"}, scalar...)}},
		reflect.TypeFor[contracts.Param]():     {Types: append([]string{"array"}, scalar...), Items: &jsonschema.Schema{Types: scalar}},
		reflect.TypeFor[contracts.ByteSize]():  {Types: []string{"string", "integer"}},
		reflect.TypeFor[contracts.Dialect]():   {Enum: []any{contracts.Spark, contracts.DuckDB}},
		reflect.TypeFor[contracts.WriteMode](): {Enum: []any{
			contracts.Append, contracts.Overwrite, contracts.OverwritePartitions, contracts.ReplaceWhere, contracts.Upsert, contracts.SCD2,
		}},
		reflect.TypeFor[contracts.SchemaChange](): {Enum: []any{contracts.Evolve, contracts.FailOnChange}},
		reflect.TypeFor[contracts.NotFound]():     {Enum: []any{contracts.FailNotFound, contracts.SkipNotFound}},
		reflect.TypeFor[contracts.StaleViews]():   {Enum: []any{contracts.AllowStaleViews}},
		reflect.TypeFor[contracts.Severity]():     {Enum: []any{contracts.SeverityError, contracts.SeverityWarn}},
		reflect.TypeFor[[]string]():               {Types: []string{"array", "string"}, Items: &jsonschema.Schema{Types: scalar}},
	}
	for _, generated := range []reflect.Type{
		reflect.TypeFor[contracts.CatalogChange](), reflect.TypeFor[contracts.FileSet](), reflect.TypeFor[contracts.TableInsert](),
		reflect.TypeFor[contracts.RowChanges](),
	} {
		special[generated] = &jsonschema.Schema{}
	}
	special[reflect.TypeFor[contracts.Incremental]()] = &jsonschema.Schema{
		Types: []string{"boolean", "object"},
		OneOf: []*jsonschema.Schema{{Enum: []any{true}}, schemaOf[contracts.Incremental](t, "", special)},
	}
	special[reflect.TypeFor[contracts.Resources]()] = &jsonschema.Schema{
		OneOf: []*jsonschema.Schema{{Enum: []any{"low", "medium", "high"}}, schemaOf[contracts.Resources](t, "", special)},
	}
	job := schemaOf[contracts.Job](t, "Millrace job file", special)
	step := job.Properties["steps"].Items
	step.OneOf = oneKeyOf(contracts.JobFileKinds()...)
	read := step.Properties["read"]
	drop := func(from *jsonschema.Schema, key string) {
		delete(from.Properties, key)
		from.PropertyOrder = slices.DeleteFunc(from.PropertyOrder, func(name string) bool { return name == key })
	}
	drop(step, "alter")
	drop(step, "inline")
	drop(step, "statement")
	drop(step, "settings")
	drop(read, "files")
	drop(read, "settings")
	drop(read, "for_change")
	drop(step.Properties["write"], "insert")
	drop(step.Properties["write"], "changes")
	read.OneOf = oneKeyOf("file", "sandbox", "connection", "http", "command")
	for _, key := range []string{"max_rejects", "null_value", "sheet", "version_as_of"} {
		read.Properties[key].Type = ""
		read.Properties[key].Types = []string{"string", "number"}
	}
	rate := read.Properties["http"].Properties["rate"]
	rate.Type = ""
	rate.Types = []string{"string", "number"}
	return job
}

func TestSchemasAreCurrent(t *testing.T) {
	anything := map[reflect.Type]*jsonschema.Schema{reflect.TypeFor[json.RawMessage](): {}}
	for name, schema := range map[string]*jsonschema.Schema{
		"job":         jobSchema(t),
		"run":         schemaOf[contracts.Run](t, "Millrace run record", nil),
		"summary":     schemaOf[contracts.Summary](t, "Output of millrace run --json", nil),
		"task":        schemaOf[contracts.Task](t, "Millrace task message", nil),
		"task-record": schemaOf[contracts.TaskRecord](t, "Millrace task record", anything),
	} {
		want, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join("schemas", name+".schema.json")
		if *update {
			if err := os.WriteFile(path, append(want, '\n'), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := os.ReadFile(path)
		if diff := cmp.Diff(string(want)+"\n", string(got)); diff != "" {
			t.Errorf("%s is stale; run go test ./contracts -update\n%s", path, diff)
		}
	}
}

func validate(t *testing.T, source []byte) error {
	t.Helper()
	var schema jsonschema.Schema
	var job any
	stored, err := os.ReadFile("schemas/job.schema.json")
	if err == nil {
		source, err = yaml.YAMLToJSON(source)
	}
	if err != nil || json.Unmarshal(stored, &schema) != nil || json.Unmarshal(source, &job) != nil {
		t.Fatalf("cannot read the schema or the job: %v", err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	return resolved.Validate(job)
}

func TestJobSchemaTakesTheExamples(t *testing.T) {
	paths, _ := filepath.Glob("../examples/*/job.yaml")
	if len(paths) == 0 {
		t.Fatal("no examples")
	}
	for _, path := range paths {
		source, _ := os.ReadFile(path)
		if err := validate(t, source); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestJobSchemaRefusesFaults(t *testing.T) {
	for _, source := range []string{
		`{name: a, steps: [{name: b}]}`,
		`{name: a, steps: [{name: b, sql: x, read: {file: c}}]}`,
		`{name: a, steps: [{name: b, read: {file: c, headr: true}}]}`,
		`{name: a, steps: [{name: b, write: {from: c, connection: d, table: e}}]}`,
		`{name: a, resources: huge, steps: [{name: b, sql: x}]}`,
	} {
		if validate(t, []byte(source)) == nil {
			t.Errorf("accepted %s", source)
		}
	}
}
