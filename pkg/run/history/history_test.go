package history

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/bus"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/run/records"
)

var noon = time.Date(2026, 6, 10, 12, 0, 0, 0, time.UTC)

type rig struct {
	*testing.T
	records *records.State
	objects objectstore.Store
}

func newRig(t *testing.T, objects objectstore.Store) rig {
	a := rig{T: t, objects: objects}
	queue, err := bus.Embed(t.Context(), t.TempDir())
	a.must(err)
	t.Cleanup(queue.Close)
	a.records, err = records.Open(t.Context(), queue)
	a.must(err)
	return a
}

func (a rig) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a rig) process() *Index { return New(a.records, a.objects, slog.New(slog.DiscardHandler)) }

// add stores runs that started an hour apart, the first at noon and each further one earlier. Every third failed.
func (a rig) add(from, to int) {
	for i := from; i < to; i++ {
		started := noon.Add(-time.Duration(i) * time.Hour)
		run := contracts.Run{
			ID: fmt.Sprintf("r%03d", i), Job: []string{"even", "odd"}[i%2], Status: contracts.Succeeded, RunDate: started.Format(time.DateOnly),
			Started: started, Finished: started.Add(time.Duration(i%7) * time.Second), Steps: []contracts.StepState{
				{Kind: contracts.WriteStep, Rows: int64(i % 5)},
			},
		}
		if i%3 == 0 {
			run.Status = contracts.Failed
			run.Failure = &contracts.Failure{Message: fmt.Sprintf("Ärger\tin\nline %d.", i)}
		}
		a.must(a.records.SaveRun(a.Context(), run, 0))
	}
}

func (a rig) list(x *Index, query contracts.RunQuery) contracts.RunPage {
	a.Helper()
	query.Limit = cmp.Or(query.Limit, contracts.MaxPage)
	page, err := x.ListRuns(a.Context(), query)
	a.must(err)
	return page
}

func ids(lines []contracts.RunLine) (ids []string) {
	for _, line := range lines {
		ids = append(ids, line.ID)
	}
	return ids
}

func TestSearchFilterSortAndPage(t *testing.T) {
	a := newRig(t, objectstore.NewFolder(t.TempDir()))
	a.add(0, 20)
	x := a.process()
	for want, query := range map[string]contracts.RunQuery{
		"20 [r001 r002]":     {Paging: contracts.Paging{Limit: 2, Offset: 1}},
		"20 []":              {Paging: contracts.Paging{Offset: 99}},
		"3 [r015 r009 r003]": {Job: "odd", Status: "failed", Sort: "started"},
		"1 [r012]":           {Search: "äRGER in line 12."},
		"2 [r001 r002]":      {Since: noon.Add(-2 * time.Hour), Until: noon},
		"7 [r013]":           {RunDate: "2026-06-09", Sort: "-duration", Paging: contracts.Paging{Limit: 1}},
	} {
		if page := a.list(x, query); fmt.Sprint(page.Total, ids(page.Items)) != want {
			t.Errorf("%+v: got %d %v, want %s", query, page.Total, ids(page.Items), want)
		}
	}
	for name := range runOrders {
		var paged []string
		for offset := 0; offset < 20; offset += 3 {
			paged = append(paged, ids(a.list(x, contracts.RunQuery{Sort: "-" + name, Paging: contracts.Paging{Limit: 3, Offset: offset}}).Items)...)
		}
		slices.Sort(paged)
		if len(slices.Compact(paged)) != 20 {
			t.Errorf("the pages by %s hold %v", name, paged)
		}
	}
	if _, err := x.ListRuns(t.Context(), contracts.RunQuery{Status: "faild"}); err == nil || !strings.Contains(err.Error(), `"failed"`) {
		t.Errorf("got %v", err)
	}
}

func TestOverview(t *testing.T) {
	a := newRig(t, objectstore.NewFolder(t.TempDir()))
	a.add(0, 60)
	a.must(a.records.SaveRun(t.Context(), contracts.Run{ID: "going", Status: contracts.Running, Started: noon}, 0))
	got, err := a.process().Overview(t.Context(), contracts.OverviewQuery{Days: 2, Timezone: "America/New_York"}, noon.Add(time.Minute))
	a.must(err)
	// It is 08:00 there: runs 0 to 8 are of today, and 9 to 32 of yesterday.
	want := "1 running, 22/11, 2026-06-09 16/8, 2026-06-10 6/3 0.67, 8 [r000 r003], even 6"
	if text := fmt.Sprintf("%d running, %d/%d, %s %d/%d, %s %d/%d %.2f, %d %v, %s %d", got.Running, got.Succeeded, got.Failed,
		got.Days[0].Date, got.Days[0].Succeeded, got.Days[0].Failed, got.Days[1].Date, got.Days[1].Succeeded, got.Days[1].Failed, *got.Days[1].SuccessRate,
		got.Failed24h, ids(got.RecentFailures[:2]), got.FailingJobs[0].Job, got.FailingJobs[0].Failed); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestEveryProcessListsTheSame(t *testing.T) {
	t.Parallel()
	a := newRig(t, objectstore.NewFolder(t.TempDir()))
	a.add(0, saveAfter)
	old := a.process()
	a.must(cmp.Or(old.Refresh(t.Context()), old.Save(t.Context())))
	a.add(saveAfter, saveAfter+5)
	deleted, err := a.process().Expire(t.Context(), noon.Add(-(saveAfter-10)*time.Hour),
		func(_ context.Context, id string) (bool, error) { return id == "r245", nil })
	want := a.list(old, contracts.RunQuery{})
	a.must(err)
	if deleted != 13 || want.Total != saveAfter+5-13 {
		t.Fatalf("%d deleted, %d left", deleted, want.Total)
	}
	restarted := a.process()
	a.must(restarted.load(t.Context()))
	if len(restarted.lines) != saveAfter {
		t.Fatalf("the snapshot has %d runs", len(restarted.lines))
	}
	if diff := gocmp.Diff(want, a.list(restarted, contracts.RunQuery{})); diff != "" {
		t.Errorf("from the snapshot: %s", diff)
	}

	replaced := newRig(t, a.objects)
	replaced.add(0, 1)
	if page := replaced.list(replaced.process(), contracts.RunQuery{}); page.Total != 1 {
		t.Errorf("%d runs of another NATS were listed", page.Total-1)
	}
	_, err = a.objects.Put(t.Context(), snapshotKey, strings.NewReader(`{"format":1,"runs":5}`+"\ncut\t"), -1)
	a.must(err)
	if diff := gocmp.Diff(want, a.list(a.process(), contracts.RunQuery{})); diff != "" {
		t.Errorf("from a damaged snapshot: %s", diff)
	}
}

func FuzzSnapshot(f *testing.F) {
	f.Add(string(encode(snapshotHeader{Runs: 1}, []contracts.RunLine{{ID: "a", Started: noon, Rows: -1}})))
	f.Fuzz(func(t *testing.T, text string) {
		header, lines, err := decode(text)
		if err != nil {
			return
		}
		if _, again, err := decode(string(encode(header, lines))); err != nil || !slices.Equal(again, lines) {
			t.Errorf("got %v, %v, want %v", again, err, lines)
		}
	})
}
