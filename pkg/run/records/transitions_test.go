package records

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

func TestACauseAppliesToOneStatusAndIsRefusedInAllOthers(t *testing.T) {
	type edge struct{ from, to contracts.Status }
	legal := map[Cause]edge{
		Launched:         {NotCreated, contracts.Running},
		LaunchRefused:    {NotCreated, contracts.Failed},
		CancelledInQueue: {NotCreated, contracts.Cancelled},
		DateTakenOver:    {NotCreated, contracts.Cancelled},
		StagesCompleted:  {contracts.Running, contracts.Succeeded},
		StoppedByFailure: {contracts.Running, contracts.Failed},
		StoppedByCancel:  {contracts.Running, contracts.Cancelled},
	}
	if len(transitions) != len(legal) {
		t.Fatalf("the table has %d rows, and this test knows %d", len(transitions), len(legal))
	}
	for cause, want := range legal {
		for _, from := range []contracts.Status{NotCreated, contracts.Running, contracts.Succeeded, contracts.Failed, contracts.Cancelled} {
			run := contracts.Run{ID: "r", Status: from}
			err := Transition(&run, cause)
			if from == want.from && (err != nil || run.Status != want.to) {
				t.Errorf("%q from %q: got %q, %v; want %q", cause, from, run.Status, err, want.to)
			}
			if from != want.from && (!errors.Is(err, ErrIllegalTransition) || run.Status != from) {
				t.Errorf("%q from %q: got %q, %v; want a refusal that changes nothing", cause, from, run.Status, err)
			}
		}
	}
}

func TestTheDiagramOfRunStatesShowsTheTable(t *testing.T) {
	diagram := "```mermaid\nstateDiagram-v2\n"
	for _, row := range transitions {
		from := string(row.from)
		if row.from == NotCreated {
			from = "[*]"
		}
		diagram += fmt.Sprintf("    %s --> %s: %s\n", from, row.to, row.cause)
	}
	diagram += "```\n"
	page, err := os.ReadFile("../../../docs/run-states.md")
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), diagram) {
		t.Errorf("docs/run-states.md should hold this diagram:\n%s", diagram)
	}
}
