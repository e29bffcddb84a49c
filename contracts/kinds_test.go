package contracts_test

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// declared lists the values of the constants of a type, as its source file declares them.
func declared[Kind ~string](t *testing.T, fileName, typeName string) (kinds []Kind) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), fileName, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && types.ExprString(spec.Type) == typeName {
			kinds = append(kinds, Kind(strings.Trim(types.ExprString(spec.Values[0]), `"`)))
		}
	}
	return kinds
}

func TestEveryKindHasOneRowOfTraits(t *testing.T) {
	if want := declared[contracts.StepKind](t, "step_kinds.go", "StepKind"); !slices.Equal(contracts.StepKinds(), want) {
		t.Errorf("the table of steps has %v, want %v", contracts.StepKinds(), want)
	}
	if want := declared[contracts.StageKind](t, "stage_kinds.go", "StageKind"); !slices.Equal(contracts.StageKinds(), want) {
		t.Errorf("the table of stages has %v, want %v", contracts.StageKinds(), want)
	}
}

func TestAStepHasTheTraitsOfItsKind(t *testing.T) {
	cases := map[contracts.StepKind]struct{ step, want string }{
		contracts.ReadStep:    {`{"read": {"connection": "c"}}`, "rows=true effect=false read.connection=c from="},
		contracts.SQLStep:     {`{"sql": "SELECT 1", "engine": "c"}`, "rows=true effect=false engine=c from="},
		contracts.CheckStep:   {`{"check": {"from": "a"}}`, "rows=false effect=false = from=a"},
		contracts.WriteStep:   {`{"write": {"from": "a", "connection": "c"}}`, "rows=false effect=true write.connection=c from=a"},
		contracts.ExecStep:    {`{"exec": {"connection": "c"}}`, "rows=false effect=true exec.connection=c from="},
		contracts.CopyStep:    {`{"copy": {"to": "c"}}`, "rows=false effect=true copy.to=c from="},
		contracts.ScriptStep:  {`{"script": "etl.sql"}`, "rows=false effect=true = from="},
		contracts.PySparkStep: {`{"pyspark": {"file": "etl.py"}}`, "rows=false effect=true = from="},
		contracts.AlterStep:   {`{"alter": {"connection": "c"}}`, "rows=false effect=true alter.connection=c from="},
	}
	for _, kind := range contracts.StepKinds() {
		var step contracts.Step
		if err := json.Unmarshal([]byte(cases[kind].step), &step); err != nil {
			t.Fatalf("%s needs a case: %v", kind, err)
		}
		if step.Kind() != kind || !slices.Equal(step.Kinds(), []contracts.StepKind{kind}) {
			t.Errorf("%s: got the kind %s of %v", kind, step.Kind(), step.Kinds())
		}
		got := fmt.Sprintf("rows=%t effect=%t %s=%s from=%s", kind.YieldsRows(), kind.HasEffect(), kind.ConnectionField(), step.Connection(), step.From())
		if got != cases[kind].want {
			t.Errorf("%s: got %s, want %s", kind, got, cases[kind].want)
		}
	}
}

func TestTheTraitsOfAStageAgree(t *testing.T) {
	for _, kind := range contracts.StageKinds() {
		if !slices.Contains(contracts.Roles, kind.Role()) {
			t.Errorf("no service does %s", kind)
		}
		if kind.MayOverlap() && (kind.Unrepeatable() || kind.Unstoppable()) {
			t.Errorf("two attempts at %s must not overlap", kind)
		}
	}
}
