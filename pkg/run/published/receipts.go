package published

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
)

// The ledger belongs to one data directory. So each load also leaves a receipt in its target's sidecar, where the runs
// of any other data directory find it. An entry never changes: a later one confirms or withdraws it, and now and then
// a load merges them all into one.

const (
	// recentPrefix starts the entries that have a target's latest loads.
	recentPrefix = "receipts-"
	// datesPrefix and a month start the entries that have what was appended for that month's run dates. Those are kept
	// for good, and a load reads only its own month's.
	datesPrefix = "dates-"
	// mergeAt is the number of entries under one prefix at which they are merged.
	mergeAt = 8
	// withdrawTime is how long after its receipt a load may still turn out to have changed nothing.
	withdrawTime = time.Hour
)

// addition is the receipt of an append, or of an exec that follows one.
type addition struct {
	Load   load   `json:"load"`
	Job    string `json:"job"`
	Date   string `json:"date,omitempty"`
	Effect effect `json:"effect"`
	// Confirmed says that it has taken effect. Only additions with a date are confirmed.
	Confirmed bool `json:"confirmed,omitempty"`
}

// receipts is the content of one entry, or of several together.
type receipts struct {
	Format    int        `json:"format"`
	Loads     []load     `json:"loads,omitempty"`
	Additions []addition `json:"additions,omitempty"`
	// Withdrawn are loads that left the target unchanged. Their receipts up to that attempt do not count.
	Withdrawn []load `json:"withdrawn,omitempty"`

	// entries names those that it was read from. Withdrawals come last, so that they are deleted last.
	entries []string
}

func monthPrefix(date string) string { return datesPrefix + date[:len("2006-01")] + "-" }

// sameStep reports whether two loads are attempts at one step of one run. Two data directories may give a tick's run
// the same id, but not the same start.
func (l load) sameStep(other load) bool {
	return l.Run == other.Run && l.Step == other.Step && l.Started.Equal(other.Started)
}

func (r receipts) entry(name string) connector.Entry {
	r.Format = contracts.Format
	content, _ := json.Marshal(r) // It holds nothing that cannot be encoded.
	return connector.Entry{Name: name, Content: content}
}

// readReceipts returns the receipts that count under each prefix, the oldest first.
func readReceipts(ctx context.Context, sidecar connector.Sidecar, prefixes ...string) (map[string]*receipts, error) {
	found := map[string]*receipts{}
	for _, prefix := range prefixes {
		found[prefix] = &receipts{}
	}
	err := sidecar.Read(ctx, prefixes, func(entry connector.Entry) error {
		var read receipts
		if err := contracts.Decode(entry.Content, &read); err != nil {
			return fmt.Errorf("the entry %s in the target's record of loads: %w", entry.Name, err)
		}
		for prefix, all := range found {
			if strings.HasPrefix(entry.Name, prefix) {
				all.include(entry.Name, read)
			}
		}
		return nil
	})
	for _, all := range found {
		all.Loads = slices.DeleteFunc(all.Loads, all.withdrawn)
		all.Additions = slices.DeleteFunc(all.Additions, func(a addition) bool { return all.withdrawn(a.Load) })
		slices.SortFunc(all.Loads, func(a, b load) int { return a.At.Compare(b.At) })
		slices.SortFunc(all.Additions, func(a, b addition) int { return a.Load.At.Compare(b.Load.At) })
	}
	return found, err
}

func (r *receipts) include(name string, entry receipts) {
	r.Loads = append(r.Loads, entry.Loads...)
	r.Additions = append(r.Additions, entry.Additions...)
	r.Withdrawn = append(r.Withdrawn, entry.Withdrawn...)
	if len(entry.Withdrawn) > 0 {
		r.entries = append(r.entries, name)
	} else {
		r.entries = slices.Insert(r.entries, 0, name)
	}
}

func (r *receipts) withdrawn(l load) bool {
	return slices.ContainsFunc(r.Withdrawn, func(w load) bool { return w.sameStep(l) && !l.At.After(w.At) })
}

// merged leaves out the receipts for which later ones stand.
func (r *receipts) merged() receipts {
	var record loadRecord
	for _, known := range r.Loads {
		known.Pending = time.Since(known.At) < withdrawTime
		record.add(known)
	}
	type rows struct{ job, date, step, values, overrides string }
	settled := map[rows]bool{}
	confirmed := map[string]bool{}
	for _, a := range r.Additions {
		confirmed[a.Load.ID] = confirmed[a.Load.ID] || a.Confirmed
	}
	var kept []addition
	for _, a := range slices.Backward(r.Additions) {
		same := rows{a.Job, a.Date, a.Effect.Step, a.Effect.Values, a.Effect.Overrides}
		noRoom := a.Date == "" && len(kept) >= maxEffects
		if settled[same] || noRoom || confirmed[a.Load.ID] && !a.Confirmed {
			continue
		}
		settled[same] = a.Confirmed || a.Date == ""
		kept = append(kept, a)
	}
	return receipts{Loads: record.Loads, Additions: kept}
}

// compact puts one entry in the place of many. It writes before it deletes, so a reader misses nothing, and two loads
// may do it at once.
func (r *receipts) compact(ctx context.Context, sidecar connector.Sidecar, name string) error {
	if len(r.entries) < mergeAt {
		return nil
	}
	if err := sidecar.Write(ctx, r.merged().entry(name)); err != nil {
		return err
	}
	return sidecar.Delete(ctx, r.entries...)
}
