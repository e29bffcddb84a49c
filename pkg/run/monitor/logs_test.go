package monitor

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
)

func TestPagesGiveEachMatchingLineOnceInEitherDirection(t *testing.T) {
	r := newFixture(t, bus.Retention{}, maskTestSecret)
	type written struct {
		message, step string
		level         int
	}
	var all []written
	for i := range 300 {
		line := written{fmt.Sprint("Line ", i), fmt.Sprint("step", i%4), i % 3}
		r.log.Log(t.Context(), slog.Level(4*line.level), line.message, "step", line.step)
		r.recorder.Log().Error("of no run")
		all = append(all, line)
		if i%7 == 0 { // more entries than are read singly
			r.flush()
		}
	}
	r.end(&contracts.Failure{Step: "step0", Message: "it broke"})
	all = append(all, written{"run failed", "step0", 2})
	rapid.Check(t, func(t *rapid.T) {
		level := rapid.IntRange(0, 2).Draw(t, "level")
		query := contracts.LogQuery{
			Limit: rapid.IntRange(1, 320).Draw(t, "limit"), Level: contracts.LogLevels[level], Tail: rapid.Bool().Draw(t, "backward"),
			Step: rapid.SampledFrom([]string{"", "step0", "step3", "none"}).Draw(t, "step"), Text: rapid.SampledFrom([]string{"", "LINE 1"}).Draw(t, "text"),
		}
		var want, got []string
		for _, line := range all {
			// Each word of a search may be in any field of the line.
			lacks := func(word string) bool { return !strings.Contains(strings.ToUpper(line.message+" "+line.step), word) }
			if line.level >= level && (query.Step == "" || query.Step == line.step) && !slices.ContainsFunc(strings.Fields(query.Text), lacks) {
				want = append(want, line.message)
			}
		}
		for more := true; more; {
			page := r.logs(query)
			if len(page.Lines) > query.Limit {
				t.Fatalf("a page has %d lines", len(page.Lines))
			}
			if query.Tail {
				got = append(messages(page.Lines), got...)
				query.Before = page.Previous
				more = page.Previous != ""
			} else {
				got = append(got, messages(page.Lines)...)
				query.After = page.Next
				more = !page.Done
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %q\nwant %q", got, want)
		}
	})
}

func TestAFollowerGetsNewLinesAndTheEndOnce(t *testing.T) {
	r := newFixture(t, bus.Retention{}, maskTestSecret)
	empty := r.logs(contracts.LogQuery{Tail: true})
	r.log.Info("first")
	page := r.logs(contracts.LogQuery{After: empty.Next, Wait: contracts.MaxLogWait})
	if !slices.Equal(messages(page.Lines), []string{"first"}) || page.Done {
		t.Fatalf("got %+v", page)
	}
	r.run.Stages[0].Next = 1
	before := r.run
	r.end(&contracts.Failure{Step: "cleaned", Message: "it broke"})
	r.recorder.Changed(&before, &r.run)
	page = r.logs(contracts.LogQuery{After: page.Next, Wait: contracts.MaxLogWait})
	if len(page.Lines) != 1 || !page.Done || page.Lines[0].Level != contracts.LogError || page.Lines[0].Steps[0] != "cleaned" ||
		!slices.Contains(page.Lines[0].Fields, contracts.LogField{Name: "error", Value: "it broke"}) {
		t.Fatalf("got %+v", page)
	}
}

func TestSecretsAreMaskedBeforeALineIsCutOrStored(t *testing.T) {
	r := newFixture(t, bus.Retention{}, maskTestSecret)
	r.log.With("url", "x:"+testSecret).WithGroup("call").Warn(testSecret, "error",
		errors.New(strings.Repeat("\x00", lineBytes/2-20)+strings.Repeat(testSecret, 100_000)))
	r.flush()
	journal, err := r.bus.Journal(t.Context())
	r.check(err)
	stored, err := journal.Entry(t.Context(), 1)
	r.check(err)
	if text := string(stored); strings.Contains(text, testSecret[:4]) || !strings.Contains(text, "x:[secret]") || !strings.Contains(text, "call.error") ||
		len(text) > 6*lineBytes {
		t.Errorf("stored %d bytes: %.300s", len(text), text)
	}
}

func TestAnOutageHoldsLinesUpToABoundAndSaysWhatWasDropped(t *testing.T) {
	r := newFixture(t, bus.Retention{Bytes: 1 << 62}, maskTestSecret) // which NATS refuses
	for i := range 40 {
		r.log.Info(fmt.Sprint(i), "text", strings.Repeat("x", 1<<20))
		if i == 0 && r.recorder.Flush(t.Context()) == nil {
			t.Fatal("there is no outage")
		}
	}
	r.recorder.flushing.Lock()
	r.recorder.keep = bus.Retention{}
	r.recorder.flushing.Unlock()
	r.flush()
	got := messages(r.logs(contracts.LogQuery{}).Lines)
	r.recorder.mutex.Lock()
	held := r.recorder.held
	r.recorder.mutex.Unlock()
	if len(got) != 33 || got[31] != "31" || !strings.Contains(got[32], "dropped 8 ") || held != 0 {
		t.Errorf("got %q, with %d bytes held", got, held)
	}
}

func TestRetentionBySizeDropsTheOldest(t *testing.T) {
	r := newFixture(t, bus.Retention{Bytes: 1 << 20}, maskTestSecret)
	for i := range 500 {
		r.log.Info(fmt.Sprint(i), "text", strings.Repeat("x", 5000))
		if i == 10 {
			r.flush()
			r.logs(contracts.LogQuery{}) // what a reader has seen expires too
		}
	}
	r.flush()
	if got := messages(r.logs(contracts.LogQuery{}).Lines); len(got) < 100 || len(got) > 210 || got[len(got)-1] != "499" {
		t.Errorf("kept %q", got)
	}
}

func TestRetentionByAgeLeavesOnlyTheOutcome(t *testing.T) {
	r := newFixture(t, bus.Retention{}, maskTestSecret)
	r.log.Info("old")
	r.end(&contracts.Failure{Message: "it broke"})
	if got := messages(r.logs(contracts.LogQuery{}).Lines); !slices.Equal(got, []string{"old", "run failed"}) {
		t.Fatalf("got %q", got)
	}
	r.check(r.bus.OpenJournal(t.Context(), bus.Retention{Age: time.Second / 4}))
	for deadline := time.Now().Add(time.Minute); len(r.logs(contracts.LogQuery{}).Lines) != 1; time.Sleep(pollEvery) {
		if time.Now().After(deadline) {
			t.Fatal("the line is still there")
		}
	}
}

func TestAWorkersLogHasItsLinesOfEveryRunAndNoOthers(t *testing.T) {
	r := newFixture(t, bus.Retention{}, maskTestSecret)
	other := NewRecorder(r.bus, bus.Retention{}, maskTestSecret, slog.DiscardHandler)
	other.Log().Info("elsewhere", "run", r.run.ID)
	other.Close()
	r.log.Info("in a run")
	r.recorder.Log().Info("in none", "run", "a.*")
	r.flush()
	page, err := r.WorkerLogs(t.Context(), r.recorder.Worker, contracts.LogQuery{})
	if err != nil || !slices.Equal(messages(page.Lines), []string{"in a run", "in none"}) {
		t.Errorf("got %+v, %v", page, err)
	}
	if got := messages(r.logs(contracts.LogQuery{Worker: other.Worker}).Lines); !slices.Equal(got, []string{"elsewhere"}) {
		t.Errorf("got %q", got)
	}
	for _, id := range []string{"nobody", "*", ">", ""} {
		if _, err := r.WorkerLogs(t.Context(), id, contracts.LogQuery{}); refusal.Status(err) != http.StatusNotFound {
			t.Errorf("worker %q: %v", id, err)
		}
	}
}

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"", "1-0", "1--1", "-1-1", "01-2", "1-2x", "99999999999999999999-0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		p, err := parsePosition(cursor)
		if err == nil && cursor != "" && (p.String() != cursor || p.index < 0) || err != nil && refusal.Status(err) != http.StatusUnprocessableEntity {
			t.Errorf("%q gives %v, %v", cursor, p, err)
		}
	})
}
