package iceberg

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// dying stores the new metadata as for a catalog, and gets no further.
type dying struct{ Pointer }

func (dying) Swap(ctx context.Context, swap Swap) error {
	_, err := swap.Store(ctx)
	return errors.Join(err, errors.New("killed"))
}

func TestTidyRemovesWhatKilledAttemptsOfOneLoadLeft(t *testing.T) {
	f := create(t, definitionOf("n int"))
	names := func() (names []string) {
		for _, item := range must(os.ReadDir(f.dir + "/metadata")) {
			names = append(names, item.Name())
		}
		return names
	}
	change := func(load string) tablelog.Change {
		return tablelog.Change{Load: load, Operation: tablelog.Append, Add: []tablelog.File{f.file(load)}}
	}
	must(f.Commit(t.Context(), f.open(), change("done")))
	base := f.open()
	killed := New(dying{f.Log.(*log).pointer}, f.dir, reachFolder)
	_, err := killed.Commit(t.Context(), base, change("running"))
	wantError(t, err, "killed")
	want := names()

	_, err = killed.Commit(t.Context(), base, change("failed"))
	wantError(t, err, "killed")
	done := loadTag("done") + "8000-000000000000-m0.avro"
	for _, name := range []string{done, "v1.metadata.json.ABCDEFGHIJKLMNOPQRSTUVWXYZ"} {
		must(0, os.WriteFile(f.dir+"/metadata/"+name, nil, 0o600))
	}
	for _, load := range []string{"failed", "done", "done"} {
		must(0, f.Tidy(t.Context(), load))
	}
	if got := names(); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
