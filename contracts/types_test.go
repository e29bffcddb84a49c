package contracts_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestReplaceVoidReachesEveryDepthAndLeavesTheOriginal(t *testing.T) {
	const text = "struct<a:void,b:array<map<void,struct<c:void,d:date>>>>"
	original, err := contracts.ParseType(text)
	if err != nil {
		t.Fatal(err)
	}
	const want = "struct<a:int,b:array<map<int,struct<c:int,d:date>>>>"
	if got := original.ReplaceVoid(contracts.Int).DDL(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if original.DDL() != text {
		t.Errorf("the original became %s", original.DDL())
	}
}
