package versioned_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestAPathNamesATableAndNeverItsFiles(t *testing.T) {
	inBothFormats(t, func(t *testing.T, k kept) {
		k.append("(1, 'a')")
		first := k.DataKeys()[0]
		k.load(contracts.Overwrite, "(2, 'a')").Run()
		for _, path := range []string{"t", "/t/", "./t"} {
			k.Expect(path, "n int, k string", "2|a")
		}
		history, err := k.Table().History(k.Context(), 0)
		connectortest.Must(t, err)
		earlier := contracts.AsOf{VersionAsOf: fmt.Sprint(history[1].ID)}
		if table, err := k.Read(k.Request(contracts.Read{Path: "t", AsOf: earlier}), ""); err != nil || fmt.Sprint(table.Lines) != "[1|a]" {
			t.Errorf("the earlier version has %q, %v", table.Lines, err)
		}
		root := k.Store.Path(objectstore.Entry{Key: "."})
		folder := "t/" + k.Folders()[0]
		for _, path := range []string{".", "*/**", "t/**/*.parquet", folder, folder + "/*", "*/" + k.Folders()[0] + "/*.parquet"} {
			_, err := k.Read(k.Request(contracts.Read{Path: path}), "")
			connectortest.MustMention(t, err, string(k.Format), "its own folder")
			_, err = locate.Local(t.Context(), root, path)
			connectortest.MustMention(t, err, string(k.Format), "its own folder")
		}
		// One file that is named exactly is that file, and has no versions.
		if table, err := k.Read(k.Request(contracts.Read{Path: first}), "", "n"); err != nil || table.Rows() != 1 {
			t.Errorf("%s has %d rows, %v", first, table.Rows(), err)
		}
		_, err = k.Read(k.Request(contracts.Read{Path: first, AsOf: earlier}), "")
		connectortest.MustMention(t, err, "version_as_of")
	})
}

func TestAFileStepReadsATableOnlyWhereItLies(t *testing.T) {
	inBothFormats(t, func(t *testing.T, k kept) {
		k.append("(1, 'a')")
		found, err := locate.Local(t.Context(), k.Store.Path(objectstore.Entry{Key: "."}), "t")
		connectortest.Must(t, err)
		connectortest.MustMention(t, found[0].RefuseUpload(), "cannot be uploaded")
		request := k.Request(contracts.Read{File: "t"})
		request.Read.Connection = ""
		described, err := locate.Scan(k.Context(), nil, request, found)
		connectortest.Must(t, err)
		k.append("(2, 'a')") // The read has its version already.
		need := connector.Need{Columns: []string{"n"}}
		read, err := locate.Extract(k.Context(), nil, request, described.Manifest, need)
		connectortest.Must(t, err)
		if lines := k.Lines(request.Objects, read.Manifest); fmt.Sprint(lines) != "[1]" {
			t.Errorf("got %q", lines)
		}
		request.Objects.AllowLocal = false
		_, err = locate.Extract(k.Context(), nil, request, described.Manifest, need)
		connectortest.MustMention(t, err, "server")
	})
}
