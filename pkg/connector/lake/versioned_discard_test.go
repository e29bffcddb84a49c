package lake_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/iceberg"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/sink"
)

// catalogName is a name in a catalog. An Iceberg table that is renamed leaves it, and stays in its folder.
type catalogName struct {
	v       laketest.Versioned
	current *iceberg.Metadata
}

func (n *catalogName) Load(context.Context) (iceberg.Metadata, error) {
	if n.current == nil {
		return iceberg.Metadata{}, tablelog.ErrNoTable
	}
	return *n.current, nil
}

func (n *catalogName) Swap(ctx context.Context, swap iceberg.Swap) error {
	location, err := swap.Store(ctx)
	n.current = &iceberg.Metadata{Location: location}
	return err
}

func (n *catalogName) rename() *catalogName {
	renamed := *n
	n.current = nil
	return &renamed
}

func (n *catalogName) table() versioned.Table {
	table := n.v.Table()
	table.Log = iceberg.New(n, table.Location, table.Reach)
	return table
}

func (n *catalogName) append(rows string) *connectortest.Load {
	load := n.v.Load(contracts.Append, "id int", "", rows)
	load.Target.Sink = sink.New(func(context.Context, connector.Load) (versioned.Table, error) { return n.table(), nil })
	return load
}

func expectRows(v laketest.Versioned, table versioned.Table, want int64) {
	v.Helper()
	read, err := connectortest.Read(v.Context(), versioned.NewSource(table), v.Request(contracts.Read{Path: "t"}))
	if err != nil || read.Rows() != want {
		v.Fatalf("the table has %d rows, want %d: %v", read.Rows(), want, err)
	}
}

func publishWithoutDiscard(t *testing.T, load *connectortest.Load) {
	connectortest.Must(t, load.UpToPublish())
	_, err := load.Publish()
	connectortest.Must(t, err)
}

func TestADiscardAfterARenameLeavesTheTableWhole(t *testing.T) {
	for earlier := range int64(2) {
		t.Run(fmt.Sprint(earlier, " earlier loads"), func(t *testing.T) {
			name := &catalogName{v: newVersioned(t, contracts.IcebergTable)}
			for range earlier {
				name.append("VALUES (1)").Run()
			}
			load := name.append("VALUES (2)")
			publishWithoutDiscard(t, load)
			renamed := name.rename()
			connectortest.Must(t, load.Discard())
			expectRows(name.v, renamed.table(), earlier+1)
			if name.current != nil {
				t.Error("the former name has a table again")
			}
		})
	}
}

func TestALoadCreatesNoTableInTheFolderOfARenamedOne(t *testing.T) {
	name := &catalogName{v: newVersioned(t, contracts.IcebergTable)}
	name.append("VALUES (1)").Run()
	load := name.append("VALUES (2)")
	connectortest.Must(t, load.UpToPublish())
	renamed := name.rename()
	if _, err := load.Publish(); !errors.Is(err, connector.ErrUnchanged) || !strings.Contains(err.Error(), "renamed") {
		t.Errorf("the publish ends with %v", err)
	}
	connectortest.Must(t, load.Discard())
	expectRows(name.v, renamed.table(), 1)
}

func TestAFirstLoadWhoseSnapshotHasExpiredKeepsItsRowsOnce(t *testing.T) {
	for _, isKilled := range []bool{false, true} {
		t.Run(fmt.Sprint("killed after its commit: ", isKilled), func(t *testing.T) {
			name := &catalogName{v: newVersioned(t, contracts.IcebergTable)}
			first := name.append("VALUES (1)")
			publishWithoutDiscard(t, first)
			name.append("VALUES (2)").Run()
			_, err := name.table().Expire(t.Context(), time.Now().Add(time.Hour), false)
			connectortest.Must(t, err)
			if isKilled {
				isOther := func(key string) bool { return !strings.HasSuffix(key, ".won") }
				for _, key := range slices.DeleteFunc(name.v.Keys("t/_millrace/"), isOther) {
					connectortest.Must(t, name.v.Store.Delete(t.Context(), key))
				}
			}
			if state, err := first.Target.Sink.Sidecar(first.Call()).Published(t.Context(), first.ID); state != connector.InDoubt {
				t.Errorf("the load is taken for %v, %v", state, err)
			}
			if _, err := first.Publish(); !errors.Is(err, tablelog.ErrForgotten) || errors.Is(err, connector.ErrUnchanged) {
				t.Errorf("a repeated publish ends with %v", err)
			}
			connectortest.Must(t, first.Discard())
			expectRows(name.v, name.table(), 2)
		})
	}
}

func TestADamagedJournalDeletesNoOtherFile(t *testing.T) {
	v := newVersioned(t, contracts.DeltaTable)
	v.Load(contracts.Append, "id int", "", "VALUES (1)").Run()
	load := v.Load(contracts.Append, "id int", "", "VALUES (2)")
	connectortest.Must(t, load.Prepare())
	logFile := catalog.Join(v.Table().Location, "_delta_log/00000000000000000000.json")
	record, err := json.Marshal(map[string]any{"format": contracts.Format, "session": "s", "since": "0@", "locations": []string{logFile}})
	connectortest.Must(t, err)
	connectortest.Must(t, v.Store.Create(t.Context(), "t/_millrace/loads/"+load.ID+"/s.files-x", record))
	connectortest.Must(t, load.Discard())
	expectRows(v, v.Table(), 1)
}
