package published

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

var errKilled = retryable.Mark(errors.New("killed"))

// target models a table with its sidecar.
type target struct {
	connector.Sidecar
	entries map[string][]byte
	loads   map[string]string // the date of each published load
	// lifetime is how many more changes the process makes before it is killed. It is negative if there is no kill.
	lifetime int
}

func (t *target) change(do func()) error {
	if t.lifetime == 0 {
		return errKilled
	}
	t.lifetime--
	do()
	return nil
}

func (t *target) Read(_ context.Context, prefixes []string, found func(connector.Entry) error) (err error) {
	for _, name := range slices.Sorted(maps.Keys(t.entries)) {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			err = errors.Join(err, found(connector.Entry{Name: name, Content: t.entries[name]}))
		}
	}
	return err
}

func (t *target) Write(_ context.Context, entries ...connector.Entry) (err error) {
	for _, entry := range entries {
		err = t.change(func() { t.entries[entry.Name] = entry.Content })
	}
	return err
}

func (t *target) Delete(_ context.Context, names ...string) (err error) {
	for _, name := range names {
		err = t.change(func() { delete(t.entries, name) })
	}
	return err
}

func (t *target) Contents(context.Context) (connector.Contents, error) {
	return connector.Contents{Rows: int64(len(t.loads))}, nil
}

func (t *target) Published(_ context.Context, load string) (connector.Publication, error) {
	if t.loads[load] != "" {
		return connector.Published, nil
	}
	return connector.Unpublished, nil
}

// Each run is of a data directory of its own, and may be killed at any change and go on much later.
func TestNoDataDirectoryAppendsADateTwice(t *testing.T) {
	r := newRig(t)
	rapid.Check(t, func(t *rapid.T) {
		into := &target{entries: map[string][]byte{}, loads: map[string]string{}}
		var killed []*contracts.Run
		for n := range 30 {
			run := r.newRun(fmt.Sprint("run", n))
			run.RunDate = rapid.SampledFrom([]string{"2024-01-31", "2024-02-01", "2024-02-02", "2024-02-03"}).Draw(t, "date")
			run.Started = time.Now()
			run.Trigger.Backfill = "b"
			if len(killed) > 0 && rapid.Bool().Draw(t, "a killed run goes on") {
				run, killed = killed[0], killed[1:]
			}
			into.lifetime = rapid.SampledFrom([]int{-1, -1, -1, 1, 2, 3, 4, 5, 8}).Draw(t, "lifetime")
			_, err := r.Publish(r.ctx, r.file, run, Write{
				Step: firstAppend, Load: connector.Load{ID: run.ID, Attempt: fmt.Sprint(n)}, Sidecar: into, Rows: 1,
				Publish: func(context.Context) (contracts.WriteOutcome, error) {
					return contracts.WriteOutcome{}, into.change(func() { into.loads[run.ID] = run.RunDate })
				},
			})
			dates := slices.Sorted(maps.Values(into.loads))
			switch {
			case len(slices.Compact(slices.Clone(dates))) != len(dates):
				t.Fatalf("a date is there twice: %v", into.loads)
			case retryable.Is(err):
				killed = append(killed, run)
			case err != nil || !slices.Contains(dates, run.RunDate):
				t.Fatalf("run %s ended with %v, and the table has %v", run.ID, err, into.loads)
			}
		}
	})
}

func TestReceiptsStayFew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		into := &target{entries: map[string][]byte{}, lifetime: -1}
		for n := range 200 {
			time.Sleep(24 * time.Hour)
			next := load{Run: fmt.Sprint(n), Line: time.Now(), Started: time.Now(), At: time.Now()}
			own := receipts{Loads: []load{next}, Additions: []addition{{Load: next}}}
			must(t, into.Write(t.Context(), own.entry(recentPrefix+next.Run)))
			found, err := readReceipts(t.Context(), into, recentPrefix)
			must(t, err)
			all := found[recentPrefix]
			if len(all.Loads) > mergeAt+1 || len(all.Additions) > mergeAt || all.Loads[len(all.Loads)-1].Run != next.Run {
				t.Fatalf("on night %d they are %+v", n, all)
			}
			must(t, all.compact(t.Context(), into, recentPrefix+next.Run+"-merged"))
		}
	})
}
