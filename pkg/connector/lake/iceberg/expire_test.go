package iceberg

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// overwritten has four snapshots, each with one file of its own, a to d.
func overwritten(t *testing.T) (f fixture, versions []tablelog.Version) {
	f = create(t, definitionOf("id int"))
	for _, name := range []string{"a", "b", "c", "d"} {
		change := tablelog.Change{Load: name, Operation: tablelog.Overwrite, Add: []tablelog.File{f.file(name)}, Remove: f.files()}
		versions = append(versions, must(f.Commit(t.Context(), f.open(), change)))
	}
	return f, versions
}

func dataAmong(needed map[string]bool) string {
	var names []string
	for location := range needed {
		if path.Base(path.Dir(location)) == "data" {
			names = append(names, path.Base(location))
		}
	}
	slices.Sort(names)
	return strings.Join(names, "")
}

func TestExpireKeepsWhatRefsAndRetentionAskFor(t *testing.T) {
	const day = "86400000"
	for _, c := range []struct{ refs, properties, want string }{
		{``, ``, "d"},
		{`"t": {"snapshot-id": FIRST, "type": "tag"}`, ``, "ad"},
		{`"t": {"snapshot-id": FIRST, "type": "tag", "max-ref-age-ms": 0}`, ``, "d"},
		{`"b": {"snapshot-id": SECOND, "type": "branch", "min-snapshots-to-keep": 2}`, ``, "abd"},
		{`"b": {"snapshot-id": SECOND, "type": "branch", "max-snapshot-age-ms": ` + day + `}`, ``, "abd"},
		{``, `"history.expire.min-snapshots-to-keep": "2"`, "cd"},
		{``, `"history.expire.max-snapshot-age-ms": "` + day + `"`, "abcd"},
	} {
		f, versions := overwritten(t)
		f.edit(func(d document) {
			d["refs"] = []byte("{" + strings.NewReplacer("FIRST", fmt.Sprint(versions[0].ID), "SECOND", fmt.Sprint(versions[1].ID)).Replace(c.refs) + "}")
		})
		f.mustAlter(func(d *tablelog.Definition) {
			f.check(get(document{"p": []byte("{" + c.properties + "}")}, "p", &d.Properties))
		})
		later := time.Now().Add(time.Minute)
		wantText(t, fmt.Sprint(dataAmong(must(f.Expire(t.Context(), later, true))), len(f.table().snapshots)), c.want+"4")
		wantText(t, fmt.Sprint(dataAmong(must(f.Expire(t.Context(), later, false))), len(f.table().snapshots)), fmt.Sprint(c.want, len(c.want)))
		for name := range f.table().refs {
			must(f.Open(t.Context(), tablelog.At{Version: name}))
		}
	}
}

func TestExpireKeepsTheVersionThatWasCurrentAtTheTime(t *testing.T) {
	f, versions := overwritten(t)
	since := must(f.Open(t.Context(), tablelog.At{Version: fmt.Sprint(versions[0].ID)})).Pin()
	f.edit(func(d document) {
		d["statistics"] = fmt.Appendf(nil, `[{"snapshot-id": %d, "statistics-path": %q}, {"snapshot-id": %d, "statistics-path": %q}]`,
			versions[0].ID, f.url("x"), versions[3].ID, f.url("y"))
	})
	stored := must(filepath.Glob(f.metadataPath("*")))
	for _, name := range stored {
		f.check(os.Chtimes(name, time.Time{}, time.Now().Add(-2*commitTime)))
	}
	underWay := f.put("new-m0.avro", nil)
	needed := must(f.Expire(t.Context(), versions[3].Time, false))
	wantText(t, fmt.Sprint(dataAmong(needed), needed[underWay], needed["file://"+f.metadataPath(hintFile)]), "cdytrue true")
	for _, name := range stored {
		if !needed["file://"+name] {
			f.check(os.Remove(name))
		}
	}
	wantText(t, fmt.Sprint(len(must(filepath.Glob(f.metadataPath("snap-*")))), strings.Count(string(f.table().document["statistics"]), "path")), "2 1")
	wantText(t, describe(must(must(f.Open(t.Context(), tablelog.At{Time: versions[2].Time})).Files(t.Context(), nil))), "c")
	_, err := f.Open(t.Context(), tablelog.At{Time: versions[1].Time})
	wantError(t, err, "no snapshot as old as")
	_, err = f.Open(t.Context(), tablelog.At{Pin: since})
	wantError(t, err, "has expired")
	if _, err := f.Find(t.Context(), "b", since); !errors.Is(err, tablelog.ErrForgotten) {
		t.Errorf("a load whose snapshot has expired gives %v", err)
	}
}
