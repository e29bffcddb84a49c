package credentials

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestAVersionedTableHasTheColumnsOfItsLog(t *testing.T) {
	vault := Vault{Connections: registry.Only("lake", "file://"+t.TempDir()), Store: objectstore.NewFolder(t.TempDir())}
	table := contracts.CatalogTable{
		TableName: contracts.TableName{Database: "default", Name: "t"}, Kind: contracts.ManagedTable, Storage: contracts.Storage{Format: contracts.DeltaTable},
		Columns: []contracts.CatalogColumn{{Column: contracts.Column{Name: "n", Type: contracts.Of(contracts.Int)}}},
	}
	change := contracts.CatalogChange{Kind: contracts.CreateTable, Connection: contracts.CatalogConnection, After: &table}
	if _, err := vault.Connections.Alter(t.Context(), "first", change); err != nil {
		t.Fatal(err)
	}
	columns, err := vault.TableColumns(t.Context(), contracts.CatalogConnection, table.TableName)
	if err != nil || columns.DDL() != table.Schema().DDL() {
		t.Errorf("got %v, %v", columns, err)
	}
}
